package agents

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/neural"
	"github.com/nrm/nrm/rl"
)

// chunkFrames is the number of frames in one call of the grounder.
const chunkFrames = 64

// lesson is one shard of a gradient step: a few whole episodes, and any frames that terms add.
type lesson struct {
	agent             *Agent
	shard             int
	forward, backward *neural.Call
	trellis           automaton.Trellis
	library           *library
	rng               *rand.Rand

	// sheet holds the frames of all the episodes, and each of episodes is a part of it.
	sheet
	episodes []exercise
	extras   []sheet

	// loss is the value of the first term, and total that of all of them.
	loss, total float64
	gradient    []float32
}

// sheet is some frames with, for each, a row of numbers over the symbols.
type sheet struct {
	frames [][]float32
	// prior is the grounder's reading, slope the objective's gradient at its logits, and target is for a term's own use.
	prior, slope, target []float64
}

// exercise is an episode and the sheet of its frames.
type exercise struct {
	*episode
	sheet
}

func (l *lesson) machine(e exercise) *automaton.Probabilistic {
	return l.agent.guides[e.Task].probabilistic
}

// study draws episodes, and computes the terms on them and their gradient.
func (l *lesson) study(from *library, terms []term, rng *rand.Rand) {
	l.library, l.rng, l.extras = from, rng, l.extras[:0]
	l.draw()
	l.read(&l.sheet, l.forward)
	at := 0
	for i := range l.episodes {
		e := &l.episodes[i]
		e.sheet, at = l.part(at, at+len(e.signals)), at+len(e.signals)
	}
	l.loss = terms[0].score(l)
	l.total = l.loss
	for _, t := range terms[1:] {
		l.total += t.score(l)
	}
	if !l.agent.Frozen() {
		l.backpropagate()
	}
}

// draw takes one episode, and then as many as fit in the rest of its last chunk.
func (l *lesson) draw() {
	const misses = 3
	l.episodes, l.frames = l.episodes[:0], l.frames[:0]
	for missed := 0; missed < misses; {
		e := l.library.draw(l.rng)
		if room := (chunkFrames - len(l.frames)%chunkFrames) % chunkFrames; len(l.frames) > 0 && len(e.signals) > room {
			missed++
			continue
		}
		l.episodes = append(l.episodes, exercise{episode: e})
		l.frames = append(l.frames, e.features...)
	}
}

// read runs a network on a sheet's frames, and clears its slopes.
func (l *lesson) read(s *sheet, forward *neural.Call) {
	k := len(l.agent.Symbols())
	n := k * len(s.frames)
	s.prior, s.slope, s.target = resize(s.prior, n), resize(s.slope, n), resize(s.target, n)
	clear(s.slope)
	for first := 0; first < len(s.frames); first += chunkFrames {
		chunk := s.frames[first:min(first+chunkFrames, len(s.frames))]
		for i, frame := range chunk {
			copy(row(forward.In[0], i, len(frame)), frame)
		}
		forward.Run()
		for i := range chunk {
			rl.Chances(row(s.prior, first+i, k), row(forward.Out[0], i, k), 1)
		}
	}
}

// extra reads frames that belong to no episode. Their slopes count as the episodes' do.
func (l *lesson) extra(frames [][]float32) sheet {
	s := sheet{frames: frames}
	l.read(&s, l.forward)
	l.extras = append(l.extras, s)
	return s
}

// backpropagate turns the slopes into the gradient of the weights. It passes over frames with nothing to teach.
func (l *lesson) backpropagate() {
	k, filled := len(l.agent.Symbols()), 0
	clear(l.gradient)
	flush := func() {
		clear(l.backward.In[1][filled*k:])
		l.backward.Run()
		for i, x := range l.backward.Out[0] {
			l.gradient[i] += x
		}
		filled = 0
	}
	for _, s := range append([]sheet{l.sheet}, l.extras...) {
		for i, frame := range s.frames {
			slope := row(s.slope, i, k)
			if slices.Max(slope) < negligible {
				continue
			}
			copy(row(l.backward.In[0], filled, len(frame)), frame)
			narrow(row(l.backward.In[1], filled, k), slope)
			if filled++; filled == chunkFrames {
				flush()
			}
		}
	}
	if filled > 0 {
		flush()
	}
}

// narrow copies numbers for a network to use. The tiniest become 0, since their products are denormal, and slow.
func narrow(to []float32, from []float64) {
	for i, x := range from {
		if math.Abs(x) < negligible*negligible {
			x = 0
		}
		to[i] = float32(x)
	}
}

func widen(to []float64, from []float32) {
	for i, x := range from {
		to[i] = float64(x)
	}
}

func resize[T any](values []T, n int) []T { return slices.Grow(values[:0], n)[:n] }

// symbols returns the width of the sheet's rows.
func (s sheet) symbols() int { return len(s.prior) / len(s.frames) }

// part returns the frames from start up to end.
func (s sheet) part(start, end int) sheet {
	k := s.symbols()
	return sheet{s.frames[start:end], s.prior[start*k : end*k], s.slope[start*k : end*k], s.target[start*k : end*k]}
}

// pullToTarget adds the gradient of each frame's cross-entropy with its target.
func (s sheet) pullToTarget() {
	for i, target := range s.target {
		s.slope[i] += s.prior[i] - target
	}
}

// frame returns one frame's rows.
func (s sheet) frame(i int) (prior, slope, target []float64) {
	k := s.symbols()
	return row(s.prior, i, k), row(s.slope, i, k), row(s.target, i, k)
}

// pullToSymbol returns a frame's weighted cross-entropy with one symbol, and adds its gradient.
func (s sheet) pullToSymbol(i, symbol int, weight float64) float64 {
	prior, slope, _ := s.frame(i)
	floats.AddScaled(slope, weight, prior)
	slope[symbol] -= weight
	return -weight * math.Log(prior[symbol])
}

// throughSoftmax takes the targets for a gradient at the readings, and adds what that comes to at the logits.
func (s sheet) throughSoftmax() {
	for i := range s.frames {
		prior, slope, gradient := s.frame(i)
		mean := floats.Dot(prior, gradient)
		for symbol, chance := range prior {
			slope[symbol] += chance * (gradient[symbol] - mean)
		}
	}
}

// misread counts the episodes whose likeliest symbols, frame by frame, would earn other rewards.
func (l *lesson) misread() (n int) {
	for _, e := range l.episodes {
		run := hardRun{machine: l.agent.Machines[e.Task]}
		for t, signal := range e.signals {
			run.step(argmax(row(e.prior, t, e.symbols())), signal)
		}
		if run.strayed {
			n++
		}
	}
	return n
}

// hardRun runs a machine on symbols that are taken for certain.
type hardRun struct {
	machine *automaton.Machine
	state   int
	// strayed says that some step's signal was not the one observed.
	strayed bool
}

func (r *hardRun) step(symbol int, observed automaton.Signal) {
	var signal automaton.Signal
	signal, r.state = r.machine.Signal(r.state, symbol)
	r.strayed = r.strayed || signal != observed
}
