package agents

import (
	"fmt"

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
	atoms    []string // Those of the alphabet, once a detector needs them.
	latest   aids.Step
	memory   *memory // Nil unless the learner is off-policy.

	// These hold what has happened since the trainer last took it.
	steps    int
	finished []*record
	outcomes []outcome
}

// replayKey is enough to play an episode again in a deterministic environment, so checkpoints store it in place of the frames.
type replayKey struct {
	Task    int       `json:"task"`
	Seed    uint64    `json:"seed"`
	Actions []float32 `json:"actions,omitempty"`
	// Readings is set only in a checkpoint. They came from earlier weights, so playing again would not bring them back.
	Readings []byte `json:"readings,omitempty"`
}

// record is a training episode, as far as it has gone.
type record struct {
	grounding.Episode
	key replayKey
	// sights holds that of the reset and of each step, while frames are watched.
	sights []envs.Sight
	// own lists the features that no other episode shares, whose memory is used again once this one is dropped.
	own [][]float32
}

// savedKey returns the episode's key as a checkpoint holds it.
func (r *record) savedKey() replayKey {
	key := r.key
	key.Readings = r.Readings
	return key
}

type liveEpisode struct {
	*record
	episodeState
	last envs.Move
}

// episodeState is what replaying the seed and the actions cannot restore.
type episodeState struct {
	Ended  bool    `json:"ended"`
	Return float64 `json:"return"`
	// Excess is how far Return is above the sum of the machine's rewards, as they were decoded.
	Excess float64 `json:"excess,omitempty"`
	// NLL is the negative log-likelihood of the rewards so far, by the grounder as it was on each step.
	NLL  float64 `json:"surprise"`
	Laps int     `json:"laps,omitempty"`
	// OffTask is as in aids.Start.
	OffTask bool `json:"off_task,omitempty"`
}

// begin asks for the shard's next episode in a slot.
func (w *Worker) begin(slot int) error {
	rng := seeds.Episodes.Rand(w.agent.Settings.Seed, uint64(w.shard)<<40|uint64(w.begun))
	w.begun++
	task := rng.IntN(w.agent.groups())
	start := aids.Start{Slot: w.views[slot].Slot, Seed: seeds.ForTraining(rng), Rand: rng}
	w.agent.aids.BeginEpisode(&start)
	err := w.open(slot, task, start.Seed)
	w.setState(slot, episodeState{OffTask: start.OffTask})
	return err
}

// setState gives a slot's episode its state, and shows the aids their part of it.
func (w *Worker) setState(slot int, state episodeState) {
	w.episodes[slot].episodeState = state
	w.views[slot].OffTask = state.OffTask
}

// open asks for the episode of a task and a seed in a slot.
func (w *Worker) open(slot, task int, seed uint64) error {
	r := &record{key: replayKey{Task: task, Seed: seed}}
	r.Task = task
	w.episodes[slot] = liveEpisode{record: r}
	w.start(slot, task, seed)
	if w.trainer.sampler == nil {
		return nil
	}
	drawn, err := w.trainer.drawTask(seed)
	if err != nil {
		return err
	}
	r.Machine = drawn.Probabilistic
	w.starts[len(w.starts)-1].Machine = drawn.Machine
	w.resetTo(slot, task, drawn)
	return nil
}

// Step implements rl.Env.
func (w *Worker) Step(actions []float32, results []rl.Result) error {
	for slot := range w.episodes {
		if w.episodes[slot].Ended {
			if err := w.begin(slot); err != nil {
				return err
			}
			continue
		}
		episode := &w.views[slot].Episode
		episode.Stage = w.stage(slot)
		w.noteReset(slot)
		w.agent.aids.BeforeAction(episode)
		if w.memory != nil && episode.Steps == 0 {
			w.memory.begin(slot, w.episodes[slot].key, episode, w.observations[slot])
		}
		w.move(slot, vec.Row(actions, slot, w.agent.actions.Size()))
	}
	moves, err := w.step()
	if err != nil {
		return err
	}
	for _, move := range moves {
		if w.agent.Settings.EnvReward > 0 && !vec.Finite([]float32{float32(move.EnvReward)}) {
			return fmt.Errorf("env_reward needs the environment's reward to be a finite number, and on step %d of an episode it is not", w.views[move.Slot].Steps+1)
		}
		w.note(move)
		w.episodes[move.Slot].noteSight(move)
		results[move.Slot] = w.takeStep(move)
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
	e.key.Actions = append(e.key.Actions, move.Control...)
	e.Signals = append(e.Signals, signalOf(move))
	e.Return += move.Reward
	e.Ended, e.last = move.Terminated || move.Truncated, move
	w.views[move.Slot].Steps = len(e.Signals)
	if w.trainer.grounding == nil {
		return
	}
	w.noteDetected(e, move.Detected)
	w.noteAction(e)
	if pixels := networks.PixelFeatures(w.agent.network.Encoder()); pixels > 0 {
		e.AppendPacked(w.grounderInput(move.Slot), pixels)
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

// noteReading has an episode remember how its latest frame was read, if its grounder learns from hard frames.
func (w *Worker) noteReading(slot int) {
	if g := w.trainer.grounding; g != nil && g.HardFrames {
		w.episodes[slot].AppendReading(w.views[slot].Symbols)
	}
}

// noteAction adds an episode's latest action to those that its grounder learns from, if it learns from any.
func (w *Worker) noteAction(e *liveEpisode) {
	size, actions := w.trainer.grounding.ActionSize, w.agent.actions
	if size == 0 {
		return
	}
	e.Actions = append(e.Actions, make([]float32, size)...)
	actions.Encode(e.Actions[len(e.Actions)-size:], e.key.Actions[len(e.key.Actions)-actions.Size():])
}
