package rscheck

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/nrm/nrm/automaton"
)

// MaxChecks bounds states × symbols × symbols, the bits of a table of [Checks]. It allows 64 symbols at 260,000 states, in 128 MiB.
const MaxChecks = 1 << 30

// Checks says, for each state of each task, which misreadings of a single step the rewards would show.
//
// Symbol s is checked in state q against t if some supported trace reads s there, and some task would pay
// differently, then or later, had that one step been read as t. A map cannot tell one state from another.
// A grounder can if the frames show the state, and it is then free wherever s is unchecked.
type Checks struct {
	problem Problem
	tables  []*checkTable
	// relaxed says that a relaxed support stands for the world, and deferred that some check is by a later step's reward.
	relaxed, deferred bool
}

// Place is a symbol in one state of one task.
type Place struct{ Task, State, Symbol int }

// Compare orders places by task, then by state, and then by symbol.
func (p Place) Compare(other Place) int {
	return cmp.Or(p.Task-other.Task, p.State-other.State, p.Symbol-other.Symbol)
}

// checkTable holds the checks in the states of one machine, whichever machine makes them.
type checkTable struct {
	machine *automaton.Machine
	// met has an entry for each state and symbol, and checked a set of symbols, of words words.
	met        []bool
	checked    []uint64
	words      int
	traversals []*traversal
}

func (t *checkTable) against(q, s int) []uint64 {
	at := (q*len(t.machine.Symbols) + s) * t.words
	return t.checked[at : at+t.words]
}

func has(set []uint64, s int) bool { return set[s/64]&(1<<(s%64)) != 0 }

// FindChecks returns the table of checked steps. Pins and Injective, which are about maps, play no part.
func FindChecks(ctx context.Context, p Problem) (*Checks, error) {
	return findChecks(ctx, p.Machines, p)
}

// findChecks returns what the tasks of a problem check in the states of some machines.
func findChecks(ctx context.Context, machines []*automaton.Machine, p Problem) (*Checks, error) {
	if err := validate(Problem{Machines: machines}, p); err != nil {
		return nil, err
	}
	if tableSize(machines) > MaxChecks {
		return nil, fmt.Errorf("the table of checked steps has over %d entries: %w", MaxChecks, automaton.ErrLimit)
	}
	c, support, k := &Checks{problem: p}, p.Support, len(p.Symbols())
	if p.World != nil {
		w, err := newWalks(p)
		if err != nil {
			return nil, err
		}
		support, c.relaxed = w.relaxed, !w.tight
	}
	for _, m := range machines {
		words := (k + 63) / 64
		c.tables = append(c.tables, &checkTable{machine: m, met: make([]bool, m.States()*k), checked: make([]uint64, m.States()*k*words), words: words})
	}
	for task, m := range p.Machines {
		f, err := newFutures(ctx, m, support, p.All)
		if err != nil {
			return nil, err
		}
		for _, table := range c.tables {
			t := &traversal{futures: f, task: task, table: table}
			if err := t.fill(ctx); err != nil {
				return nil, err
			}
			table.traversals, c.deferred = append(table.traversals, t), c.deferred || t.deferred
		}
	}
	return c, nil
}

// ChecksAreQuick reports whether the checks of some tasks take so little time, a few tenths of a second at most, that nobody need be asked.
func ChecksAreQuick(machines []*automaton.Machine) bool {
	const quick = 1 << 25
	states, work := 0, 0
	for _, m := range machines {
		states += m.States()
	}
	// Each task is walked by itself, and with each other.
	for i, m := range machines {
		if work += tableSize(machines[i:i+1]) * (1 + states - m.States()); work > quick {
			return false
		}
	}
	return true
}

func tableSize(machines []*automaton.Machine) (entries int) {
	for _, m := range machines {
		entries += len(m.Next) * len(m.Symbols)
	}
	return entries
}

// Relaxed reports whether the table is of more traces than the world has, since it has too many layouts
// to walk. What is unchecked is so for certain, though the world may never come there.
func (c *Checks) Relaxed() bool { return c.relaxed }

// Complete reports whether all that is unchecked is listed. It may not be where a check needs a future that only a relaxed support has.
func (c *Checks) Complete() bool { return !c.relaxed || !c.deferred }

// Met reports whether some supported trace reads the symbol in that state.
func (c *Checks) Met(at Place) bool {
	return c.tables[at.Task].met[at.State*len(c.problem.Symbols())+at.Symbol]
}

// Checked reports whether the symbol is checked there against another.
func (c *Checks) Checked(at Place, as int) bool {
	return has(c.tables[at.Task].against(at.State, at.Symbol), as)
}

// Free lists the other symbols that one can be read as there. It is nil if the symbol is not met there.
func (c *Checks) Free(at Place) (symbols []int) {
	if !c.Met(at) {
		return nil
	}
	checked := c.tables[at.Task].against(at.State, at.Symbol)
	for t := range c.problem.Symbols() {
		if t != at.Symbol && !has(checked, t) {
			symbols = append(symbols, t)
		}
	}
	return symbols
}

// Places yields those that are met, task by task, and the states nearest to the start first.
func (c *Checks) Places() iter.Seq[Place] {
	return func(yield func(Place) bool) {
		for task, table := range c.tables {
			for _, q := range table.traversals[task].order {
				for s := range c.problem.Symbols() {
					if at := (Place{task, int(q), s}); c.Met(at) && !yield(at) {
						return
					}
				}
			}
		}
	}
}

// StepWitness is a supported trace whose rewards show that one step was misread. They differ on its last step alone.
type StepWitness struct {
	Witness
	// Step is the index of the step that is read As another symbol.
	Step, As int
}

// Witness returns a trace that checks a symbol against another, or nil if it is unchecked.
func (c *Checks) Witness(ctx context.Context, at Place, as int) (*StepWitness, error) {
	if !c.Checked(at, as) {
		return nil, nil
	}
	for _, t := range c.tables[at.Task].traversals {
		trace, step, err := t.witness(ctx, at.State, at.Symbol, as)
		if err != nil {
			return nil, err
		} else if trace != nil {
			read, same := slices.Clone(trace), identity[int](len(c.problem.Symbols()))
			read[step] = as
			return &StepWitness{Witness{t.task, trace, replay(t.machine, trace, same), replay(t.machine, read, same)}, step, as}, nil
		}
	}
	return nil, nil
}

// AnyWitness is Witness for some symbol that this one is checked against, if possible by the step's own reward.
func (c *Checks) AnyWitness(ctx context.Context, at Place) (*StepWitness, error) {
	m, chosen := c.tables[at.Task].machine, none
	for t := range slices.Backward(m.Symbols) {
		if !c.Checked(at, t) {
			continue
		} else if signalOf(m, at.State, t) != signalOf(m, at.State, at.Symbol) {
			return c.Witness(ctx, at, t)
		}
		chosen = max(chosen, t)
	}
	if chosen == none {
		return nil, nil
	}
	return c.Witness(ctx, at, chosen)
}

// Freedom says that a symbol is unchecked in some state against some others.
type Freedom struct {
	Place
	As []int
}

// Freedoms yields each place that has any, in the order of Places.
func (c *Checks) Freedoms() iter.Seq[Freedom] {
	return func(yield func(Freedom) bool) {
		for at := range c.Places() {
			if as := c.Free(at); as != nil && !yield(Freedom{at, as}) {
				return
			}
		}
	}
}

// Reliance is what other tasks need that training leaves unchecked.
type Reliance struct {
	// Freedoms holds the unchecked readings that would earn wrong rewards there. Its states are those of training's tasks.
	Freedoms []Freedom
	// Witness is a trace of the other tasks that shows the first. It is nil if there is none.
	Witness *StepWitness
}

// Transfer finds the unchecked readings that the target's tasks rely on.
func (c *Checks) Transfer(ctx context.Context, target Problem) (r Reliance, err error) {
	other, err := findChecks(ctx, c.problem.Machines, target)
	if err != nil {
		return r, err
	}
	for f := range c.Freedoms() {
		if f.As = slices.DeleteFunc(f.As, func(t int) bool { return !other.Checked(f.Place, t) }); len(f.As) > 0 {
			r.Freedoms = append(r.Freedoms, f)
		}
	}
	if r.Freedoms != nil {
		r.Witness, err = other.Witness(ctx, r.Freedoms[0].Place, r.Freedoms[0].As[0])
	}
	return r, err
}
