package envs

import (
	"cmp"
	"errors"
	"sync"

	"github.com/nrm/nrm/internal/parallel"
)

// spreadOver is the number of simulators that share a batch of random play: as many as training keeps by default.
const spreadOver = 2

// spread returns the world with each batch's slots dealt out to several simulators, which step at once. Its episodes are the same.
func (d Definition) spread() Definition {
	open := d.Open
	d.Open = func(slots int) (Simulator, error) { return Spread(slots, min(spreadOver, slots), open) }
	return d
}

// Spread returns a Simulator whose slots are dealt out to a number of others, which step at once.
func Spread(slots, parts int, open func(slots int) (Simulator, error)) (Simulator, error) {
	s := &spreadSimulator{parts: make([]spreadPart, parts)}
	for i := range s.parts {
		simulator, err := open((slots + parts - 1 - i) / parts)
		if err != nil {
			s.parts = s.parts[:i]
			return nil, errors.Join(err, s.Close())
		}
		s.parts[i].Simulator = simulator
	}
	return s, nil
}

type spreadSimulator struct{ parts []spreadPart }

// spreadPart is one of the simulators, with its share of the latest request.
type spreadPart struct {
	Simulator
	starts  []Start
	moves   []Move
	results []Result
	places  []int // of its moves in the request
}

// locate returns the part that has a slot, and its own number for it.
func (s *spreadSimulator) locate(slot int) (*spreadPart, int) {
	return &s.parts[slot%len(s.parts)], slot / len(s.parts)
}

func (s *spreadSimulator) Reset(starts []Start) error {
	for _, start := range starts {
		part, slot := s.locate(start.Slot)
		start.Slot = slot
		part.starts = append(part.starts, start)
	}
	return parallel.Try(len(s.parts), func(i int) (err error) {
		if part := &s.parts[i]; len(part.starts) > 0 {
			err, part.starts = part.Reset(part.starts), part.starts[:0]
		}
		return err
	})
}

func (s *spreadSimulator) Step(moves []Move, results []Result) error {
	for i, move := range moves {
		part, slot := s.locate(move.Slot)
		move.Slot = slot
		part.moves, part.results, part.places = append(part.moves, move), append(part.results, Result{}), append(part.places, i)
	}
	return parallel.Try(len(s.parts), func(i int) (err error) {
		part := &s.parts[i]
		if len(part.moves) > 0 {
			err = part.Step(part.moves, part.results)
		}
		for k, place := range part.places {
			results[place] = part.results[k]
		}
		part.moves, part.results, part.places = part.moves[:0], part.results[:0], part.places[:0]
		return err
	})
}

func (s *spreadSimulator) Observe(slot int, obs []byte) {
	part, own := s.locate(slot)
	part.Observe(own, obs)
}

func (s *spreadSimulator) Close() error {
	// All close at once, however few the cores, since each program is given time to end by itself.
	errs := make([]error, len(s.parts))
	var closing sync.WaitGroup
	for i := range s.parts {
		closing.Go(func() { errs[i] = s.parts[i].Close() })
	}
	closing.Wait()
	return cmp.Or(errs...)
}
