package diagnose

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/vec"
)

// HasRegions reports whether a repair looks for regions in observations. It tries every pair of floats, so they must be few.
func HasRegions(spec envs.Spec) bool {
	const mostFloats = 32
	return spec.FloatsAlone() && spec.Size() <= 4*mostFloats
}

// These were tuned on Kettle and Reacher.
const (
	// An atom with fewer than leastHeld examples that hold it has no region.
	leastHeld = 10
	// Axes are chosen on about choosingExamples of each kind: those that hold the atom, those that nearly do, and others. A region keeps keptExamples of each.
	choosingExamples, keptExamples = 250, 1200
	// A region is taken once it has won confirmingLabels more labels than the grounder, and given up once it has lost as many more.
	confirmingLabels = 3
	// Each region adds inventedFrames near to its examples, which are moved by inventedNoise deviations.
	inventedFrames, inventedNoise = 8000, 0.1
	// Half of those frames are moved by outsideNoise deviations along the other axes. This value was chosen on Acrobot.
	outsideNoise = 2
	// A lesson has lessonFrames in each batch.
	lessonFrames = 64
)

// regionFinder guesses a region for each atom from the rewards of a wide pool, and has labels decide between each guess and the grounder.
type regionFinder struct {
	*repairer
	wide  Pool
	rng   *rand.Rand
	atoms []string
	// holds says, for each symbol, whether it holds each atom.
	holds [][]bool
	// deviations holds that of each float, by which points are divided.
	deviations []float64
	// points, readings and allowed have a row for each frame of the wide pool.
	points, readings [][]float64
	allowed          [][]int
	// regions holds each atom's, or nil where the grounder's own reading is kept.
	regions []*region
}

// lesson holds frames and the symbols that the regions give them.
type lesson struct {
	features [][]float32
	symbols  []int
	// bySymbol lists the frames of each symbol that has any.
	bySymbol [][]int
}

// findRegions returns what the grounder is to be taught, or nil if no label found it wrong where a region was right.
func (r *repairer) findRegions(ctx context.Context) (*lesson, error) {
	f := &regionFinder{repairer: r, wide: r.widePool(), rng: seeds.Labels.Rand(r.Seed, 2), atoms: automaton.AtomsOf(r.Model.Symbols())}
	for _, symbol := range r.Model.Symbols() {
		row := make([]bool, len(f.atoms))
		for _, atom := range automaton.Atoms(symbol) {
			row[slices.Index(f.atoms, atom)] = true
		}
		f.holds = append(f.holds, row)
	}
	var err error
	f.readings, err = r.Model.ReadAll(ctx, f.wide.Observations)
	if err != nil {
		return nil, err
	}
	asked, err := r.Model.ReadAll(ctx, r.Pool.Observations)
	if err != nil {
		return nil, err
	}
	f.measure()
	f.allowed = (&contextLabeller{machines: r.Machines, paying: r.Paying, episodes: f.wide.Episodes}).allowed(f.readings)
	f.regions = make([]*region, len(f.atoms))
	corrected := r.result.Corrected
	for atom := range f.atoms {
		f.regions[atom], err = f.confirm(atom, asked)
		if err = cmp.Or(err, context.Cause(ctx)); err != nil {
			return nil, err
		}
	}
	if r.result.Corrected == corrected || !slices.ContainsFunc(f.regions, func(r *region) bool { return r != nil }) {
		return nil, nil
	}
	return f.lesson(ctx)
}

func (s Subject) widePool() Pool {
	if s.Wide.Count > 0 {
		return s.Wide
	}
	return s.Pool
}

// measure fills in the deviations and the points.
func (f *regionFinder) measure() {
	spec := f.Model.Spec
	f.points = vec.Matrix(f.wide.Count, spec.Size()/4)
	column, spare := make([]float64, f.wide.Count), make([]byte, spec.Size())
	for axis := range f.points[0] {
		for frame := range column {
			column[frame] = float64(envs.Float(f.wide.At(frame, spare), axis))
		}
		deviation := cmp.Or(stat.PopStdDev(column, nil), 1)
		f.deviations = append(f.deviations, deviation)
		for frame, x := range column {
			f.points[frame][axis] = x / deviation
		}
	}
}

func (f *regionFinder) point(obs []byte) []float64 {
	point := make([]float64, len(f.deviations))
	for axis, deviation := range f.deviations {
		point[axis] = float64(envs.Float(obs, axis)) / deviation
	}
	return point
}

// examples returns the frames on which the rewards settle an atom, in random order: those that hold it, those that lack it on the step before one that holds it, and the rest.
func (f *regionFinder) examples(atom int) (held, near, far []example) {
	// A frame that must show another atom, which never holds beside this one, says nothing of where this one would hold.
	excluded := func(allowed []int) bool {
		for other := range f.atoms {
			together := slices.ContainsFunc(f.Showable, func(s int) bool { return f.holds[s][atom] && f.holds[s][other] })
			if other != atom && !together && f.allHold(allowed, other, true) {
				return true
			}
		}
		return false
	}
	seen := make([]bool, f.wide.Count)
	for episode, e := range f.wide.Episodes {
		for step, frame := range e.Frames {
			allowed, found := f.allowed[frame], example{point: f.points[frame], episode: episode}
			switch {
			case seen[frame]:
			case f.allHold(allowed, atom, true):
				found.holds = true
				held = append(held, found)
			case !f.allHold(allowed, atom, false) || excluded(allowed):
			case step+1 < len(e.Frames) && f.allHold(f.allowed[e.Frames[step+1]], atom, true):
				near = append(near, found)
			default:
				far = append(far, found)
			}
			seen[frame] = true
		}
	}
	for _, all := range [][]example{held, near, far} {
		f.rng.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	}
	return held, near, far
}

// allHold reports whether there are some symbols, and they all hold an atom or all lack it.
func (f *regionFinder) allHold(symbols []int, atom int, holds bool) bool {
	return len(symbols) > 0 && !slices.ContainsFunc(symbols, func(s int) bool { return f.holds[s][atom] != holds })
}

// confirm guesses an atom's region, and has frames labelled on which it and the grounder's readings of the pool disagree. It returns nil unless the region wins.
func (f *regionFinder) confirm(atom int, readings [][]float64) (*region, error) {
	held, near, far := f.examples(atom)
	if len(held) < leastHeld || len(near)+len(far) < leastHeld {
		return nil, nil
	}
	some := func(n int) []example {
		return slices.Concat(held[:min(n, len(held))], near[:min(n, len(near))], far[:min(2*n, len(far))])
	}
	guess := func() *region {
		var labelled []example
		answers := f.labels()
		for _, frame := range slices.Sorted(maps.Keys(answers)) {
			labelled = append(labelled, example{f.point(f.frame(frame)), f.holds[answers[frame]][atom], noEpisode})
		}
		return newRegion(chooseAxes(some(choosingExamples), labelled), append(some(keptExamples), labelled...))
	}
	// The atoms share the labels that are left, and leave as many for the repair of context.
	region, lead, share := guess(), 0, max(f.left()/(len(f.atoms)-atom+1), confirmingLabels)
	for _, frame := range f.rng.Perm(f.Pool.Count) {
		if share == 0 || lead >= confirmingLabels || lead <= -confirmingLabels {
			break
		}
		_, asked := f.answers[frame]
		holds := region.holds(f.point(f.frame(frame)), noEpisode)
		if asked || holds == f.holds[vec.Argmax(readings[frame])][atom] {
			continue
		}
		symbol, err := f.ask(frame)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		} else if symbol < 0 {
			continue
		}
		if err := f.Model.TakeLabels(f.result.Labels[len(f.result.Labels)-1:]); err != nil {
			return nil, err
		}
		share--
		if holds == f.holds[symbol][atom] {
			lead++
			f.result.Corrected++
		} else {
			lead--
			region = guess()
		}
	}
	if lead <= 0 {
		return nil, nil
	}
	return region, nil
}

// lesson gives a symbol to each frame of the wide pool, and to invented frames that have one frame's values along a region's axes and another's elsewhere.
func (f *regionFinder) lesson(ctx context.Context) (*lesson, error) {
	points := slices.Clone(f.points)
	for _, region := range f.regions {
		if region == nil {
			continue
		}
		held := slices.DeleteFunc(slices.Clone(region.examples), func(e example) bool { return !e.holds })
		for i := range inventedFrames {
			point, from := slices.Clone(f.points[f.rng.IntN(len(f.points))]), held[f.rng.IntN(len(held))]
			// Move every second frame beyond what play has shown. A grounder that is not taught there can read atoms that do not hold.
			if i%2 == 1 {
				for axis := range point {
					point[axis] += outsideNoise * f.rng.NormFloat64()
				}
			}
			for _, axis := range region.axes {
				point[axis] = from.point[axis] + inventedNoise*f.rng.NormFloat64()
			}
			points = append(points, point)
		}
	}
	frames := grounding.Observations{Count: len(points), At: func(i int, spare []byte) []byte {
		for axis, x := range points[i] {
			envs.PutFloats(spare[4*axis:], float32(x*f.deviations[axis]))
		}
		return spare
	}}
	readings, err := f.Model.ReadAll(ctx, frames)
	if err != nil {
		return nil, err
	}
	l := &lesson{features: f.Model.NewFrameEncoders(1)[0].Features(frames), bySymbol: make([][]int, len(f.holds))}
	// Where the regions give a set that is no symbol, the rewards have shown which atom gives way.
	guesses, refused := make([]string, len(points)), map[string][]int{}
	for i, point := range points {
		guesses[i] = f.guess(point, readings[i])
		if refused[guesses[i]] == nil {
			refused[guesses[i]] = make([]int, len(f.holds))
		}
		for symbol := 0; i < len(f.allowed) && symbol < len(f.holds); symbol++ {
			if !slices.Contains(f.allowed[i], symbol) {
				refused[guesses[i]][symbol]++
			}
		}
	}
	for i, guess := range guesses {
		symbol := slices.MinFunc(f.Showable, func(s, t int) int {
			return cmp.Or(f.differences(guess, s)-f.differences(guess, t), refused[guess][s]-refused[guess][t], cmp.Compare(readings[i][t], readings[i][s]))
		})
		l.symbols, l.bySymbol[symbol] = append(l.symbols, symbol), append(l.bySymbol[symbol], i)
	}
	l.bySymbol = slices.DeleteFunc(l.bySymbol, func(frames []int) bool { return len(frames) == 0 })
	return l, context.Cause(ctx)
}

// guess returns a byte for each atom, which is 1 if it holds at a point: by its region, or else by the grounder's reading.
func (f *regionFinder) guess(point, reading []float64) string {
	bits := make([]byte, len(f.atoms))
	for atom, region := range f.regions {
		if region == nil && f.holds[vec.Argmax(reading)][atom] || region != nil && region.holds(point, noEpisode) {
			bits[atom] = 1
		}
	}
	return string(bits)
}

// differences counts the atoms in which a guess differs from a symbol.
func (f *regionFinder) differences(guess string, symbol int) (count int) {
	for atom, holds := range f.holds[symbol] {
		if holds != (guess[atom] == 1) {
			count++
		}
	}
	return count
}

// loss is the cross-entropy of some of the lesson's frames, of which half show each symbol equally often.
func (l *lesson) loss(grounding.Setup) grounding.Loss {
	return grounding.LossFunc(func(b *grounding.Batch) (loss float64) {
		chosen, features := make([]int, lessonFrames), make([][]float32, lessonFrames)
		for i := range chosen {
			chosen[i] = b.Rand.IntN(len(l.symbols))
			if i%2 == 0 {
				frames := l.bySymbol[b.Rand.IntN(len(l.bySymbol))]
				chosen[i] = frames[b.Rand.IntN(len(frames))]
			}
			features[i] = l.features[chosen[i]]
		}
		read := b.Extra(features)
		for i, frame := range chosen {
			loss += read.CrossEntropy(i, l.symbols[frame], 1)
		}
		return loss
	})
}
