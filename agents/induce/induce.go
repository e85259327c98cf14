// Package induce learns reward machines, and their alphabet, from episodes whose symbols are uncertain.
//
// Gradients on a machine's transitions stall wherever a new symbol pays off only
// together with a new state. So this package makes such changes whole:
//
//  1. It cuts the frames of each symbol into many more kinds than there are symbols (kinds.go).
//  2. It searches for the symbol of each kind, and the transitions, that describe
//     the episodes' signals most briefly (hypothesis.go, moves.go, search.go).
//  3. It hardens and minimises the result (harden.go), and counts how often each transition gave each signal (emissions.go).
package induce

import (
	"math/rand/v2"
	"slices"

	"github.com/nrm/nrm/automaton"
)

// MaxStates and MaxSymbols are the largest bounds. The search keeps a state in a byte and a set of
// symbols in a word, and machines far smaller already need more episodes than training gives.
const (
	MaxStates  = 128
	MaxSymbols = 64
)

// Episode is what a learner saw of one episode.
type Episode struct {
	Task  int
	Steps []Step
}

// Step is one step of an Episode.
type Step struct {
	Signal automaton.Signal
	// Symbol is the symbol that the frame was read as.
	Symbol int
	// Embedding is a point that lies near those of frames that look alike.
	Embedding []float32
}

// Revision is machines that fit some episodes.
type Revision struct {
	Machines  []*automaton.Machine
	Emissions Emissions
	// Symbols holds what the machines expect each step of each episode to be read as.
	Symbols [][]int
	// Gain is the share by which they shorten the description of the episodes.
	Gain float64
}

// Revise improves on the machines, and their emissions, that some episodes were read for. The new ones
// have the same alphabet, though not every symbol need be in use, and at most maxStates states each.
func Revise(machines []*automaton.Machine, emissions Emissions, episodes []Episode, maxStates int, rng *rand.Rand) Revision {
	e := newEvidence(episodes, emissions.Signals, len(machines), len(machines[0].Symbols), maxStates, rng)
	h, gain := e.search(machines, rng)
	h.keepNumbers(e)
	r := Revision{Machines: e.harden(h, machines[0].Symbols), Gain: gain}
	r.Emissions = e.emissions(h, r.Machines, emissions)
	rest := e.steps
	for _, episode := range episodes {
		symbols := make([]int, len(episode.Steps))
		for t := range symbols {
			symbols[t] = int(h.symbolOf[rest[t].kind])
		}
		r.Symbols, rest = append(r.Symbols, symbols), rest[len(symbols):]
	}
	return r
}

// evidence is some episodes in the form that the search reads.
type evidence struct {
	// symbols is the size of the alphabet, and room the most running states that each task may have.
	symbols int
	room    []int
	signals []automaton.Signal
	kinds   []kind
	// steps holds all the episodes in order, and traces the same, by task and episode.
	steps  []step
	traces [][][]step
	costs  costTables
}

type step struct{ kind, signal int32 }

func newEvidence(episodes []Episode, seen []automaton.Signal, tasks, symbols, maxStates int, rng *rand.Rand) *evidence {
	e := &evidence{symbols: symbols, signals: slices.Clone(seen), traces: make([][][]step, tasks), room: slices.Repeat([]int{maxStates}, tasks)}
	var all []Step
	for _, episode := range episodes {
		all = append(all, episode.Steps...)
	}
	e.steps = make([]step, len(all))
	numbers := map[automaton.Signal]int32{}
	for i, signal := range seen {
		numbers[signal] = int32(i)
	}
	for i, s := range all {
		if _, known := numbers[s.Signal]; !known {
			numbers[s.Signal], e.signals = int32(len(e.signals)), append(e.signals, s.Signal)
		}
		e.steps[i].signal = numbers[s.Signal]
	}
	for i, c := range cluster(all, symbols, rng) {
		e.kinds = append(e.kinds, kind{readAs: all[c.members[0]].Symbol, frames: len(c.members), cut: c.cut})
		for _, member := range c.members {
			e.steps[member].kind = int32(i)
		}
	}
	rest, ends := e.steps, make([][automaton.Failure + 1]bool, tasks)
	for _, episode := range episodes {
		n := len(episode.Steps)
		e.traces[episode.Task], rest = append(e.traces[episode.Task], rest[:n]), rest[n:]
		if end := outcome(episode.Steps[n-1].Signal); end != automaton.Running && !ends[episode.Task][end] {
			ends[episode.Task][end] = true
			e.room[episode.Task]--
		}
	}
	e.costs = newCostTables(len(all), len(e.signals))
	return e
}

// outcome guesses what a signal means. No learner is told that it has succeeded, so an end that pays is taken for that.
func outcome(s automaton.Signal) automaton.Outcome {
	switch {
	case !s.Terminated:
		return automaton.Running
	case s.Reward > 0:
		return automaton.Success
	}
	return automaton.Failure
}
