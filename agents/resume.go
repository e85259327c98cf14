package agents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/parallel"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural/archive"
	"github.com/nrm/nrm/neural/networks"
)

// trainingState holds the episodes of a trainer. In a deterministic environment they are
// replay keys, since their frames would be a thousand times larger.
type trainingState struct {
	Shards []shardState `json:"shards"`
	Buffer []replayKey  `json:"library"`
	// Nondeterministic says that Stored takes the place of all replay keys. Its features are in an entry of their own.
	Nondeterministic bool            `json:"nondeterministic,omitempty"`
	Stored           []storedEpisode `json:"stored,omitempty"`
}

type storedEpisode struct {
	automaton.Trace
	// Seed is what its task was drawn from, if tasks are sampled.
	Seed uint64 `json:"seed,omitempty"`
	// Actions is there if the grounder learns from them.
	Actions []float32 `json:"actions,omitempty"`
	// Readings is there if the grounder learns from hard frames.
	Readings []byte `json:"readings,omitempty"`
}

type shardState struct {
	Begun int         `json:"begun"`
	Live  []replayKey `json:"plays"`
	// These came from earlier weights, so playing again would not bring them back.
	Beliefs [][]float64    `json:"beliefs"`
	States  []episodeState `json:"standings"`
}

// storedFloats (16 MiB) bounds the features in a checkpoint, which is written every few seconds.
const storedFloats = 4 << 20

// Save writes the agent and the whole state of its training. Call it between rounds.
func (t *Trainer) Save(w io.Writer) error {
	file := archive.Create(w)
	saveAgent(file, t.agent)
	state := trainingState{Nondeterministic: !t.deterministic}
	for _, w := range t.workers {
		state.Shards = append(state.Shards, w.shardState())
	}
	var features []float32
	if t.grounding != nil && t.deterministic {
		for e := range t.grounding.Buffer.All() {
			state.Buffer = append(state.Buffer, t.records[e].savedKey())
		}
	} else if t.grounding != nil {
		for e := range t.grounding.Buffer.Newest(storedFloats) {
			state.Stored = append(state.Stored, storedEpisode{e.Trace, t.records[e].key.Seed, e.Actions, e.Readings})
			features = append(features, slices.Concat(e.Unpacked().Features...)...)
		}
	}
	t.checkpoint(file, &state)
	t.saveMemories(file)
	if state.Nondeterministic {
		archive.Array(file, "training/features", features)
	}
	return file.Close()
}

func (w *Worker) shardState() shardState {
	s := shardState{Begun: w.begun}
	for slot, e := range w.episodes {
		if w.trainer.deterministic {
			s.Live = append(s.Live, e.savedKey())
			s.Beliefs = append(s.Beliefs, w.views[slot].Belief)
			s.States = append(s.States, e.episodeState)
		}
	}
	return s
}

func (t *Trainer) checkpoint(file *archive.Archive, state *trainingState) {
	archive.Value(file, "training/episodes", state)
	archive.Value(file, "training/tally", &t.statistics)
	t.learner.Checkpoint(file, "training/policy")
	if t.grounding != nil {
		t.grounding.Checkpoint(file, "training/grounder")
	}
	if t.induction != nil {
		archive.Value(file, "training/revision", &t.induction.latest)
	}
	if t.rewards != nil && file.Holds("training/rewards") {
		archive.Value(file, "training/rewards", t.rewards)
	}
}

// Resume returns the trainer that Trainer.Save wrote. In a deterministic environment it goes on to the
// same bits as if it had never stopped. In any other it keeps the newest episodes, and begins the live ones anew.
func Resume(ctx context.Context, r io.Reader, source envs.Source) (*Trainer, error) {
	return ResumeWith(ctx, r, source, nil)
}

// ResumeWith is Resume with what Trainer.SaveFrames wrote at the same step, which may be nil.
func ResumeWith(ctx context.Context, r io.Reader, source envs.Source, frames []byte) (*Trainer, error) {
	a, file, err := load(r)
	if err != nil {
		return nil, err
	}
	if err := a.SetWorld(envs.WorldOf(source)); err != nil {
		return nil, err
	}
	return openTrainer(a, source, func(t *Trainer) error {
		t.compile()
		t.schedule()
		var state trainingState
		t.checkpoint(file, &state)
		if file.Err() == nil && len(state.Shards) != len(t.workers) {
			file.Fail(errors.New("the number of shards is wrong"))
		}
		t.deterministic = !state.Nondeterministic
		if file.Err() != nil {
			return damaged(file.Err())
		}
		if err := t.restoreMemories(ctx, file); err != nil {
			return err
		}
		if t.deterministic {
			return t.replay(ctx, state, frames)
		}
		if err := t.restoreStored(file, state.Stored); err != nil {
			return damaged(err)
		}
		return parallel.Try(len(t.workers), func(i int) error {
			t.workers[i].begun = state.Shards[i].Begun
			return t.workers[i].beginAll()
		})
	})
}

func (t *Trainer) restoreStored(file *archive.Archive, traces []storedEpisode) error {
	size, frames := networks.GrounderSize(t.agent.network.Encoder()), 0
	for _, trace := range traces {
		frames += len(trace.Signals)
		if trace.Task < 0 || trace.Task >= len(t.agent.Machines) {
			return fmt.Errorf("there is no task %d", trace.Task)
		}
	}
	features := make([]float32, frames*size)
	archive.Array(file, "training/features", features)
	rows, pixels := slices.Collect(slices.Chunk(features, size)), networks.PixelFeatures(t.agent.network.Encoder())
	for _, trace := range traces {
		if len(trace.Actions) != len(trace.Signals)*t.grounding.ActionSize {
			return errors.New("an episode's actions do not fit its steps")
		}
		r := &record{Episode: grounding.Episode{Trace: trace.Trace, Actions: trace.Actions, Readings: trace.Readings}, key: replayKey{Seed: trace.Seed}}
		for _, row := range rows[:len(trace.Signals)] {
			if pixels > 0 {
				r.AppendPacked(row, pixels)
			} else {
				r.Features = append(r.Features, row)
			}
		}
		if t.sampler != nil {
			drawn, err := t.drawTask(trace.Seed)
			if err != nil {
				return err
			}
			r.Machine = drawn.Probabilistic
		}
		t.store(r)
		rows = rows[len(trace.Signals):]
	}
	return file.Err()
}

// replay plays again the stored episodes that the frames lack, to get their signals and features back.
func (t *Trainer) replay(ctx context.Context, state trainingState, frames []byte) error {
	if t.grounding == nil {
		state.Buffer = nil
	}
	records, slots := t.restoreFrames(frames, state.Buffer), t.workers[0].Slots()
	var missing []int
	var keys []replayKey
	for i, r := range records {
		if r == nil {
			missing, keys = append(missing, i), append(keys, state.Buffer[i])
		}
	}
	// A stored episode needs only the features that its grounder reads. With convolutions, the rest would take most of the time.
	inputsAlone := newReadings(t.agent, nil, len(t.workers), slots)
	err := parallel.Try(len(t.workers), func(i int) error {
		w := t.workers[i]
		whole := w.perception
		w.perception, inputsAlone[i].observations = inputsAlone[i], whole.observations
		for first := i * slots; first < len(keys); first += len(t.workers) * slots {
			n := min(len(keys)-first, slots)
			if err := w.replay(ctx, keys[first:][:n]); err != nil {
				return err
			}
			for slot, e := range w.episodes[:n] {
				records[missing[first+slot]] = e.record
			}
		}
		w.perception = whole
		return w.restore(ctx, state.Shards[i])
	})
	if err != nil {
		return err
	}
	for i, r := range records {
		r.Readings = state.Buffer[i].Readings
		t.store(r)
	}
	return nil
}

func (w *Worker) restore(ctx context.Context, s shardState) error {
	if n := w.Slots(); len(s.Live) != n || len(s.Beliefs) != n || len(s.States) != n {
		return damaged(errors.New("the number of episodes in progress is wrong"))
	}
	if err := w.replay(ctx, s.Live); err != nil {
		return err
	}
	w.begun = s.Begun
	for slot := range w.episodes {
		e := &w.episodes[slot]
		copy(w.views[slot].Belief, s.Beliefs[slot])
		// An environment that only seemed deterministic may have ended the episode sooner this time.
		s.States[slot].Ended = s.States[slot].Ended || e.Ended
		w.setState(slot, s.States[slot])
		e.Readings = s.Live[slot].Readings
	}
	return nil
}

// replay plays an episode in each of the first slots.
func (w *Worker) replay(ctx context.Context, keys []replayKey) error {
	size := w.agent.actions.Size()
	for slot, key := range keys {
		if key.Task < 0 || key.Task >= len(w.agent.Machines) {
			return damaged(fmt.Errorf("there is no task %d", key.Task))
		}
		if err := w.open(slot, key.Task, key.Seed); err != nil {
			return err
		}
	}
	for step := 0; len(w.starts)+len(w.moves) > 0; step++ {
		moves, err := w.step()
		if err = cmp.Or(err, context.Cause(ctx)); err != nil {
			return err
		}
		for _, move := range moves {
			w.note(move)
		}
		for slot, key := range keys {
			if step < len(key.Actions)/size && !w.episodes[slot].Ended {
				w.move(slot, vec.Row(key.Actions, step, size))
			}
		}
	}
	return nil
}
