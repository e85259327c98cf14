package agents

import (
	"context"
	"errors"
	"slices"

	"github.com/nrm/nrm/envs"
)

// album holds distinct frames from play, with no symbol chosen in advance.
type album struct {
	frames [][]byte
	// truth is for the world to answer from when it is asked for a label. Nothing else reads it.
	truth []int
}

const (
	// The agent's own episodes reach what is far off, and random steps meet what it avoids.
	albumEpisodes = 20
	albumSteps    = 1500
	// albumBytes bounds an album of large frames, or of long episodes.
	albumBytes = 64 << 20
)

func (a *Agent) newAlbum(ctx context.Context, source envs.Source, seed uint64) (_ *album, err error) {
	all, seen := &album{}, map[uint32]bool{}
	add := func(obs []byte, truth envs.Truth, room int) {
		if hash := sight(obs); !seen[hash] && len(all.frames)*len(obs) < room {
			seen[hash], all.frames, all.truth = true, append(all.frames, slices.Clone(obs)), append(all.truth, truth.Symbol)
		}
	}
	err = a.Play(ctx, source, a.evaluationEpisodes(seed, albumEpisodes), func(m *Moment) {
		if m.Step > 0 {
			add(m.Move.Obs, m.Truth, albumBytes/2)
		}
	})
	if err != nil {
		return nil, err
	}
	batch, inspector, err := source.Open(1)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, batch.Close()) }()
	w := a.newWanderer(batch, random(seed, wanderStream, 0), evaluationSeed)
	for steps := 0; steps < albumSteps; {
		move, err := w.next()
		if err != nil {
			return nil, err
		} else if w.steps > 0 {
			add(move.Obs, inspector.Truth(0), albumBytes)
			steps++
		}
	}
	return all, nil
}

// readAll returns the grounder's reading of each frame.
func (a *Agent) readAll(frames [][]byte) [][]float64 {
	e, readings := a.newEyes(1, probeSlots)[0], matrix(len(frames), len(a.Symbols()))
	for first := 0; first < len(frames); first += probeSlots {
		chunk := frames[first:min(first+probeSlots, len(frames))]
		for slot, frame := range chunk {
			copy(e.show(slot), frame)
		}
		e.look()
		for slot := range chunk {
			e.symbols(readings[first+slot], slot)
		}
	}
	return readings
}
