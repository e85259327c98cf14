package offline

import (
	"context"
	"math"
	"slices"

	"github.com/nrm/nrm/automaton"
)

// search is the restarts aid. Gradient descent often settles on readings that fit most labels and not all, and a short trial
// shows whether it has. So trials from new weights follow one another until one fits, or else the best of them is trained on.
type search struct {
	On    bool `json:"on"`
	Trial int  `json:"trial"`
	// Last is the trial's fit at its latest review, and Best that of the best trial before it.
	Last *fit `json:"last"`
	Best *fit `json:"best"`
}

// fit says how far a grounder is from the labels of some training examples.
type fit struct {
	// Corrected is the number of frames that the labels force to be read otherwise, as a share of those that show something.
	Corrected float64 `json:"corrected"`
	NLL       float64 `json:"nll"`
}

const (
	// A trial is reviewed every reviewUpdates gradient steps, on reviewedFrames.
	reviewUpdates, reviewedFrames = 128, 2048
	// fitted is below the 1 frame in 16 that one unfitted pair of MNIST-EvenOdd's eight costs, and above what a short trial misreads of MNIST.
	fitted = 0.035
	// A trial is stuck if neither measure has fallen below this share of its last.
	stuckShare = 0.9
	mostTrials = 16
)

func (t *Trainer) review(ctx context.Context) error {
	s, member := &t.state.Search, t.state.Member
	if !s.On || t.state.Updates%reviewUpdates != 0 {
		return nil
	}
	now, err := t.fit(ctx)
	if err != nil {
		return err
	}
	stuck := s.Last != nil && now.Corrected > stuckShare*s.Last.Corrected && now.NLL > stuckShare*s.Last.NLL
	// Trials take at most half of a given number of steps.
	steps := t.Agent.Settings.Steps
	spent := steps > 0 && t.end()-t.Agent.Steps < steps/len(t.training)/2
	fits := now.Corrected <= fitted
	if fits && t.seeking() {
		first, err := t.firstAlike(ctx)
		if err != nil {
			return err
		}
		fits, stuck = first == member, true
	}
	s.Last, s.On = now, !fits
	if fits || !stuck && !spent {
		return nil
	}
	weights := &t.Agent.Grounders()[member].Weights
	if s.Best == nil || now.NLL < s.Best.NLL {
		s.Best, t.best = now, weights.Vector()
	}
	if s.Trial++; s.Trial == mostTrials || spent {
		s.On = false
		t.training[member].Weights.SetVector(t.best)
		weights.SetVector(t.best)
		return nil
	}
	t.grounding.Restart(member, -member*mostTrials-s.Trial)
	s.Last, t.state.Began, t.state.Updates = nil, t.Agent.Steps, 0
	return nil
}

// reviewed returns the training examples that every review reads, and the number of their frames.
func (t *Trainer) reviewed() (examples []int, frames int) {
	return (&sampler{data: t.data, seed: t.sampler.seed, strata: slices.Clone(t.sampler.strata)}).draw(reviewedFrames)
}

func (t *Trainer) fit(ctx context.Context) (*fit, error) {
	k, empty := len(t.Task.Symbols()), slices.Index(t.Task.Symbols(), automaton.Empty)
	examples, frames := t.reviewed()
	var trellis automaton.Trellis
	var corrected, shown, misread, nll float64
	err := t.reader(t.state.Member).each(ctx, t.data, examples, func(example int, readings [][]float64) {
		trace, machine := t.data.label(example)
		fitting, _ := trellis.Likeliest(machine, readings[0], trace.Signals)
		read, before := likeliest(readings[0], k), corrected
		for step, symbol := range fitting {
			if symbol != read[step] {
				corrected++
			}
			if symbol != empty || read[step] != empty {
				shown++
			}
		}
		misread += math.Min(corrected-before, 1)
		nll -= trellis.LogLikelihood(machine, readings[0], trace.Signals, automaton.Posterior{})
	})
	f := &fit{corrected / max(shown, 1), nll / float64(frames)}
	if t.Task.Verdicts {
		// One frame can turn the verdict on a long episode, so each wrong verdict counts as it would among two frames.
		f.Corrected = max(f.Corrected, misread/float64(2*len(examples)))
	}
	return f, err
}
