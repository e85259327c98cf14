package diagnose

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/rscheck"
)

// Unlabelled is an episode as a learner saw it: the signals, and the number of each step's frame.
type Unlabelled struct {
	automaton.Trace
	Frames []int
}

// Doubts chooses the frames whose labels would do most against a shortcut of context. It is told no symbol but by Answer.
//
// A frame is open if no episode's rewards settle its symbol. The grounder's own confidence says nothing there, so two
// second opinions are asked: that the latest known symbol has lasted, and that the frame is like the nearest known one.
type Doubts struct {
	machines []*automaton.Machine
	paying   []*automaton.Probabilistic
	episodes []Unlabelled
	// distances has a row for each frame.
	distances [][]float32
	visits    []float64
	// answers holds each frame's label, or -1.
	answers []int
	asked   []bool
}

// NewDoubts takes the machines of the tasks, as they are and as they pay; some episodes; and a point for each of their distinct frames.
func NewDoubts(machines []*automaton.Machine, paying []*automaton.Probabilistic, episodes []Unlabelled, points [][]float64) *Doubts {
	n := len(points)
	d := &Doubts{machines, paying, episodes, slices.Collect(slices.Chunk(make([]float32, n*n), max(n, 1))), make([]float64, n), slices.Repeat([]int{-1}, n), make([]bool, n)}
	for i, point := range points {
		for j, other := range points[:i] {
			d.distances[i][j] = float32(floats.Distance(point, other, 2))
			d.distances[j][i] = d.distances[i][j]
		}
	}
	for _, e := range episodes {
		for _, frame := range e.Frames {
			d.visits[frame]++
		}
	}
	return d
}

// Answer takes a frame's label, or a negative symbol if none was given. The frame is not chosen again.
func (d *Doubts) Answer(frame, symbol int) { d.answers[frame], d.asked[frame] = max(symbol, -1), true }

// Random returns the frame of a step drawn at random, for comparison with Next; or -1 if all have been asked about.
func (d *Doubts) Random(rng *rand.Rand) int {
	weights := slices.Clone(d.visits)
	for frame, asked := range d.asked {
		if asked {
			weights[frame] = 0
		}
	}
	if floats.Sum(weights) == 0 {
		return -1
	}
	floats.CumSum(weights, weights)
	drawn := rng.Float64() * weights[len(weights)-1]
	return slices.IndexFunc(weights, func(sum float64) bool { return sum > drawn })
}

// Next returns the frame to ask about, given the grounder's probabilities for each; or -1 if no frame is open.
// It is the greedy step of facility location: the frame that comes nearest to most doubt, among frames that are read as it is.
func (d *Doubts) Next(readings [][]float64) int {
	open := d.open(readings)
	best, most := -1, 0.0
	for _, candidate := range open {
		gain := 0.0
		for _, f := range open {
			if f.read == candidate.read && f.reach > 0 {
				gain += f.doubt * max(0, 1-float64(d.distances[candidate.frame][f.frame])/f.reach)
			}
		}
		if !d.asked[candidate.frame] && gain > most {
			best, most = candidate.frame, gain
		}
	}
	return best
}

// openFrame is a frame whose symbol is not known.
type openFrame struct {
	frame, read int
	// doubt is weighted by the frame's share of its class, since accuracy is balanced.
	doubt float64
	// reach is the distance to the nearest frame that was asked about, or is known to be what this one is read as; or else to the farthest.
	reach float64
}

// leastDoubt lets labels explore where no opinion differs. It was tuned on Boots and DoorKey, as was the root in a frame's weight.
const leastDoubt = 0.3

func (d *Doubts) open(readings [][]float64) (open []openFrame) {
	allowed, known := d.allowed(readings), slices.Clone(d.answers)
	read, mass := make([]int, len(readings)), make([]float64, len(readings[0]))
	for frame, symbols := range allowed {
		if known[frame] < 0 && len(symbols) == 1 {
			known[frame] = symbols[0]
		}
		read[frame] = vec.Argmax(readings[frame])
		mass[read[frame]] += math.Sqrt(d.visits[frame])
	}
	lasting := d.lasting(known, allowed, read)
	for frame, symbols := range allowed {
		if known[frame] >= 0 || len(symbols) == 0 {
			continue
		}
		own, other, asked := math.Inf(1), math.Inf(1), float64(slices.Max(d.distances[frame]))
		for j, distance := range d.distances[frame] {
			if known[j] == read[frame] {
				own = min(own, float64(distance))
			} else if known[j] >= 0 && slices.Contains(symbols, known[j]) {
				other = min(other, float64(distance))
			}
			if d.asked[j] {
				asked = min(asked, float64(distance))
			}
		}
		doubt := leastDoubt + lasting[frame] + unlike(own, other) + 2*(1-readings[frame][read[frame]])
		open = append(open, openFrame{frame, read[frame], doubt * math.Sqrt(d.visits[frame]) / mass[read[frame]], min(own, asked)})
	}
	return open
}

// unlike goes from 0 to 1 as a frame gets farther from the known frames of its own reading than from those of another. It is 1 if its own has none.
func unlike(own, other float64) float64 {
	if math.IsInf(own, 1) || other == 0 {
		return 1
	}
	return 1 / (1 + math.Pow(other/own, 4))
}

// allowed returns, for each frame, the symbols that it could be read as on each of its steps with no reward changed.
// The other steps are taken to hold the likeliest symbols that fit the rewards.
func (d *Doubts) allowed(readings [][]float64) [][]int {
	all := make([]int, len(readings[0]))
	for symbol := range all {
		all[symbol] = symbol
	}
	allowed := make([][]int, len(readings))
	var trellis automaton.Trellis
	for _, e := range d.episodes {
		var prior []float64
		for _, frame := range e.Frames {
			prior = append(prior, readings[frame]...)
		}
		symbols, fits := trellis.Likeliest(d.paying[e.Task], prior, e.Signals)
		if !fits {
			continue
		}
		leeway := rscheck.NewLeeway(d.machines[e.Task], symbols)
		for step, frame := range e.Frames {
			if allowed[frame] == nil {
				allowed[frame] = slices.Clone(all)
			}
			allowed[frame] = slices.DeleteFunc(allowed[frame], func(symbol int) bool { return !leeway.Unchecked(step, symbol) })
		}
	}
	return allowed
}

// lasting returns, for each frame, the share of its steps on which the latest known symbol is allowed, and is not the one read.
func (d *Doubts) lasting(known []int, allowed [][]int, read []int) []float64 {
	shares := make([]float64, len(known))
	for _, e := range d.episodes {
		latest := -1
		for _, frame := range e.Frames {
			if known[frame] >= 0 {
				latest = known[frame]
			} else if latest != read[frame] && slices.Contains(allowed[frame], latest) {
				shares[frame] += 1 / d.visits[frame]
			}
		}
	}
	return shares
}
