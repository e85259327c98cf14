package offline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/agents/losses"
	"github.com/nrm/nrm/automaton"
)

// DefaultGoal is the label accuracy that counts as solved where the settings give none.
const DefaultGoal = 0.95

// DefaultSettings returns the settings that suit data: smaller batches than an agent's.
func DefaultSettings() agents.Settings {
	s := agents.DefaultSettings("", "")
	s.Shards = 2
	return s
}

// maxEpisodeFeatures (64 MiB) bounds an episode, whose features a shard holds all at once.
const maxEpisodeFeatures = 1 << 24

// Trainer gives a file of data to a [grounding.Trainer], and measures the model between its rounds.
// The model's Steps count the frames that it has learned from, each as often as it was used.
type Trainer struct {
	*Model
	data, test *Data
	// validation lists the examples of the data that decide whether a goal is reached.
	validation []int
	grounding  *grounding.Trainer
	callbacks  []agents.DataCallback
	encoders   []*grounding.FrameEncoder // One for each shard.
	readers    []*grounding.FrameReader  // One for each grounder, once it is needed.
	hints      *hints                    // Nil but in a repair.
}

// Check returns the error that NewTrainer would give for settings that do not suit some data.
func Check(task Task, data *Data, settings agents.Settings, given []agents.Label) error {
	g, err := agents.NewGrounder(data.Spec, task.Machines, settings, nil)
	if err != nil {
		return err
	}
	_, unusable := settings.LabelsToSpend(given, data.lacksTruth())
	_, unsuited := settings.DataCallbacks()
	return cmp.Or(checkLengths(g, data), unusable, unsuited)
}

func checkLengths(g *agents.Grounder, data *Data) error {
	most := maxEpisodeFeatures / g.Encoder().Size()
	for example := range data.Examples() {
		if data.length(example) > most {
			return fmt.Errorf("the example at row %d has %d frames, and one of such frames may have %d: %w", data.starts[example], data.length(example), most, automaton.ErrLimit)
		}
	}
	return nil
}

// lacksTruth says that the data does not hold its true symbols, or returns "" if it does.
func (d *Data) lacksTruth() string {
	if d.truth == nil {
		return "the data does not hold its true symbols"
	}
	return ""
}

// NewTrainer returns a trainer of a new model. The settings should come from [Data.Survey]. Test may be nil, and data
// then takes its place; it gives the learning curves, and decides nothing. Any given labels are for the labels mitigation.
func NewTrainer(ctx context.Context, task Task, data, test *Data, settings agents.Settings, given []agents.Label) (*Trainer, error) {
	g, err := agents.NewGrounder(data.Spec, task.Machines, settings, data.shuffled(settings.Seed, math.MaxInt))
	if err != nil {
		return nil, err
	}
	spends, unusable := settings.LabelsToSpend(given, data.lacksTruth())
	if err := cmp.Or(checkLengths(g, data), unusable); err != nil {
		return nil, err
	}
	if spends {
		given = slices.Concat(given, data.spend(settings.Labels, task.Symbols(), settings.Seed))
	}
	if err := g.TakeLabels(given); err != nil {
		return nil, err
	}
	data.checkDetector(g.Model)
	return newTrainer(ctx, &Model{Grounder: g, Task: task, Support: data.Support(task)}, data, test, nil)
}

// spend has the data's truth label a budget of frames, from examples in random order.
func (d *Data) spend(budget int, symbols []string, seed uint64) []agents.Label {
	frames := make([][]int, len(symbols))
	for _, example := range seeds.Labels.Rand(seed, 0).Perm(d.Examples()) {
		for step, symbol := range d.symbols(example) {
			frames[symbol] = append(frames[symbol], d.frame(example, step))
		}
	}
	return grounding.SpendBudget(symbols, budget, func(symbol int) []byte {
		if len(frames[symbol]) == 0 {
			return nil
		}
		frame := frames[symbol][0]
		frames[symbol] = frames[symbol][1:]
		return d.input(frame, make([]byte, d.inputSpec().Size()))
	})
}

func newTrainer(ctx context.Context, m *Model, data, test *Data, h *hints) (_ *Trainer, err error) {
	t := &Trainer{
		Model: m, data: data, test: cmp.Or(test, data), hints: h,
		encoders: m.NewFrameEncoders(m.Settings.Shards), readers: make([]*grounding.FrameReader, len(m.Grounders)),
	}
	t.callbacks, err = m.Settings.DataCallbacks()
	if err != nil {
		return nil, err
	}
	var further []grounding.NewLoss
	switch m.Awareness.(type) {
	case *belief.Mixture:
		// No weight may depend on the data's true symbols, so these maps are those of the task alone.
		audit, err := m.Task.Audit(ctx, Support{Lengths: m.Support.Lengths}, m.Pins)
		if err != nil {
			return nil, fmt.Errorf("the mixture needs every admitted map: %w", err)
		}
		further = append(further, losses.EveryMap(audit.Maps))
	case *belief.Ensemble:
		further = append(further, losses.Spread)
	}
	if h != nil {
		further = append(further, losses.Hints)
	}
	machines := m.Task.probabilistic()
	if m.Task.Static != nil {
		_, machines[0] = data.label(0) // All give the same signals.
	}
	t.grounding = m.NewTrainer(machines, t.split(), further...)
	return t, nil
}

// split holds out the examples that confirm a goal, and returns the rest.
func (t *Trainer) split() grounding.Dataset {
	d := grounding.Dataset{Length: t.data.length, Load: t.load, OneLabel: t.Task.Verdicts}
	d.Episodes, t.validation = holdOut(t.data, t.Settings)
	if t.data.episodes != nil {
		d.Trace = t.data.label // A log may hold few episodes that succeed.
	}
	return d
}

// load returns some examples as episodes, with the features of their frames.
func (t *Trainer) load(shard int, examples []int) (all []*grounding.Episode) {
	frames := t.data.observations(examples)
	features := t.encoders[shard].Features(frames)
	hints := t.hints.of(shard, features, frames.Spans)
	hintsEach := len(hints) / len(features)
	for _, example := range examples {
		n := t.data.length(example)
		e := &grounding.Episode{Spans: t.data.spans, Features: features[:n], Detected: t.data.guesses(example), Hints: hints[:n*hintsEach]}
		e.Trace, e.Machine = t.data.label(example)
		features, hints = features[n:], hints[n*hintsEach:]
		all = append(all, e)
	}
	return all
}

// Train trains until the settings say stop. After each round it calls report, if not nil, and then the settings' callbacks;
// any of them may return [agents.ErrStop]. The trainer may be saved then, and once it has returned the context's error.
// Saving and resuming changes no bit of the result.
func (t *Trainer) Train(ctx context.Context, report func(agents.Progress) error) error {
	for !t.grounding.Ended() {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		// A round is short, and must not be left half done.
		progress, err := t.round(context.WithoutCancel(ctx))
		if err != nil {
			return err
		}
		if report != nil {
			err = report(progress)
		}
		for _, callback := range t.callbacks {
			if err == nil {
				err = callback.AfterDataRound(t.Grounder, progress)
			}
		}
		if errors.Is(err, agents.ErrStop) {
			t.end()
		} else if err != nil {
			return err
		}
	}
	return nil
}

// round trains the present grounder for a round, and measures it if that is due. Its training ends if it has reached the goal.
func (t *Trainer) round(ctx context.Context) (p agents.Progress, err error) {
	member, before := t.grounding.Member(), t.grounding.Frames()
	if err := t.grounding.Learn(ctx); err != nil {
		return p, err
	}
	t.Steps += t.grounding.Frames() - before
	p.Steps, p.GrounderLoss = t.Steps, t.grounding.Loss(member)
	if t.grounding.Member() != member || !t.measureIsDue() {
		return p, nil
	}
	var reached bool
	p.Curve, reached, err = t.measure(ctx)
	if reached {
		t.grounding.EndMember()
	}
	return p, err
}

// end ends the training of every grounder.
func (t *Trainer) end() {
	for !t.grounding.Ended() {
		t.grounding.EndMember()
	}
}

// SetStop changes when training stops. If it has stopped, the last grounder trains on.
func (t *Trainer) SetStop(steps int, until float64) {
	if t.Settings.Steps == steps && t.Settings.Until == until {
		return
	}
	t.Settings.Steps, t.Settings.Until = steps, until
	t.grounding.Budget = steps
	t.grounding.UseDataset(t.split())
	t.grounding.Reopen()
}
