package exec

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync/atomic"

	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/envs/spaces"
	"github.com/nrm/nrm/internal/splitmix"
)

// dialect is how to talk to the processes of one program.
type dialect struct {
	expected greeting
	spec     envs.Spec
	// converter is nil for a program that converts its own observations.
	converter *spaces.Converter
	// strides, if not nil, tells any other which elements of each part to send.
	strides [][]int
	// noteClipping tells the user, once, that a value was outside its bounds.
	noteClipping func()
	// counter is that of CountingSteps, or nil.
	counter *atomic.Int64
}

// converting returns the dialect in which a program's own observations go through a conversion.
func (d dialect) converting(c *spaces.Conversion) dialect {
	thinned, strides := c.Thinned()
	d.spec, d.converter, d.strides = d.spec.WithConversion(c), thinned.Converter(), strides
	return d
}

// connection is the Simulator of one child.
type connection struct {
	dialect
	child  *child
	frames [][]byte // each slot's latest observation
	sent   []byte   // the latest observations, as they came
	// greeted is put off until the first request, so that the children of several batches start at once.
	greeted bool
	// broken is the first failure, after which the two sides are out of step for good.
	broken error
}

func newConnection(c *child, d dialect, slots int, greeted bool) *connection {
	size := d.spec.Size()
	return &connection{dialect: d, child: c, greeted: greeted, frames: slices.Collect(slices.Chunk(make([]byte, slots*size), size))}
}

func (c *connection) Reset(starts []envs.Start) error {
	ask := request{Op: "reset", Strides: c.strides}
	for _, start := range starts {
		// 32 bits are what every generator and every JSON reader takes. Stored episodes depend on the three rounds.
		seed := uint32(splitmix.Mix(splitmix.Mix(splitmix.Mix(start.Seed))))
		ask.Slots, ask.Tasks, ask.Seeds = append(ask.Slots, start.Slot), append(ask.Tasks, start.Task), append(ask.Seeds, seed)
		ask.masks = append(ask.masks, start.Mask)
	}
	return c.exchange(ask, nil)
}

func (c *connection) Step(moves []envs.Move, results []envs.Result) error {
	ask := request{Op: "step"}
	for _, move := range moves {
		ask.Slots, ask.masks = append(ask.Slots, move.Slot), append(ask.masks, move.Mask)
		switch {
		case c.converter != nil:
			ask.Values = append(ask.Values, c.converter.Action.Values(move.Action, move.Control))
		case c.spec.Actions > 0:
			ask.Actions = append(ask.Actions, move.Action)
		default:
			ask.Controls = append(ask.Controls, move.Control)
		}
	}
	if c.counter != nil {
		c.counter.Add(int64(len(moves)))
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
		return fmt.Errorf("its greeting changed between two starts, from %+.500v to %+.500v", c.expected, hello)
	}
	return err
}

// send writes a request, and reads the line that answers it.
func (c *connection) send(ask request) (answer reply, err error) {
	// A child that cannot be written to has ended, and reading tells how.
	_ = json.NewEncoder(c.child.stdin).Encode(ask)
	err = readMessage(c.child, "reply to a "+ask.Op, &answer)
	return answer, err
}

func (c *connection) ask(ask request, results []envs.Result) error {
	defer c.child.watch()()
	answer, err := c.send(ask)
	if err != nil {
		return err
	}
	receive := c.receiveConverted
	if c.converter != nil {
		receive = c.receiveOwn
	}
	if err := receive(ask.Slots, answer.Bytes); err != nil {
		return err
	}
	if c.spec.Masked {
		if err := answer.unpackMasks(ask.masks, &c.spec); err != nil {
			return err
		}
	}
	if results == nil {
		return nil
	}
	return answer.unpack(results, len(c.expected.Symbols) > 0, c.spec.OwnRewards, c.expected.EnvRewards)
}

// receiveConverted reads the observations of a program that converts them itself.
func (c *connection) receiveConverted(slots []int, announced int) error {
	if want := len(slots) * c.spec.Size(); announced != want {
		shape := fmt.Sprint(c.expected.Shape)
		if c.spec.HasFloats() {
			shape = c.spec.DescribeObservations()
		}
		return fmt.Errorf("wrong shape: it sent %d bytes for %d observations of shape %s, which take %d", announced, len(slots), shape, want)
	}
	for _, slot := range slots {
		if err := c.child.readFull(c.frames[slot]); err != nil {
			return fmt.Errorf("awaiting the %d bytes of observations that it announced: %w", announced, err)
		}
	}
	return nil
}

// receiveOwn reads and converts the environment's own observations.
func (c *connection) receiveOwn(slots []int, announced int) (err error) {
	if announced < 0 || announced > len(slots)*c.converter.MostSent() {
		return fmt.Errorf("wrong shape: it announced %d bytes for %d observations, which take at most %d each", announced, len(slots), c.converter.MostSent())
	}
	c.sent = slices.Grow(c.sent[:0], announced)[:announced]
	if err := c.child.readFull(c.sent); err != nil {
		return fmt.Errorf("awaiting the %d bytes of observations that it announced: %w", announced, err)
	}
	rest := c.sent
	for _, slot := range slots {
		rest, err = c.converter.Receive(c.frames[slot], rest)
		if errors.Is(err, spaces.ErrClipped) {
			c.noteClipping()
		} else if err != nil {
			return err
		}
	}
	if len(rest) > 0 {
		return fmt.Errorf("wrong shape: it sent %d bytes more than its %d observations take", len(rest), len(slots))
	}
	return nil
}

func (c *connection) Close() error {
	c.child.stop(c.broken == nil)
	return nil
}
