package grounding

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/parallel"
	"github.com/nrm/nrm/internal/region"
	"github.com/nrm/nrm/internal/vec"
)

const (
	// Regions are reviewed each time that a grounder's steps have grown by the factor regionSpacing, on about regionFrames of its Buffer.
	regionSpacing, regionFrames = 1.25, 60_000
	// The rewards check an atom on a step if they are checkingOdds times as likely with it as without it, or the reverse.
	checkingOdds = 1000
	// leastReading is added to each probability, so that the odds can be measured where the grounder is sure.
	leastReading = 1e-8
	// A label counts as labelCopies examples, so that a fit does not pass over it as a rare mistake.
	labelCopies = 16
)

// regionsDue reports whether a review of the regions falls between a number of steps and the grounder's present number.
func (m *member) regionsDue(before int) bool {
	level := func(steps int) int { return int(math.Log1p(float64(steps)) / math.Log(regionSpacing)) }
	return m.trainer.dataset == nil && m.index == 0 && level(m.adam.Steps) > level(before)
}

// ReviewRegions looks for a region for each atom of the first grounder that has none, or whose region the episodes or the labels contradict.
// It drops a contradicted region that it cannot mend, and reports whether it changed any. It does nothing without Settings.Regions.
//
// On play, Learn calls it from time to time. On a Dataset, it is called once, when training ends.
func (t *Trainer) ReviewRegions() (changed bool) {
	m := t.members[0]
	regions := m.grounder.regions
	if regions == nil || t.Frozen || !t.Regions {
		return false
	}
	rng := seeds.Regions.Rand(t.Seed, uint64(m.adam.Steps))
	episodes := t.Buffer.Sample(regionFrames, regionFrames, rng)
	if t.dataset != nil {
		episodes = t.dataset.sample(regionFrames, rng)
	}
	evidence := m.weighEvidence(episodes)
	before := slices.Clone(regions.byOutput)
	found := slices.Clone(before)
	examples := make([]region.Examples, len(evidence))
	for output, e := range evidence {
		examples[output] = e.examples(rng)
	}
	parallel.For(len(found), func(output int) {
		if before[output] == nil || evidence[output].contradicted > 0 || !evidence[output].labelsAgree(before[output]) {
			found[output] = cmp.Or(region.Fit(examples[output]), before[output])
		}
	})
	if !slices.Equal(found, before) {
		// A region that agrees with each checked step may still fail a reward that depends on several steps together.
		for output, one := range found {
			regions.set(output, one)
		}
		evidence = m.weighEvidence(episodes)
	}
	for output, e := range evidence {
		if found[output] != nil && (e.contradicted > region.Tolerance(len(e.inside)) || !e.labelsAgree(found[output])) {
			regions.set(output, nil)
		}
	}
	return !slices.Equal(regions.byOutput, before)
}

// regionEvidence is what the rewards and the labels say of one output.
type regionEvidence struct {
	// inside and outside hold the frames on which the rewards check that the output's atom holds, and that it does not.
	// A frame outside that comes just before one inside is in nearby instead.
	inside, nearby, outside [][]float32
	labelled                region.Examples
	// contradicted counts the episodes whose rewards force the atom to be read otherwise on some step.
	contradicted int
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

// labelsAgree reports whether every label is on the right side of a region's edge.
func (e regionEvidence) labelsAgree(r *region.Region) bool {
	excluded := func(point []float32) bool { return !r.Contains(point) }
	return !slices.ContainsFunc(e.labelled.Inside, excluded) && !slices.ContainsFunc(e.labelled.Outside, r.Contains)
}

// weighEvidence reads some episodes, and returns the evidence for each output. The empty symbol's output has none.
func (m *member) weighEvidence(episodes []*Episode) []regionEvidence {
	t, g := m.trainer, m.grounder
	w := evidenceWeigher{holds: g.atomsOfSymbols(), floats: g.regions.floats, evidence: make([]regionEvidence, g.bias.Size())}
	if m.regionReader == nil {
		m.regionReader = NewReaders(1, ChunkFrames, g)[0]
	}
	var readings []float64
	for _, e := range episodes {
		readings = m.regionReader.Read(readings, e.Features)
		if t.HardFrames {
			appendReading(e.Readings[:0], readings)
		}
		w.addEpisode(e, cmp.Or(e.Machine, t.Machines[e.Task]), readings)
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

// addEpisode takes an episode and the grounder's readings of its frames, which it changes.
func (w *evidenceWeigher) addEpisode(e *Episode, machine *automaton.Probabilistic, readings []float64) {
	symbols := len(w.holds)
	forced, possible := w.trellis.Likeliest(machine, readings, e.Signals)
	if !possible {
		return
	}
	for output := range w.evidence {
		for step, symbol := range forced {
			read := vec.Argmax(vec.Row(readings, step, symbols))
			if w.holds[symbol][output] != w.holds[read][output] {
				w.evidence[output].contradicted++
				break
			}
		}
	}
	for i := range readings {
		readings[i] += leastReading
	}
	// The posterior over the reading is what the rewards and the other steps say of a step, without the grounder's own opinion of it.
	support := make([]float64, len(readings))
	w.trellis.LogLikelihood(machine, readings, e.Signals, automaton.Posterior{Symbols: support})
	for i, p := range readings {
		support[i] /= p
	}
	var nextHolds []bool
	for step, features := range slices.Backward(e.Features) {
		holds, lacks := w.checked(vec.Row(support, step, symbols))
		for output := range w.evidence {
			evidence := &w.evidence[output]
			switch point := features[:w.floats]; {
			case holds[output]:
				evidence.inside = append(evidence.inside, point)
			case !lacks[output]:
			case nextHolds != nil && nextHolds[output]:
				evidence.nearby = append(evidence.nearby, point)
			default:
				evidence.outside = append(evidence.outside, point)
			}
		}
		nextHolds = holds
	}
}

// addLabel takes the features of a frame that is known to show a symbol.
func (w *evidenceWeigher) addLabel(features []float32, symbol int) {
	support := make([]float64, len(w.holds))
	support[symbol] = 1
	holds, lacks := w.checked(support)
	for output := range w.evidence {
		labelled := &w.evidence[output].labelled
		if holds[output] {
			labelled.Inside = append(labelled.Inside, features[:w.floats])
		} else if lacks[output] {
			labelled.Outside = append(labelled.Outside, features[:w.floats])
		}
	}
}

// checked says for each output whether a frame must hold its atom, and whether it must lack it, given the support for each symbol.
func (w *evidenceWeigher) checked(support []float64) (holds, lacks []bool) {
	holds, lacks = make([]bool, len(w.evidence)), make([]bool, len(w.evidence))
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
	return holds, lacks
}
