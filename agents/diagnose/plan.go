package diagnose

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/nrm/nrm/rscheck"
)

// askFunc returns the true symbol of a frame. It returns a negative one to pass, and io.EOF to take no more questions.
type askFunc func(frame int) (symbol int, err error)

// plan is what labels have shown of the map that a grounder has learned, and how renaming would undo it.
type plan struct {
	Repair
	// outputs holds, for each symbol, those that it may be read as. From holds the one that should take its name.
	outputs [][]int
	from    []int
}

// renamingWillDo reports whether each symbol is known to have at most one output, which no other has.
func (p plan) renamingWillDo() bool {
	isSplit := func(outputs []int) bool { return len(outputs) > 1 }
	return len(p.Collapsed) == 0 && !p.Contradicted && !slices.ContainsFunc(p.outputs, isSplit)
}

// identify has at most a budget of frames labelled, each where the admitted maps leave most doubt. It takes the symbols
// that frames can show, the grounder's probabilities for each frame, and the symbols of any frames that are labelled already.
func identify(ctx context.Context, maps *rscheck.Maps, names []string, showable []int, readings [][]float64, given map[int]int, budget int, ask askFunc) (p plan, err error) {
	l := newActiveLabeller(maps, showable, readings)
	p.Contradicted, err = l.take(ctx, given)
	if err == nil && !p.Contradicted {
		p.Contradicted, err = l.ask(ctx, budget, ask)
	}
	if err != nil {
		return p, err
	}
	p.outputs, err = l.candidates(ctx)
	if err != nil {
		return p, err
	}
	p.from = p.conclude(l, p.outputs, names)
	p.Renamed, p.ReadAs = map[string]string{}, map[string]string{}
	for symbol, class := range p.from {
		if symbol != class {
			p.Renamed[names[class]] = names[symbol]
		}
		outputs := p.outputs[symbol]
		if len(outputs) == 1 && outputs[0] != symbol && !p.Contradicted {
			p.ReadAs[names[symbol]] = names[outputs[0]]
		}
		if l.labelled(symbol) && slices.Equal(outputs, []int{class}) {
			p.Pins = append(p.Pins, symbol)
		}
	}
	return p, nil
}

// take adds the given labels of clear frames, and reports whether they contradict the audit.
func (l *activeLabeller) take(ctx context.Context, given map[int]int) (contradicted bool, err error) {
	for class, frames := range l.unasked {
		l.unasked[class] = slices.DeleteFunc(frames, func(frame int) bool {
			symbol, labelled := given[frame]
			if labelled {
				l.answers[class] = append(l.answers[class], symbol)
			}
			return labelled
		})
	}
	if l.known() == nil {
		return false, nil
	}
	admitted, err := l.admits(ctx, l.known()...)
	return !admitted, err
}

// ask takes labels until none would help, the budget is spent, or they contradict the audit.
func (l *activeLabeller) ask(ctx context.Context, budget int, ask askFunc) (contradicted bool, err error) {
	for budget > 0 {
		class, err := l.next(ctx)
		if class < 0 || err != nil {
			return false, err
		}
		symbol, err := ask(l.unasked[class][0])
		l.unasked[class] = l.unasked[class][1:]
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return false, err
		} else if symbol < 0 {
			continue
		}
		l.answers[class], budget = append(l.answers[class], symbol), budget-1
		if admitted, err := l.admits(ctx, l.known()...); !admitted || err != nil {
			return true, err
		}
	}
	return false, nil
}

// conclude notes what renaming cannot repair, and returns the class that each symbol should name.
func (r *Repair) conclude(l *activeLabeller, candidates [][]int, names []string) (from []int) {
	from, taken := slices.Repeat([]int{-1}, len(names)), make([]bool, len(names))
	r.Collapsed, r.Unsure, r.Unseen = [][]string{}, []string{}, []string{}
	members := make([][]int, len(names))
	for _, symbol := range l.symbols {
		switch classes := candidates[symbol]; {
		case r.Contradicted, len(classes) == 0 && l.shares[symbol][symbol] == 1:
		case len(classes) == 0:
			r.Unseen = append(r.Unseen, names[symbol])
		case len(classes) > 1 && !l.labelled(symbol):
			r.Unsure = append(r.Unsure, names[symbol])
		default:
			for _, class := range classes {
				members[class] = append(members[class], symbol)
			}
		}
	}
	r.collapse(members, names)
	give := func(symbol, class int) {
		if from[symbol] < 0 && !taken[class] {
			from[symbol], taken[class] = class, true
		}
	}
	// A class takes the name of a symbol in it, its own first. What is left keeps its name if it can.
	for _, own := range []bool{true, false} {
		for class, symbols := range members {
			for _, symbol := range symbols {
				if own == (symbol == class) {
					give(symbol, class)
				}
			}
		}
	}
	for symbol := range from {
		give(symbol, symbol)
	}
	for symbol := range from {
		if class := slices.Index(taken, false); class >= 0 {
			give(symbol, class)
		}
	}
	return from
}

// collapse notes the classes that hold several symbols.
func (r *Repair) collapse(members [][]int, names []string) {
	for _, symbols := range members {
		var group []string
		for _, symbol := range symbols {
			group = append(group, names[symbol])
		}
		if len(group) > 1 && !slices.ContainsFunc(r.Collapsed, func(g []string) bool { return slices.Equal(g, group) }) {
			r.Collapsed = append(r.Collapsed, group)
		}
	}
}
