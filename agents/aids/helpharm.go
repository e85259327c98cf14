package aids

import "fmt"

// HelpHarm tells the policy, for each symbol, the belief that reading it next would help the task and the belief that it would harm it.
// States that want the same symbols then look alike, so what the policy learns in one state serves the others.
const HelpHarm = "help-harm"

var helpHarmAid = Aid{
	Name: HelpHarm,
	// The hints come from the belief, so they would give a memory to a baseline that is to have none.
	Applies: func(a *Agent) bool { return a.HasBelief && a.NeuralPolicy },
	Required: func(a *Agent) error {
		if a.Sampled {
			return fmt.Errorf("sampled tasks need the aid %s, which is all that tells the policy its task", HelpHarm)
		}
		return nil
	},
	New: func(*Agent) Hooks { return Hooks{Hint: hintHelpAndHarm} },
}

func hintHelpAndHarm(e *Episode, belief []float64, seek, avoid []float32) {
	if goal := e.Subgoal; goal != nil {
		// The subgoal stands in for the usual hints of its state.
		mass := belief[goal.State]
		goal.hint(seek, avoid, float32(mass))
		belief[goal.State] = 0
		defer func() { belief[goal.State] = mass }()
	}
	e.Task.Progress.HelpHarm(seek, avoid, belief)
	parts := float32(e.Task.Parts())
	if parts == 1 {
		return
	}
	// In a conjunction, a symbol harms if it harms any part, and otherwise helps if it helps any.
	for i := range seek {
		avoid[i] = min(parts*avoid[i], 1)
		seek[i] = min(parts*seek[i], 1) * (1 - avoid[i])
	}
}

// hint adds the subgoal to the hints, with the belief in its state.
func (goal *Subgoal) hint(seek, avoid []float32, mass float32) {
	for _, symbol := range goal.Helps {
		seek[symbol] += mass
	}
	for _, symbol := range goal.Harms {
		avoid[symbol] += mass
	}
}
