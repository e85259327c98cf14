package grounding

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/region"
	"github.com/nrm/nrm/internal/vec"
)

const (
	// The rewards check an atom on a step if they are checkingOdds times as likely with it as without it, or the reverse.
	checkingOdds = 1000
	// leastReading is added to each probability, so that the odds can be measured where the grounder is sure.
	leastReading = 1e-8
	// A label counts as labelCopies examples, so that a fit does not pass over it as a rare mistake.
	labelCopies = 16
)

// regionEvidence is what the rewards and the labels say of one output.
type regionEvidence struct {
	// inside and outside hold the frames on which the rewards check that the output's atom holds, and that it does not.
	// A frame outside that comes just before one inside is in nearby instead.
	inside, nearby, outside [][]float32
	labelled                region.Examples
	// contradicted counts the episodes whose rewards contradict how the atom is read. networkContradicted is that count with no regions.
	contradicted, networkContradicted int
}

// examples returns the frames in the order that region.Fit wants.
func (e regionEvidence) examples(rng *rand.Rand) (all region.Examples) {
	// Frames far from the edge must be among the first too, or the first fits would contain them.
	const firstNearby = 300
	if len(e.inside) < labelCopies {
		// Copies of a few labels would pass for evidence of the region's shape.
		e.labelled.Inside = nil
	}
	rng.Shuffle(len(e.outside), func(i, j int) { e.outside[i], e.outside[j] = e.outside[j], e.outside[i] })
	split := min(firstNearby, len(e.nearby))
	all.Inside = slices.Concat(slices.Repeat(e.labelled.Inside, labelCopies), e.inside)
	all.Outside = slices.Concat(slices.Repeat(e.labelled.Outside, labelCopies), e.nearby[:split], e.outside, e.nearby[split:])
	return all
}

// rewardsAgree reports whether the rewards seldom contradict the atom's region, and hardly more often than they do the network.
func (e regionEvidence) rewardsAgree() bool {
	// The network has learned from these very episodes, so a region may have a mistake more for each slackSpacing entries.
	const slackSpacing, mistakeSpacing = 25, 8
	entries := len(e.inside)
	return e.contradicted <= min(e.networkContradicted+entries/slackSpacing, entries/mistakeSpacing)
}

// labelsAgree reports whether every label is on the right side of a region's edge.
func (e regionEvidence) labelsAgree(r *region.Region) bool {
	excluded := func(point []float32) bool { return !r.Contains(point) }
	return !slices.ContainsFunc(e.labelled.Inside, excluded) && !slices.ContainsFunc(e.labelled.Outside, r.Contains)
}

// weighEvidence reads some episodes, and returns the evidence for each output. The empty symbol's output has none.
func (t *Trainer) weighEvidence(episodes []*Episode) []regionEvidence {
	g, symbols := t.model.Grounders[0], len(t.model.Symbols())
	w := evidenceWeigher{holds: g.atomsOfSymbols(), floats: g.regions.floats, evidence: make([]regionEvidence, g.bias.Size())}
	var readings, byNetwork []float64
	for _, e := range episodes {
		readings, byNetwork = vec.Resize(readings, len(e.Features)*symbols), vec.Resize(byNetwork, len(e.Features)*symbols)
		t.regionReader.Each(e.Features, func(step, row int) {
			vec.Softmax(vec.Row(readings, step, symbols), t.regionReader.Logits(0, row), 1)
			vec.Softmax(vec.Row(byNetwork, step, symbols), t.regionReader.Logits(1, row), 1)
		})
		if t.HardFrames {
			// Play has left readings by the regions, which hide the frames that the network finds hard.
			appendReading(e.Readings[:0], byNetwork)
		}
		machine := cmp.Or(e.Machine, t.Machines[e.Task])
		for _, output := range w.contradictedOutputs(e, machine, readings) {
			w.evidence[output].contradicted++
		}
		for _, output := range w.contradictedOutputs(e, machine, byNetwork) {
			w.evidence[output].networkContradicted++
		}
		w.addEpisode(e, machine, readings)
	}
	for i, symbol := range t.model.Labels.Symbols {
		w.addLabel(vec.Row(t.model.Labels.Features, i, g.Features()), symbol)
	}
	return w.evidence
}

// evidenceWeigher collects the evidence for each output.
type evidenceWeigher struct {
	// holds says, for each symbol, whether it holds the atom of each output.
	holds    [][]bool
	floats   int
	evidence []regionEvidence
	trellis  automaton.Trellis
}

// contradictedOutputs lists the outputs whose atoms an episode's rewards force to be read otherwise on some step.
func (w *evidenceWeigher) contradictedOutputs(e *Episode, machine *automaton.Probabilistic, readings []float64) (outputs []int) {
	forced, _ := w.trellis.Likeliest(machine, readings, e.Signals)
	for step, symbol := range forced {
		read := vec.Argmax(vec.Row(readings, step, len(w.holds)))
		for output, holds := range w.holds[symbol] {
			if holds != w.holds[read][output] && !slices.Contains(outputs, output) {
				outputs = append(outputs, output)
			}
		}
	}
	return outputs
}

// addEpisode takes an episode and the grounder's readings of its frames, which it changes.
func (w *evidenceWeigher) addEpisode(e *Episode, machine *automaton.Probabilistic, readings []float64) {
	symbols := len(w.holds)
	for i := range readings {
		readings[i] += leastReading
	}
	// The posterior divided by the reading is what the rewards and the other steps say of a step, without the grounder's own opinion of it.
	support := make([]float64, len(readings))
	if math.IsInf(w.trellis.LogLikelihood(machine, readings, e.Signals, automaton.Posterior{Symbols: support}), -1) {
		return // No symbols could have earned these rewards.
	}
	for i, p := range readings {
		support[i] /= p
	}
	holds, lacks, nextHolds := make([]bool, len(w.evidence)), make([]bool, len(w.evidence)), make([]bool, len(w.evidence))
	for step, features := range slices.Backward(e.Features) {
		w.check(holds, lacks, vec.Row(support, step, symbols))
		for output := range w.evidence {
			evidence := &w.evidence[output]
			switch point := features[:w.floats]; {
			case holds[output]:
				evidence.inside = append(evidence.inside, point)
			case !lacks[output]:
			case nextHolds[output]:
				evidence.nearby = append(evidence.nearby, point)
			default:
				evidence.outside = append(evidence.outside, point)
			}
		}
		copy(nextHolds, holds)
	}
}

// addLabel takes the features of a frame that is known to show a symbol.
func (w *evidenceWeigher) addLabel(features []float32, symbol int) {
	support := make([]float64, len(w.holds))
	support[symbol] = 1
	holds, lacks := make([]bool, len(w.evidence)), make([]bool, len(w.evidence))
	w.check(holds, lacks, support)
	for output := range w.evidence {
		labelled := &w.evidence[output].labelled
		if holds[output] {
			labelled.Inside = append(labelled.Inside, features[:w.floats])
		} else if lacks[output] {
			labelled.Outside = append(labelled.Outside, features[:w.floats])
		}
	}
}

// check writes for each output whether a frame must hold its atom, and whether it must lack it, given the support for each symbol.
func (w *evidenceWeigher) check(holds, lacks []bool, support []float64) {
	for output := range w.evidence {
		with, without := 0.0, 0.0
		for symbol, s := range support {
			if w.holds[symbol][output] {
				with = max(with, s)
			} else {
				without = max(without, s)
			}
		}
		holds[output], lacks[output] = with > checkingOdds*without, without > checkingOdds*with
	}
	// An environment that tells one atom at a time hides the others where two regions overlap.
	if slices.Contains(holds, true) {
		clear(lacks)
	}
}
