package grounding

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/nrm/nrm/automaton"
)

func TestAReadingIsRememberedToWithinItsRounding(t *testing.T) {
	e, b := &Episode{Trace: automaton.Trace{Signals: make([]automaton.Signal, 3)}}, &Batch{machines: make([]*automaton.Probabilistic, 1)}
	e.AppendReading([]float64{0.999, 0.001})
	e.AppendReading([]float64{0, 1})
	e.fitReadings(2)
	b.takeRemembered(e)
	// The third step has no reading, and a probability of 0 would make an episode impossible.
	for i, want := range []float64{0.999, 0.001, 5.9e-10, 1, 0.5, 0.5} {
		if math.Abs(b.Probabilities[i]/want-1) > 0.05 {
			t.Errorf("probability %d is %g, want %g", i, b.Probabilities[i], want)
		}
	}
}

func TestFramesArePickedByTheirGradients(t *testing.T) {
	const frames, draws = 400, 4000
	e := &Episode{Trace: automaton.Trace{Signals: make([]automaton.Signal, frames)}}
	for step := range frames {
		e.Features = append(e.Features, []float32{float32(step)})
	}
	e.fitReadings(2)
	b, rng := &Batch{}, rand.New(rand.NewPCG(1, 1))
	var hardest, hard, easy float64
	for range draws {
		b.begin(make([]*automaton.Probabilistic, 1), rng)
		b.takeRemembered(e)
		b.divide()
		// Frame 7 has half of the gradient, and frames 100 to 149 share the rest.
		b.Gradient[2*7] = 1
		for frame := 100; frame < 150; frame++ {
			b.Gradient[2*frame+1] = 0.02
		}
		b.pickHardFrames(1)
		for _, l := range b.links {
			switch frame := int(b.inputs.Features[l.input][0]); {
			case frame != l.frame:
				t.Fatalf("frame %d is read in place of frame %d", frame, l.frame)
			case frame == 7:
				hardest++
			case frame >= 100 && frame < 150:
				hard++
			default:
				easy++
			}
		}
	}
	// Of 8 picks, 7.2 go by the gradient, and each frame gets 0.002 of the others. A frame is read once however often it is picked.
	if hardest != draws || math.Abs(hard/draws-3.7) > 0.05 || math.Abs(easy/draws-0.698) > 0.05 {
		t.Errorf("a batch reads %.2f, %.2f and %.2f frames of the three kinds", hardest/draws, hard/draws, easy/draws)
	}
}

func TestOnlyThePickedFramesGetNewReadings(t *testing.T) {
	first, second := &Episode{Trace: automaton.Trace{Signals: make([]automaton.Signal, 2)}}, &Episode{Trace: automaton.Trace{Signals: make([]automaton.Signal, 3)}}
	b := &Batch{machines: make([]*automaton.Probabilistic, 1), links: []link{{frame: 3}}}
	for _, e := range []*Episode{first, second} {
		e.fitReadings(2)
		b.takeRemembered(e)
	}
	b.divide()
	copy(b.Probabilities[2*3:], []float64{1, math.Exp(-2)})
	b.rememberReadings()
	if got := string(first.Readings) + string(second.Readings); got != "\x00\x00\x00\x00"+"\x00\x00\x00\x18\x00\x00" {
		t.Errorf("the readings are %v and %v", first.Readings, second.Readings)
	}
}
