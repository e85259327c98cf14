package automaton

import (
	"encoding/binary"
	"slices"
)

// CostedDFA is a DFA with what the [Progress] reward needs to know of its formula's automaton over all sets of atoms.
type CostedDFA struct {
	DFA
	// Costs holds the fewest atoms from each state to acceptance, with at least one for each step. That of a dead state is Unreachable.
	Costs []int
	// Greatest is the greatest cost of any state of that automaton, which this DFA's symbols may not reach.
	Greatest int
}

// Machine returns the smallest machine that pays the Progress reward.
func (d *CostedDFA) Machine() *Machine {
	d = d.minimize()
	m := newMachine(&d.DFA, Progress, d.Costs, d.Greatest)
	m.Costs = d.Costs
	return m
}

// minimize returns the smallest DFA that passes through the same Costs on every trace, with its states in breadth-first order.
func (d *CostedDFA) minimize() *CostedDFA {
	blocks, count := classify(d.States(), func(key []byte, q int) []byte { return binary.AppendVarint(key, int64(d.Costs[q])) })
	for before := 0; count > before && count < d.States(); {
		before = count
		blocks, count = classify(d.States(), func(key []byte, q int) []byte {
			key = binary.AppendUvarint(key, uint64(blocks[q]))
			for _, to := range d.Row(q) {
				key = binary.AppendUvarint(key, uint64(blocks[to]))
			}
			return key
		})
	}
	merged := &CostedDFA{Greatest: d.Greatest}
	merged.Symbols = d.Symbols
	order := []int32{0}
	places := slices.Repeat([]int32{-1}, count)
	places[blocks[0]] = 0
	for i := 0; i < len(order); i++ {
		q := int(order[i])
		merged.Accepting = append(merged.Accepting, d.Accepting[q])
		merged.Costs = append(merged.Costs, d.Costs[q])
		for _, to := range d.Row(q) {
			if places[blocks[to]] < 0 {
				places[blocks[to]] = int32(len(order))
				order = append(order, to)
			}
			merged.Next = append(merged.Next, places[blocks[to]])
		}
	}
	return merged
}
