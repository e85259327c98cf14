package grounding

import (
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/neural/archive"
)

// Loss is one term of what a grounder minimises.
type Loss interface {
	// Score returns the term's value on a batch, and adds its gradient at the logits to the
	// batch's. The batches of one step, one for each shard, are scored at the same time.
	Score(b *Batch) float64
}

// LossFunc is a Loss that has nothing of its own to learn.
type LossFunc func(b *Batch) float64

// Score calls the function.
func (f LossFunc) Score(b *Batch) float64 { return f(b) }

// Stateful is a Loss that learns something of its own.
type Stateful interface {
	Loss
	// Update is called once the batches of a step are scored.
	Update()
	// Checkpoint saves or restores whatever Update changes.
	Checkpoint(a *archive.Archive, name string)
}

// NewLoss returns a Loss for one grounder, or nil if that grounder has no such term.
type NewLoss func(s Setup) Loss

// Setup is what a Loss may know before training.
type Setup struct {
	Settings
	// Labels holds the labelled frames of the model, which may grow between steps.
	Labels *Labels
	// Symbols is the size of the alphabet, and Features that of a frame.
	Symbols, Features int
	Machines          []*automaton.Probabilistic
	// Member is the grounder's place in its ensemble, and Term the loss's place among its losses.
	Member, Term int
}
