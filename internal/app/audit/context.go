package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/rscheck"
)

// Context says where a grounder is free, if the frames show the state.
type Context struct {
	// Unchecked counts the pairs of a state and a symbol met there that can be read as another.
	Unchecked   int      `json:"unchecked"`
	Explanation []string `json:"explanation"`
	// Relaxed says that the world has too many layouts to walk, so that a free cell was taken to hold anything on each visit.
	Relaxed bool `json:"relaxed,omitempty"`
	// Frames is nil unless the episodes were played.
	Frames   *Frames          `json:"frames,omitempty"`
	States   []StateChecks    `json:"states,omitempty"`
	Transfer *ContextTransfer `json:"transfer,omitempty"`
	Repair   *ContextRepair   `json:"repair,omitempty"`

	several bool
}

// Frames says whether the frames of play reveal the state.
type Frames struct {
	Reveal  bool     `json:"reveal"`
	Symbols []Reveal `json:"symbols"`

	clearest string
}

// StateChecks is one state's part of the table.
type StateChecks struct {
	Task  int    `json:"task"`
	State int    `json:"state"`
	Where string `json:"where"`
	// Groups covers the symbols that are met there.
	Groups []GroupChecks `json:"groups"`
}

// GroupChecks is about symbols that can be read as the same symbols in a state, and are checked against every other.
type GroupChecks struct {
	Symbols []string `json:"symbols"`
	ReadAs  []string `json:"read_as"`
	// Witness shows a check of the first. It is nil if there is none.
	Witness *Witness `json:"witness,omitempty"`
}

// Freedom says that a symbol is unchecked in a state against some others.
type Freedom struct {
	Task   int      `json:"task"`
	State  int      `json:"state"`
	Where  string   `json:"where"`
	Symbol string   `json:"symbol"`
	As     []string `json:"as,omitempty"`
}

// ContextTransfer holds the unchecked readings that the other tasks rely on.
type ContextTransfer struct {
	// Relied counts them by state and symbol, and Readings lists the first.
	Relied   int       `json:"relied"`
	Readings []Freedom `json:"readings"`
	Witness  *Witness  `json:"witness,omitempty"`
}

// ContextRepair holds two ways to check what is unchecked or, with a transfer, what that relies on.
type ContextRepair struct {
	// Frames is the fewest to label, one for each symbol in each state where it is free. Labels lists the first.
	Frames int       `json:"frames"`
	Labels []Freedom `json:"labels"`
	Tasks  []string  `json:"tasks"`
	// Left is Frames once the Tasks are trained on too.
	Left int `json:"left"`
}

// maxFreedoms bounds a list of them. The table has all.
const maxFreedoms = 1000

// NewContext sums up a table of checked steps, and what any play shows of the frames.
func NewContext(checks *rscheck.Checks, maps *rscheck.Maps, play *Play) *Context {
	c := &Context{Explanation: append([]string{}, checks.Lines(maps)...), Relaxed: checks.Relaxed()}
	for range checks.Freedoms() {
		c.Unchecked++
	}
	if play == nil {
		return c
	}
	c.Frames = &Frames{Symbols: play.Reveals()}
	if all := c.Frames.Symbols; len(all) > 0 && all[0].Revealed {
		routes := rscheck.NewRoutes(play.machines[all[0].Task])
		c.Frames.Reveal, c.Frames.clearest = true, fmt.Sprintf("%s %s is told from %[1]s %[3]s %.0[4]f%% of the time",
			all[0].Symbol, routes.Where(all[0].States[1]), routes.Where(all[0].States[0]), 100*all[0].Accuracy)
	}
	return c
}

// fillContext adds all that is about checked steps, and returns the freedoms that a gate or a repair is about.
func (j *job) fillContext(ctx context.Context, r *Report, maps *rscheck.Maps) (checks *rscheck.Checks, freedoms []rscheck.Freedom, err error) {
	if !j.Checked && j.FailOn != failOnContext && !rscheck.ChecksAreQuick(slices.Concat(j.train.Machines, j.transfer.Machines)) {
		r.Notes = append(r.Notes, "Checked steps are left out of an audit this large, unless you add --checked.")
		return nil, nil, nil
	}
	if checks, err = rscheck.FindChecks(ctx, j.train); err != nil {
		return nil, nil, err
	}
	for _, m := range j.train.Machines {
		j.routes = append(j.routes, rscheck.NewRoutes(m))
	}
	c := NewContext(checks, maps, j.play)
	r.Context, c.several = c, len(j.Tasks) > 1
	if len(j.targets) > 0 {
		reliance, err := checks.Transfer(ctx, j.transfer)
		if err != nil {
			return nil, nil, err
		}
		freedoms = reliance.Freedoms
		c.Transfer = &ContextTransfer{len(freedoms), j.freedoms(freedoms), j.stepWitness(j.targets, reliance.Witness)}
	} else if j.Repair || j.FailOn == failOnContext {
		freedoms = slices.Collect(checks.Freedoms())
	}
	if j.Checked {
		c.States, err = j.table(ctx, checks)
	}
	return checks, freedoms, err
}

func (j *job) freedoms(all []rscheck.Freedom) []Freedom {
	named := []Freedom{}
	for _, f := range all[:min(len(all), maxFreedoms)] {
		named = append(named, Freedom{f.Task, f.State, j.routes[f.Task].Where(f.State), j.symbols[f.Symbol], j.names(f.As)})
	}
	return named
}

func (j *job) table(ctx context.Context, checks *rscheck.Checks) (states []StateChecks, err error) {
	var readAs [][]int // of each group of the latest state
	for at := range checks.Places() {
		if n := len(states); n == 0 || states[n-1].Task != at.Task || states[n-1].State != at.State {
			states, readAs = append(states, StateChecks{Task: at.Task, State: at.State, Where: j.routes[at.Task].Where(at.State)}), nil
		}
		state, as := &states[len(states)-1], checks.Free(at)
		own, _ := slices.BinarySearch(as, at.Symbol)
		as = slices.Insert(as, own, at.Symbol)
		i := slices.IndexFunc(readAs, func(other []int) bool { return slices.Equal(as, other) })
		if i < 0 {
			witness, err := checks.AnyWitness(ctx, at)
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return nil, err
			}
			i, readAs = len(readAs), append(readAs, as)
			state.Groups = append(state.Groups, GroupChecks{ReadAs: j.names(as), Witness: j.stepWitness(j.Tasks, witness)})
		}
		state.Groups[i].Symbols = append(state.Groups[i].Symbols, j.symbols[at.Symbol])
	}
	return states, nil
}

func (j *job) repairContext(ctx context.Context, checks *rscheck.Checks, freedoms []rscheck.Freedom) (*ContextRepair, error) {
	found, err := checks.CheckingTasks(ctx, freedoms, cmp.Or(j.Reward, automaton.Progress), j.transfer.Support)
	if err != nil {
		return nil, err
	}
	return &ContextRepair{len(freedoms), j.freedoms(freedoms), append([]string{}, found.Formulas...), found.Left}, nil
}
