package offline

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/internal/splitmix"
	"github.com/nrm/nrm/internal/vec"
)

// Model is a grounder, with the task and the support of the data that it learns from.
type Model struct {
	*agents.Grounder
	Task Task
	// Support is empty for a grounder that learned in a world, which can only Predict.
	Support Support

	audit *Audit
}

// Audit returns the maps that the labels of the model's data admit.
func (m *Model) Audit(ctx context.Context) (Audit, error) {
	if m.audit == nil {
		audit, err := m.Task.Audit(ctx, m.Support, nil)
		if err != nil {
			return audit, err
		}
		m.audit = &audit
	}
	return *m.audit, nil
}

// Ready gives a mixture the maps that its data admits, which [grounding.Model.Read] needs. The model's own methods do that themselves.
func (m *Model) Ready(ctx context.Context) error {
	mixture, mixes := m.Awareness.(*belief.Mixture)
	if !mixes || m.Support.Lengths == nil {
		return nil
	}
	audit, err := m.Task.Audit(ctx, m.Support, m.Pins)
	if err == nil {
		mixture.SetMaps(audit.Maps)
	}
	return err
}

// report returns what the model says of a frame, given each grounder's reading. If it gives the symbols in doubt equal shares, their ties are broken.
func (m *Model) report(readings [][]float64) []float64 {
	probabilities := m.Report(readings)
	_, mixes := m.Awareness.(*belief.Mixture)
	ensemble, _ := m.Awareness.(*belief.Ensemble)
	if mixes && m.Support.Lengths != nil || ensemble != nil && ensemble.Alike != nil {
		breakTies(probabilities, readings[0])
	}
	return probabilities
}

// tieBreak is the largest share by which breakTies changes a probability.
const tieBreak = 0.01

// breakTies moves each probability a little, at random but the same way for the same reading. The symbols in doubt
// have equal shares, and the likeliest would otherwise be whichever comes first, which is right more or less often than its share says.
func breakTies(probabilities, reading []float64) {
	var seed uint64
	for _, p := range reading {
		seed = splitmix.Mix(seed + uint64(math.Float32bits(float32(p))))
	}
	rng := rand.New(rand.NewPCG(seed, 0))
	for i := range probabilities {
		probabilities[i] *= 1 + tieBreak*rng.Float64()
	}
	floats.Scale(1/floats.Sum(probabilities), probabilities)
}

// atStep returns each grounder's reading of one step.
func atStep(readings [][]float64, step, symbols int) [][]float64 {
	rows := make([][]float64, len(readings))
	for g := range rows {
		rows[g] = vec.Row(readings[g], step, symbols)
	}
	return rows
}

// Predict returns the probabilities of each frame's symbols, and their shape: (frames, symbols) or, for a static task,
// (examples, concepts, values). A concept with fewer values than another has zeros after its own.
func (m *Model) Predict(ctx context.Context, d *Data) (probabilities []float32, shape []int, err error) {
	if err := m.Ready(ctx); err != nil {
		return nil, nil, err
	}
	k, width := len(m.Task.Symbols()), 0
	for step := range max(len(d.spans), 1) {
		width = max(width, d.span(step, k).End-d.span(step, k).First)
	}
	if shape = []int{d.Frames(), width}; m.Task.Static != nil {
		shape = []int{d.Examples(), len(m.Task.Static.Concepts), width}
	}
	probabilities = make([]float32, d.Frames()*width)
	return probabilities, shape, d.readEach(ctx, m.NewFrameReader(m.Grounders...), d.all(), func(example int, readings [][]float64) {
		for step := range d.length(example) {
			reported := m.report(atStep(readings, step, k))
			own := reported[d.span(step, k).First:d.span(step, k).End]
			floats.Scale(1/floats.Sum(own), own)
			vec.Narrow(vec.Row(probabilities, d.frame(example, step), width), own)
		}
	})
}
