package grounding

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural"
)

// ChunkFrames is the number of frames in one call of a grounder in training.
const ChunkFrames = 64

// Batch is one shard of a gradient step: a few whole episodes, as the grounder reads them.
type Batch struct {
	// Frames holds the frames of all the Episodes, end to end.
	Frames
	Episodes []*Sequence
	Shard    int
	// Buffer holds episodes from which a loss may draw further frames.
	Buffer *Buffer
	// Exploring says that the grounder is a member of an ensemble, in the first steps of a trial that is to find a new map.
	Exploring bool
	// Rand is the only randomness that a loss may use, if runs are to repeat.
	Rand    *rand.Rand
	Trellis automaton.Trellis

	// inputs is what the grounder reads, and links says which of the Frames each stands for.
	inputs   Frames
	links    []link
	jittered []float32
	unpacked rowPool
	spans    []Span // Of each frame, or none.

	machines []*automaton.Probabilistic // Of each task.
	reader   *Reader
	earlier  []*Reader // Of the ensemble's earlier members.
	backward *neural.Call
	extras   []Frames
	gradient []float32 // At the weights.
}

// link says that a frame of a Batch is read as one of its inputs, and with what weight its gradient counts there.
type link struct {
	frame, input int
	weight       float64
}

// Sequence is an episode in a Batch.
type Sequence struct {
	Frames
	Episode *Episode
	Machine *automaton.Probabilistic
	Signals []automaton.Signal

	logLikelihood float64
	scored        bool
}

// Posterior writes to a sequence's Scratch the probability of each symbol on each step, given all its signals.
// It returns their log-likelihood, which is −Inf, with nothing written, if no symbols could have earned them.
func (b *Batch) Posterior(s *Sequence) float64 {
	return b.likelihood(s, automaton.Posterior{Symbols: s.Scratch})
}

func (b *Batch) likelihood(s *Sequence, posterior automaton.Posterior) float64 {
	if !s.scored || posterior.Symbols != nil {
		s.logLikelihood, s.scored = b.Trellis.LogLikelihood(s.Machine, s.Probabilities, s.Signals, posterior), true
	}
	return s.logLikelihood
}

// Abduce returns the likeliest symbols that fit a sequence's signals, or nil if none do.
func (b *Batch) Abduce(s *Sequence) []int {
	symbols, _ := b.Trellis.Likeliest(s.Machine, s.Probabilities, s.Signals)
	return symbols
}

// Extra reads frames that belong to no episode. Their gradient counts as the episodes' does.
func (b *Batch) Extra(features [][]float32) Frames {
	f := Frames{Features: features}
	f.read(b.reader, nil)
	b.extras = append(b.extras, f)
	return f
}

// ReadBy returns the probabilities that an earlier member of the ensemble gives the batch's frames.
// Members take their steps one at a time, so its reader is free.
func (b *Batch) ReadBy(member int) []float64 {
	return b.earlier[member].readWithin(nil, b.Features, b.spans)
}

// begin empties the batch.
func (b *Batch) begin(machines []*automaton.Probabilistic, rng *rand.Rand) {
	b.machines, b.Rand, b.unpacked.used = machines, rng, 0
	b.Episodes, b.Features, b.extras, b.links = b.Episodes[:0], b.Features[:0], b.extras[:0], b.links[:0]
	b.inputs.Features, b.spans, b.Probabilities = b.inputs.Features[:0], b.spans[:0], b.Probabilities[:0]
}

// take adds an episode to the batch.
func (b *Batch) take(e *Episode) {
	e = e.unpackedInto(&b.unpacked)
	for t := range e.Features {
		input := t
		if e.which != nil {
			input = e.which[t]
		}
		b.links = append(b.links, link{frame: b.Len() + t, input: b.inputs.Len() + input, weight: e.weight(t)})
	}
	b.addSequence(e)
	b.Features = append(b.Features, e.Features...)
	b.inputs.Features = append(b.inputs.Features, e.inputs()...)
	b.spans = append(b.spans, e.Spans...)
}

func (b *Batch) addSequence(e *Episode) {
	b.Episodes = append(b.Episodes, &Sequence{Episode: e, Machine: cmp.Or(e.Machine, b.machines[e.Task]), Signals: e.Signals})
}

// read runs the grounder on the inputs. A frame that has no link keeps the reading that it had.
func (b *Batch) read(jitter jitter) {
	inputs, rng := &b.inputs, b.Rand
	if jitter != nil {
		b.jittered = vec.Resize(b.jittered, inputs.Len()*len(inputs.Features[0]))
		for i, features := range inputs.Features {
			inputs.Features[i] = vec.Row(b.jittered, i, len(features))
			jitter(inputs.Features[i], features, rng)
		}
	}
	inputs.read(b.reader, b.spans)
	k := inputs.Symbols()
	b.Probabilities = vec.Resize(b.Probabilities, b.Len()*k)
	for _, l := range b.links {
		copy(vec.Row(b.Probabilities, l.frame, k), vec.Row(inputs.Probabilities, l.input, k))
	}
	b.divide()
}

// divide clears the gradient, and gives each sequence its part of the frames.
func (b *Batch) divide() {
	b.clearGradient()
	at := 0
	for _, s := range b.Episodes {
		s.Frames, s.scored = b.Slice(at, at+len(s.Signals)), false
		at += len(s.Signals)
	}
}

// backpropagate turns the gradient at the logits into that at the weights. It passes over frames that have none, and see Settings.RarelyBelow.
func (b *Batch) backpropagate(rarelyBelow float64) {
	k, filled := b.Symbols(), 0
	for _, l := range b.links {
		floats.AddScaled(vec.Row(b.inputs.Gradient, l.input, k), l.weight, vec.Row(b.Gradient, l.frame, k))
	}
	// The first call writes the gradient, and later ones add to it.
	written := false
	flush := func() {
		clear(b.backward.In[1][filled*k:])
		if written {
			b.backward.Run()
			vec.AddScaled32(b.gradient, 1, b.backward.Out[0])
		} else {
			b.backward.RunInto(b.gradient)
		}
		filled, written = 0, true
	}
	for _, f := range append([]Frames{b.inputs}, b.extras...) {
		for i, features := range f.Features {
			gradient := vec.Row(f.Gradient, i, k)
			if size := slices.Max(gradient); size < vec.Negligible || size < rarelyBelow && b.Rand.Float64()*rarelyBelow > size {
				continue
			} else if size < rarelyBelow {
				floats.Scale(rarelyBelow/size, gradient)
			}
			copy(vec.Row(b.backward.In[0], filled, len(features)), features)
			vec.Narrow(vec.Row(b.backward.In[1], filled, k), gradient)
			if filled++; filled*k == len(b.backward.In[1]) {
				flush()
			}
		}
	}
	if filled > 0 {
		flush()
	} else if !written {
		clear(b.gradient)
	}
}

// batchScore sums up a Batch.
type batchScore struct {
	// loss is the first term's value, and nll the negative log-likelihood of the episodes that are possible.
	loss, nll                     float64
	episodes, impossible, misread int
}

func (s *batchScore) add(other batchScore) {
	*s = batchScore{s.loss + other.loss, s.nll + other.nll, s.episodes + other.episodes, s.impossible + other.impossible, s.misread + other.misread}
}

// score computes the losses. If asked, it counts the episodes whose likeliest symbols, frame by frame, would earn other rewards.
func (b *Batch) score(losses []Loss, countMisread bool) batchScore {
	score := batchScore{loss: losses[0].Score(b), episodes: len(b.Episodes)}
	for _, loss := range losses[1:] {
		loss.Score(b)
	}
	for _, s := range b.Episodes {
		logLikelihood := b.likelihood(s, automaton.Posterior{})
		if math.IsInf(logLikelihood, -1) {
			score.impossible++
			continue
		}
		score.nll -= logLikelihood
		if countMisread && !s.Machine.Reproduces(s.Likeliest(), s.Signals) {
			score.misread++
		}
	}
	return score
}
