package main

import "github.com/nrm/nrm/agents"

func init() {
	agents.RegisterCallback("fitted", func(agents.Settings) agents.Callback { return fitted{} })
}

// fitted ends training once its episodes succeed, and the grounder fits their rewards.
type fitted struct{}

func (fitted) AfterRound(_ *agents.Trainer, p agents.Progress) error {
	if p.Success > 0.99 && p.GrounderLoss < 0.2 {
		return agents.ErrStop
	}
	return nil
}
