package aids

import "github.com/nrm/nrm/internal/vec"

// Correction conditions the belief on each reward in training, so that the policy need not wait for the grounder.
const Correction = "correction"

var correctionAid = Aid{
	Name:    Correction,
	Applies: trainsGrounder,
	New: func(a *Agent) Hooks {
		fits := make([][]float64, a.Envs)
		return Hooks{Evidence: func(s *Step) {
			machine := s.Task.Probabilistic
			fits[s.Slot] = vec.Resize(fits[s.Slot], len(machine.Signals))
			machine.Fits(fits[s.Slot], s.Signal, s.Steps-1)
			s.Fits = fits[s.Slot]
		}}
	},
}
