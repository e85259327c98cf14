package agents

import (
	"context"
	"math/rand/v2"

	"github.com/nrm/nrm/agents/aids"
	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural/networks"
	"github.com/nrm/nrm/rl"
)

const (
	// A share eventfulShare of the replayed steps lead up to a reward, which few do by chance.
	eventfulShare = 1.0 / 16
	// A share imaginedShare of the rows of a batch are offered to the aids, to be replayed in another state or task.
	imaginedShare = 0.25
)

// reviewedSteps is the number of a shard's steps that the grounder reads again in each round, for the aids to choose from.
const reviewedSteps = 256

// recaller turns the steps in a worker's memory into transitions. It is the [rl.Memory] of an off-policy learner.
type recaller struct {
	*Worker
	encode   networks.Encode
	features int
	// reader is nil unless a grounder reads the reviewed steps, and readings has a row for each of them.
	reader   *grounding.FrameReader
	reviewed []keptPlace
	readings []float64

	// The rest is room for one batch. Each of its rows has two ends: its Inputs and its Next.
	ends     []transitionEnd
	frames   [][]byte
	encoded  [][]float32
	view     view
	step     aids.Step
	recalled aids.Recalled
}

// transitionEnd is an observation, a task and a state, from which a row of inputs is made.
type transitionEnd struct {
	keptPlace
	// owner is the episode whose task it is in.
	owner *keptEpisode
	state int
}

func newRecallers(a *Agent, workers []*Worker) (all []*recaller) {
	encoder := networks.Smooth(a.network).Encoder()
	rows := a.Settings.BatchSize / len(workers)
	for i, encode := range encoder.Compile(len(workers), 2*rows) {
		all = append(all, &recaller{Worker: workers[i], encode: encode, features: encoder.Size()})
	}
	if a.aids.Imagines() && a.Grounds() {
		for _, r := range all {
			r.reader = a.model.NewFrameReader(a.model.Grounders[0])
		}
	}
	return all
}

// review readies the memory for an update. The grounder learns during that, so the steps that the aids will be offered are read now.
func (r *recaller) review(ctx context.Context) error {
	a, m := r.agent, r.memory
	m.index()
	r.reviewed = r.reviewed[:0]
	if m.empty() || !a.aids.Imagines() || !a.Grounds() && !a.kind.Inspects {
		return nil
	}
	rng := seeds.Review.Rand(a.Settings.Seed, uint64(r.shard)<<40|uint64(a.Steps))
	frames := make([][]byte, reviewedSteps)
	for i := range frames {
		place := r.draw(1, rng)
		r.reviewed, frames[i] = append(r.reviewed, place), m.frame(place.keptEpisode, place.step+1)
	}
	if r.reader != nil {
		readings, err := r.reader.Read(ctx, grounding.Listed(frames...))
		r.readings = readings[0]
		return err
	}
	r.readings = make([]float64, reviewedSteps*r.symbols)
	for i, place := range r.reviewed {
		symbol := place.steps[place.step].symbol
		if symbol >= 0 {
			vec.Row(r.readings, i, r.symbols)[symbol] = 1
		}
	}
	return nil
}

// draw returns the first step of a transition of up to reach steps.
func (r *recaller) draw(reach int, rng *rand.Rand) keptPlace {
	if rng.Float64() < eventfulShare {
		return r.memory.drawEventful(reach, rng)
	}
	return r.memory.draw(rng)
}

// RecallWidth implements rl.Memory.
func (r *recaller) RecallWidth() int { return r.features + r.contextSize }

// Recall implements rl.Memory.
func (r *recaller) Recall(batch *rl.Batch, rng *rand.Rand) bool {
	if r.memory.empty() {
		return false
	}
	r.ends, r.frames, r.encoded = r.ends[:0], r.frames[:0], r.encoded[:0]
	for row := range batch.Inputs {
		offered := len(r.reviewed) > 0 && rng.Float64() < imaginedShare
		if !offered || !r.imagine(batch, row, rng) {
			r.replay(batch, row, r.draw(r.agent.Settings.ReturnSteps, rng))
		}
		r.encoded = append(r.encoded, batch.Inputs[row][:r.features], batch.Next[row][:r.features])
	}
	for _, end := range r.ends {
		r.frames = append(r.frames, r.memory.frame(end.keptEpisode, end.step))
	}
	r.encode(r.encoded, r.frames)
	for row := range batch.Inputs {
		r.writeEnd(batch.Inputs[row], 2*row)
		r.writeEnd(batch.Next[row], 2*row+1)
		batch.AddBonus(row, float32(r.agent.aids.Bonus(&r.view.Episode)))
	}
	return true
}

// replay fills a row with the steps from a place on, as they went.
func (r *recaller) replay(batch *rl.Batch, row int, first keptPlace) {
	e, t := first.keptEpisode, first.step
	batch.Begin(row, vec.Row(e.Actions, t, r.agent.actions.Size()))
	for more := true; more; t++ {
		kept := &e.steps[t]
		step := r.describe(e.task, e.stateBefore(t), int(kept.state), t)
		step.Signal = kept.signal()
		signal, paid := r.decode(step)
		r.agent.pay(step, signal, paid, kept.has(failed))
		more = batch.Add(row, rl.Result{
			Reward: float32(step.Reward) + kept.bonus, Terminated: kept.has(terminated), Boundary: kept.has(boundary) || step.Boundary,
			Truncated: t == len(e.steps)-1, // An episode that goes on is cut here for now.
		})
	}
	r.ends = append(r.ends, transitionEnd{first, e, e.stateBefore(first.step)}, transitionEnd{keptPlace{e, t}, e, e.stateBefore(t)})
}

// imagine offers a reviewed step to the aids. If they move it to another state or task, it fills a row with that and reports true.
// Such a transition has one step, since the actions after it were chosen for another goal.
func (r *recaller) imagine(batch *rl.Batch, row int, rng *rand.Rand) bool {
	i, owner := rng.IntN(len(r.reviewed)), r.memory.draw(rng).keptEpisode
	e, t := r.reviewed[i].keptEpisode, r.reviewed[i].step
	kept := &e.steps[t]
	r.recalled = aids.Recalled{
		Reading: aids.Reading{Task: e.task, State: e.stateBefore(t), Signal: kept.signal(), Steps: t + 1, Symbols: vec.Row(r.readings, i, r.symbols)},
		Other:   owner.task, Rand: rng,
	}
	r.agent.aids.Imagine(&r.recalled)
	if !r.recalled.Imagined {
		return false
	}
	from := r.recalled.From
	signal, to := owner.task.Machine.Signal(from, r.recalled.Symbol)
	step := r.describe(owner.task, from, to, t)
	step.Signal = signal
	r.agent.pay(step, signal, signal.Reward, kept.has(failed) && !signal.Terminated)
	batch.Begin(row, vec.Row(e.Actions, t, r.agent.actions.Size()))
	// The end of the real task is no end of this one, but the environment's own end is.
	batch.Add(row, rl.Result{Reward: float32(step.Reward) + kept.bonus, Terminated: signal.Terminated || kept.has(stopped), Boundary: step.Boundary})
	r.ends = append(r.ends, transitionEnd{keptPlace{e, t}, owner, from}, transitionEnd{keptPlace{e, t + 1}, owner, to})
	return true
}

// describe returns a step between two states of a task, as the aids are told of it. It lasts until the next call.
func (r *recaller) describe(task *belief.Task, from, to, t int) *aids.Step {
	r.look(task, to, t+1)
	r.step = aids.Step{Episode: &r.view.Episode, Round: &r.trainer.round, Before: r.sureOf(r.step.Before, task, from)}
	return &r.step
}

// look sets the view to an episode that is sure of a state after some steps.
func (r *recaller) look(task *belief.Task, state, steps int) {
	v := &r.view
	v.Episode = aids.Episode{Shard: r.shard, Task: task, Steps: steps, Belief: r.sureOf(v.Belief, task, state)}
	v.spare = vec.Resize(v.spare, len(v.Belief))
}

// sureOf writes the belief that is sure of a state. It returns nil for an agent that keeps no belief.
func (r *recaller) sureOf(room []float64, task *belief.Task, state int) []float64 {
	if r.views[0].tracker == nil {
		return nil
	}
	room = vec.Resize(room, task.Machine.States())
	clear(room)
	room[state] = 1
	return room
}

// writeEnd writes the context of one of the batch's ends, after its features.
func (r *recaller) writeEnd(inputs []float32, i int) {
	end := r.ends[i]
	r.look(end.owner.task, end.state, end.step)
	r.view.TaskIndex, r.view.Observation, r.view.Features = end.owner.Task, r.frames[i], r.encoded[i]
	r.view.Mask = vec.Row(end.masks, end.step, r.agent.Spec.MaskSize())
	r.writeContext(inputs[r.features:], &r.view)
}
