package agents

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/nrm/nrm/agents/aids"
	"github.com/nrm/nrm/agents/diagnose"
	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/agents/losses"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/nearest"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural/networks"
	"github.com/nrm/nrm/rscheck"
)

// fineTuner trains an agent's grounder on its labels, and on the rewards of a pool's episodes, so that it keeps what those check.
type fineTuner struct {
	agent   *Agent
	trainer *grounding.Trainer
	reader  *grounding.Reader
	// features holds those of the pool's frames.
	features [][]float32
	episodes []*grounding.Episode
	frames   [][]int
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

func newFineTuner(ctx context.Context, a *Agent, source envs.Source, p *pool) (*fineTuner, error) {
	s := a.Settings
	t := &fineTuner{agent: a, reader: grounding.NewReaders(1, grounding.ChunkFrames, a.grounders[0])[0]}
	t.trainer = grounding.NewTrainer(payingMachines(a, source), []grounding.NewLoss{losses.Likelihood, losses.Labels}, grounding.Settings{
		Seed: s.Seed, Shards: s.Shards, Steps: tuningSteps, LearningRate: s.GrounderLearningRate, Weight: 1, Labels: &a.history.labels, Inexact: true,
	}, a.grounders[0])
	// A cell encoder keeps its copy of the old grounder, so the policy sees the features that it knows.
	if cells := networks.CellEncoderOf(a.network.Encoder()); cells != nil && s.Uses(aids.Jitter) {
		t.trainer.Jitter = networks.JitterOf(cells)
	}
	perception := newReadings(a, nil, 1, readSlots)[0]
	err := perception.each(ctx, fillFrom(p.frames), func(slot int) { t.features = append(t.features, slices.Clone(perception.grounderInput(slot))) })
	if err != nil {
		return nil, err
	}
	for _, e := range p.episodes {
		episode := &grounding.Episode{Trace: e.Trace}
		for _, frame := range e.Frames {
			episode.Features = append(episode.Features, t.features[frame])
		}
		t.episodes, t.frames = append(t.episodes, episode), append(t.frames, e.Frames)
		t.trainer.Add(episode)
	}
	t.misreadBefore = len(t.misread())
	return t, nil
}

func (t *fineTuner) read(features [][]float32) [][]float64 {
	return slices.Collect(slices.Chunk(t.reader.Read(nil, features), len(t.agent.Symbols())))
}

// fits reports whether the grounder gives every label more than a probability.
func (t *fineTuner) fits(probability float64) bool {
	labels := t.agent.history.labels
	for i, reading := range t.read(slices.Collect(slices.Chunk(labels.Features, t.agent.grounders[0].Features()))) {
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
		for step, frame := range t.frames[i] {
			symbols[step] = vec.Argmax(readings[frame])
		}
		if !t.trainer.Machines[e.Task].Reproduces(symbols, e.Signals) {
			episodes = append(episodes, e)
		}
	}
	return episodes
}

// tune trains until the labels are fitted, and no more episodes are misread than at first or, if it is to learn the rewards, than a few.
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
	a := r.agent
	t, err := newFineTuner(ctx, a, r.source, r.pool)
	if err != nil {
		return err
	}
	points := make([][]float64, len(r.pool.frames))
	for i, frame := range r.pool.frames {
		points[i] = nearest.Sketch(a.Spec, frame)
	}
	nearest.Standardise(points)
	doubts, rng := diagnose.NewDoubts(a.Machines, t.trainer.Machines, r.pool.episodes, points), seeds.Labels.Rand(r.Seed, 1)
	for frame, symbol := range r.answers {
		doubts.Answer(frame, symbol)
	}
	// A frozen grounder may misread steps that its new task checks, and those need no label.
	if err := t.tune(ctx, a.Frozen()); err != nil {
		return err
	}
	agreed := 0
	for !r.ended && r.left() > 0 && (r.Random || agreed < agreeingLabels || slices.ContainsFunc(r.result.Collapsed, r.lacksLabel)) {
		readings := t.read(t.features)
		frame := doubts.Random(rng)
		if !r.Random {
			frame = doubts.Next(readings)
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
		if doubts.Answer(frame, symbol); symbol < 0 {
			continue
		}
		if agreed++; vec.Argmax(readings[frame]) != symbol {
			agreed, r.result.Corrected = 0, r.result.Corrected+1
		}
		if err := takeLabels(a, r.result.Labels[len(r.result.Labels)-1:]); err != nil {
			return err
		} else if err := t.tune(ctx, false); err != nil {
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
	return slices.Contains(r.agent.history.labels.Symbols, slices.Index(r.agent.Symbols(), symbol))
}

func (r *repairer) lacksLabel(symbols []string) bool {
	return slices.ContainsFunc(symbols, func(symbol string) bool { return !r.labelled(symbol) })
}

// concludeContext says what fine-tuning has left of the faults that renaming found.
func (r *repairer) concludeContext(t *fineTuner, agreed int) {
	a, result := r.agent, &r.result
	if result.Tuned = t.tuned; !t.tuned {
		return
	}
	result.Doubtful, result.Contradicted = result.Corrected > 0 && agreed < agreeingLabels/2, !t.fits(0.5)
	result.Collapsed = slices.DeleteFunc(result.Collapsed, func(group []string) bool { return !result.Contradicted && !r.lacksLabel(group) })
	result.Unseen = slices.DeleteFunc(result.Unseen, func(name string) bool { return r.labelled(name) })
	if a.LabelsUsed() > 0 && !a.Settings.mitigates(labelsName) { // Further training must not forget them.
		a.Settings.Mitigate = append(slices.Clone(a.Settings.Mitigate), labelsName)
	}
}
