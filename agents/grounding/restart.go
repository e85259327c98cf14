package grounding

import (
	"math"
	"slices"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/parallel"
)

// search watches for a grounder that is stuck on a reading which fits some rewards and not others, such as one that takes the
// floor for a key. No gradient leads out, but the episodes hold the evidence, and a new trial from other weights learns from it quickly.
//
// On play the search never ends, since new episodes may show a fault at any time.
// On a Dataset it ends when a trial fits, or else the best trial is trained on.
type search struct {
	// Due is the step of the next review, and Start the step at which the present trial began.
	Due   int `json:"due"`
	Start int `json:"start,omitempty"`
	// fit is the trial's at its last review. It is zero before the first.
	fit
	Restarts int `json:"restarts"`
	// BestNLL is that of the best trial that has been given up.
	BestNLL float64 `json:"best,omitempty"`
	Ended   bool    `json:"ended,omitempty"`
}

// fit says how far a grounder is from its episodes' rewards, by measures that are the same under every loss.
type fit struct {
	// NLL is the negative log-likelihood.
	NLL float64 `json:"loss"`
	// Corrected is the number of frames that the rewards force to be read otherwise, as a share of those that show something.
	// It is measured on a Dataset alone.
	Corrected float64 `json:"corrected,omitempty"`
}

const (
	// reviewSteps pass between reviews. On play twice as many pass after each restart, in case no grounder could fit.
	reviewSteps = 128
	// On play, a grounder whose negative log-likelihood of an episode is at most goodNLL is never restarted.
	goodNLL = 0.3
	// A review of a Dataset reads reviewedFrames. It is content with goodCorrected, which is below the 1 frame in 16
	// that one unfitted pair of MNIST-EvenOdd's eight costs, and above what a short trial misreads of MNIST.
	reviewedFrames, goodCorrected = 2048, 0.035
	// mostTrials ends the search on a Dataset.
	mostTrials = 16
)

// searching reports whether the grounder may yet be restarted. On play, an ensemble's later members are not, since they are meant to differ.
func (m *member) searching() bool {
	t := m.trainer
	return t.Restarts && !t.Frozen && !m.search.Ended && (t.dataset != nil || m.index == 0)
}

// trialSteps counts the gradient steps of the present trial.
func (m *member) trialSteps() int { return m.adam.Steps - m.search.Start }

// review starts another trial if a review is due and finds the present one stuck.
func (m *member) review() {
	t, s := m.trainer, &m.search
	if !m.searching() || m.adam.Steps < s.Due {
		return
	}
	now, good := m.measure()
	share := t.pace.stuckShare
	stuck := s.NLL > 0 && now.NLL > share*s.NLL && now.Corrected >= share*s.Corrected
	if t.dataset == nil && s.NLL <= goodNLL {
		stuck = false // A grounder that fitted at the last review has met new episodes, and gets until the next to fit them.
	}
	if good && m.seeksNewMap() && m.firstAlike() != m.index {
		good, stuck = false, true
	}
	s.fit = now
	// Trials take at most half of a grounder's share of a Budget.
	outOfTime := t.dataset != nil && t.Budget > 0 && t.end()-t.progress.Frames < t.Budget/len(t.members)/2
	switch {
	case good:
		s.Ended = t.dataset != nil
	case stuck || outOfTime:
		m.giveUpTrial(outOfTime)
	}
	s.Due = m.adam.Steps + reviewSteps
	if t.dataset == nil {
		s.Due = m.adam.Steps + reviewSteps<<s.Restarts
	}
}

// giveUpTrial begins the next trial or, if the search may have no other, goes back to the best.
func (m *member) giveUpTrial(isLast bool) {
	t, s := m.trainer, &m.search
	if t.dataset != nil && (s.Restarts == 0 || s.NLL < s.BestNLL) {
		s.BestNLL, t.best = s.NLL, m.grounder.Weights.Vector()
	}
	s.Restarts++
	if isLast || t.dataset != nil && s.Restarts == mostTrials {
		s.Ended = true
		m.setWeights(t.best)
		return
	}
	m.setWeights(m.grounder.design.New(-m.index*mostTrials - s.Restarts).Weights.Vector())
	clear(m.adam.Mean)
	s.fit, s.Start = fit{}, m.adam.Steps
	t.progress.TrialStart = t.progress.Frames
}

// measure returns the grounder's fit, and whether that is good enough. On play it takes the moving means of training, which cost nothing.
func (m *member) measure() (f fit, good bool) {
	if m.trainer.dataset == nil {
		return fit{NLL: m.nll}, m.nll <= goodNLL || m.fitted()
	}
	type counts struct{ frames, corrected, shown, episodes, misread, nll float64 }
	shards := make([]counts, len(m.batches))
	empty := slices.Index(m.grounder.design.Symbols, automaton.Empty)
	m.readReviewed(func(b *Batch) {
		c := &shards[b.Shard]
		for _, s := range b.Episodes {
			read, corrected := s.Likeliest(), 0.0
			for step, symbol := range b.Abduce(s) {
				if symbol != read[step] {
					corrected++
				}
				if symbol != empty || read[step] != empty {
					c.shown++
				}
			}
			c.frames += float64(s.Len())
			c.corrected += corrected
			c.episodes++
			c.misread += math.Min(corrected, 1)
			c.nll -= b.likelihood(s, automaton.Posterior{})
		}
	})
	var all counts
	for _, c := range shards {
		all = counts{all.frames + c.frames, all.corrected + c.corrected, all.shown + c.shown, all.episodes + c.episodes, all.misread + c.misread, all.nll + c.nll}
	}
	f = fit{NLL: all.nll / all.frames, Corrected: all.corrected / max(all.shown, 1)}
	if m.trainer.dataset.OneLabel {
		// One frame can turn the verdict on a long episode, so each wrong verdict counts as it would among two frames.
		f.Corrected = max(f.Corrected, all.misread/(2*all.episodes))
	}
	return f, f.Corrected <= goodCorrected
}

// readReviewed has the grounder read the episodes of a Dataset that every review reads. It visits the batches of all shards at the same time.
func (m *member) readReviewed(visit func(b *Batch)) {
	source := m.trainer.dataset.rewound()
	var loads []func(*Batch)
	for total := 0; total < reviewedFrames; {
		frames, load := source.drawBatch(nil)
		total += frames
		loads = append(loads, load)
	}
	parallel.For(len(m.batches), func(shard int) {
		b := m.batches[shard]
		for i := shard; i < len(loads); i += len(m.batches) {
			b.begin(m.trainer.Machines, nil)
			loads[i](b)
			b.read(nil)
			visit(b)
		}
	})
}
