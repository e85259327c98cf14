package envs

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"slices"
	"sync/atomic"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs/internal/limit"
	"github.com/nrm/nrm/envs/spaces"
)

// Definition describes a world to [Define].
type Definition struct {
	Name string
	// Spec may leave Patch at 0, to have one chosen.
	Spec Spec
	// Symbols lists those that it tells: see also [Custom.FindSets].
	// With none it has its own rewards; with some, Spec.OwnRewards says whether it has.
	Symbols []string
	// EnvRewards says that a world which tells symbols, and does not pay for the task, puts a reward of its own in each Result.
	EnvRewards bool
	// Open is called once for each batch, perhaps from several goroutines.
	Open func(slots int) (Simulator, error)
	// OpenWith, if not nil, is Open for a world that can put its own observations through another conversion than its Spec's.
	OpenWith func(slots int, converter *spaces.Converter) (Simulator, error)
	// Probe is as a [Prober]'s. If it is nil, probes are drawn from random play.
	Probe func(symbol string, seed uint64, obs []byte) bool
	// ActionNames may name its Actions, Choices or Controls, for people.
	ActionNames []string
	// FeatureNames may name each of its Spec's Numbers, for people.
	FeatureNames []string
	// Renders, if not nil, reports whether its Simulators are each a [Renderer] that has pictures. Only a recording asks.
	Renders func() bool
	// Picture draws an observation for people, always at one size, if its array is no good for that. It may be nil.
	Picture func(obs []byte) *image.RGBA
	// Deterministic promises that a seed and the actions decide an episode, which spares [Deterministic] its test.
	Deterministic bool
	// Spaces is the world's own account of how its observations and actions become those of the Spec.
	// A run stores it, for whoever later gives the agent observations.
	Spaces string
	// Played is the number of steps that the world took before it was defined.
	Played int

	steps *atomic.Int64 // those taken by all that was made of it
}

// Custom is an environment that is no grid: a Simulator by way of [Define], or an [Env] by way of [NewCustom].
type Custom struct {
	vocabulary
	definition Definition
	ctx        context.Context // ends the random play that probes come from
	found      []string        // those of its symbols that it did not list
	compile    Compiler
	recording  *recording  // nil unless it has searched for sets
	native     *Definition // nil unless it has been converted for a learner
}

// maxSymbols allows every set of 12 atoms. A machine has a column for each.
const maxSymbols = 1 << 12

// Define returns the environment of a Simulator.
func Define(d Definition) (*Custom, error) {
	d.steps = new(atomic.Int64)
	d.steps.Store(int64(d.Played))
	c := &Custom{vocabulary: vocabulary{name: d.Name, symbols: slices.Clone(d.Symbols)}, definition: d, ctx: context.Background()}
	if err := cmp.Or(c.definition.Spec.complete(), c.readSymbols()); err != nil {
		return nil, c.blame(err)
	}
	if names, actions := len(d.ActionNames), d.Spec.Actions+d.Spec.ControlSize(); names > 0 && names != actions {
		return nil, c.blame(fmt.Errorf("it has %d names for %d actions", names, actions))
	}
	c.definition.Spec.OwnRewards = d.Spec.OwnRewards || c.symbols == nil
	return c, nil
}

func (c *Custom) readSymbols() error {
	if len(c.symbols) == 0 {
		c.symbols = nil
		return nil
	}
	if err := limit.Count("the number of symbols", len(c.symbols), maxSymbols); err != nil {
		return err
	}
	listed := map[string]bool{}
	for _, symbol := range c.symbols {
		if !limit.CanNameSymbol(symbol) {
			return fmt.Errorf("%q cannot name a symbol", symbol)
		}
		if listed[automaton.Canonical(symbol)] {
			return fmt.Errorf("the symbol %q is listed twice", symbol)
		}
		listed[automaton.Canonical(symbol)] = true
	}
	if !slices.Contains(c.symbols, automaton.Empty) {
		c.symbols = append(c.symbols, automaton.Empty)
	}
	return nil
}

// Spec describes the environment to a learner.
func (c *Custom) Spec() Spec { return c.definition.Spec }

// Spaces returns that of its Definition.
func (c *Custom) Spaces() string { return c.definition.Spaces }

// Source joins the environment to the machines of some tasks. If the environment
// tells symbols, the Source is a [Prober] too. Its observations are its own, so obs must be Pixels.
func (c *Custom) Source(machines []*automaton.Machine, obs Observation) (Source, error) {
	if obs != Pixels {
		return nil, c.blame(fmt.Errorf("its observations are its own: %q is for grid worlds", obs))
	}
	// The alphabet may be that of an earlier load, whose play met other sets.
	shown := c.vocabulary
	shown.symbols = slices.DeleteFunc(c.Symbols(), func(symbol string) bool {
		return slices.Contains(c.found, symbol) && len(machines) > 0 && automaton.IndexOf(machines[0].Symbols, symbol) < 0
	})
	p, err := newProduct(shown, c.definition, machines)
	if err != nil {
		return nil, err
	}
	switch p.alphabet.compile = c.compile; {
	case c.symbols == nil:
		return p, nil
	case c.definition.Probe != nil:
		return probed{p}, nil
	}
	return newSampler(c, p), nil
}

// probed is the Source of a world that can show its symbols on demand.
type probed struct{ *product }

func (p probed) Probe(symbol int, seed uint64, obs []byte) bool {
	k := slices.Index(p.symbolOf, int32(symbol))
	return k >= 0 && p.world.Probe(p.symbols[k], seed, obs)
}
