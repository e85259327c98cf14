package agents

import (
	"math/rand/v2"
	"slices"
	"unsafe"

	"github.com/nrm/nrm/agents/aids"
	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/vec"
)

// memory is the replay buffer of one shard: its newest episodes, as far as they have gone.
//
// It keeps observations and states, and not the policy's inputs. Those take more room,
// and a replayed step gets the features and the rewards of the time at which it is replayed.
type memory struct {
	agent    *Agent
	episodes []*keptEpisode // Oldest first.
	// live holds the latest episode of each slot.
	live []*keptEpisode
	// mostSteps and mostBytes are this shard's part of the budget.
	mostSteps, mostBytes int
	// frameBytes is the size of what the networks read of a step.
	frameBytes int

	// The method index sets the rest. Ends holds the number of steps up to the end of each episode.
	ends     []int
	eventful []keptPlace
}

// keptEpisode is an episode in a memory.
type keptEpisode struct {
	// The key has the actions.
	replayKey
	task *belief.Task
	// frames holds the first observation, and then the observation after each step.
	frames []byte
	// masks holds one for each of those, if the environment has masks.
	masks []bool
	steps []keptStep
	// events lists the steps on which the state changed, or the machine paid.
	events []int
}

// keptStep is what came of one action.
type keptStep struct {
	// reward is the observed reward, and bonus is what the policy was paid beyond the task's part, such as the environment's own reward.
	reward float64
	bonus  float32
	// state is the likeliest state after the step, or 0 with no belief. Symbol is as in [aids.Step].
	state, symbol int32
	flags         stepFlags
}

type stepFlags uint32

const (
	// signalled says that the step's signal ended the task, and stopped that the environment ended the episode for its own reasons.
	signalled stepFlags = 1 << iota
	stopped
	failed
	// terminated and boundary are as the aids left them.
	terminated
	boundary
	eventful
)

func flagIf(holds bool, flag stepFlags) stepFlags {
	if holds {
		return flag
	}
	return 0
}

func (s *keptStep) has(flag stepFlags) bool { return s.flags&flag != 0 }

// keptPlace is a step of an episode.
type keptPlace struct {
	*keptEpisode
	step int
}

func newMemory(a *Agent, slots int) *memory {
	s := a.Settings
	return &memory{agent: a, frameBytes: a.input().Size(), live: make([]*keptEpisode, slots), mostSteps: s.ReplaySteps / s.Shards, mostBytes: s.ReplayMiB << 20 / s.Shards}
}

// begin keeps the start of a slot's new episode.
func (m *memory) begin(slot int, key replayKey, start *aids.Episode, input []byte) {
	e := &keptEpisode{replayKey: replayKey{Task: key.Task, Seed: key.Seed}, task: start.Task, frames: slices.Clone(input), masks: slices.Clone(start.Mask)}
	m.episodes, m.live[slot] = append(m.episodes, e), e
}

// remember keeps a step that has just been taken. It cuts short an episode that has outgrown its slot's share of half of the budget.
func (w *Worker) remember(step *aids.Step, move envs.Move, bonus float64) {
	if w.memory == nil {
		return
	}
	m, e := w.memory, w.memory.live[move.Slot]
	kept := keptStep{reward: step.Signal.Reward, bonus: float32(bonus), symbol: int32(step.Symbol)}
	if step.Belief != nil {
		kept.state = int32(vec.Argmax(step.Belief))
	}
	signal, _ := w.decode(step)
	happened := step.Task.Probabilistic.Pays(signal) || int(kept.state) != e.stateBefore(len(e.steps))
	kept.flags = flagIf(step.Signal.Terminated, signalled) | flagIf(move.Stopped, stopped) | flagIf(move.Failed, failed) |
		flagIf(step.Terminated, terminated) | flagIf(step.Boundary, boundary) | flagIf(happened, eventful)
	e.add(kept)
	e.Actions = append(e.Actions, w.episodes[move.Slot].key.Actions[len(e.Actions):]...)
	e.frames = append(e.frames, w.observations[move.Slot]...)
	e.masks = append(e.masks, step.Mask...)

	shares := 2 * len(m.live)
	if len(e.steps) >= m.mostSteps/shares || m.size(e) >= m.mostBytes/shares {
		step.Truncated = true
	}
	if step.Terminated || step.Truncated {
		e.frames = slices.Clone(e.frames) // This gives back the room that it had to grow in.
	}
}

func (e *keptEpisode) add(step keptStep) {
	if step.has(eventful) {
		e.events = append(e.events, len(e.steps))
	}
	e.steps = append(e.steps, step)
}

// stateBefore returns the likeliest state before a step.
func (e *keptEpisode) stateBefore(step int) int {
	if step == 0 {
		return 0
	}
	return int(e.steps[step-1].state)
}

// frame returns the observation before a step. The step after the last has one too.
func (m *memory) frame(e *keptEpisode, step int) []byte {
	return vec.Row(e.frames, step, m.frameBytes)
}

// signal returns what a step told of the machine.
func (s *keptStep) signal() automaton.Signal {
	return automaton.Signal{Reward: s.reward, Terminated: s.has(signalled)}
}

// bytesPerArc is about what a task takes for each transition of its machine, in all its forms.
const bytesPerArc = 64

// size returns the number of bytes that an episode takes. A sampled task is its episode's own.
func (m *memory) size(e *keptEpisode) int {
	size := (len(e.steps)+1)*m.frameBytes + len(e.steps)*int(unsafe.Sizeof(keptStep{})) + 4*len(e.Actions) + len(e.masks)
	if m.agent.Generalises() {
		size += bytesPerArc * len(e.task.Probabilistic.Arcs)
	}
	return size
}

// index forgets the oldest episodes that are over the budget, and readies the others to be drawn.
func (m *memory) index() {
	steps, bytes := 0, 0
	for _, e := range m.episodes {
		steps, bytes = steps+len(e.steps), bytes+m.size(e)
	}
	m.episodes = slices.DeleteFunc(m.episodes, func(e *keptEpisode) bool {
		if steps <= m.mostSteps && bytes <= m.mostBytes || slices.Contains(m.live, e) {
			return false
		}
		steps, bytes = steps-len(e.steps), bytes-m.size(e)
		return true
	})
	clear(m.eventful)
	m.ends, m.eventful, steps = m.ends[:0], m.eventful[:0], 0
	for _, e := range m.episodes {
		steps += len(e.steps)
		m.ends = append(m.ends, steps)
		for _, step := range e.events {
			m.eventful = append(m.eventful, keptPlace{e, step})
		}
	}
}

// empty reports whether there was no step to draw at the latest index.
func (m *memory) empty() bool { return len(m.ends) == 0 || m.ends[len(m.ends)-1] == 0 }

// draw returns a step, each as likely as any other.
func (m *memory) draw(rng *rand.Rand) keptPlace {
	at := rng.IntN(m.ends[len(m.ends)-1])
	i, _ := slices.BinarySearch(m.ends, at+1)
	e := m.episodes[i]
	return keptPlace{e, at - (m.ends[i] - len(e.steps))}
}

// drawEventful returns a step that is less than reach steps before an eventful one, or any step if none is.
func (m *memory) drawEventful(reach int, rng *rand.Rand) keptPlace {
	if len(m.eventful) == 0 {
		return m.draw(rng)
	}
	place := m.eventful[rng.IntN(len(m.eventful))]
	place.step = max(place.step-rng.IntN(reach), 0)
	return place
}
