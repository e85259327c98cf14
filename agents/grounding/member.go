package grounding

import (
	"fmt"
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/parallel"
	"github.com/nrm/nrm/neural"
	"github.com/nrm/nrm/neural/archive"
)

// member trains one grounder of an ensemble, or the only one.
type member struct {
	trainer  *Trainer
	index    int
	grounder *Grounder
	losses   []Loss
	batches  []*Batch
	adam     *neural.Adam
	// These are moving means: of the first loss and the negative log-likelihood of an episode, and of the share of episodes misread.
	loss, nll, misread float64
	motion             *motion   // Nil without that setting.
	forecast           *forecast // Nil without that setting.
	search             search
	average            average
}

const (
	// MaxGradient keeps one long, misread episode from upsetting Adam's moments.
	MaxGradient = 10
	// rareFrames are backpropagated in one call where few of a batch's are.
	rareFrames = 16
	// meanRate makes the moving means span about ten steps.
	meanRate = 0.1
	// fittedLoss, in nats an episode, gives an episode's rewards a probability of 0.95.
	fittedLoss = 0.05
	// fittedMisread takes its place where the loss need not come near 0.
	fittedMisread = 0.02
	// A grounder has converged when its loss is below convergedLoss, or after convergedSteps.
	convergedLoss  = 0.003
	convergedSteps = 1000
)

func newMember(t *Trainer, grounder *Grounder, losses []NewLoss) *member {
	if !t.Frozen {
		// The network learns as if there were no regions, so that it can take over from one that is dropped.
		grounder = grounder.withoutRegions()
	}
	w, features, symbols := &grounder.Weights, grounder.Features(), grounder.Symbols()
	m := &member{trainer: t, index: len(t.members), grounder: grounder, adam: neural.NewAdam(w, t.Shards, MaxGradient), loss: 1, nll: 1, misread: 1}
	if t.Average && !t.Frozen {
		size := len(w.Vector())
		m.average = average{lead: make([]float32, size), mean: make([]float32, size)}
	}
	m.motion = newMotion(t.Settings, grounder, m.index)
	m.forecast = newForecast(t.Settings, grounder)
	readRows, rows := ChunkFrames, ChunkFrames
	if t.HardFrames {
		readRows, rows = pickedFrames, pickedFrames
	} else if t.RarelyBelow > 0 {
		rows = rareFrames
	}
	// The losses are far cheaper in Go than in a graph, so their gradient at the logits is fed in.
	backward := neural.Compile(func(b *neural.Builder) []*graph.Node {
		logits := grounder.Logits(b, b.Floats(rows, features))
		return []*graph.Node{w.Gradient(b, graph.ReduceAllSum(graph.Mul(logits, b.Floats(rows, symbols))))}
	})
	for shard, reader := range NewReaders(t.Shards, readRows, grounder) {
		b := &Batch{Shard: shard, reader: reader, backward: backward.NewCall(), gradient: m.adam.Shards[shard]}
		for _, earlier := range t.members {
			b.earlier = append(b.earlier, earlier.batches[shard].reader)
		}
		m.batches = append(m.batches, b)
	}
	for _, newLoss := range losses {
		loss := newLoss(Setup{Settings: t.Settings, Labels: &t.model.Labels, Symbols: symbols, Features: features, Machines: t.Machines, Member: m.index, Term: len(m.losses)})
		if loss != nil {
			m.losses = append(m.losses, loss)
		}
	}
	return m
}

func (m *member) fitted() bool {
	if m.index == 0 && m.trainer.model.readsByRegionsAlone() {
		return true
	}
	if m.trainer.soft() {
		return m.misread < fittedMisread
	}
	return m.loss < fittedLoss
}

func (m *member) converged() bool {
	return m.trainer.soft() && m.fitted() || m.loss < convergedLoss || m.adam.Steps >= convergedSteps
}

// step takes one gradient step. It takes none, and says so, if that would pass the grounder's share of a Dataset's frames.
func (m *member) step(from source) (spent bool, err error) {
	t, frames := m.trainer, 0
	rate, jitter, rarelyBelow := t.rate(m), t.jitter, t.RarelyBelow
	if t.inPlainPasses() {
		jitter = nil
		if rarelyBelow > 0 {
			rarelyBelow = rarelyAtFirst
		}
	}
	drawnBefore := 0
	if t.dataset != nil {
		drawnBefore = t.dataset.drawn
	}
	loads := make([]func(*Batch), len(m.batches))
	for shard, b := range m.batches {
		b.begin(t.Machines, seeds.Grounding.Rand(t.Seed, uint64(m.index)<<48|uint64(m.adam.Steps*len(m.batches)+shard)))
		b.Exploring = m.exploring()
		drawn, load := from.drawBatch(b.Rand)
		frames, loads[shard] = frames+drawn, load
	}
	if t.dataset != nil && !t.spend(m, frames) {
		t.dataset.drawn = drawnBefore
		return true, nil
	}
	learnsMotion := m.motion.due(m.adam.Steps)
	detector := m.newDetectorTerm()
	scores, soft := make([]batchScore, len(m.batches)), t.soft()
	_, picksFrames := from.(remembered)
	parallel.For(len(m.batches), func(shard int) {
		b := m.batches[shard]
		loads[shard](b)
		if picksFrames {
			m.losses[0].Score(b)
			detector.addGradient(b)
			b.pickHardFrames(m.grounder.Features())
		}
		b.read(jitter)
		scores[shard] = b.score(m.losses, soft)
		if !t.Frozen {
			detector.addGradient(b)
			b.backpropagate(rarelyBelow)
		}
		if learnsMotion {
			m.motion.addGradient(b)
		}
		if m.forecast.due(m.adam.Steps) {
			m.forecast.addGradient(b, jitter)
		}
	})
	detector.end()
	if picksFrames {
		for _, b := range m.batches {
			b.rememberReadings()
		}
	}
	if learnsMotion {
		m.motion.adam.Step(motionRate)
	}
	return false, m.update(scores, rate)
}

// spend counts the frames of a step on a Dataset, unless the grounder has too few left.
func (t *Trainer) spend(m *member, frames int) bool {
	if t.progress.Frames+frames > t.end() {
		return false
	}
	t.progress.Frames += frames
	if m.searching() {
		t.progress.SearchEnd = t.progress.Frames
	}
	return true
}

// update moves the weights against the gradient that the batches have left, and the moving means towards their scores.
func (m *member) update(scores []batchScore, rate float64) error {
	t := m.trainer
	var total batchScore
	for _, score := range scores {
		total.add(score)
	}
	if math.IsNaN(total.loss + total.nll) {
		return ErrDiverged
	} else if total.impossible > 0 && !t.Inexact {
		return m.impossible()
	}
	if t.Frozen {
		m.adam.Steps++ // The loss is still measured, and on new episodes.
	} else {
		m.adam.Step(rate)
	}
	for _, loss := range m.losses {
		if stateful, ok := loss.(Stateful); ok {
			stateful.Update()
		}
	}
	n := float64(total.episodes)
	m.misread += meanRate * (float64(total.misread)/n - m.misread)
	m.loss += meanRate * (total.loss/n - m.loss)
	m.nll += meanRate * (total.nll/n - m.nll)
	return nil
}

// impossible returns the error for the first episode of the latest step that no symbols could have earned.
func (m *member) impossible() error {
	for _, b := range m.batches {
		if i := slices.IndexFunc(b.Episodes, func(s *Sequence) bool { return math.IsInf(s.logLikelihood, -1) }); i >= 0 {
			e := b.Episodes[i].Episode
			return fmt.Errorf("%w: task %d cannot give an episode that %v", automaton.ErrRewardsUnfit, e.Task+1, e.Trace)
		}
	}
	return nil
}

func (m *member) checkpoint(a *archive.Archive, name string) {
	m.adam.Checkpoint(a, name+"/adam")
	archive.Value(a, name+"/loss", &m.loss)
	archive.Value(a, name+"/review", &m.search)
	archive.Value(a, name+"/misread", &m.misread)
	// An early checkpoint of training on a Dataset has the latest weights in place of their lead.
	if m.average.lead != nil && !HoldsEarlyDataset(a) {
		archive.Array(a, name+"/lead", m.average.lead)
	}
	if a.Holds(name + "/nll") {
		archive.Value(a, name+"/nll", &m.nll)
	} else {
		m.nll = m.loss // Version 1 needed it only where the two are one.
	}
	if m.motion != nil {
		m.motion.checkpoint(a, name+"/motion")
	}
	for i, loss := range m.losses {
		if stateful, ok := loss.(Stateful); ok {
			stateful.Checkpoint(a, archive.Indexed(name+"/term", i))
		}
	}
}
