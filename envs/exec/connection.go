package exec

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/splitmix"
)

// connection is the Simulator of one child.
type connection struct {
	child    *child
	expected greeting
	spec     envs.Spec
	frames   [][]byte // each slot's latest observation
	// greeted is put off until the first request, so that the children of several batches start at once.
	greeted bool
	// broken is the first failure, after which the two sides are out of step for good.
	broken error
}

func newConnection(c *child, hello greeting, slots int, greeted bool) *connection {
	spec := hello.spec()
	return &connection{child: c, expected: hello, spec: spec, greeted: greeted, frames: slices.Collect(slices.Chunk(make([]byte, slots*spec.Size()), spec.Size()))}
}

func (c *connection) Reset(starts []envs.Start) error {
	ask := request{Op: "reset"}
	for _, start := range starts {
		// 32 bits are what every generator and every JSON reader takes. Stored episodes depend on the three rounds.
		seed := uint32(splitmix.Mix(splitmix.Mix(splitmix.Mix(start.Seed))))
		ask.Slots, ask.Tasks, ask.Seeds = append(ask.Slots, start.Slot), append(ask.Tasks, start.Task), append(ask.Seeds, seed)
	}
	return c.exchange(ask, nil)
}

func (c *connection) Step(moves []envs.Move, results []envs.Result) error {
	ask := request{Op: "step"}
	for _, move := range moves {
		if ask.Slots = append(ask.Slots, move.Slot); c.spec.Actions > 0 {
			ask.Actions = append(ask.Actions, move.Action)
		} else {
			ask.Controls = append(ask.Controls, move.Control)
		}
	}
	return c.exchange(ask, results)
}

func (c *connection) Observe(slot int, obs []byte) { copy(obs, c.frames[slot]) }

func (c *connection) exchange(ask request, results []envs.Result) error {
	if c.broken == nil && !c.greeted {
		c.greeted, c.broken = true, c.greet()
	}
	if c.broken == nil {
		c.broken = c.ask(ask, results)
	}
	return c.broken
}

func (c *connection) greet() error {
	hello, err := readGreeting(c.child)
	if err == nil && !reflect.DeepEqual(hello, c.expected) {
		return fmt.Errorf("its greeting changed between two starts, from %+v to %+v", c.expected, hello)
	}
	return err
}

func (c *connection) ask(ask request, results []envs.Result) error {
	defer c.child.watch()()
	// A child that cannot be written to has ended, and reading tells how.
	_ = json.NewEncoder(c.child.stdin).Encode(ask)
	var answer reply
	if err := readMessage(c.child, "reply to a "+ask.Op, &answer); err != nil {
		return err
	}
	if want := len(ask.Slots) * c.spec.Size(); answer.Bytes != want {
		shape := fmt.Sprint(c.expected.Shape)
		if c.spec.FloatArray || c.spec.Floats > 0 {
			shape = c.spec.DescribeObservations()
		}
		return fmt.Errorf("wrong shape: it sent %d bytes for %d observations of shape %s, which take %d", answer.Bytes, len(ask.Slots), shape, want)
	}
	for _, slot := range ask.Slots {
		if err := c.child.readFull(c.frames[slot]); err != nil {
			return fmt.Errorf("awaiting the %d bytes of observations that it announced: %w", answer.Bytes, err)
		}
	}
	if results == nil {
		return nil
	}
	return answer.unpack(results, len(c.expected.Symbols) > 0, c.spec.OwnRewards)
}

func (c *connection) Close() error {
	c.child.stop(c.broken == nil)
	return nil
}
