package agents

import (
	"slices"
	"testing"

	"github.com/nrm/nrm/agents/aids"
	"github.com/nrm/nrm/envs"
)

func TestTheShieldStopsNearlyAllFailures(t *testing.T) {
	game, s := setUp("wilds", envs.Pixels, "", "figure13"), DefaultSettings("", "")
	s.Steps, s.EvalEvery = 14_000, -1
	agent, _ := trainUntil(t, game, s)
	failures := func() (n int) {
		if err := agent.Play(t.Context(), game, evaluationEpisodes(agent, 0, 1200), func(m *Moment) {
			if m.Move.Terminated && !m.Truth.Success {
				n++
			}
		}); err != nil {
			t.Fatal(err)
		}
		return n
	}
	shielded := failures()
	orPanic(0, agent.DropAids(aids.Shield))
	if bare := failures(); bare < 5 || 4*shielded > bare {
		t.Errorf("%d episodes fail with the shield, and %d without", shielded, bare)
	}
}

func TestTheShieldIsNotTrustedWhereTheViewStandsStill(t *testing.T) {
	game := setUp("shapes", envs.Pixels, "", "F circle & G !cross")
	agent := playRounds(orPanic(NewTrainer(game, game.machines, DefaultSettings("oracle", ""))), 8).Agent()
	if !slices.Contains(agent.Aids(), aids.Shield) {
		t.Fatal("the agent has no shield")
	}
	shielded := actionProbabilities(t, agent, game, 20)
	orPanic(0, agent.DropAids(aids.Shield))
	if !slices.Equal(shielded, actionProbabilities(t, agent, game, 20)) {
		t.Error("the shield changes the policy")
	}
}

func TestPathsSettleWhenTheyStopGrowingShorter(t *testing.T) {
	// Paths fall from 40 steps to 10 by step 300, so only the quarter from about there on is as short as the half after it.
	var s statistics
	for steps := 10; steps <= 2000; steps += 10 {
		s.add(slices.Repeat([]outcome{{Achieved: true, Length: max(40-steps/10, 10)}, {Length: 75}}, 100))
		if s.endRound(steps); steps < 800 && s.pathsSettled(steps, leastPathSteps) || steps > 1300 && !s.pathsSettled(steps, leastPathSteps) {
			t.Fatalf("settled is %v at step %d", s.pathsSettled(steps, leastPathSteps), steps)
		}
	}
	// Paths that never change settle once the last half has 55,000 steps of them, to within the spacing of its marks.
	s = statistics{}
	for steps := 1000; steps <= 120_000; steps += 1000 {
		s.add(slices.Repeat([]outcome{{Achieved: true, Length: 10}}, 100))
		if s.endRound(steps); steps < 100_000 && s.pathsSettled(steps, leastPathSteps) || steps >= 110_000 && !s.pathsSettled(steps, leastPathSteps) {
			t.Fatalf("settled is %v at step %d", s.pathsSettled(steps, leastPathSteps), steps)
		}
	}
}
