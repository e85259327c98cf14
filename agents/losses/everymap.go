package losses

import (
	"math"
	"math/big"

	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/rscheck"
)

// drawnMaps are enough that few sequences fit through both and not through all.
const drawnMaps = 2

// everyMapWeight parts the symbols of MNIST-EvenOdd sooner than 1 does.
const everyMapWeight = 2

// EveryMap is −log of the probability that all of a mixture's hypotheses fit an episode: that its symbols earn its rewards as they are,
// and through some admitted maps, drawn at random. A grounder that merges two symbols can fit the rewards, but
// not through every map, and no mixture of its readings would hold the truth. With one map there is no such term.
//
// The probabilities are tempered by a square root. Otherwise a symbol that has settled on one of two readings that fit
// alike has no gradient towards the other, and on MNIST-EvenOdd every trial ended in a local optimum.
func EveryMap(maps *rscheck.Maps) grounding.NewLoss {
	return func(setup grounding.Setup) grounding.Loss {
		if maps.Count().Cmp(big.NewInt(1)) == 0 {
			return nil
		}
		weight := everyMapWeight * setup.Weight
		return grounding.LossFunc(func(b *grounding.Batch) (loss float64) {
			for _, s := range b.Episodes {
				machine := throughMaps(s, [drawnMaps][]int{maps.Sample(b.Rand), maps.Sample(b.Rand)})
				tempered := make([]float64, len(s.Probabilities))
				for i, p := range s.Probabilities {
					tempered[i] = math.Sqrt(p)
				}
				logLikelihood := b.Trellis.LogLikelihood(machine, tempered, make([]automaton.Signal, s.Len()), automaton.Posterior{Symbols: s.Scratch})
				if math.IsInf(logLikelihood, -1) {
					continue
				}
				loss -= 2 * weight * logLikelihood
				for i, posterior := range s.Scratch {
					s.Gradient[i] += weight * (s.Probabilities[i] - posterior)
				}
			}
			return loss
		})
	}
}

// throughMaps returns a silent machine, unrolled over an episode's steps, whose runs are the symbols that give its signals as they are and through each map.
func throughMaps(s *grounding.Sequence, images [drawnMaps][]int) *automaton.Probabilistic {
	type states [1 + drawnMaps]int32
	m, fits := s.Machine, make([]float64, len(s.Machine.Signals))
	step := func(q int32, symbol int) (to int32, fit float64) {
		for _, arc := range m.Leaving(int(q)) {
			if int(arc.Symbol) == symbol && fits[arc.Signal] > 0 {
				return arc.To, fits[arc.Signal]
			}
		}
		return 0, 0
	}
	var arcs []automaton.Arc
	nodes, first, numbers := []states{{}}, 0, map[states]int32{}
	for t, signal := range s.Signals {
		m.Fits(fits, signal, t)
		clear(numbers)
		for end := len(nodes); first < end; first++ {
			for symbol := range m.Symbols {
				var next states
				var weight float64
				next[0], weight = step(nodes[first][0], symbol)
				for i := 0; i < drawnMaps && weight > 0; i++ {
					var fit float64
					next[i+1], fit = step(nodes[first][i+1], images[i][symbol])
					weight *= math.Ceil(fit)
				}
				if _, met := numbers[next]; weight > 0 && !met {
					numbers[next], nodes = int32(len(nodes)), append(nodes, next)
				}
				if weight > 0 {
					arcs = append(arcs, automaton.Arc{From: int32(first), Symbol: int32(symbol), To: numbers[next], Weight: weight})
				}
			}
		}
	}
	return automaton.NewProbabilistic(len(nodes), m.Symbols, []automaton.Signal{{}}, arcs)
}
