package networks

import (
	"iter"
	"slices"

	"github.com/nrm/nrm/envs"
)

// The encoders of the patches network.
const (
	// Frozen keeps principal components of each cell. It is for a picture of tiles, where it is the fastest and loses nothing.
	Frozen = "frozen"
	// Cells learns to read the agent's cell, and shows the policy that reading of every cell. It is for tiles of many appearances, in a view that moves a tile at a time.
	Cells = "cells"
	// Convolutions learns where the agent is and what each place shows. It is for any other picture.
	Convolutions = "convolutions"
	// Whole learns to read all the pixels, and shows a policy the same. It is for a picture of one thing, as data sets have.
	Whole = "whole"

	// Centred and Board found the agent by its colour. Stored runs may have them, and no new run can.
	Centred = "centred"
	// Board is Frozen for the grounder, with the picture as Centred gives it for the policy. Only stored runs have it.
	Board = "board"
)

// Encoders lists the values of Options.Encoder for a new run.
func Encoders() []string { return []string{Frozen, Cells, Convolutions, Whole} }

// IsRetired reports whether only stored runs have an encoder.
func IsRetired(encoder string) bool { return encoder == Centred || encoder == Board }

// ReadsRawPixels reports whether the grounder of an agent with an encoder learns from raw pixels, which takes it thousands of steps.
func ReadsRawPixels(encoder string) bool {
	return encoder == Cells || encoder == Convolutions || encoder == Centred
}

// Survey is what random play shows of a world's pictures.
type Survey struct {
	// Encoder is the one that suits them.
	Encoder string
	// Noisy says that no frame is ever seen twice.
	Noisy bool
}

const (
	// The cells of a tile world have fewer than mostLooks looks, which are all met once quietLooks frames bring no new one.
	mostLooks, quietLooks = 200, 48
	// On a board of fewer than leastBoard cells, a policy soon learns each place by itself.
	leastBoard = 36
	// Tiles of one pixel are the cells of a grid only in a small picture. A larger one has such tiles when no others divide it.
	mostSingleTiles = 32 * 32
	// A learned encoder is chosen and fitted on about surveyFrames frames, of at most surveyBytes.
	surveyFrames, surveyBytes = 300, 32 << 20
)

// NewSurvey looks at frames of random play, which should be of many short episodes. It takes as many as it needs.
func NewSurvey(spec envs.Spec, frames iter.Seq[[]byte]) Survey {
	array := arrayOf(spec)
	if array.Size() == 0 || array.cells() < 2 {
		return Survey{Encoder: Frozen}
	}
	var seen [][]byte
	var looks *lookList
	for frame := range frames {
		_, pixels := spec.Visible(frame)
		if looks == nil {
			looks = newLookList(array, pixels)
		}
		if len(seen) < array.surveyLength() {
			seen = append(seen, slices.Clone(pixels))
		}
		if looks.add(pixels); looks.quiet >= quietLooks || looks.varied() && len(seen) == array.surveyLength() {
			break
		}
	}
	s := Survey{Encoder: Frozen, Noisy: looks != nil && looks.radius > 0}
	switch {
	case looks == nil:
	case array.Patch == 1 && array.cells() > mostSingleTiles:
		s.Encoder = Convolutions
	case !looks.varied():
		// A policy on frozen tiles learns each place apart, which is slow on a large board whose layout changes.
		if array.cells() >= leastBoard && looks.showsLayouts(seen) {
			s.Encoder = Convolutions
		}
	case array.Patch > 1 && spec.Floats == 0 && looks.movesByTiles(seen):
		s.Encoder = Cells
	default:
		s.Encoder = Convolutions
	}
	return s
}

// picture is the shape of an array of bytes.
type picture struct{ envs.Spec }

func arrayOf(spec envs.Spec) picture {
	return picture{envs.Spec{Height: spec.Height, Width: spec.Width, Channels: spec.Channels, Patch: spec.Patch}}
}

func (p picture) cells() int { return p.Height / p.Patch * (p.Width / p.Patch) }

func (p picture) cellSize() int { return p.Patch * p.Patch * p.Channels }

func (p picture) surveyLength() int { return min(surveyFrames, max(surveyBytes/p.Size(), 2)) }

// cut returns the cells of a frame, in the memory of to.
func (p picture) cut(to, frame []byte) [][]byte {
	p.arrange(to, frame)
	return slices.Collect(slices.Chunk(to, p.cellSize()))
}

// collect returns copies of the first frames.
func (p picture) collect(frames iter.Seq[[]byte]) (all [][]byte) {
	for frame := range frames {
		if all = append(all, slices.Clone(frame)); len(all) == p.surveyLength() {
			break
		}
	}
	return all
}

// distance returns the sum of the squared differences of two rows, or any number above a limit once it has passed that.
func distance(a, b []byte, limit int) (sum int) {
	for i, x := range a {
		d := int(x) - int(b[i])
		if sum += d * d; sum > limit {
			break
		}
	}
	return sum
}

const unlimited = 1 << 30

// lookList counts the cells that differ by more than noise, the commonest first.
type lookList struct {
	picture
	looks  [][]byte
	radius int // Two views of one look are within it.
	quiet  int // Frames since the last new look.
	spare  []byte
}

// newLookList takes the noise from a frame: that between pixels side by side, or between like cells if that is less, as on a patterned floor.
func newLookList(p picture, frame []byte) *lookList {
	const slack = 3 // A dark floor clips half of the noise that a sprite has.
	l := &lookList{picture: p, spare: make([]byte, p.Size())}
	var within, between []int
	cells := p.cut(l.spare, frame)
	for i, cell := range cells {
		within, between = append(within, distance(cell[p.Channels:], cell, unlimited)), append(between, distance(cell, cells[(i+1)%len(cells)], unlimited))
	}
	slices.Sort(within)
	slices.Sort(between)
	l.radius = slack * min(within[len(within)/2], between[len(between)/10])
	return l
}

func (l *lookList) varied() bool { return len(l.looks) > mostLooks }

func (l *lookList) add(frame []byte) {
	if l.varied() {
		return
	}
	l.quiet++
	for _, cell := range l.cut(l.spare, frame) {
		i := slices.IndexFunc(l.looks, func(look []byte) bool { return distance(cell, look, l.radius) <= l.radius })
		if i < 0 {
			l.looks, l.quiet = append(l.looks, slices.Clone(cell)), 0
		} else {
			l.looks[i], l.looks[i/2] = l.looks[i/2], l.looks[i]
		}
	}
}

// showsLayouts reports whether the view stands still, so that a step changes few cells, and whether new episodes change more.
func (l *lookList) showsLayouts(frames [][]byte) bool {
	// The agent leaves one cell and enters another. Starting elsewhere, with things that it took put back, seldom changes over fewCells.
	const stepCells, fewCells = 2, 4
	var steps, layouts int
	for i := range frames[1:] {
		before, changed := l.cut(l.spare, frames[i]), 0
		for c, cell := range l.cut(make([]byte, l.Size()), frames[i+1]) {
			if distance(cell, before[c], l.radius) > l.radius {
				changed++
			}
		}
		if changed <= stepCells {
			steps++
		} else if changed > fewCells {
			layouts++
		}
		if i+1-steps > len(frames)/3 {
			return false
		}
	}
	return layouts > len(frames)/20
}

// movesByTiles reports whether the tiles of one frame, each moved by one place, reproduce the next frame on many steps.
func (l *lookList) movesByTiles(frames [][]byte) bool {
	// The agent hides a part of one tile before the step, and of another after it.
	const hiddenTiles = 2
	rows, columns, moves := l.Height/l.Patch, l.Width/l.Patch, 0
	for i := range frames[1:] {
		before, after := l.cut(make([]byte, l.Size()), frames[i]), l.cut(make([]byte, l.Size()), frames[i+1])
		wrongTiles := func(down, right int) (wrong int) {
			for y := 1; y < rows-1; y++ {
				for x := 1; x < columns-1; x++ {
					if distance(after[y*columns+x], before[(y+down)*columns+x+right], l.radius) > l.radius {
						wrong++
					}
				}
			}
			return wrong
		}
		moved := min(wrongTiles(1, 0), wrongTiles(-1, 0), wrongTiles(0, 1), wrongTiles(0, -1))
		if moved <= hiddenTiles && wrongTiles(0, 0) > hiddenTiles {
			moves++
		}
	}
	// The other steps are new episodes, turns and steps into walls.
	return moves > len(frames)/5
}
