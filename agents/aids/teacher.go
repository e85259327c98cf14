package aids

import (
	"slices"

	"github.com/nrm/nrm/neural/archive"
)

// Teacher has the policy imitate a tabular plan, in a world whose frames recur exactly, such as a fixed maze.
//
// The plan first goes everywhere, and then takes the shortest way. PPO alone keeps to the
// first way that it finds, or finds none when the first reward is twenty careful steps off.
const Teacher = "teacher"

// imitationRate multiplies the learning rate under imitation, which is far less noisy than an advantage.
const imitationRate = 2

// Where frames hide part of the state, a plan over frames still explores well, but cannot succeed reliably.
// Imitation then has hiddenStateShare of its weight, which falls to 0 as the table's SuccessfulSteps go from fadeStart to fadeEnd.
// At a constant weight, a policy stayed as erratic as the plan. These values were tuned on the suite's MiniGrid tasks.
const hiddenStateShare, fadeStart, fadeEnd = 0.25, 20_000, 40_000

var teacherAid = Aid{
	Name: Teacher,
	Applies: func(a *Agent) bool {
		// With no belief, the reward so far tells the stages apart, which it cannot do once the task has been accepted.
		hasStages := a.HasBelief || a.TrainsGrounder || a.endsAtAcceptance()
		return learnsOnPolicy(a) && a.Advice > 0 && !a.Sampled && a.Spec.ControlSize() == 0 && hasStages
	},
	New: func(a *Agent) Hooks {
		t := &teacher{rMax: newRMax(a.Spec.Actions), weight: a.Advice, from: make([]State, a.Envs), masks: make([][]bool, a.Envs), transitions: make([][]transition, a.Shards)}
		return Hooks{Schedule: t.schedule, BeforeAction: t.locate, AfterStep: t.advise, Learn: t.learnRollout, Checkpoint: t.checkpoint}
	},
}

type teacher struct {
	*rMax
	// weight is that of imitation in the policy's loss.
	weight float64
	// from holds the state of each slot before its step, and transitions the steps of each shard in this rollout.
	from        []State
	transitions [][]transition
	// masks holds that of each slot before its step.
	masks [][]bool
}

// share returns the share of its weight that imitation has.
func (t *teacher) share() float64 {
	if !t.table.HidesState {
		return 1
	}
	left := (fadeEnd - t.table.SuccessfulSteps) / (fadeEnd - fadeStart)
	return hiddenStateShare * min(max(left, 0), 1)
}

func (t *teacher) schedule(r *Round) {
	if t.table.Trusted {
		r.RateScale, r.FollowsPlan = imitationRate, true
	}
}

func (t *teacher) locate(e *Episode) {
	if !t.table.Closed {
		t.from[e.Slot] = State{Hash(e.Observation), e.TaskIndex, e.Stage}
		t.masks[e.Slot] = slices.Clone(e.Mask)
	}
}

func (t *teacher) advise(s *Step) {
	if t.table.Closed {
		return
	}
	from := t.from[s.Slot]
	t.transitions[s.Shard] = append(t.transitions[s.Shard], transition{
		from: from, to: State{Hash(s.Observation), s.TaskIndex, s.Stage}, action: s.Action, mask: t.masks[s.Slot],
		reward: plannedReward(s), first: s.Steps == 1, last: s.Terminated || s.Succeeded,
	})
	s.Imitation = t.target(from, t.weight*t.share())
	for action, allowed := range t.masks[s.Slot] {
		if !allowed && s.Imitation != nil {
			s.Imitation[action] = 0
		}
	}
}

// plannedReward is what the teacher plans for. For a formula that is success alone:
// with the rewards on the way, it would prefer an early gain to a shorter walk.
func plannedReward(s *Step) float64 {
	switch {
	case s.Task.Machine.HandWritten() || s.Terminated && !s.Succeeded:
		return s.Reward
	case s.Succeeded:
		return successValue
	}
	return 0
}

func (t *teacher) learnRollout(r *Round) {
	transitions := slices.Concat(t.transitions...)
	t.table.SuccessfulSteps += r.SuccessAverage * float64(len(transitions))
	t.learn(transitions)
	clear(t.transitions)
}

func (t *teacher) checkpoint(file *archive.Archive) {
	archive.Value(file, "training/atlas", &t.table)
	if file.Restoring() {
		t.reindex()
	}
}
