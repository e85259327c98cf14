package belief

import (
	"math"
	"slices"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/vec"
)

// Progress is what follows from how far each state of a task is from success.
type Progress struct {
	// share rises from 0 at the state farthest from success to 1 at success, and potential is the part of it that no reward pays for.
	share, potential []float64
	// helping and harming list, for each state, the symbols that would gain something there and those that would lose something.
	helping, harming [][]int32
	fatal            [][]int32 // Those of harming that fail the task.
	canLap           []bool
	// farthest is the most atoms from any state to success.
	farthest float64
}

func newProgress(task *Task) *Progress {
	m, n := task.Machine, task.Machine.States()
	p := &Progress{share: make([]float64, n), potential: make([]float64, n), helping: make([][]int32, n), harming: make([][]int32, n), fatal: make([][]int32, n), canLap: make([]bool, n)}
	distances := atomsToSuccess(m)
	p.farthest = float64(max(slices.Max(distances), 1))
	for q, distance := range distances {
		if distance != automaton.Unreachable {
			p.share[q] = 1 - float64(distance)/p.farthest
		}
		if m.HandWritten() {
			p.potential[q] = p.share[q]
		} else if !m.Terminal(q) && m.Costs == nil {
			p.potential[q] = p.share[q] - m.Potentials[q]/task.Scale
		}
	}
	for q := range n {
		for s, to := range m.Row(q) {
			p.canLap[q] = p.canLap[q] || m.Lap(q, s)
			signal, _ := m.Signal(q, s)
			gain, pays, gains := p.share[to]-p.share[q], task.Probabilistic.Pays(signal), task.Probabilistic.Gains(signal)
			if !m.Lap(q, s) && !m.Terminal(q) && m.Outcomes[to] == automaton.Failure {
				p.fatal[q] = append(p.fatal[q], int32(s))
			}
			switch {
			case !m.Lap(q, s) && (m.Outcomes[to] == automaton.Failure || gain < 0 || pays && !gains):
				p.harming[q] = append(p.harming[q], int32(s))
			case m.Lap(q, s) || gain > 0 || gains:
				p.helping[q] = append(p.helping[q], int32(s))
			}
		}
	}
	return p
}

// atomsToSuccess returns the fewest atoms to read from each state to success, with at least one for each step. By steps
// alone, F(a & F b) would make no progress on a wherever the symbol a+b exists, however rare that is.
// The progress reward has counted them already, over all sets of atoms, and shaping must not undo what it pays.
func atomsToSuccess(m *automaton.Machine) []int {
	if m.Costs != nil {
		return m.Costs
	}
	distances := m.StepsToSuccess()
	if !automaton.HasSets(m.Symbols) {
		return distances
	}
	const far = math.MaxInt32
	costs, atoms := make([]int, len(m.Symbols)), slices.Clone(distances)
	for s, symbol := range m.Symbols {
		costs[s] = max(len(automaton.Atoms(symbol)), 1)
	}
	// Nearer states come first, so a few sweeps settle it.
	var order []int
	for q, distance := range distances {
		if distance > 0 {
			order, atoms[q] = append(order, q), far
		}
	}
	slices.SortStableFunc(order, func(p, q int) int { return distances[p] - distances[q] })
	for changed := true; changed; {
		changed = false
		for _, q := range order {
			for s, to := range m.Row(q) {
				rest := atoms[to]
				if m.Lap(q, s) {
					rest = 0
				}
				if rest != automaton.Unreachable && rest != far && rest+costs[s] < atoms[q] {
					atoms[q], changed = rest+costs[s], true
				}
			}
		}
	}
	return atoms
}

// HelpHarm adds up, for each symbol, the belief that reading it next would help
// and the belief that it would harm. States that want the same things look
// alike this way, so what a policy learns in one carries over to the others.
func (p *Progress) HelpHarm(helps, harms []float32, belief []float64) {
	for q, mass := range belief {
		if mass < vec.Negligible {
			continue
		}
		for _, s := range p.helping[q] {
			helps[s] += float32(mass)
		}
		for _, s := range p.harming[q] {
			harms[s] += float32(mass)
		}
	}
}

// Fatal adds up, for each symbol, the belief that reading it next would fail the task, times a weight.
func (p *Progress) Fatal(fatal []float32, belief []float64, weight float64) {
	for q, mass := range belief {
		if mass < vec.Negligible {
			continue
		}
		for _, s := range p.fatal[q] {
			fatal[s] += float32(weight * mass)
		}
	}
}

// CanFail reports whether any symbol can fail the task.
func (p *Progress) CanFail() bool {
	return slices.ContainsFunc(p.fatal, func(symbols []int32) bool { return len(symbols) > 0 })
}

// Potential is the expected progress that the rewards have not yet paid for.
// Its change over a step is a potential-based shaping reward (Ng et al., 1999),
// which is 0 under the progress reward, and makes a sparse one as dense as that.
func (p *Progress) Potential(belief []float64) float64 { return expect(belief, p.potential) }

// Potentials returns the Potential of being sure of each state.
func (p *Progress) Potentials() []float64 { return p.potential }

// Shapes reports whether any state has a Potential.
func (p *Progress) Shapes() bool {
	return slices.Max(p.potential) > vec.Negligible || slices.Min(p.potential) < -vec.Negligible
}

// AtomsGained returns how many atoms nearer to success one belief is than an earlier one, in expectation.
func (p *Progress) AtomsGained(before, after []float64) float64 {
	return (p.Share(after) - p.Share(before)) * p.farthest
}

// Helping returns the symbols that would gain something in a state.
func (p *Progress) Helping(q int) []int32 { return p.helping[q] }

// Harming returns the symbols that would lose something in a state.
func (p *Progress) Harming(q int) []int32 { return p.harming[q] }

// Failing returns the symbols that would fail the task in a state.
func (p *Progress) Failing(q int) []int32 { return p.fatal[q] }

// CanLap reports whether some symbol counts a lap in a state.
func (p *Progress) CanLap(q int) bool { return p.canLap[q] }

// Share returns the expected progress, from 0 to 1.
func (p *Progress) Share(belief []float64) float64 { return expect(belief, p.share) }

// Shares returns the Share of being sure of each state.
func (p *Progress) Shares() []float64 { return p.share }

func expect(belief, values []float64) (sum float64) {
	for q, mass := range belief {
		if mass != 0 {
			sum += mass * values[q]
		}
	}
	return sum
}
