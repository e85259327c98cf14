package agents

import (
	"slices"

	"github.com/nrm/nrm/agents/aids"
	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/vec"
)

// Observer is what an agent makes of the episodes in a batch of slots: features, symbols and beliefs.
type Observer struct {
	*perception
	agent *Agent
	// frames holds each slot's latest observation. It is the perception's own memory, unless that reads transitions.
	frames      [][]byte
	stepInputs  *stepInputs
	views       []view
	contextSize int
	training    bool
	penalties   []*aids.Penalty // These are nil in training.
}

// view is what the agent knows of the episode in one slot.
type view struct {
	aids.Episode
	tracker belief.Tracker // Nil if no belief is kept.
	// spare has the size of the belief, for its next value or a copy.
	spare []float64
}

// newObservers returns one for each inspector, which only a declared baseline's trackers are handed.
func newObservers(a *Agent, truths []envs.Inspector, slots int, training bool) (all []*Observer) {
	var grounders []*grounding.Grounder
	if a.model != nil {
		grounders = a.model.Grounders
	}
	newTracker := a.kind.Tracker
	switch {
	case training && grounders != nil:
		grounders = grounders[:1]
		if newTracker == nil {
			newTracker = trackGrounder // This belief serves the aids alone.
		}
	case !a.kind.Grounds:
		grounders = nil
	}
	for shard, p := range newPerceptions(a, a.network.Encoder(), grounders, len(truths), slots) {
		o := &Observer{perception: p, agent: a, contextSize: contextSize(a), training: training, views: make([]view, slots)}
		o.frames, o.stepInputs = p.observations, newStepInputs(a)
		if a.Settings.Reads == ReadsTransition {
			o.frames = slices.Collect(slices.Chunk(make([]byte, slots*a.Spec.Size()), a.Spec.Size()))
		}
		var truth envs.Inspector
		if a.kind.Inspects {
			truth = truths[shard]
		}
		for slot := range o.views {
			v := &o.views[slot]
			v.Slot, v.Observation, v.Features = slot, o.frames[slot], p.encoded[slot]
			v.Mask = a.Spec.NewMask()
			if training {
				v.Slot, v.Shard = shard*slots+slot, shard
			}
			if newTracker != nil {
				v.tracker = newTracker(truth, slot)
			}
			if len(grounders) > 0 {
				v.Symbols = make([]float64, len(a.Symbols()))
			}
		}
		if !training {
			o.penalties = a.aids.Penalties()
		}
		all = append(all, o)
	}
	return all
}

func trackGrounder(envs.Inspector, int) belief.Tracker { return belief.Grounded{} }

// Slots returns the number of episodes that it follows.
func (o *Observer) Slots() int { return len(o.views) }

// Observation returns a slot's latest observation. The caller must not change it, nor what the next methods return.
func (o *Observer) Observation(slot int) []byte { return o.frames[slot] }

// show tells the perception of a step whose observation is in its slot's frame. A reset is step 0.
func (o *Observer) show(step int, move envs.Move) {
	input := o.next(move.Slot)
	if o.stepInputs.transitions != nil {
		copy(input, o.stepInputs.of(step, move))
	}
}

// Features returns the features of a slot's latest observation.
func (o *Observer) Features(slot int) []float32 { return o.encoded[slot] }

// Mask returns which discrete actions a slot allows now, or nil unless the environment has masks.
func (o *Observer) Mask(slot int) []bool { return o.views[slot].Mask }

// Task returns the number of a slot's task.
func (o *Observer) Task(slot int) int { return o.views[slot].TaskIndex }

// Belief returns a slot's distribution over the states of its machine, or nil for a kind with no Tracker.
func (o *Observer) Belief(slot int) []float64 {
	v := &o.views[slot]
	switch {
	case o.agent.kind.Tracker == nil:
		return nil
	case v.Reported != nil:
		return v.Reported
	}
	return v.Belief
}

// reset begins an episode of one of the agent's tasks in a slot.
func (o *Observer) reset(slot, task int) { o.resetTo(slot, task, o.agent.tasks[task]) }

// resetTo is reset for a task that may have been sampled.
func (o *Observer) resetTo(slot, index int, task *belief.Task) {
	v := &o.views[slot]
	v.TaskIndex, v.Task, v.Steps = index, task, 0
	v.Reported, v.Subgoal = nil, nil
	if v.tracker != nil {
		states := task.Machine.States()
		v.Belief, v.spare = vec.Resize(v.Belief, states), vec.Resize(v.spare, states)
		task.Start(v.Belief)
	}
}

// readSymbols writes the grounder's probabilities for a slot's latest observation, if there is a grounder.
func (o *Observer) readSymbols(slot int) {
	if symbols := o.views[slot].Symbols; symbols != nil {
		o.read(symbols, slot, 0)
	}
}

// advanceBelief runs a slot's machine on a reading. If fits is not nil, it conditions
// the belief on the step's reward, and returns that reward's likelihood. Otherwise it returns 1.
func (o *Observer) advanceBelief(slot int, symbols, fits []float64) (likelihood float64) {
	v := &o.views[slot]
	if v.tracker == nil {
		return 1
	}
	o.agent.aids.Condition(v.Task, v.Belief)
	likelihood = v.tracker.Advance(v.spare, belief.Step{Task: v.Task, Belief: v.Belief, Symbols: symbols, Fits: fits})
	v.Belief, v.spare = v.spare, v.Belief
	return likelihood
}

// follow takes in a slot's step outside training, where the agent has the observation alone.
func (o *Observer) follow(slot int) {
	o.views[slot].Steps++
	o.readSymbols(slot)
	o.advanceBelief(slot, o.views[slot].Symbols, nil)
}
