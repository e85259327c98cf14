package aids

import (
	"errors"
	"slices"

	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/neural/archive"
)

// Rehearsal makes each rare success count, where nothing is paid before an episode's end. Some episodes begin from the seed of a
// recent success, and in any frame and stage that a success has passed through, the policy imitates the last action that was taken there.
// This is self-imitation (Oh et al., 2018) on exact frames. PPO alone sees a success once, and credits only its last few steps.
const Rehearsal = "rehearsal"

const (
	// It acts after rehearsalSteps, by which easy tasks are solved, and until a share rehearsedSuccess of the episodes succeed.
	rehearsalSteps, rehearsedSuccess = 20_000, 0.5
	// One episode in rehearsalOdds repeats a seed. Those alone cannot bring the share of successes up to rehearsedSuccess for long.
	rehearsalOdds = 4
	// It keeps keptSuccesses, each with at most its last keptSteps.
	keptSuccesses, keptSteps = 64, 512
	// rehearsalWeight is that of imitation in the policy's loss, as the teacher has by default.
	rehearsalWeight = 2
)

var rehearsalAid = Aid{
	Name: Rehearsal,
	Applies: func(a *Agent) bool {
		suits := learnsOnPolicy(a) && !a.Sampled && !a.LearnsMachine && !a.Noisy && a.Spec.ControlSize() == 0
		return suits && a.endsAtAcceptance() && !slices.ContainsFunc(a.Tasks, paysOnTheWay)
	},
	New: func(a *Agent) Hooks {
		r := &rehearsal{actions: a.Spec.Actions, Live: make([]walk, a.Envs), masks: make([][]bool, a.Envs), found: make([][]walk, a.Shards)}
		return Hooks{BeginEpisode: r.begin, BeforeAction: r.locate, AfterStep: r.step, Learn: r.learn, Checkpoint: r.checkpoint}
	},
}

// paysOnTheWay reports whether a task pays for any step that does not end its episode.
func paysOnTheWay(task *belief.Task) bool {
	p := task.Probabilistic
	for _, signal := range p.Signals {
		if !signal.Terminated && p.Gains(signal) {
			return true
		}
	}
	return false
}

type rehearsal struct {
	Active bool `json:"active"`
	// Live holds each slot's episode, and Kept the latest successes, oldest first.
	Live []walk `json:"live"`
	Kept []walk `json:"kept"`

	actions int
	masks   [][]bool // That of each slot before its step.
	// found holds each shard's successes of this rollout, and taken counts the actions of the kept ones in each state.
	found [][]walk
	taken map[State][]float32
}

// walk is an episode: the state before each step, and its action.
type walk struct {
	Seed    uint64  `json:"seed"`
	States  []State `json:"states"`
	Actions []int   `json:"actions"`
}

func (r *rehearsal) begin(s *Start) {
	if r.Active && len(r.Kept) > 0 && s.Rand.IntN(rehearsalOdds) == 0 {
		s.Seed = r.Kept[s.Rand.IntN(len(r.Kept))].Seed
	}
	r.Live[s.Slot] = walk{Seed: s.Seed}
}

func (r *rehearsal) locate(e *Episode) {
	w := &r.Live[e.Slot]
	if len(w.States) == keptSteps {
		w.States, w.Actions = w.States[1:], w.Actions[1:]
	}
	w.States = append(w.States, State{Hash(e.Observation), e.TaskIndex, e.Stage})
	r.masks[e.Slot] = append(r.masks[e.Slot][:0], e.Mask...)
}

func (r *rehearsal) step(s *Step) {
	w := &r.Live[s.Slot]
	w.Actions = append(w.Actions, s.Action)
	if s.Succeeded {
		r.found[s.Shard] = append(r.found[s.Shard], *w)
	}
	counts := r.taken[w.States[len(w.States)-1]]
	if !r.Active || counts == nil || s.Round.FollowsPlan {
		return
	}
	var total float32
	for _, count := range counts {
		total += count
	}
	s.Imitation = make([]float32, r.actions)
	for action, count := range counts {
		if mask := r.masks[s.Slot]; len(mask) == 0 || mask[action] {
			s.Imitation[action] = rehearsalWeight * count / total
		}
	}
}

func (r *rehearsal) learn(round *Round) {
	for _, found := range slices.Concat(r.found...) {
		// A seed keeps its shortest success alone, or the first that was found would crowd out the rest.
		i := slices.IndexFunc(r.Kept, func(kept walk) bool { return kept.Seed == found.Seed })
		if i < 0 {
			r.Kept = append(r.Kept, found)
		} else if len(found.States) < len(r.Kept[i].States) {
			r.Kept[i] = found
		}
	}
	clear(r.found)
	r.Kept = r.Kept[max(len(r.Kept)-keptSuccesses, 0):]
	r.Active = round.Steps >= rehearsalSteps && round.Success < rehearsedSuccess && !round.FollowsPlan
	r.count()
}

// count fills taken from the kept successes.
func (r *rehearsal) count() {
	r.taken = map[State][]float32{}
	if !r.Active {
		return
	}
	for _, w := range r.Kept {
		// Only the last action in a state counts, which cuts out the loops of a walk.
		counted := map[State]bool{}
		for step, state := range slices.Backward(w.States) {
			if counted[state] {
				continue
			}
			counted[state] = true
			if r.taken[state] == nil {
				r.taken[state] = make([]float32, r.actions)
			}
			r.taken[state][w.Actions[step]]++
		}
	}
}

func (r *rehearsal) checkpoint(file *archive.Archive) {
	archive.Value(file, "aids/"+Rehearsal, r)
	unfit := func(w walk) bool {
		return len(w.States) != len(w.Actions) || slices.ContainsFunc(w.Actions, func(action int) bool { return action < 0 || action >= r.actions })
	}
	if len(r.Live) != len(r.masks) || slices.ContainsFunc(slices.Concat(r.Live, r.Kept), unfit) {
		file.Fail(errors.New("the rehearsed successes do not fit the agent"))
		return
	}
	r.count()
}
