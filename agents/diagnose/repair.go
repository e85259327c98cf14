package diagnose

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/nrm/nrm/rscheck"
)

// Repair is what a few labels showed of a grounding, and what was done about it.
type Repair struct {
	// Names holds, for each symbol, the output of the grounder that should take its name. Pins lists the symbols that labels have settled.
	Names []int `json:"-"`
	Pins  []int `json:"-"`
	// Renamed takes what the grounder used to call a symbol to what it calls it now.
	Renamed map[string]string `json:"renamed"`
	// Collapsed lists groups of symbols that it does not tell apart. No renaming can part them.
	Collapsed [][]string `json:"collapsed"`
	// Unsure lists the symbols that the labels did not settle.
	Unsure []string `json:"unsure"`
	// Unseen lists the symbols that a shortcut could touch, and that no frame was clearly read as.
	Unseen []string `json:"unseen"`
	// Contradicted says that the labels fit no admitted map: the grounder has not learned its task, or a label is wrong.
	Contradicted bool `json:"contradicted"`
	// Corrected counts the labels of unchecked frames that the grounder had misread, and Tuned says that it was fine-tuned.
	Corrected int  `json:"corrected"`
	Tuned     bool `json:"tuned"`
	// Doubtful says that the labels ran out while they were still correcting it.
	Doubtful bool `json:"doubtful"`
}

// Complete reports whether nothing is known to be still wrong, or left in doubt.
func (r Repair) Complete() bool {
	return len(r.Collapsed)+len(r.Unsure)+len(r.Unseen) == 0 && !r.Contradicted && !r.Doubtful
}

// Ask returns the true symbol of a frame. It returns a negative one to pass, and io.EOF to take no more questions.
type Ask func(frame int) (symbol int, err error)

// PlanRepair has at most a budget of frames labelled, each where the admitted maps leave most doubt, and works out
// how to rename the grounder's outputs. It takes the grounder's probabilities for each frame, the symbols that frames can show,
// and the symbols of any frames that are labelled already.
func PlanRepair(ctx context.Context, maps *rscheck.Maps, names []string, showable []int, readings [][]float64, given map[int]int, budget int, ask Ask) (r Repair, err error) {
	l := newActiveLabeller(maps, showable, readings)
	if r.Contradicted, err = l.take(ctx, given); err == nil && !r.Contradicted {
		r.Contradicted, err = l.ask(ctx, budget, ask)
	}
	if err != nil {
		return r, err
	}
	candidates, err := l.candidates(ctx)
	if err != nil {
		return r, err
	}
	r.Names, r.Renamed = r.conclude(l, candidates, names), map[string]string{}
	for symbol, class := range r.Names {
		if symbol != class {
			r.Renamed[names[class]] = names[symbol]
		}
		if l.labelled(symbol) && slices.Equal(candidates[symbol], []int{class}) {
			r.Pins = append(r.Pins, symbol)
		}
	}
	return r, nil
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
func (l *activeLabeller) ask(ctx context.Context, budget int, ask Ask) (contradicted bool, err error) {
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
	r.blur(l, names)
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

// blur notes symbols that the tasks treat alike, and that are all unseen: the grounder wavers between them on every frame.
func (r *Repair) blur(l *activeLabeller, names []string) {
	for _, alike := range l.maps.Alike() {
		var group []string
		for _, symbol := range alike {
			if slices.Contains(r.Unseen, names[symbol]) {
				group = append(group, names[symbol])
			}
		}
		if len(group) > 1 {
			r.Collapsed = append(r.Collapsed, group)
			r.Unseen = slices.DeleteFunc(r.Unseen, func(name string) bool { return slices.Contains(group, name) })
		}
	}
}
