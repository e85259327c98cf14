package aids_test

import (
	"fmt"

	"github.com/nrm/nrm/agents/aids"
)

// This aid charges the policy for each step. A program would hand it to agents.RegisterAid, and training would call its hook.
func Example() {
	stepCost := aids.Aid{Name: "step-cost", New: func(*aids.Agent) aids.Hooks {
		return aids.Hooks{AfterStep: func(s *aids.Step) { s.Reward -= 0.01 }}
	}}

	agent := &aids.Agent{}
	chosen := aids.Choose(agent, []aids.Aid{stepCost})
	chosen.Start(agent)
	step := aids.Step{Reward: 0.5}
	chosen.AfterStep(&step)
	fmt.Println(chosen.Names(), step.Reward)
	// Output: [step-cost] 0.49
}
