package aids

import (
	"slices"

	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural/archive"
)

// Earned scales Shaping by how far the belief has foreseen the recent successes, which is not at all before the first.
// A policy that is paid for an untrained belief chases whatever the grounder happens to read, and that drowns a rare success.
const Earned = "earned"

// earnedRate makes the scale a mean over about the last ten successes.
const earnedRate = 0.1

var earnedAid = Aid{
	Name: Earned,
	Applies: func(a *Agent) bool {
		learns := a.TrainsGrounder && !a.Taught && !a.Sampled && !a.LearnsMachine
		return learns && a.Aids.Has(Shaping) && a.endsAtAcceptance() && slices.ContainsFunc(a.Tasks, paysOnlyAtTheEnd)
	},
	New: func(a *Agent) Hooks {
		var scale float64
		foreseen := make([][]float64, a.Shards)
		return Hooks{
			Schedule: func(r *Round) { r.ShapingScale = scale },
			AfterStep: func(s *Step) {
				if s.Succeeded && s.Task.Progress.Shapes() {
					foreseen[s.Shard] = append(foreseen[s.Shard], foresight(s.Task, s.Before))
				}
			},
			Learn: func(*Round) {
				for _, share := range slices.Concat(foreseen...) {
					scale += earnedRate * (share - scale)
				}
				clear(foreseen)
			},
			Checkpoint: func(file *archive.Archive) { archive.Value(file, "aids/"+Earned, &scale) },
		}
	},
}

// paysOnlyAtTheEnd reports whether a formula's task has subgoals for which no reward is paid.
func paysOnlyAtTheEnd(task *belief.Task) bool {
	return !task.Machine.HandWritten() && task.Progress.Shapes()
}

// foresight returns the belief, before a step that succeeded, in the states that had made some progress and could succeed in one step.
func foresight(task *belief.Task, before []float64) (mass float64) {
	m := task.Machine
	for q, potential := range task.Progress.Potentials() {
		succeeds := slices.ContainsFunc(m.Row(q), func(to int32) bool { return m.Outcomes[to] == automaton.Success })
		if potential > vec.Negligible && succeeds {
			mass += before[q]
		}
	}
	return mass
}
