package offline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/agents/diagnose"
	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/nearest"
	"github.com/nrm/nrm/internal/vec"
)

// RepairOptions says where a repair gets its labels.
type RepairOptions struct {
	// Budget is the most frames to have labelled, by the Labeller or, if that is nil, by the data's truth.
	// A Labeller returns "" to pass, and io.EOF to take no more questions.
	Budget   int
	Labeller func(obs []byte) (symbol string, err error)
	Given    []agents.Label
}

// Repair is what a few labels showed, and what was done about it.
type Repair struct {
	// Labels holds those that were asked for.
	Labels []agents.Label `json:"-"`
	// ReadAs takes each symbol to what the grounder was found to read it as, where that is another.
	ReadAs map[string]string `json:"read_as"`
	// Unsure lists the symbols that more labels would have settled.
	Unsure []string `json:"unsure"`
	// Contradicted says that the labels fit no admitted map.
	Contradicted bool `json:"contradicted"`
	// Retrained says that no renaming would do.
	Retrained bool `json:"retrained"`
}

// Complete reports whether the labels settled which map had been learned.
func (r Repair) Complete() bool { return len(r.Unsure) == 0 && !r.Contradicted }

// poolFrames are searched for those to ask about.
const poolFrames = 20_000

// Repair has frames of the model's data labelled until one admitted map is left, and undoes that map. If it is a permutation, the grounder's
// outputs are renamed. Otherwise the trainer that it returns has work left: a new grounder learns from the data, from the labelled
// frames, and from which symbols the old one's reading of each frame leaves open. The model loses any awareness.
//
// Symbols that neither the data nor those readings would part have frames of their own labelled.
func (m *Model) Repair(ctx context.Context, data, test *Data, o RepairOptions) (t *Trainer, r Repair, err error) {
	if o.Labeller == nil && data.truth == nil && o.Budget > 0 {
		return nil, r, errors.New("the data does not hold its true symbols, so it cannot label frames")
	} else if o.Budget < 0 || o.Budget > agents.MaxLabels {
		return nil, r, fmt.Errorf("a budget of labels is from 0 to %d", agents.MaxLabels)
	}
	m.Agent.DropAwareness()
	outputs, exact, err := m.identify(ctx, data, o, &r)
	if err == nil {
		err = m.Agent.TakeLabels(slices.Concat(o.Given, r.Labels))
	}
	if err != nil {
		return nil, r, err
	}
	g := m.Agent.Grounders()[0]
	if from := r.conclude(exact, m.Task.Symbols()); from != nil {
		g.Adopt(g, from)
		if t, err = newTrainer(ctx, m, data, test, nil); err == nil {
			t.beginMember(1)
		}
		return t, r, err
	}
	var h *hints
	if r.Retrained = true; outputs != nil {
		h = &hints{grounding.NewReaders(m.Agent.Settings.Shards, grounding.ChunkFrames, g.Copy()), outputs}
	}
	// The old grounder may fit the labels of the data at once, and would learn a few labelled frames by heart.
	if t, err = newTrainer(ctx, m, data, test, h); err == nil {
		t.grounding.Restart(0, 0)
	}
	return t, r, err
}

// identify returns the outputs that each symbol may be read as, with those that the task treats alike counted as one.
// Exact is the same, but has the very outputs of a symbol's labelled frames where there are any.
func (m *Model) identify(ctx context.Context, d *Data, o RepairOptions, r *Repair) (outputs, exact [][]int, err error) {
	audit, err := m.Audit(ctx)
	if err != nil {
		return nil, nil, err
	}
	symbols := m.Task.Symbols()
	var readings [][]float64
	var frames, steps []int
	pool := d.first(seeds.Pool.Rand(m.Agent.Settings.Seed, 0).Perm(d.Examples()), poolFrames)
	err = newReader(m.Agent, m.Agent.Grounders()[0]).each(ctx, d, pool, func(example int, own [][]float64) {
		for step := range d.length(example) {
			readings, frames, steps = append(readings, vec.Row(own[0], step, len(symbols))), append(frames, d.frame(example, step)), append(steps, d.starts[example]+step)
		}
	})
	given := map[int]int{}
	for _, label := range o.Given {
		reading, unread := m.Agent.Read(label.Obs)
		given[len(readings)], readings, err = automaton.IndexOf(symbols, label.Symbol), append(readings, slices.Clone(reading)), cmp.Or(err, unread)
	}
	if err != nil {
		return nil, nil, err
	}
	observation := func(i int) []byte {
		if i >= len(frames) {
			return o.Given[i-len(frames)].Obs
		}
		return d.observation(frames[i])
	}
	labels, ended := maps.Clone(given), false
	ask := func(i int) (_ int, err error) {
		label := agents.Label{Obs: observation(i)}
		switch {
		case ended:
			err = io.EOF
		case o.Labeller == nil:
			label.Symbol = symbols[d.truth[steps[i]]]
		default:
			label.Symbol, err = o.Labeller(label.Obs)
		}
		ended = err != nil
		if ended || label.Symbol == "" {
			return -1, err
		}
		r.Labels = append(r.Labels, label)
		labels[i] = automaton.IndexOf(symbols, label.Symbol)
		return labels[i], nil
	}
	r.Unsure = []string{}
	outputs, unsure, err := diagnose.Identify(ctx, audit.Maps, m.shown(), readings, given, o.Budget, ask)
	if err != nil || outputs == nil {
		return nil, nil, err
	}
	groups, err := diagnose.Inseparable(ctx, audit.Maps, outputs)
	if err != nil {
		return nil, nil, err
	}
	sketch := func(i int) []float64 { return nearest.Sketch(d.Spec, observation(i)) }
	unparted, err := diagnose.Separate(groups, outputs, readings, sketch, maps.Clone(labels), o.Budget-len(r.Labels), ask)
	exact = make([][]int, len(symbols))
	for i, symbol := range labels {
		if output := vec.Argmax(readings[i]); slices.Contains(outputs[symbol], output) && !slices.Contains(exact[symbol], output) {
			exact[symbol] = append(exact[symbol], output)
		}
	}
	for symbol, name := range symbols {
		if exact[symbol] == nil {
			exact[symbol] = outputs[symbol]
		}
		if slices.Contains(unsure, symbol) || slices.Contains(unparted, symbol) {
			r.Unsure = append(r.Unsure, name)
		}
	}
	return outputs, exact, err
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

// conclude notes what was found. It returns the output that should take each symbol's name, or nil if no renaming will do.
func (r *Repair) conclude(outputs [][]int, symbols []string) (from []int) {
	r.ReadAs, r.Contradicted = map[string]string{}, outputs == nil
	from, renames := slices.Repeat([]int{-1}, len(symbols)), outputs != nil
	for symbol, open := range outputs {
		if len(open) > 1 {
			renames = false
		} else if len(open) == 1 {
			if renames, from[symbol] = renames && !slices.Contains(from, open[0]), open[0]; open[0] != symbol {
				r.ReadAs[symbols[symbol]] = symbols[open[0]]
			}
		}
	}
	if !renames {
		return nil
	}
	// A symbol that no frame was read as keeps its output, or takes one that is left.
	for _, own := range []bool{true, false} {
		for symbol := range from {
			for output := range from {
				if from[symbol] < 0 && own == (output == symbol) && !slices.Contains(from, output) {
					from[symbol] = output
				}
			}
		}
	}
	return from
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
		spans[frame].Softmax(reading, reader.Logits(0, row))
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
