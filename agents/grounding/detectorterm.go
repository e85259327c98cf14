package grounding

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// Correction sums how far the rewards move a grounder's probability of one atom: down, and up. Each has a part
// in which the detector sided with the grounder, and so may have caused its mistake.
type Correction struct {
	Down        float64 `json:"down"`
	DownAndSaid float64 `json:"down_and_said"`
	Up          float64 `json:"up"`
	UpAndMissed float64 `json:"up_and_missed"`
}

// correctionMemory makes the moving sums span about a hundred steps.
const correctionMemory = 0.99

// blame is near 0 if the detector is no more often wrong on the grounder's mistakes than elsewhere, as when its errors are noise.
// It is near 1 if the grounder's mistakes are the detector's.
func (c Correction) blame(channel Channel) float64 {
	excess := func(part, whole, usual float64) float64 {
		if whole == 0 {
			return 0
		}
		return (part/whole - usual) / (1 - usual)
	}
	return min(max(excess(c.DownAndSaid, c.Down, channel.FalseAlarm), excess(c.UpAndMissed, c.Up, 1-channel.Hits), 0), 1)
}

// detectorTerm is the loss −log P(guesses | frame) on one gradient step. A nil one does nothing.
//
// Noise in a detector averages out, so such a detector keeps its whole weight, and goes on teaching where no reward checks.
// A bias does not, so the weight of an atom's guesses fades as far as they are to blame, until the rewards win.
type detectorTerm struct {
	*Detector
	channels []Channel
	weights  []float64 // Of each atom.
	// found holds this step's corrections, for each shard.
	found [][]Correction
}

// newDetectorTerm returns nil with no detector, and for an ensemble's later members, which are meant to differ.
func (m *member) newDetectorTerm() *detectorTerm {
	d := m.trainer.model.Detector
	if d == nil || m.index > 0 {
		return nil
	}
	t := &detectorTerm{Detector: d, channels: d.Channels()}
	// A young grounder has more to gain from any detector than to lose.
	age := float64(m.adam.Steps) / float64(m.trainer.decaySteps)
	for atom, channel := range t.channels {
		trust := 1 - d.Corrections[atom].blame(channel)
		t.weights = append(t.weights, max(trust*trust, 1/(1+age*age)))
	}
	for range m.batches {
		t.found = append(t.found, make([]Correction, len(d.Atoms)))
	}
	return t
}

func (t *detectorTerm) addGradient(b *Batch) {
	if t == nil {
		return
	}
	for _, s := range b.Episodes {
		if len(s.Episode.Detected) == 0 || math.IsInf(b.Posterior(s), -1) {
			continue
		}
		for step, guesses := range s.Episode.Detected {
			if guesses != nil {
				t.noteCorrections(t.found[b.Shard], s.Slice(step, step+1), guesses)
				t.teach(s.Slice(step, step+1), guesses)
			}
		}
	}
}

// noteCorrections takes a frame whose Scratch holds its posterior.
func (t *detectorTerm) noteCorrections(found []Correction, frame Frames, guesses []float32) {
	for atom, channel := range t.channels {
		moved := 0.0
		for symbol, p := range frame.Probabilities {
			if t.holds[symbol][atom] {
				moved += frame.Scratch[symbol] - p
			}
		}
		c, guess := &found[atom], float64(guesses[channel.Output])
		if moved > 0 {
			c.Up, c.UpAndMissed = c.Up+moved, c.UpAndMissed+moved*(1-guess)
		} else {
			c.Down, c.DownAndSaid = c.Down-moved, c.DownAndSaid-moved*guess
		}
	}
}

// teach adds one frame's gradient. Each atom's channel errs on its own, and its likelihood is raised to its weight.
func (t *detectorTerm) teach(frame Frames, guesses []float32) {
	joint := frame.Scratch
	copy(joint, frame.Probabilities)
	for atom, c := range t.channels {
		guess := float64(guesses[c.Output])
		likelihood := func(fires float64) float64 { return guess*fires + (1-guess)*(1-fires) }
		ratio := math.Pow(likelihood(c.Hits)/likelihood(c.FalseAlarm), t.weights[atom])
		for symbol := range joint {
			if t.holds[symbol][atom] {
				joint[symbol] *= ratio
			}
		}
	}
	total := floats.Sum(joint)
	for symbol, p := range frame.Probabilities {
		frame.Gradient[symbol] += p - joint[symbol]/total
	}
}

// end takes in the step's corrections, once all its batches are done.
func (t *detectorTerm) end() {
	if t == nil {
		return
	}
	for atom, c := range t.Corrections {
		sum := Correction{correctionMemory * c.Down, correctionMemory * c.DownAndSaid, correctionMemory * c.Up, correctionMemory * c.UpAndMissed}
		for _, shard := range t.found {
			c := shard[atom]
			sum = Correction{sum.Down + c.Down, sum.DownAndSaid + c.DownAndSaid, sum.Up + c.Up, sum.UpAndMissed + c.UpAndMissed}
		}
		t.Corrections[atom] = sum
	}
}
