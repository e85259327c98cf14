package belief

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/vec"
)

// Repeats steps one episode's belief so that a thing seen twice counts as evidence once.
//
// Were readings independent, standing on a thing that is 30% a key would soon make the key certain. So for each doubtful thing it
// keeps the probability of each symbol given each state, and reads the thing by that when it is seen again. This is exact
// for one such thing. For several it takes them for independent given the state. The zero Repeats begins an episode.
type Repeats struct {
	things []thing // The latest seen last.
	// described marks the states that have a row in the things' tables.
	described []bool
	spare     []float64
	flows     []flow
}

type thing struct {
	key uint64
	// given has a row over the symbols for each state.
	given []float64
}

// flow is the probability of a step from one state to another.
type flow struct {
	from, to int
	mass     float64
}

const (
	// mostThings doubtful things are remembered, which is more than an episode goes back and forth between.
	mostThings = 12
	// A reading with less doubt than leastDoubt, and a state with less belief than leastBelief, change no decision.
	leastDoubt, leastBelief = 1e-3, 1e-6
)

// Reset begins another episode.
func (r *Repeats) Reset() { r.things = r.things[:0] }

// Advance writes the belief after a step that read a thing, which a key names.
func (r *Repeats) Advance(next []float64, s Step, key uint64) {
	p, k := s.Task.Probabilistic, len(s.Symbols)
	seen := slices.IndexFunc(r.things, func(t thing) bool { return t.key == key })
	doubtful := seen >= 0 || slices.Max(s.Symbols) < 1-leastDoubt
	if !doubtful && len(r.things) == 0 {
		p.Step(next, s.Belief, s.Symbols)
		return
	}
	reading := func(q int) []float64 {
		if seen >= 0 && r.described[q] {
			return vec.Row(r.things[seen].given, q, k)
		}
		return s.Symbols
	}
	// The thing that is read now gets the joint probability of each next state and symbol.
	current := thing{key, vec.Resize(r.spare, len(next)*k)}
	clear(current.given)
	clear(next)
	r.flows = r.flows[:0]
	for q, mass := range s.Belief {
		if mass > 0 {
			r.leave(p.Leaving(q), mass, reading(q), next, current.given)
		}
	}
	if seen >= 0 {
		r.spare = r.things[seen].given
		r.things = slices.Delete(r.things, seen, seen+1)
	} else {
		r.spare = nil
	}
	for i := range r.things {
		given := r.things[i].given
		r.things[i].given, r.spare = r.carry(r.spare, given, next), given
	}
	if doubtful {
		r.things = append(slices.Delete(r.things, 0, max(len(r.things)+1-mostThings, 0)), current)
	}
	r.described = vec.Resize(r.described, len(next))
	for q, mass := range next {
		r.described[q] = mass >= leastBelief
		for _, t := range r.things {
			if row := vec.Row(t.given, q, k); r.described[q] && floats.Sum(row) > 0 {
				floats.Scale(1/floats.Sum(row), row)
			} else {
				r.described[q] = false
			}
		}
	}
}

// leave moves one state's belief along its arcs.
func (r *Repeats) leave(arcs []automaton.Arc, mass float64, symbols, next, joint []float64) {
	first := len(r.flows)
	for _, arc := range arcs {
		moved, to := mass*symbols[arc.Symbol]*arc.Weight, int(arc.To)
		next[to] += moved
		joint[to*len(symbols)+int(arc.Symbol)] += moved
		if i := slices.IndexFunc(r.flows[first:], func(f flow) bool { return f.to == to }); i >= 0 {
			r.flows[first+i].mass += moved
		} else if mass >= leastBelief {
			r.flows = append(r.flows, flow{int(arc.From), to, moved})
		}
	}
}

// carry returns, in the memory of to, the joint probability of each next state and the symbol of a thing that was not read.
func (r *Repeats) carry(to, given, next []float64) []float64 {
	to, k := vec.Resize(to, len(given)), len(given)/len(next)
	for q, mass := range next {
		if mass >= leastBelief {
			clear(vec.Row(to, q, k))
		}
	}
	for _, f := range r.flows {
		if r.described[f.from] && next[f.to] >= leastBelief {
			floats.AddScaled(vec.Row(to, f.to, k), f.mass, vec.Row(given, f.from, k))
		}
	}
	return to
}
