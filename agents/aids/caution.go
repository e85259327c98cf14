package aids

import (
	"slices"

	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/internal/vec"
)

// Caution shows the policy, outside training, one state in place of its belief: the least advanced state that the belief still allows.
// A subgoal is then left only when the agent is sure of it. On the mean belief, a policy turns away from an edge that it may not have crossed.
const Caution = "caution"

// LeastDoubt is the least belief in a state for which Caution stays there. Success in Orchard was the same from 0.02 to 0.1.
const LeastDoubt = 0.05

var cautionAid = Aid{
	Name: Caution,
	Applies: func(a *Agent) bool {
		// Where no reward checks the subgoals of a given task, the belief may never be sure of them.
		return a.Grounds && a.NeuralPolicy && !a.LearnsMachine && (a.Sampled || !slices.ContainsFunc(a.Tasks, paysOnlyAtTheEnd))
	},
	New: func(*Agent) Hooks { return Hooks{Show: assumeLeastAdvanced} },
}

func assumeLeastAdvanced(task *belief.Task, shown []float64) {
	if task.Parts() > 1 {
		return
	}
	advance, assumed := Advancement(task), -1
	for q, mass := range shown {
		if mass < LeastDoubt {
			continue
		}
		if assumed < 0 || advance[q] < advance[assumed] || advance[q] == advance[assumed] && mass > shown[assumed] {
			assumed = q
		}
	}
	if assumed < 0 {
		assumed = vec.Argmax(shown)
	}
	clear(shown)
	shown[assumed] = 1
}

// Advancement returns the order of a task's states that Caution goes by. Where an episode
// goes on past acceptance, no state comes before another, and Caution takes the likeliest.
func Advancement(task *belief.Task) []float64 {
	if endsAtAcceptance(task.Machine) {
		return task.Progress.Shares()
	}
	return make([]float64, task.Machine.States())
}
