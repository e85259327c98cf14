package grid

import "slices"

// probeLayouts is how many random layouts Probe tries before it takes a symbol to be out of reach.
const probeLayouts = 200

// Probe shows a walk whose last step read the symbol: in a new layout, the agent has gone to one of the
// cells with it that are in reach. The walk must not be kept. Probe returns false if no step can read the symbol.
func (w *World) Probe(symbol int, seed uint64, show func(*Walk)) bool {
	s := w.searches.Get().(*search)
	defer w.searches.Put(s)
	stream := newStream(seed, forProbe, 0)
	for range probeLayouts {
		s.draw(stream.Next(), splitOf(seed))
		reached, from := s.flood()
		reached = slices.DeleteFunc(reached, func(cell int32) bool { return s.kinds[cell] != kind(symbol) })
		if len(reached) > 0 {
			// Items on the way are consumed, as they would have been in play.
			goal, start := reached[stream.Below(len(reached))], s.agent
			for cell := from[goal]; cell != start; cell = from[cell] {
				s.moveTo(cell)
			}
			s.moveTo(goal)
			show(&Walk{layout: s.layout, seed: stream.Next()})
			return true
		}
		if !w.Random() {
			break
		}
	}
	return false
}

// flood returns the cells that a step within the horizon can end on, and for each, the cell before it on a shortest walk.
func (s *search) flood() (reached, from []int32) {
	const unseen = -1
	s.from = slices.Grow(s.from[:0], len(s.kinds))[:len(s.kinds)]
	for cell := range s.from {
		s.from[cell] = unseen
	}
	queue := append(s.queue[:0], s.agent)
	for steps, head := 0, 0; steps < s.Horizon() && head < len(queue); steps++ {
		for end := len(queue); head < end; head++ {
			for action := range actions {
				if to := s.target(queue[head], action); s.from[to] == unseen {
					s.from[to], queue = queue[head], append(queue, to)
				}
			}
		}
	}
	s.queue = queue
	return queue[1:], s.from
}
