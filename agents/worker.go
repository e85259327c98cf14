package agents

import (
	"math"

	"github.com/nrm/nrm/agents/aids"
	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural/networks"
	"github.com/nrm/nrm/rl"
)

// Worker plays one shard of the training episodes. It is the [rl.Env] of the policy's learner.
type Worker struct {
	*vecEnv
	trainer  *Trainer
	shard    int
	begun    int // Episodes so far.
	episodes []liveEpisode
	spare    [][]float32 // Room for features, from episodes that the buffer has dropped.
	fits     []float64
	before   []float32 // The features before the latest step, while a shield learns.

	// These hold what has happened since the trainer last took it.
	steps       int
	transitions []aids.Transition
	visits      []aids.Visit
	forecasts   []networks.Step
	exemplars   []exemplar
	finished    []*record
	outcomes    []outcome
}

// replayKey is enough to play an episode again in a deterministic environment, so checkpoints store it in place of the frames.
type replayKey struct {
	Task    int       `json:"task"`
	Seed    uint64    `json:"seed"`
	Actions []float32 `json:"actions,omitempty"`
}

// record is a training episode, as far as it has gone.
type record struct {
	grounding.Episode
	key replayKey
	// own lists the features that no other episode shares, whose memory is used again once this one is dropped.
	own [][]float32
}

type liveEpisode struct {
	*record
	episodeState
	last envs.Move
}

// episodeState is what replaying the seed and the actions cannot restore.
type episodeState struct {
	Ended bool `json:"ended"`
	// Unachieved says that it has ended, and that its rewards do not tell of success.
	Unachieved bool    `json:"unachieved,omitempty"`
	Return     float64 `json:"return"`
	// Excess is how far Return is above the sum of the machine's rewards, as they were decoded.
	Excess float64 `json:"excess,omitempty"`
	// NLL is the negative log-likelihood of the rewards so far, by the grounder as it was on each step.
	NLL  float64    `json:"surprise"`
	Laps int        `json:"laps,omitempty"`
	At   aids.State `json:"place"`
	aids.Cut
}

// begin asks for the shard's next episode in a slot.
func (w *Worker) begin(slot int) error {
	rng := seeds.Episodes.Rand(w.agent.Settings.Seed, uint64(w.shard)<<40|uint64(w.begun))
	w.begun++
	task, seed := rng.IntN(w.agent.groups()), seeds.ForTraining(rng)
	if e := &w.episodes[slot]; w.trainer.uses.retries && e.Unachieved && rng.IntN(2) == 0 {
		seed = e.key.Seed
	}
	err := w.open(slot, task, seed)
	if w.trainer.uses.earlyCuts {
		w.episodes[slot].Cut = aids.NewCut(rng)
	}
	return err
}

func (w *Worker) open(slot, task int, seed uint64) error {
	r := &record{key: replayKey{Task: task, Seed: seed}}
	r.Task = task
	w.episodes[slot] = liveEpisode{record: r}
	if w.start(slot, task, seed); w.trainer.sampler == nil {
		return nil
	}
	drawn, err := w.trainer.drawTask(seed)
	if err == nil {
		r.Machine, w.starts[len(w.starts)-1].Machine = drawn.Probabilistic, drawn.Machine
		w.resetTo(slot, task, drawn, aids.NewProgress(drawn))
	}
	return err
}

// Step implements rl.Env.
func (w *Worker) Step(actions []float32, results []rl.Result) error {
	for slot := range w.episodes {
		e := &w.episodes[slot]
		if e.Ended {
			if err := w.begin(slot); err != nil {
				return err
			}
			continue
		}
		if len(e.Signals) == 0 {
			e.At = w.teacherState(slot)
		}
		w.move(slot, vec.Row(actions, slot, w.agent.actions.Size()))
	}
	forecasts := w.trainer.shield.wants()
	if w.before = w.before[:0]; forecasts {
		for _, features := range w.encoded {
			w.before = append(w.before, features...)
		}
	}
	moves, err := w.step()
	if err != nil {
		return err
	}
	for _, move := range moves {
		w.note(move)
		if results[move.Slot] = w.result(move); forecasts {
			w.noteForecast(move)
		}
	}
	w.steps += len(moves)
	return nil
}

// Last returns the step that a slot has just taken, or false if its episode has just begun.
// The Truth is all Unknown unless the agent's Kind Inspects.
func (w *Worker) Last(slot int) (move envs.Move, truth envs.Truth, ok bool) {
	truth = envs.Truth{Symbol: envs.Unknown, State: envs.Unknown}
	if w.agent.kind.Inspects {
		truth = w.truth.Truth(slot)
	}
	return w.episodes[slot].last, truth, len(w.episodes[slot].Signals) > 0
}

// note adds a step to its episode.
func (w *Worker) note(move envs.Move) {
	e := &w.episodes[move.Slot]
	if w.agent.Spec.Actions > 0 {
		e.key.Actions = append(e.key.Actions, float32(move.Action))
	}
	e.key.Actions, e.Signals = append(e.key.Actions, move.Control...), append(e.Signals, signalOf(move))
	e.Return, e.Ended, e.last = e.Return+move.Reward, move.Terminated || move.Truncated, move
	if w.reader == nil {
		return
	}
	// Features would be most of training's garbage, were their memory not reused.
	features := w.cache.latest(move.Slot)
	if features == nil {
		if last := len(w.spare) - 1; last >= 0 {
			features, w.spare = w.spare[last], w.spare[:last]
		}
		features = append(features[:0], w.grounderInput(move.Slot)...)
		e.own = append(e.own, features)
	}
	e.Features = append(e.Features, features)
}

// teacherState returns where a slot's episode is now.
func (w *Worker) teacherState(slot int) aids.State {
	if w.trainer.teacher.Closed() {
		return aids.State{}
	}
	return aids.State{Frame: aids.Hash(w.observations[slot]), Task: w.episodes[slot].Task, Stage: w.stage(slot)}
}

// stage returns the likeliest state of a slot's episode or, with no belief, the reward earned so far.
func (w *Worker) stage(slot int) int {
	if e := &w.episodes[slot]; w.states[slot].belief == nil {
		return int(math.Round(e.Return - e.Excess))
	}
	return vec.Argmax(w.states[slot].belief)
}
