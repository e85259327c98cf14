package envs

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/nrm/nrm/automaton"
)

// product is a world joined to reward machines: the Source of every kind of world.
type product struct {
	vocabulary
	world    Definition
	machines []*automaton.Machine
	symbolOf []int32 // the machines' number for each of the world's symbols
	alphabet *alphabet
}

func newProduct(v vocabulary, world Definition, machines []*automaton.Machine) (*product, error) {
	alphabet, symbolOf, err := newAlphabet(v, machines)
	if err != nil {
		return nil, err
	}
	world.Name = v.name
	return &product{vocabulary: v, world: world, machines: machines, symbolOf: symbolOf, alphabet: alphabet}, nil
}

// Spec describes the environment to a learner.
func (p *product) Spec() Spec { return p.world.Spec }

// Open returns a batch of episodes, and the inspector of its slots.
func (p *product) Open(slots int) (Batch, Inspector, error) {
	simulator, err := p.world.Open(slots)
	if err != nil {
		return nil, nil, p.blame(err)
	}
	b := &batch{source: p, simulator: simulator, slots: make([]progress, slots), size: p.world.Spec.Size()}
	for i := range b.slots {
		b.slots[i].start(nil)
	}
	return b, inspector(func(slot int) Truth { return b.slots[slot].truth }), nil
}

func (p *product) promisesDeterminism() bool { return p.world.Deterministic }

// inspector is a type apart from any Batch, so that no type assertion gets a learner the truth.
type inspector func(slot int) Truth

func (i inspector) Truth(slot int) Truth { return i(slot) }

// batch holds a Simulator to the contract of a Batch.
type batch struct {
	source    *product
	simulator Simulator
	slots     []progress
	size      int // of an observation
	// What is passed to the simulator, kept between calls.
	running []Move
	results []Result
}

func (b *batch) Reset(starts []Start) error {
	machines := b.source.machines
	for _, start := range starts {
		if start.Task < 0 || start.Task >= len(machines) {
			return fmt.Errorf("no task %d among %d", start.Task, len(machines))
		}
		if !b.fits(start.Slot, start.Obs) {
			return b.misfit(start.Slot, start.Obs)
		}
		if start.Machine != nil && !slices.Equal(start.Machine.Symbols, machines[0].Symbols) {
			return fmt.Errorf("a task over %v, among tasks over %v", start.Machine.Symbols, machines[0].Symbols)
		}
		b.slots[start.Slot].start(cmp.Or(start.Machine, machines[start.Task]))
	}
	if len(starts) == 0 {
		return nil
	}
	err := b.simulator.Reset(starts)
	for i := 0; i < len(starts) && err == nil; i++ {
		if starts[i].Obs != nil {
			err = b.observe(starts[i].Slot, starts[i].Obs)
		}
	}
	return b.source.blame(err)
}

func (b *batch) Step(moves []Move) error {
	running, err := b.check(moves)
	if err != nil {
		return err
	}
	b.results = slices.Grow(b.results[:0], len(running))[:len(running)]
	if len(running) > 0 {
		b.source.world.steps.Add(int64(len(running)))
		if err := b.simulator.Step(running, b.results); err != nil {
			return b.source.blame(err)
		}
	}
	results := b.results
	for i := range moves {
		move := &moves[i]
		slot := &b.slots[move.Slot]
		move.Reward, move.EnvReward = 0, 0
		move.Detected = nil
		if !slot.ended() {
			move.Detected = results[0].Detected
			if err := checkDetected(move.Detected); err != nil {
				return b.source.blame(err)
			}
			if !b.source.world.Spec.OwnRewards {
				move.EnvReward = results[0].Reward
			}
			if move.Reward, err = b.source.follow(slot, &results[0]); err != nil {
				return b.source.blame(fmt.Errorf("step %d of an episode: %w", slot.steps+1, err))
			}
			results = results[1:]
		}
		move.Terminated, move.Stopped, move.Failed, move.Truncated = slot.terminated, slot.stopped, slot.failed, slot.truncated
		if move.Obs != nil {
			if err := b.observe(move.Slot, move.Obs); err != nil {
				return b.source.blame(err)
			}
		}
	}
	return nil
}

func checkDetected(detected map[string]float64) error {
	for atom, p := range detected {
		if !(p >= 0 && p <= 1) {
			return fmt.Errorf("its detector gives %q the probability %v, which must be from 0 to 1", atom, p)
		}
	}
	return nil
}

// check refuses a move that breaks the contract, and returns those whose episodes are running.
func (b *batch) check(moves []Move) (running []Move, err error) {
	spec, anyEnded := &b.source.world.Spec, false
	for i := range moves {
		switch move := &moves[i]; {
		case !b.fits(move.Slot, move.Obs):
			err = b.misfit(move.Slot, move.Obs)
		case b.slots[move.Slot].machine == nil:
			err = fmt.Errorf("slot %d was stepped before any reset", move.Slot)
		case spec.Actions == 0:
			err = spec.checkControl(move.Control)
		case move.Action < 0 || move.Action >= spec.Actions:
			err = fmt.Errorf("no action %d among %d", move.Action, spec.Actions)
		}
		if err != nil {
			return nil, err
		}
		anyEnded = anyEnded || b.slots[moves[i].Slot].ended()
	}
	if !anyEnded {
		return moves, nil
	}
	b.running = slices.DeleteFunc(append(b.running[:0], moves...), func(move Move) bool { return b.slots[move.Slot].ended() })
	return b.running, nil
}

func (b *batch) fits(slot int, obs []byte) bool {
	return slot >= 0 && slot < len(b.slots) && (obs == nil || len(obs) == b.size)
}

func (b *batch) misfit(slot int, obs []byte) error {
	if !b.fits(slot, nil) {
		return fmt.Errorf("no slot %d in a batch of %d", slot, len(b.slots))
	}
	return fmt.Errorf("room for %d bytes, and an observation has %d", len(obs), b.size)
}

func (b *batch) observe(slot int, obs []byte) error {
	b.simulator.Observe(slot, obs)
	return b.source.world.Spec.CheckFinite(obs)
}

func (b *batch) Close() error { return b.source.blame(b.simulator.Close()) }
