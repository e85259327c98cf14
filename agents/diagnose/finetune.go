package diagnose

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/agents/losses"
	"github.com/nrm/nrm/internal/nearest"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/rscheck"
)

// fineTuner trains a grounder on its labels, and on the rewards of a pool's episodes, so that it keeps what those check.
type fineTuner struct {
	model   *grounding.Model
	trainer *grounding.Trainer
	// regions is nil unless the grounder's regions are reviewed.
	regions *grounding.Trainer
	reader  *grounding.Reader
	pool    Pool
	// features and episodes hold the pool's frames and episodes, as a grounder learns from them.
	features [][]float32
	episodes []*grounding.Episode
	// misreadBefore counts the episodes whose rewards the grounder did not reproduce at first.
	misreadBefore int
	tuned         bool
}

const (
	// Tuning goes in rounds of tuningSteps. The most allow for labels that cannot all be fitted, as when one is wrong.
	tuningSteps, correctionRounds, mostTuningRounds = 16, 2, 20
	// fittedLabel is the probability at which a label is fitted.
	fittedLabel = 0.75
)

func newFineTuner(s Subject) *fineTuner {
	settings := s.Tuning
	settings.Steps, settings.Weight, settings.Strata, settings.Inexact = tuningSteps, 1, true, true
	t := &fineTuner{
		model:    s.Model,
		trainer:  grounding.NewTrainer(s.Model, s.Paying, []grounding.NewLoss{losses.Likelihood, losses.Labels}, settings),
		reader:   grounding.NewReaders(1, grounding.ChunkFrames, s.Model.Grounders[0])[0],
		pool:     s.Pool,
		features: s.Model.NewFrameEncoders(1)[0].Features(s.Pool.Observations),
	}
	t.episodes = s.Pool.episodesOf(t.features)
	for _, episode := range t.episodes {
		t.trainer.Add(episode)
	}
	t.misreadBefore = len(t.misread())
	return t
}

// episodesOf returns the pool's episodes as a grounder learns from them, given the features of its frames.
func (p Pool) episodesOf(features [][]float32) (episodes []*grounding.Episode) {
	for _, e := range p.Episodes {
		episode := &grounding.Episode{Trace: e.Trace}
		for _, frame := range e.Frames {
			episode.Features = append(episode.Features, features[frame])
		}
		episodes = append(episodes, episode)
	}
	return episodes
}

// reviewRegions has any regions agree with the labels so far.
func (t *fineTuner) reviewRegions() {
	if t.regions != nil && t.regions.ReviewRegions() {
		t.tuned = true
	}
}

func (t *fineTuner) read(features [][]float32) [][]float64 {
	return slices.Collect(slices.Chunk(t.reader.Read(nil, features), len(t.model.Symbols())))
}

// fits reports whether the grounder gives every label more than a probability.
func (t *fineTuner) fits(probability float64) bool {
	labels := t.model.Labels
	features := slices.Collect(slices.Chunk(labels.Features, t.model.Grounders[0].Features()))
	for i, reading := range t.read(features) {
		if reading[labels.Symbols[i]] <= probability {
			return false
		}
	}
	return true
}

// misread returns the episodes whose rewards the grounder's likeliest symbols do not earn.
func (t *fineTuner) misread() (episodes []*grounding.Episode) {
	readings := t.read(t.features)
	for i, e := range t.episodes {
		symbols := make([]int, len(e.Signals))
		for step, frame := range t.pool.Episodes[i].Frames {
			symbols[step] = vec.Argmax(readings[frame])
		}
		if !t.trainer.Machines[e.Task].Reproduces(symbols, e.Signals) {
			episodes = append(episodes, e)
		}
	}
	return episodes
}

// tune trains until the labels are fitted, and no more episodes are misread than at first. If it is to learn the rewards, only a few may be.
func (t *fineTuner) tune(ctx context.Context, learnRewards bool) error {
	allowed := t.misreadBefore
	if learnRewards {
		allowed = min(allowed, int((1-rscheck.Threshold)*float64(len(t.episodes))))
	}
	// A correction goes on past the point of fitting, which spreads it to frames that are like it.
	least := 0
	if !t.fits(0.5) {
		least = correctionRounds
	}
	for round := range mostTuningRounds {
		misread := t.misread()
		if round >= least && t.fits(fittedLabel) && len(misread) <= allowed {
			t.misreadBefore = allowed
			return nil
		}
		// An episode with a rare frame would seldom be drawn.
		for _, e := range misread {
			t.trainer.Add(e)
		}
		if err := t.trainer.Learn(ctx); err != nil {
			return err
		}
		t.tuned = true
	}
	t.misreadBefore = len(t.misread())
	return nil
}

// agreeingLabels in a row that the grounder had read rightly end a repair, unless a collapsed symbol has yet to be found.
const agreeingLabels = 6

// repairContext labels frames whose readings are unchecked and doubtful, and fine-tunes after each.
func (r *repairer) repairContext(ctx context.Context) error {
	t := newFineTuner(r.Subject)
	t.regions = newRegionSearch(r.Subject)
	t.reviewRegions()
	points := make([][]float64, r.Pool.Count)
	for i := range points {
		points[i] = nearest.Sketch(r.Model.Spec, r.frame(i))
	}
	nearest.Standardise(points)
	labeller := newContextLabeller(r.Machines, r.Paying, r.Pool.Episodes, points)
	for frame, symbol := range r.answers {
		labeller.answer(frame, symbol)
	}
	// Steps that the tasks check need no label.
	if err := t.tune(ctx, r.OtherTasks); err != nil {
		return err
	}
	rng, agreed := seeds.Labels.Rand(r.Seed, 1), 0
	for r.left() > 0 && (r.Random || agreed < agreeingLabels || slices.ContainsFunc(r.result.Collapsed, r.lacksLabel)) {
		readings := t.read(t.features)
		var frame int
		if r.Random {
			frame = labeller.random(rng)
		} else {
			frame = labeller.next(readings)
		}
		if frame < 0 {
			agreed = agreeingLabels
			break
		}
		symbol, err := r.ask(frame)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		labeller.answer(frame, symbol)
		if symbol < 0 {
			continue
		}
		if err := r.Model.TakeLabels(r.result.Labels[len(r.result.Labels)-1:]); err != nil {
			return err
		}
		agreed++
		if vec.Argmax(readings[frame]) != symbol {
			agreed = 0
			r.result.Corrected++
			t.reviewRegions()
		}
		if err := t.tune(ctx, false); err != nil {
			return err
		}
		if r.AfterLabel != nil {
			r.ended = !r.AfterLabel(len(r.result.Labels))
		}
	}
	r.concludeContext(t, agreed)
	return nil
}

func (r *repairer) labelled(symbol string) bool {
	return slices.Contains(r.Model.Labels.Symbols, slices.Index(r.Model.Symbols(), symbol))
}

func (r *repairer) lacksLabel(symbols []string) bool {
	return slices.ContainsFunc(symbols, func(symbol string) bool { return !r.labelled(symbol) })
}

// concludeContext says what fine-tuning has left of the faults that renaming found.
func (r *repairer) concludeContext(t *fineTuner, agreed int) {
	result := &r.result
	result.Tuned = t.tuned
	if !t.tuned {
		return
	}
	result.Doubtful = result.Corrected > 0 && agreed < agreeingLabels/2
	result.Contradicted = !t.fits(0.5)
	result.Collapsed = slices.DeleteFunc(result.Collapsed, func(group []string) bool { return !result.Contradicted && !r.lacksLabel(group) })
	result.Unseen = slices.DeleteFunc(result.Unseen, r.labelled)
}
