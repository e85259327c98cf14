package agents

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/parallel"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural/archive"
)

// storedFrameBytes (8 MiB) bounds the observations of the memories in a checkpoint, which is written every few seconds.
// Older episodes are played again from their seeds and actions or, if the environment does not repeat them, are left out.
const storedFrameBytes = 8 << 20

// savedMemory lists the episodes of a memory in a checkpoint. Their steps, actions and frames are in arrays of their own.
type savedMemory struct {
	Episodes []savedEpisode `json:"episodes"`
	// FirstFramed is the first episode whose frames are stored.
	FirstFramed int `json:"first_framed"`
	// Live holds the number of each slot's latest episode, or −1.
	Live []int `json:"live"`
}

type savedEpisode struct {
	Task  int    `json:"task,omitempty"`
	Seed  uint64 `json:"seed"`
	Steps int    `json:"steps"`
}

// stepWords is the number of 32-bit words in a saved keptStep.
const stepWords = 6

func (s *keptStep) appendWords(words []uint32) []uint32 {
	reward := math.Float64bits(s.reward)
	return append(words, uint32(reward), uint32(reward>>32), math.Float32bits(s.bonus), uint32(s.state), uint32(s.symbol), uint32(s.flags))
}

func stepOfWords(words []uint32) keptStep {
	reward := math.Float64frombits(uint64(words[0]) | uint64(words[1])<<32)
	return keptStep{reward, math.Float32frombits(words[2]), int32(words[3]), int32(words[4]), stepFlags(words[5])}
}

func memoryName(shard int) string { return archive.Indexed("training/memory", shard) }

func (t *Trainer) saveMemories(file *archive.Archive) {
	for i, w := range t.workers {
		if w.memory != nil {
			w.memory.save(file, memoryName(i), storedFrameBytes/len(t.workers), t.deterministic)
		}
	}
}

func (m *memory) save(file *archive.Archive, name string, frameBytes int, deterministic bool) {
	episodes, saved := m.episodes, savedMemory{FirstFramed: len(m.episodes)}
	for saved.FirstFramed > 0 && len(episodes[saved.FirstFramed-1].frames) <= frameBytes {
		saved.FirstFramed--
		frameBytes -= len(episodes[saved.FirstFramed].frames)
	}
	if !deterministic {
		episodes, saved.FirstFramed = episodes[saved.FirstFramed:], 0
	}
	var words []uint32
	var actions []float32
	var frames []byte
	var masks []bool
	for i, e := range episodes {
		saved.Episodes = append(saved.Episodes, savedEpisode{e.Task, e.Seed, len(e.steps)})
		for _, step := range e.steps {
			words = step.appendWords(words)
		}
		actions, masks = append(actions, e.Actions...), append(masks, e.masks...)
		if i >= saved.FirstFramed {
			frames = append(frames, e.frames...)
		}
	}
	for _, e := range m.live {
		saved.Live = append(saved.Live, slices.Index(episodes, e))
	}
	archive.Value(file, name, &saved)
	archive.Array(file, name+"/steps", words)
	archive.Array(file, name+"/actions", actions)
	archive.Array(file, name+"/frames", frames)
	if m.agent.Spec.Masked {
		archive.Array(file, name+"/masks", masks)
	}
}

// restoreMemories must come before the live episodes are restored, since it plays in their slots.
func (t *Trainer) restoreMemories(ctx context.Context, file *archive.Archive) error {
	unframed := make([][]*keptEpisode, len(t.workers))
	for i, w := range t.workers {
		if w.memory != nil {
			unframed[i] = w.restoreMemory(file, memoryName(i))
		}
	}
	if file.Err() != nil {
		return damaged(file.Err())
	}
	return parallel.Try(len(t.workers), func(i int) error {
		for episodes := range slices.Chunk(unframed[i], t.workers[i].Slots()) {
			err := t.workers[i].filmAgain(ctx, episodes)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

var errMemory = errors.New("the replay buffer does not fit the agent")

// restoreMemory reads a worker's memory, and returns the episodes that have no frames yet.
func (w *Worker) restoreMemory(file *archive.Archive, name string) (unframed []*keptEpisode) {
	var saved savedMemory
	archive.Value(file, name, &saved)
	steps, frameCount, fits := saved.count(w.agent, w.Slots())
	if !fits {
		file.Fail(errMemory)
		return nil
	}
	m, actionSize, frameSize := w.memory, w.agent.actions.Size(), w.memory.frameBytes
	words, actions, frames := make([]uint32, steps*stepWords), make([]float32, steps*actionSize), make([]byte, frameCount*frameSize)
	archive.Array(file, name+"/steps", words)
	archive.Array(file, name+"/actions", actions)
	archive.Array(file, name+"/frames", frames)
	maskSize := w.agent.Spec.MaskSize()
	masks := make([]bool, (steps+len(saved.Episodes))*maskSize)
	if w.agent.Spec.Masked {
		archive.Array(file, name+"/masks", masks)
	}
	for i, listed := range saved.Episodes {
		e := &keptEpisode{replayKey: replayKey{Task: listed.Task, Seed: listed.Seed, Actions: take(&actions, listed.Steps*actionSize)}, task: w.agent.tasks[listed.Task]}
		if w.trainer.sampler != nil {
			drawn, err := w.trainer.drawTask(e.Seed)
			file.Fail(err)
			e.task = cmp.Or(drawn, e.task)
		}
		for range listed.Steps {
			step := stepOfWords(take(&words, stepWords))
			if step.state < 0 || int(step.state) >= e.task.Machine.States() || int(step.symbol) >= len(w.agent.Symbols()) {
				file.Fail(errMemory)
			}
			e.add(step)
		}
		e.masks = take(&masks, (listed.Steps+1)*maskSize)
		if i >= saved.FirstFramed {
			e.frames = take(&frames, (listed.Steps+1)*frameSize)
		}
		m.episodes = append(m.episodes, e)
	}
	for slot, i := range saved.Live {
		if i >= 0 {
			m.live[slot] = m.episodes[i]
		}
	}
	return m.episodes[:saved.FirstFramed]
}

// count returns the number of steps and of stored frames, and whether the list can be that of an agent's memory with some slots.
func (s *savedMemory) count(a *Agent, slots int) (steps, frames int, fits bool) {
	for i, e := range s.Episodes {
		if e.Task < 0 || e.Task >= len(a.tasks) || e.Steps < 0 || e.Steps > a.Settings.ReplaySteps {
			return 0, 0, false
		}
		steps += e.Steps
		if i >= s.FirstFramed {
			frames += e.Steps + 1
		}
	}
	listed := len(s.Episodes)
	fits = len(s.Live) == slots && slices.Max(s.Live) < listed && s.FirstFramed >= 0 && s.FirstFramed <= listed
	return steps, frames, fits && steps <= a.Settings.ReplaySteps+slots && frames*a.input().Size() <= storedFrameBytes
}

// take cuts the first n values off a slice, and returns a copy of them.
func take[T any](values *[]T, n int) []T {
	first := slices.Clone((*values)[:n])
	*values = (*values)[n:]
	return first
}

// filmAgain plays an episode in each of the first slots, to get its frames back.
func (w *Worker) filmAgain(ctx context.Context, episodes []*keptEpisode) error {
	spec, size := &w.agent.Spec, w.agent.actions.Size()
	starts, longest := make([]envs.Start, len(episodes)), 0
	for slot, e := range episodes {
		e.frames = make([]byte, (len(e.steps)+1)*w.memory.frameBytes)
		starts[slot] = envs.Start{Slot: slot, Task: e.Task, Seed: e.Seed, Obs: w.memory.frame(e, 0)[:spec.Size()]}
		if w.trainer.sampler != nil {
			starts[slot].Machine = e.task.Machine
		}
		longest = max(longest, len(e.steps))
	}
	err := w.batch.Reset(starts)
	// Each observation comes at the start of its row, and gives way to what the networks read of it.
	inputs := newStepInputs(w.agent)
	for slot, e := range episodes {
		copy(w.memory.frame(e, 0), inputs.of(0, envs.Move{Slot: slot, Obs: starts[slot].Obs}))
	}
	var moves []envs.Move
	for t := 0; t < longest && err == nil; t++ {
		moves = moves[:0]
		for slot, e := range episodes {
			if t < len(e.steps) {
				action := newAction(spec, vec.Row(e.Actions, t, size), vec.Row(w.controls, slot, spec.ControlSize()))
				moves = append(moves, envs.Move{Slot: slot, Action: action.Index, Control: action.Control, Obs: w.memory.frame(e, t+1)[:spec.Size()]})
			}
		}
		err = cmp.Or(w.batch.Step(moves), context.Cause(ctx))
		for _, move := range moves {
			copy(w.memory.frame(episodes[move.Slot], t+1), inputs.of(t+1, move))
		}
	}
	return err
}
