package aids

import (
	"math"

	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/neural/networks"
	"github.com/nrm/nrm/rl"
)

// Repeats counts a thing that is seen twice as evidence once, in the belief that the agent reports and in the grounder's gradient.
//
// The policy still acts on the usual belief. That belief becomes certain when the agent lingers on
// a doubtful thing, so the policy moves on. With a calibrated belief it would wait there for ever.
const Repeats = "repeats"

var repeatsAid = Aid{
	Name:    Repeats,
	Applies: func(a *Agent) bool { return a.Grounds && !a.Noisy },
	New: func(a *Agent) Hooks {
		if !a.Independent {
			return Hooks{}
		}
		return Hooks{NewPlayer: func(slots int, _ rl.Network) Player {
			r := &reporter{agent: a, slots: make([]reportedBelief, slots)}
			return Player{Observe: r.observe}
		}}
	},
}

// reporter keeps the reported beliefs of one player's slots.
type reporter struct {
	agent *Agent
	slots []reportedBelief
}

type reportedBelief struct {
	belief.Repeats
	current, next []float64
}

func (r *reporter) observe(e *Episode) error {
	s := &r.slots[e.Slot]
	if e.Steps == 0 {
		s.Reset()
		s.current = append(s.current[:0], e.Belief...)
		s.next = append(s.next[:0], e.Belief...)
	} else {
		r.agent.Aids.Condition(e.Task, s.current)
		s.Advance(s.next, belief.Step{Task: e.Task, Belief: s.current, Symbols: e.Symbols}, r.subject(e.Features))
		s.current, s.next = s.next, s.current
	}
	e.Reported = s.current
	return nil
}

// subject returns a hash of the part of a frame that the grounder looks at.
func (r *reporter) subject(features []float32) uint64 {
	const fnvPrime = 0x100000001b3
	hash := uint64(1)
	for _, x := range networks.Subject(r.agent.Encoder, features) {
		hash = (hash ^ uint64(math.Float32bits(x))) * fnvPrime
	}
	return hash
}
