package networks

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// mostChannels is the most that a colour has.
const mostChannels = 4

// colour is a pixel's channels. Those that it lacks are 0.
type colour [mostChannels]byte

func (p picture) colourAt(frame []byte, pixel int) (c colour) {
	copy(c[:], frame[pixel*p.Channels:][:p.Channels])
	return c
}

func (c colour) to(other colour) int { return distance(c[:], other[:], unlimited) }

// histogram counts the pixels of each colour. Near colours share an entry, under the commonest of them.
func histogram(p picture, frames [][]byte) (colours []colour, counts []int) {
	const sampled, coarseBits = 1 << 18, 0xf0
	exact, pixels := map[colour]int{}, p.Height*p.Width
	for _, frame := range frames[:min(len(frames), max(sampled/pixels, 1))] {
		for pixel := range pixels {
			exact[p.colourAt(frame, pixel)]++
		}
	}
	entry := map[colour]int{}
	for _, c := range slices.SortedFunc(maps.Keys(exact), func(a, b colour) int { return cmp.Or(exact[b]-exact[a], slices.Compare(a[:], b[:])) }) {
		coarse := colour{c[0] & coarseBits, c[1] & coarseBits, c[2] & coarseBits, c[3] & coarseBits}
		if _, seen := entry[coarse]; !seen {
			entry[coarse], colours, counts = len(colours), append(colours, c), append(counts, 0)
		}
		counts[entry[coarse]] += exact[c]
	}
	return colours, counts
}

// chooseColours returns at most a number of colours, each the one whose pixels those before it stand for worst.
func chooseColours(p picture, frames [][]byte, size int) (chosen []colour) {
	colours, counts := histogram(p, frames)
	nearest := slices.Repeat([]int{1 << 20}, len(colours))
	for len(chosen) < min(size, len(colours)) {
		worst := 0
		for i := range colours {
			if counts[i]*nearest[i] > counts[worst]*nearest[worst] {
				worst = i
			}
		}
		chosen = append(chosen, colours[worst])
		for i, c := range colours {
			nearest[i] = min(nearest[i], c.to(colours[worst]))
		}
	}
	return chosen
}

// mark is the colour of an agent. A pixel within the radius, a squared distance, is taken to be the agent's.
type mark struct {
	colour
	radius int
}

func (m *mark) weight(c colour) int { return max(m.radius-m.to(c), 0) }

// spot is the mean and the deviation of the places of a mark's pixels in a frame.
type spot struct{ x, y, spread float64 }

func (m *mark) find(p picture, frame []byte) (s spot, found bool) {
	var total, squares float64
	for pixel := range p.Height * p.Width {
		if w := float64(m.weight(p.colourAt(frame, pixel))); w > 0 {
			x, y := float64(pixel%p.Width), float64(pixel/p.Width)
			total, s.x, s.y, squares = total+w, s.x+w*x, s.y+w*y, squares+w*(x*x+y*y)
		}
	}
	s.x, s.y = s.x/total, s.y/total
	s.spread = math.Sqrt(max(squares/total-s.x*s.x-s.y*s.y, 0))
	return s, total > 0
}

const (
	// candidateColours are tried for the agent's. One within markRadius of it, in each channel, is still the agent's.
	candidateColours, markRadius = 24, 48
	// The agent is in one piece in all but a share lostFrames of the frames, and that is smaller than a share largestAgent of the picture.
	lostFrames, largestAgent = 0.03, 0.08
	// It moves by leastMove pixels on a share movingSteps of the steps. What only jumps as episodes begin does on fewer.
	leastMove, movingSteps = 0.1, 0.3
)

// findAgent returns the mark of the small thing that is always there and moves most often, or nil if there is none.
func findAgent(p picture, frames [][]byte) (best *mark) {
	frames = frames[:min(len(frames), surveyFrames/3)]
	mostMoves := int(movingSteps * float64(len(frames)))
	for _, c := range chooseColours(p, frames, candidateColours) {
		m, lost, moves := &mark{c, markRadius * markRadius * p.Channels}, 0, 0
		var last spot
		for _, frame := range frames {
			s, found := m.find(p, frame)
			if !found || s.spread > largestAgent*float64(max(p.Height, p.Width)) {
				lost++
			} else if math.Hypot(s.x-last.x, s.y-last.y) > leastMove {
				moves++
			}
			if last = s; float64(lost) > lostFrames*float64(len(frames)) {
				moves = 0
				break
			}
		}
		// A colour that comes later in the palette, such as the agent's blend with the floor, must do clearly better.
		if moves > mostMoves {
			best, mostMoves = m, moves+len(frames)/10
		}
	}
	return best
}
