package rscheck

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/nrm/nrm/automaton"
)

// Witness is a supported trace that tells a map from the truth. The two runs
// differ on its last step and on no other.
type Witness struct {
	// Task is the number of the machine whose runs differ.
	Task  int   `json:"task"`
	Trace []int `json:"trace"`
	// True is the run on the trace, and Mapped the run on its image.
	True   Run `json:"true"`
	Mapped Run `json:"mapped"`
}

// Run is what a machine does on a trace.
type Run struct {
	Rewards []float64         `json:"rewards"`
	Outcome automaton.Outcome `json:"outcome"`
}

func replay(m *automaton.Machine, trace []int, image []int) (run Run) {
	q := 0
	for _, s := range trace {
		run.Rewards = append(run.Rewards, m.Reward(q, image[s]))
		q = m.Step(q, image[s])
	}
	if m.Terminal(q) {
		run.Outcome = m.Outcomes[q]
	}
	return run
}

// Refusal says why a map is not admitted.
type Refusal struct {
	Reason string `json:"reason"`
	// Witness is a shortest one, unless a world has too many layouts to find that. It is nil if the map only breaks a pin or is no permutation.
	Witness *Witness `json:"witness,omitempty"`
}

// Check tests one map. It returns nil if p admits the map.
func Check(ctx context.Context, p Problem, image []int) (*Refusal, error) {
	if err := validate(p); err != nil {
		return nil, err
	}
	symbols := p.Symbols()
	if len(image) != len(symbols) || slices.Min(image) < 0 || slices.Max(image) >= len(symbols) {
		return nil, fmt.Errorf("a map must give one of the %d symbols for each of them, not %v", len(symbols), image)
	}
	var shortest *Witness
	for i, m := range p.Machines {
		trace, err := p.shortest(ctx, differing(m, image))
		if err != nil {
			return nil, err
		}
		if trace != nil && (shortest == nil || len(trace) < len(shortest.Trace)) {
			shortest = &Witness{i, trace, replay(m, trace, identity[int](len(image))), replay(m, trace, image)}
		}
	}
	if shortest != nil {
		return &Refusal{"a supported trace tells it from the truth", shortest}, nil
	}
	for s, t := range image {
		if s != t && slices.Contains(p.Pins, s) {
			return &Refusal{Reason: symbols[s] + " is pinned"}, nil
		}
		if first := slices.Index(image, t); p.Injective && first != s {
			return &Refusal{Reason: fmt.Sprintf("it is no permutation, since %s and %s are both read as %s", symbols[first], symbols[s], symbols[t])}, nil
		}
	}
	return nil, nil
}

// Possible reports whether some supported trace reaches acceptance, or a lap, for the task-th machine.
// It is true as well where a world has too many layouts to rule that out.
func (p Problem) Possible(ctx context.Context, task int) (bool, error) {
	if err := validate(p); err != nil {
		return false, err
	}
	m := p.Machines[task]
	succeeds := func(q, _, s int) bool { return m.Achieves(q, s) }
	trace, err := p.shortest(ctx, goal{m, identity[int](len(m.Symbols)), succeeds})
	if errors.Is(err, errUndecided) {
		return true, nil
	}
	return trace != nil, err
}

// shortest returns a shortest supported trace that meets a goal, or nil.
func (p Problem) shortest(ctx context.Context, g goal) ([]int, error) {
	if p.World == nil {
		return g.shortestTrace(ctx, orFree(p.Support, len(g.image)), p.All)
	}
	w, err := newWalks(p)
	if err != nil {
		return nil, err
	}
	return w.shortest(ctx, g)
}

// goal is what a search for a trace is after.
type goal struct {
	machine *automaton.Machine
	image   []int
	// met is asked about reading symbol s with the true run in state q and the remapped run in state r.
	met func(q, r, s int) bool
}

func differing(m *automaton.Machine, image []int) goal {
	return goal{m, image, func(q, r, s int) bool { return signalOf(m, q, s) != signalOf(m, r, image[s]) }}
}

// place is a node of a support, with the states of the true and the remapped run.
type place struct{ node, q, r int32 }

// step takes an edge, and reports whether that meets the goal, and whether it ends the trace.
func (g goal) step(from place, edge Edge, all bool) (to place, met, ends bool) {
	q, r, s := int(from.q), int(from.r), int(edge.Symbol)
	to = place{edge.To, int32(g.machine.Step(q, s)), int32(g.machine.Step(r, g.image[s]))}
	return to, g.met(q, r, s), !all && g.machine.Terminal(int(to.q))
}

// metOn reports whether some prefix of a trace meets the goal.
func (g goal) metOn(trace []int, all bool) bool {
	var at place
	for _, s := range trace {
		to, met, ends := g.step(at, Edge{Symbol: int32(s)}, all)
		if at = to; met || ends {
			return met
		}
	}
	return false
}

// shortestTrace returns a shortest trace of a support that meets the goal, or nil.
func (g goal) shortestTrace(ctx context.Context, support *Support, all bool) ([]int, error) {
	type visit struct {
		place
		parent, symbol, depth int32
	}
	seen := map[place]bool{}
	var queue []visit
	reach := func(v visit) {
		if !seen[v.place] {
			seen[v.place], queue = true, append(queue, v)
		}
	}
	for _, node := range support.Starts {
		reach(visit{place: place{node: node}, parent: none})
	}
	for i := 0; i < len(queue); i++ {
		if i > maxPairs {
			return nil, fmt.Errorf("testing the map needs over %d pairs of states: %w", maxPairs, automaton.ErrLimit)
		}
		if i%pollEvery == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		v := queue[i]
		for _, edge := range support.Edges[v.node] {
			next, met, ends := g.step(v.place, edge, all)
			if met {
				trace := []int{int(edge.Symbol)}
				for ; v.parent != none; v = queue[v.parent] {
					trace = append(trace, int(v.symbol))
				}
				slices.Reverse(trace)
				return trace, nil
			}
			if next != v.place && !ends && int(v.depth)+1 != support.Horizon {
				reach(visit{next, int32(i), edge.Symbol, v.depth + 1})
			}
		}
	}
	return nil, nil
}
