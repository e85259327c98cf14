package grounding

import "github.com/nrm/nrm/neural/archive"

// HoldsEarlyDataset reports whether a checkpoint is of training on a Dataset in format version 2, which had a layout of its own.
func HoldsEarlyDataset(a *archive.Archive) bool { return a.Restoring() && a.Holds("data/state") }

// RestoreEarlyDataset is Checkpoint for such a file, whose model has been restored. It takes the model's count of steps.
func (t *Trainer) RestoreEarlyDataset(a *archive.Archive, steps int) {
	type earlyFit struct{ Corrected, NLL float64 }
	var state struct {
		Member, Origin, Began, Settled, Updates int
		Search                                  struct {
			On         bool
			Trial      int
			Last, Best earlyFit
		}
	}
	var sampler struct{ Dealt int }
	archive.Value(a, "data/state", &state)
	archive.Value(a, "data/dealer", &sampler)
	archive.Array(a, "data/best", t.best)
	for i, m := range t.members {
		m.checkpoint(a, archive.Indexed("data/member", i))
		m.search = search{Due: reviewSteps}
		if m.average.lead == nil {
			continue
		}
		latest := m.grounder.Copy()
		latest.Weights.Checkpoint(a, archive.Indexed("data/training", i))
		mean := m.grounder.Weights.Vector()
		for j, x := range latest.Weights.Vector() {
			m.average.lead[j] = x - mean[j]
		}
	}
	t.progress = progress{Member: state.Member, Frames: steps - state.Origin, TrialStart: state.Began - state.Origin, SearchEnd: state.Settled - state.Origin}
	t.dataset.drawn = sampler.Dealt
	t.checkProgress(a)
	m, early := t.present(), state.Search
	m.search = search{
		Due: m.adam.Steps + reviewSteps - state.Updates%reviewSteps, Start: m.adam.Steps - state.Updates,
		fit: fit{early.Last.NLL, early.Last.Corrected}, Restarts: early.Trial, BestNLL: early.Best.NLL, Ended: !early.On,
	}
}
