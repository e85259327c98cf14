package offline

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/internal/splitmix"
	"github.com/nrm/nrm/internal/vec"
)

// Model is a grounder, with the task and the support of the data that it learns from.
type Model struct {
	// Agent has no policy, unless the model is only to Predict.
	Agent   *agents.Agent
	Task    Task
	Support Support

	audit *Audit
	alike firstAlike // Of an ensemble.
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

// report writes what the model says of a frame, given each grounder's reading.
type report func(probabilities []float64, readings [][]float64)

// Ready gives a mixture or an ensemble its maps, which [agents.Agent.Read] needs. The model's own methods do that themselves.
func (m *Model) Ready(ctx context.Context) error {
	_, err := m.reporter(ctx)
	return err
}

// marginal readies the model's awareness, if it has any, and returns what it says. Ties says that it gives the symbols in doubt equal shares.
func (m *Model) marginal(ctx context.Context) (_ report, ties bool, err error) {
	mixture, mixes := m.Agent.Awareness().(*belief.Mixture)
	ensemble, _ := m.Agent.Awareness().(*belief.Ensemble)
	switch {
	case !m.Agent.Aware():
		return func(probabilities []float64, readings [][]float64) { copy(probabilities, readings[0]) }, false, nil
	case ensemble != nil:
		if ensemble.Alike = nil; m.weighsMaps() {
			ensemble.Alike = slices.Clone(m.alike)
		}
		return ensemble.Marginal, ensemble.Alike != nil, nil
	case !mixes || m.Agent.Plays():
		return m.Agent.Awareness().Marginal, false, nil
	}
	audit, err := m.Task.Audit(ctx, m.Support, m.Agent.Pins())
	if err != nil {
		return nil, false, err
	}
	mixture.SetMaps(audit.Maps)
	return mixture.Marginal, true, nil
}

// reporter is marginal, with its ties broken.
func (m *Model) reporter(ctx context.Context) (report, error) {
	marginal, ties, err := m.marginal(ctx)
	if !ties {
		return marginal, err
	}
	return func(probabilities []float64, readings [][]float64) {
		marginal(probabilities, readings)
		breakTies(probabilities, readings[0])
	}, nil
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
	report, err := m.reporter(ctx)
	if err != nil {
		return nil, nil, err
	}
	k, width := len(m.Task.Symbols()), 0
	for step := range max(len(d.spans), 1) {
		width = max(width, d.span(step, k).End-d.span(step, k).First)
	}
	if shape = []int{d.Frames(), width}; m.Task.Static != nil {
		shape = []int{d.Examples(), len(m.Task.Static.Concepts), width}
	}
	probabilities, reported := make([]float32, d.Frames()*width), make([]float64, k)
	return probabilities, shape, newReader(m.Agent, m.Agent.Grounders()...).each(ctx, d, d.all(), func(example int, readings [][]float64) {
		for step := range d.length(example) {
			report(reported, atStep(readings, step, k))
			own := reported[d.span(step, k).First:d.span(step, k).End]
			floats.Scale(1/floats.Sum(own), own)
			vec.Narrow(vec.Row(probabilities, d.frame(example, step), width), own)
		}
	})
}
