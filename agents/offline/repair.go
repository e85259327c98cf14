package offline

import (
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/agents/diagnose"
	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/internal/vec"
)

// poolFrames are searched for those to ask about.
const poolFrames = 20_000

// Repair undoes a shortcut with a few labels, on frames of the model's data. See [diagnose.Subject.Repair]. Where no renaming will do,
// a new grounder learns from the data, from the labelled frames, and from which symbols the old one's reading of each frame leaves open.
// Report, if not nil, is told of that training. The model loses any awareness. The trainer that it returns has ended, and can be saved.
func (m *Model) Repair(ctx context.Context, data, test *Data, o diagnose.RepairOptions, report func(agents.Progress) error) (*Trainer, diagnose.Repair, error) {
	switch {
	case o.Labeller == nil && data.truth == nil && o.Budget > 0:
		return nil, diagnose.Repair{}, errors.New("the data does not hold its true symbols, so it cannot label frames")
	case o.Context && (m.Task.Static != nil || m.Task.Verdicts):
		return nil, diagnose.Repair{}, errors.New("a repair of context needs episodes with a reward on each step")
	}
	audit, err := m.Audit(ctx)
	if err != nil {
		return nil, diagnose.Repair{}, err
	}
	m.DropAwareness()
	subject := diagnose.Subject{
		Model: m.Model, Maps: audit.Maps, Showable: m.shown(), Pool: data.pool(o),
		Machines: m.Task.Machines, Paying: m.Task.probabilistic(), Tuning: m.TuningSettings(),
		Retrain: func(outputs [][]int) error { return m.retrain(ctx, data, test, outputs, report) },
	}
	repair, err := subject.Repair(ctx, o)
	if err != nil {
		return nil, repair, err
	}
	m.KeepLabels()
	t, err := newTrainer(ctx, m, data, test, nil)
	if err != nil {
		return nil, repair, err
	}
	t.end()
	return t, repair, nil
}

// pool returns the frames of some examples in random order. The last may be cut short.
func (d *Data) pool(o diagnose.RepairOptions) (p diagnose.Pool) {
	most := poolFrames
	if o.Context {
		most = diagnose.ContextFrames
	}
	examples := d.first(seeds.Pool.Rand(o.Seed, 0).Perm(d.Examples()), most)
	p.Observations = d.observations(examples)
	p.Count = min(p.Count, most)
	if p.Spans != nil {
		p.Spans = p.Spans[:p.Count]
	}
	frame := 0
	for _, example := range examples {
		var e diagnose.Unlabelled
		for range min(d.length(example), p.Count-frame) {
			e.Frames = append(e.Frames, frame)
			frame++
		}
		if o.Context {
			e.Trace, _ = d.label(example)
			e.Signals = e.Signals[:len(e.Frames)]
			p.Episodes = append(p.Episodes, e)
		}
		if d.truth != nil {
			p.Truth = append(p.Truth, d.symbols(example)...)
		}
	}
	return p
}

// retrain trains the grounder anew, given the outputs that it now reads each symbol as, if those are known.
func (m *Model) retrain(ctx context.Context, data, test *Data, outputs [][]int, report func(agents.Progress) error) error {
	g := m.Grounders[0]
	var h *hints
	if outputs != nil {
		h = &hints{grounding.NewReaders(m.Settings.Shards, grounding.ChunkFrames, g.Copy()), outputs}
	}
	// The old weights may fit the labels of the data at once, and would learn a few labelled frames by heart.
	g.Forget()
	m.KeepLabels()
	t, err := newTrainer(ctx, m, data, test, h)
	if err != nil {
		return err
	}
	return t.Train(ctx, report)
}

// shown lists the symbols that the model's data may show.
func (m *Model) shown() (symbols []int) {
	if m.Support.Shown != nil {
		return slices.Compact(slices.Sorted(slices.Values(slices.Concat(slices.Concat(m.Support.Shown...)...))))
	}
	for symbol := range m.Task.Symbols() {
		symbols = append(symbols, symbol)
	}
	return symbols
}

// hints says which symbols a frame may show, by an old grounder's reading and the outputs that it may read each symbol as.
type hints struct {
	readers []*grounding.Reader // One for each shard.
	outputs [][]int
}

// leastHint allows for the old grounder's slips.
const leastHint = 1e-3

// of returns a row for each of some frames, or nothing if there are no hints.
func (h *hints) of(shard int, features [][]float32, spans []grounding.Span) []float64 {
	if h == nil {
		return nil
	}
	k, reader := len(h.outputs), h.readers[shard]
	all, reading := make([]float64, len(features)*k), make([]float64, k)
	reader.Each(features, func(frame, row int) {
		span := grounding.Span{End: k}
		if spans != nil {
			span = spans[frame]
		}
		span.Softmax(reading, reader.Logits(0, row))
		hints := vec.Row(all, frame, k)
		for symbol, open := range h.outputs {
			for _, output := range open {
				hints[symbol] += reading[output]
			}
		}
		floats.AddConst(leastHint, hints)
	})
	return all
}
