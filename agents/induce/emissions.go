package induce

import (
	"cmp"
	"errors"
	"slices"

	"github.com/nrm/nrm/automaton"
)

// Emissions is what hardening leaves out: the probability that each transition gives each signal.
type Emissions struct {
	// Signals lists all that have been seen, oldest first.
	Signals []automaton.Signal `json:"signals"`
	// Probabilities holds, for each task, a row over Signals for each transition of its machine.
	Probabilities [][]float64 `json:"chances"`
	// Spares gives some signals that the machines get wrong a symbol that is out of use, which stands for
	// the signal in any state. A grounder then has a reason to notice what causes it, and a later search has a kind to use.
	Spares map[int]int `json:"spares,omitempty"`
}

const (
	// spareProbability is the probability that a spare symbol gives its signal. Below 1, it leaves a frame to any symbol in use that explains it.
	spareProbability = 0.5
	// exceptionWeight scales the probability that a transition gives, by way of exception, a signal that has a spare symbol.
	// In full it would explain the signal as well as a grounder that has learned nothing, which would then learn nothing.
	exceptionWeight = 0.01
)

// emissions counts the signals of the hardened machines' transitions.
func (e *evidence) emissions(h *hypothesis, machines []*automaton.Machine, before Emissions) Emissions {
	allCounts, missed := make([][][]int32, len(machines)), make([]int32, len(e.signals))
	for task, m := range machines {
		allCounts[task] = e.signalCounts(h, runningTable(m), task)
		for _, counts := range allCounts[task] {
			for signal, n := range counts {
				missed[signal] += n
			}
			missed[commonest(counts)] -= slices.Max(counts)
		}
	}
	used := h.used()
	o := Emissions{Signals: e.signals, Probabilities: make([][]float64, len(machines)), Spares: e.spares(used, missed, before.Spares)}
	for task, signalCounts := range allCounts {
		for transition, counts := range signalCounts {
			s, total := transition%e.symbols, concentration*float64(len(counts))
			for _, n := range counts {
				total += float64(n)
			}
			for signal, n := range counts {
				probability := (float64(n) + concentration) / total
				switch spare, hasSpare := o.Spares[signal]; {
				case hasSpare && spare == s:
					probability = spareProbability
				case used>>s&1 == 0:
					probability = 0
				case hasSpare && n > 0 && signal != commonest(counts):
					probability *= exceptionWeight
				}
				o.Probabilities[task] = append(o.Probabilities[task], probability)
			}
		}
	}
	return o
}

func commonest[T cmp.Ordered](counts []T) int { return slices.Index(counts, slices.Max(counts)) }

// spares shares out the symbols not taken among the signals missed, the worst first. A signal keeps
// the one that it had if it can. A step on which nothing happens has no cause to notice, and gets none.
func (e *evidence) spares(taken uint64, missed []int32, before map[int]int) map[int]int {
	spares := map[int]int{}
	var waiting []int
	for signal, n := range missed {
		if n == 0 || e.signals[signal] == (automaton.Signal{}) {
			continue
		}
		if s, had := before[signal]; had && s >= 0 && s < e.symbols && taken>>s&1 == 0 {
			spares[signal], taken = s, taken|1<<s
		} else {
			waiting = append(waiting, signal)
		}
	}
	slices.SortStableFunc(waiting, func(a, b int) int { return cmp.Compare(missed[b], missed[a]) })
	for s := e.symbols - 1; s >= 0 && len(waiting) > 0; s-- {
		if taken>>s&1 == 0 {
			spares[waiting[0]], waiting = s, waiting[1:]
		}
	}
	return spares
}

// Probabilistic returns a task's machine with an arc for each signal that a transition may give.
// The zero Emissions leaves the machine as it is.
func (o Emissions) Probabilistic(task int, m *automaton.Machine) (*automaton.Probabilistic, error) {
	if len(o.Signals) == 0 {
		return m.Probabilistic(), nil
	}
	if task >= len(o.Probabilities) || len(o.Probabilities[task]) != len(m.Next)*len(o.Signals) {
		return nil, errors.New("a learned machine's tables differ in size")
	}
	var arcs []automaton.Arc
	for i, probability := range o.Probabilities[task] {
		transition, signal := i/len(o.Signals), i%len(o.Signals)
		q, s, to := transition/len(m.Symbols), transition%len(m.Symbols), m.Next[transition]
		if m.Terminal(int(to)) && !o.Signals[signal].Terminated {
			to = int32(q)
		}
		if probability > 0 {
			arcs = append(arcs, automaton.Arc{From: int32(q), Symbol: int32(s), To: to, Signal: int32(signal), Weight: probability})
		}
	}
	return automaton.NewProbabilistic(m.States(), len(m.Symbols), o.Signals, arcs), nil
}
