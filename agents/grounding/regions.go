package grounding

import (
	"errors"
	"slices"

	. "github.com/gomlx/gomlx/core/graph"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/region"
	"github.com/nrm/nrm/neural"
	"github.com/nrm/nrm/neural/archive"
	"github.com/nrm/nrm/neural/networks"
)

// regions overrules a network of floats on each output that has a region: the output is high inside the region, and low outside it.
//
// Rewards check an atom only where an episode first comes to it, so a network may read anything deep in the atom's region.
// The simplest region that agrees with the rewards is far likelier to be right there.
type regions struct {
	// byOutput holds nil for an output that the network reads alone.
	byOutput []*region.Region
	floats   int
	// The weights repeat byOutput for the graph. Each side of a box, and each factor of a term, is an affine function of the floats.
	weights         neural.Weights
	slopes, offsets *neural.Param
	// gains holds the logit inside each output's region, negated for the outside of a box. It is 0 with no region.
	gains *neural.Param
}

const (
	// regionLogit is past any logit of the network. Each rank adds as much again, which decides between two atoms that no symbol has together.
	regionLogit = 200
	// A region has its full logit at a margin of 1/regionSharpness. With a softer edge, it would lose there to a region that it overlaps.
	regionSharpness = 20
	// Each output has affineParts: the sides, the first factors of the terms, and then their second factors.
	affineParts = region.MaxSides + 2*region.MaxTerms
	// mostRegionWeights bounds floats × outputs, which each frame pays for.
	mostRegionWeights = 1024
)

// CanHaveRegions reports whether the model can read atoms as regions, which takes observations of floats alone.
func (m *Model) CanHaveRegions() bool { return len(m.Grounders) > 0 && m.Grounders[0].regions != nil }

// RegionAtoms lists the atoms that the model reads as regions, and not by its network.
func (m *Model) RegionAtoms() (atoms []string) {
	if !m.CanHaveRegions() {
		return nil
	}
	g := m.Grounders[0]
	for _, atom := range automaton.AtomsOf(m.Symbols()) {
		output := g.outputOf(atom)
		if output >= 0 && g.regions.byOutput[output] != nil {
			atoms = append(atoms, atom)
		}
	}
	return atoms
}

// readsByRegionsAlone reports whether every atom that the rewards depend on has a region.
func (m *Model) readsByRegionsAlone() bool {
	regions := m.RegionAtoms()
	lacksRegion := func(atom string) bool { return !slices.Contains(regions, atom) && !slices.Contains(m.unknown, atom) }
	return regions != nil && !slices.ContainsFunc(automaton.AtomsOf(m.Symbols()), lacksRegion)
}

// withoutRegions returns a grounder that shares this one's weights, and reads by its network alone.
func (g *Grounder) withoutRegions() *Grounder {
	network := *g
	network.regions = nil
	return &network
}

// newRegions returns nil unless the grounder can have regions.
func newRegions(encoder networks.Encoder, outputs int) *regions {
	floats := networks.Floats(encoder)
	if floats == 0 || floats*outputs > mostRegionWeights {
		return nil
	}
	r := &regions{byOutput: make([]*region.Region, outputs), floats: floats}
	r.slopes = r.weights.Param(0, r.floats, affineParts*outputs)
	r.offsets = r.weights.Param(0, 1, affineParts*outputs)
	r.gains = r.weights.Param(0, 1, outputs)
	r.weights.Init(nil)
	return r
}

// logits returns what the regions add to each output, for rows of features.
func (r *regions) logits(b *neural.Builder, features *Node) *Node {
	outputs := len(r.byOutput)
	affine := Add(Einsum("nf,fp->np", neural.Columns(features, 0, r.floats), r.slopes.Node(b)), r.offsets.Node(b))
	parts := func(first, count int) *Node {
		return Reshape(neural.Columns(affine, first*outputs, (first+count)*outputs), -1, count, outputs)
	}
	box := ReduceMin(parts(0, region.MaxSides), 1)
	terms := Mul(parts(region.MaxSides, region.MaxTerms), parts(region.MaxSides+region.MaxTerms, region.MaxTerms))
	margin := Add(box, ReduceSum(terms, 1))
	return Mul(ClipScalar(MulScalar(margin, regionSharpness), -1, 1), r.gains.Node(b))
}

// set gives an output a region, or none.
func (r *regions) set(output int, to *region.Region) {
	r.byOutput[output], r.gains.Values()[output] = to, 0
	for part := range affineParts {
		r.setPart(output, part, region.One, 0, 0)
	}
	if to == nil {
		return
	}
	gain := regionLogit * (1 + float32(to.Rank))
	if to.Outside {
		gain = -gain
	}
	r.gains.Values()[output] = gain
	for part := 0; part < region.MaxSides && len(to.Sides) > 0; part++ {
		// A box with fewer sides repeats them, which leaves their minimum as it is.
		side := to.Sides[part%len(to.Sides)]
		r.setPart(output, part, side.Axis, side.Slope, side.Offset)
	}
	for i, term := range to.Terms {
		r.setPart(output, region.MaxSides+i, term.Factors[0], term.Weight, 0)
		r.setPart(output, region.MaxSides+region.MaxTerms+i, term.Factors[1], 1, 0)
	}
}

// setPart makes one part of an output slope × x + offset, where x is the float of an axis, or 1 for region.One.
func (r *regions) setPart(output, part, axis int, slope, offset float64) {
	column, width := part*len(r.byOutput)+output, r.offsets.Size()
	for row := range r.floats {
		r.slopes.Values()[row*width+column] = 0
	}
	if axis == region.One {
		offset += slope
	} else {
		r.slopes.Values()[axis*width+column] = float32(slope)
	}
	r.offsets.Values()[column] = float32(offset)
}

// exist reports whether any output has a region.
func (r *regions) exist() bool {
	return slices.ContainsFunc(r.byOutput, func(one *region.Region) bool { return one != nil })
}

// adopt gives each output i the region of the output from[i] of others, which may be the same or nil. A negative number leaves the output as it is.
func (r *regions) adopt(others *regions, from []int) {
	if r == nil || others == nil {
		return
	}
	theirs := slices.Clone(others.byOutput)
	for output, source := range from {
		if source >= 0 {
			r.set(output, theirs[source])
		}
	}
}

// take copies the regions of a grounder with the same outputs, if both can have any.
func (r *regions) take(others *regions) {
	if r == nil || others == nil {
		return
	}
	for output, one := range others.byOutput {
		r.set(output, one)
	}
}

// checkpoint saves or restores the regions. A file has no entry for a grounder that has none.
func (r *regions) checkpoint(file *archive.Archive, name string) {
	if r == nil || !file.Holds(name) || !file.Restoring() && !r.exist() {
		return
	}
	if !file.Restoring() {
		archive.Value(file, name, &r.byOutput)
		return
	}
	var stored []*region.Region
	archive.Value(file, name, &stored)
	invalid := func(one *region.Region) bool { return one != nil && !one.Valid(r.floats) }
	if len(stored) != len(r.byOutput) || slices.ContainsFunc(stored, invalid) {
		file.Fail(errors.New("the regions of its grounder are damaged"))
		return
	}
	r.take(&regions{byOutput: stored})
}
