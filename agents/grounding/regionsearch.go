package grounding

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/internal/parallel"
	"github.com/nrm/nrm/internal/region"
)

const (
	// Regions are reviewed each time that the rounds have grown by the factor regionSpacing, on about regionFrames of the episodes.
	regionSpacing, regionFrames = 1.25, 60_000
	// With under ampleEntries into any region, a review may yet find a region that it could not find before.
	ampleEntries = 128
)

// regionSearch is where the search for regions stands on play.
type regionSearch struct {
	// Rounds counts the calls of Learn, and Due is the count at the next review.
	Rounds int `json:"rounds"`
	Due    int `json:"due"`
	// Unsettled says that the latest review had few episodes, and that more are likely to change the regions.
	Unsettled bool `json:"unsettled"`
}

// countRound reviews the regions if that is due after a round on play.
func (t *Trainer) countRound() {
	s := &t.regionSearch
	s.Rounds++
	if s.Rounds >= s.Due {
		s.Due = int(math.Ceil(regionSpacing * float64(s.Rounds)))
		t.ReviewRegions()
	}
}

// ReviewRegions looks for a region for each atom of the first grounder that has none, or whose region the episodes or the labels contradict.
// It keeps a region only if all labels agree with it, and the rewards seldom contradict it.
// It reports whether it changed any region, and does nothing without Settings.Regions.
//
// On play, Learn calls it from time to time. On a Dataset, it is called once, when training ends.
func (t *Trainer) ReviewRegions() (changed bool) {
	g := t.model.Grounders[0]
	if g.regions == nil || t.Frozen || !t.Regions {
		return false
	}
	if t.regionReader == nil {
		t.regionReader = NewReaders(1, ChunkFrames, g, g.withoutRegions())[0]
	}
	rng := seeds.Regions.Rand(t.Seed, uint64(t.regionSearch.Rounds))
	episodes := t.Buffer.Sample(regionFrames, regionFrames, rng)
	if t.dataset != nil {
		episodes = t.dataset.sample(regionFrames, rng)
	}
	before := slices.Clone(g.regions.byOutput)
	evidence := t.weighEvidence(episodes)
	found := mendRegions(before, evidence, rng)
	if !slices.Equal(found, before) {
		for output, one := range found {
			g.regions.set(output, one)
		}
		// A region that agrees with each checked step may still fail a reward that depends on several steps together.
		evidence = t.weighEvidence(episodes)
	}
	for output, e := range evidence {
		if found[output] != nil && (!e.rewardsAgree() || !e.labelsAgree(found[output])) {
			g.regions.set(output, nil)
		}
	}
	t.regionSearch.Unsettled = unsettled(evidence, before, g.regions.byOutput)
	return !slices.Equal(g.regions.byOutput, before)
}

// mendRegions returns the regions of the outputs, with a new one wherever one is found in place of a missing or contradicted one.
func mendRegions(regions []*region.Region, evidence []regionEvidence, rng *rand.Rand) []*region.Region {
	examples := make([]region.Examples, len(evidence))
	for output, e := range evidence {
		examples[output] = e.examples(rng)
	}
	mended := slices.Clone(regions)
	parallel.For(len(regions), func(output int) {
		present, e := regions[output], evidence[output]
		if present == nil || e.contradicted > 0 || !e.labelsAgree(present) {
			mended[output] = cmp.Or(region.Fit(examples[output]), present)
		}
	})
	for output := range mended {
		mended[output] = ranked(mended, output, evidence[output].inside)
	}
	return mended
}

// ranked returns an output's region, ranked by the number of other regions within which rewards have shown its atom.
func ranked(regions []*region.Region, output int, inside [][]float32) *region.Region {
	own := regions[output]
	if own == nil {
		return nil
	}
	var rank uint8
	for other, r := range regions {
		if other != output && r != nil && slices.ContainsFunc(inside, r.Contains) {
			rank++
		}
	}
	if rank <= own.Rank {
		return own
	}
	raised := *own
	raised.Rank = rank
	return &raised
}

// unsettled reports whether entries into regions are still few, and some atom that has been entered has no region that outlasted a review.
func unsettled(evidence []regionEvidence, before, after []*region.Region) (open bool) {
	for output, e := range evidence {
		if len(e.inside) >= ampleEntries {
			return false
		}
		lasted := after[output] != nil && after[output] == before[output]
		open = open || len(e.inside) > 0 && !lasted
	}
	return open
}
