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

// AfterDataRound lets the callback follow `nrm ground` too, which has no episodes of its own to succeed in.
func (fitted) AfterDataRound(_ *agents.Grounder, p agents.Progress) error {
	if p.GrounderLoss < 0.05 {
		return agents.ErrStop
	}
	return nil
}
