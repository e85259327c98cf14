package envs

import (
	"testing"

	"github.com/nrm/nrm/automaton"
)

func TestRewardsMayLeaveTheStateOpen(t *testing.T) {
	eitherOrder := &automaton.Machine{ // F a & F b
		Table:    automaton.Table{Symbols: []string{"a", "b", "empty"}, Next: []int32{1, 2, 0, 1, 3, 1, 3, 2, 2, 3, 3, 3}},
		Rewards:  []float64{50, 50, 0, 0, 50, 0, 50, 0, 0, 0, 0, 0},
		Outcomes: []automaton.Outcome{3: automaton.Success},
	}
	m, states := eitherOrder, candidates{0}
	if _, ambiguous := states.pay(m, 50, false); ambiguous || len(states) != 2 || states.only() != Unknown {
		t.Errorf("after one of a and b: %v", states)
	}

	// Symbol 0 stays, 1 succeeds and 2 fails, and nothing pays but for the reward given here.
	silent := func(success float64) *automaton.Machine {
		return &automaton.Machine{
			Table:    automaton.Table{Symbols: []string{"empty", "a", "b"}, Next: []int32{0, 1, 2, 1, 1, 1, 2, 2, 2}},
			Rewards:  []float64{0, success, 0, 0, 0, 0, 0, 0, 0},
			Outcomes: []automaton.Outcome{automaton.Running, automaton.Success, automaton.Failure},
		}
	}
	for terminated, want := range map[bool]automaton.Outcome{false: automaton.Running, true: automaton.Failure} {
		states = candidates{0}
		if got, ambiguous := states.pay(silent(1), 0, terminated); ambiguous || got != want {
			t.Errorf("terminated %v: outcome %v", terminated, got)
		}
	}
	states = candidates{0}
	if _, ambiguous := states.pay(silent(0), 0, true); !ambiguous {
		t.Error("rewards that fit both success and failure were taken for one")
	}
}
