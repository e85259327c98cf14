package agents

import (
	"io"
	"slices"

	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/neural/archive"
	"github.com/nrm/nrm/neural/networks"
)

// savedFloats (128 MiB) is about as much as can be written in the time that a stopped run is given.
const savedFloats = 32 << 20

// savedFrames lists the episodes that SaveFrames wrote, and says when.
type savedFrames struct {
	Steps int         `json:"steps"`
	Keys  []replayKey `json:"keys"`
}

// SaveFrames writes the frames of the grounder's episodes, which are too large for every checkpoint.
// With them, [ResumeWith] need not play those episodes again. Call it beside Save.
func (t *Trainer) SaveFrames(w io.Writer) error {
	file, list := archive.Create(w), savedFrames{Steps: t.agent.Steps}
	if t.grounding != nil && t.deterministic {
		for e := range t.grounding.Buffer.Newest(savedFloats) {
			e.Save(file, archive.Indexed("episode", len(list.Keys)))
			list.Keys = append(list.Keys, t.records[e].key)
		}
	}
	archive.Value(file, "episodes", &list)
	return file.Close()
}

// restoreFrames returns a record for each key, or nil where the frames lack it. They only save time, so any that are stale or damaged are passed over.
func (t *Trainer) restoreFrames(frames []byte, keys []replayKey) []*record {
	records, file := make([]*record, len(keys)), archive.Open(frames)
	var list savedFrames
	archive.Value(file, "episodes", &list)
	if file.Err() != nil || list.Steps != t.agent.Steps {
		return records
	}
	encoder, next := t.agent.network.Encoder(), 0
	// The list is in the order of the keys.
	for i, key := range keys {
		if next == len(list.Keys) || !list.Keys[next].equal(key) {
			continue
		}
		steps := len(key.Actions) / t.agent.actions.Size()
		key.Readings = nil
		r := &record{key: key, Episode: grounding.RestoreEpisode(file, archive.Indexed("episode", next), steps, t.workers[0].readSize, networks.PixelFeatures(encoder))}
		if t.sampler != nil {
			drawn, err := t.drawTask(key.Seed)
			if err != nil {
				break // Playing the episode again meets this error too.
			}
			r.Machine = drawn.Probabilistic
		}
		if file.Err() != nil || r.Task != key.Task || r.Task < 0 || r.Task >= len(t.agent.Machines) {
			break
		}
		records[i] = r
		next++
	}
	return records
}

func (k replayKey) equal(other replayKey) bool {
	return k.Task == other.Task && k.Seed == other.Seed && slices.Equal(k.Actions, other.Actions)
}
