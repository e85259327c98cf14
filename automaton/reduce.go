package automaton

import (
	"encoding/binary"
	"math"
	"slices"
)

// Idle stands for a symbol that leaves every state as it is, and pays 0.
const Idle = -1

// Rename returns a hand-written machine over other symbols, on which symbols[i]
// does what m's symbol columns[i] does. A column may be Idle.
func (m *Machine) Rename(symbols []string, columns []int) *Machine {
	r := &Machine{Table: Table{Symbols: symbols}, Outcomes: m.Outcomes, End: m.End}
	for q := range m.States() {
		for _, s := range columns {
			r.add(m.episodeStep(q, s))
		}
	}
	return r
}

// episodeStep returns a transition as an episode has it: a terminal state stays as it is, as any does on Idle.
func (m *Machine) episodeStep(q, s int) (to int, reward float64, lap bool) {
	if s == Idle || m.Terminal(q) {
		return q, 0, false
	}
	return m.Step(q, s), m.Reward(q, s), m.Lap(q, s)
}

// add appends a transition to the tables.
func (m *Machine) add(to int, reward float64, lap bool) {
	m.Next, m.Rewards = append(m.Next, int32(to)), append(m.Rewards, reward)
	if m.End == EndRepeat {
		m.Laps = append(m.Laps, lap)
	}
}

// Minimize returns the smallest hand-written machine that runs the same episodes,
// with its states in breadth-first order. Moore's algorithm makes it quadratic in the states.
func (m *Machine) Minimize() *Machine {
	blocks, count := make([]int, m.States()), 0
	for before := -1; count > before; {
		before = count
		blocks, count = classify(m.States(), func(key []byte, q int) []byte {
			key = append(key, byte(m.Outcomes[q]))
			for s, to := range m.Row(q) {
				if !m.Terminal(q) {
					key = appendStep(key, blocks[to], m.Reward(q, s), m.Lap(q, s))
				}
			}
			return key
		})
	}
	r := &Machine{Table: Table{Symbols: m.Symbols}, End: m.End}
	order, places := []int{0}, map[int]int{blocks[0]: 0}
	for i := 0; i < len(order); i++ {
		q := order[i]
		r.Outcomes = append(r.Outcomes, m.Outcomes[q])
		for s := range m.Symbols {
			to, reward, lap := m.episodeStep(q, s)
			place, known := places[blocks[to]]
			if !known {
				place, places[blocks[to]], order = len(order), len(order), append(order, to)
			}
			r.add(place, reward, lap)
		}
	}
	return r
}

// Alike numbers the symbols of machines that share an alphabet, in order, giving one
// number to those that no episode of any machine tells apart. It also returns how many numbers it gave.
func Alike(machines ...*Machine) (classes []int, count int) {
	machines = slices.Clone(machines)
	for i, m := range machines {
		machines[i] = m.Minimize()
	}
	return classify(len(machines[0].Symbols), func(key []byte, s int) []byte {
		for _, m := range machines {
			for q := range m.States() {
				key = appendStep(key, m.Step(q, s), m.Reward(q, s), m.Lap(q, s))
			}
		}
		return key
	})
}

// classify numbers n things in order, giving one number to those with the same key.
func classify(n int, appendKey func(key []byte, i int) []byte) (classes []int, count int) {
	numbers := map[string]int{}
	var key []byte
	for i := range n {
		key = appendKey(key[:0], i)
		if _, known := numbers[string(key)]; !known {
			numbers[string(key)] = len(numbers)
		}
		classes = append(classes, numbers[string(key)])
	}
	return classes, len(numbers)
}

func appendStep(key []byte, to int, reward float64, lap bool) []byte {
	if to *= 2; lap {
		to++
	}
	// Adding 0 turns −0 into 0.
	return binary.LittleEndian.AppendUint64(binary.AppendUvarint(key, uint64(to)), math.Float64bits(reward+0))
}
