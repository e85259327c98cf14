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

// contextLabeller chooses the frames whose labels would do most against a shortcut of context. It is told no symbol but by answer.
//
// A frame is open if no episode's rewards settle its symbol. The grounder's own confidence says nothing there, so two
// other opinions are asked: that the latest known symbol has lasted, and that the frame is like the nearest known one.
type contextLabeller struct {
	machines []*automaton.Machine
	paying   []*automaton.Probabilistic
	episodes []Unlabelled
	// distances has a row for each frame.
	distances [][]float32
	visits    []float64
	// answers holds each frame's label, or -1.
	answers []int
	asked   []bool
	// refuted counts the labels in a row that have gone against each suspicion, and latest is that of the latest question.
	refuted map[suspicion]int
	latest  suspicion
}

// suspicion is that frames which are read as one symbol show another.
type suspicion struct{ read, instead int }

// newContextLabeller takes the machines of the tasks, as they are and as they pay; some episodes; and a point for each of their distinct frames.
func newContextLabeller(machines []*automaton.Machine, paying []*automaton.Probabilistic, episodes []Unlabelled, points [][]float64) *contextLabeller {
	n := len(points)
	l := &contextLabeller{
		machines: machines, paying: paying, episodes: episodes,
		distances: slices.Collect(slices.Chunk(make([]float32, n*n), max(n, 1))),
		visits:    make([]float64, n), answers: slices.Repeat([]int{-1}, n), asked: make([]bool, n),
		refuted: map[suspicion]int{}, latest: suspicion{-1, -1},
	}
	for i, point := range points {
		for j, other := range points[:i] {
			l.distances[i][j] = float32(floats.Distance(point, other, 2))
			l.distances[j][i] = l.distances[i][j]
		}
	}
	for _, e := range episodes {
		for _, frame := range e.Frames {
			l.visits[frame]++
		}
	}
	return l
}

// answer takes a frame's label, or a negative symbol if none was given. The frame is not chosen again.
func (l *contextLabeller) answer(frame, symbol int) {
	l.answers[frame], l.asked[frame] = max(symbol, -1), true
	if symbol == l.latest.read {
		l.refuted[l.latest]++
	} else if symbol >= 0 {
		clear(l.refuted) // Tuning may change any reading.
	}
}

// random returns the frame of a step drawn at random, for comparison with next; or -1 if all have been asked about.
func (l *contextLabeller) random(rng *rand.Rand) int {
	weights := slices.Clone(l.visits)
	for frame, asked := range l.asked {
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

// next returns the frame to ask about, given the grounder's probabilities for each; or -1 if no frame is open.
// It is the greedy step of facility location: the frame that comes nearest to most doubt, among frames under the same suspicion.
// Each label that refutes one makes the next more likely to go to another.
func (l *contextLabeller) next(readings [][]float64) int {
	open := l.open(readings)
	best, most := -1, 0.0
	for _, candidate := range open {
		gain := 0.0
		for _, f := range open {
			if f.suspicion == candidate.suspicion && f.reach > 0 {
				gain += f.doubt * f.share * max(0, 1-float64(l.distances[candidate.frame][f.frame])/f.reach)
			}
		}
		gain *= candidate.doubt * math.Pow(leftIfRefuted, float64(l.refuted[candidate.suspicion]))
		if !l.asked[candidate.frame] && gain > most {
			best, most, l.latest = candidate.frame, gain, candidate.suspicion
		}
	}
	return best
}

// openFrame is a frame whose symbol is not known.
type openFrame struct {
	frame int
	suspicion
	// share is the frame's among those that are read as it is, since accuracy is balanced.
	doubt, share float64
	// reach is the distance to the nearest frame that was asked about, or is known to be what this one is read as; or else to the farthest.
	reach float64
}

// These were tuned on Boots, DoorKey and Lantern, as was the root in a frame's share.
const (
	// leastDoubt lets labels explore where no opinion differs.
	leastDoubt = 0.3
	// changeDoubt is added on the step where the reading leaves a known symbol, since a stretch of mistakes would begin there.
	changeDoubt = 2
	// leftIfRefuted is what a label that agrees with the grounder leaves of a suspicion.
	leftIfRefuted = 0.25
)

func (l *contextLabeller) open(readings [][]float64) (open []openFrame) {
	allowed, known := l.allowed(readings), slices.Clone(l.answers)
	read, mass := make([]int, len(readings)), make([]float64, len(readings[0]))
	for frame, symbols := range allowed {
		if known[frame] < 0 && len(symbols) == 1 {
			known[frame] = symbols[0]
		}
		read[frame] = vec.Argmax(readings[frame])
		mass[read[frame]] += math.Sqrt(l.visits[frame])
	}
	lasting := l.lasting(known, allowed, read)
	for frame, symbols := range allowed {
		if known[frame] >= 0 || len(symbols) == 0 {
			continue
		}
		against, nearest := lasting[frame], read[frame]
		own, other, asked := math.Inf(1), math.Inf(1), float64(slices.Max(l.distances[frame]))
		for j, distance := range l.distances[frame] {
			if known[j] == read[frame] {
				own = min(own, float64(distance))
			} else if known[j] >= 0 && float64(distance) < other && slices.Contains(symbols, known[j]) {
				other, nearest = float64(distance), known[j]
			}
			if l.asked[j] {
				asked = min(asked, float64(distance))
			}
		}
		against[nearest] += unlike(own, other)
		floats.AddScaled(against, 2, readings[frame])
		doubt := leastDoubt + floats.Sum(against) - 2*readings[frame][read[frame]]
		against[read[frame]] = 0
		open = append(open, openFrame{frame, suspicion{read[frame], vec.Argmax(against)}, doubt, math.Sqrt(l.visits[frame]) / mass[read[frame]], min(own, asked)})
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
func (l *contextLabeller) allowed(readings [][]float64) [][]int {
	all := make([]int, len(readings[0]))
	for symbol := range all {
		all[symbol] = symbol
	}
	allowed := make([][]int, len(readings))
	var trellis automaton.Trellis
	for _, e := range l.episodes {
		var prior []float64
		for _, frame := range e.Frames {
			prior = append(prior, readings[frame]...)
		}
		symbols, fits := trellis.Likeliest(l.paying[e.Task], prior, e.Signals)
		if !fits {
			continue
		}
		checks := rscheck.NewTraceChecks(l.machines[e.Task], symbols)
		for step, frame := range e.Frames {
			if allowed[frame] == nil {
				allowed[frame] = slices.Clone(all)
			}
			allowed[frame] = slices.DeleteFunc(allowed[frame], func(symbol int) bool { return !checks.Unchecked(step, symbol) })
		}
	}
	return allowed
}

// lasting returns, for each frame, the mean weight that its steps give each symbol for having been the latest known, where that is allowed and not read.
func (l *contextLabeller) lasting(known []int, allowed [][]int, read []int) [][]float64 {
	weights := vec.Matrix(len(known), len(l.machines[0].Symbols))
	for _, e := range l.episodes {
		latest := -1
		for step, frame := range e.Frames {
			if known[frame] >= 0 {
				latest = known[frame]
			} else if latest != read[frame] && slices.Contains(allowed[frame], latest) {
				weight := 1.0
				if read[e.Frames[step-1]] == latest {
					weight += changeDoubt
				}
				weights[frame][latest] += weight / l.visits[frame]
			}
		}
	}
	return weights
}
