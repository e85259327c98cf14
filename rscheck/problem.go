// Package rscheck finds the reasoning shortcuts of a task: the ways to misread
// its symbols that no reward gives away.
//
// A map sends each true symbol to the symbol that it is read as. It is admitted
// when every supported trace earns the same rewards as its image. [Solve] finds
// all admitted maps without listing them, and the [Maps] that it returns can be
// counted, listed, sampled and explained, and can judge a learned grounding.
//
// A map is a []int, and symbols are numbered as in the machines' alphabet.
package rscheck

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/words"
)

// MaxSymbols bounds the alphabet. The search keeps a table of symbols by
// symbols, and no task in use comes near a thousand of them.
const MaxSymbols = 1024

// Problem says which maps are admitted. With only Machines set, they are the
// maps that no episode tells from the truth.
type Problem struct {
	// Machines are the tasks, all over one alphabet. Each must admit a map.
	Machines []*automaton.Machine
	// Support limits the traces. Nil means that any symbol may follow any other.
	Support *Support
	// World limits them to its episodes instead. The alphabet must hold its symbols.
	World automaton.World
	// All lets a trace go on past the step at which the true run terminates.
	All bool
	// Pins lists the symbols that are labelled, and so are read as themselves.
	Pins []int
	// Injective admits only permutations.
	Injective bool

	// standsFor is the world that Support was made from, if any.
	standsFor automaton.World
}

// Symbols returns the alphabet.
func (p Problem) Symbols() []string { return p.Machines[0].Symbols }

// CheckAlphabet returns an error if there are too many symbols to audit.
func CheckAlphabet(symbols []string) error {
	if len(symbols) > MaxSymbols {
		return fmt.Errorf("an audit takes %d symbols at most, not %d: %w", MaxSymbols, len(symbols), automaton.ErrLimit)
	}
	return nil
}

// validate checks problems that are to be solved together.
func validate(problems ...Problem) error {
	for _, p := range problems {
		if len(p.Machines) == 0 {
			return errors.New("no task to audit")
		}
		symbols := problems[0].Symbols()
		if err := CheckAlphabet(symbols); err != nil {
			return err
		}
		for _, m := range p.Machines {
			if !slices.Equal(m.Symbols, symbols) {
				return fmt.Errorf("the tasks have different alphabets, %v and %v", symbols, m.Symbols)
			}
		}
		for _, s := range p.Pins {
			if s < 0 || s >= len(symbols) {
				return fmt.Errorf("pin %d is not among the %d symbols", s, len(symbols))
			}
		}
		if p.Support != nil && p.World != nil {
			return errors.New("a support and a world both limit the traces: give one")
		}
		if p.Support != nil {
			if err := p.Support.Check(len(symbols)); err != nil {
				return err
			}
		}
	}
	return nil
}

// Incomplete is the error of a search that was cancelled or outgrew its memory.
type Incomplete struct {
	// AtLeast is the number of maps found so far: a lower bound, not the count.
	AtLeast *big.Int
	Cause   error
}

func (e *Incomplete) Error() string {
	why := fmt.Sprint(e.Cause)
	if errors.Is(e.Cause, context.DeadlineExceeded) {
		why = "time ran out"
	} else if errors.Is(e.Cause, context.Canceled) {
		why = "interrupted"
	}
	return fmt.Sprintf("the audit stopped early, having found at least %s: %s", words.Count(e.AtLeast, "map"), why)
}

func (e *Incomplete) Unwrap() error { return e.Cause }

// Solve finds the maps that p admits, and that each further problem admits too.
// If ctx ends first, the error is an [*Incomplete].
func Solve(ctx context.Context, p Problem, also ...Problem) (*Maps, error) {
	return new(model).solveWith(ctx, append([]Problem{p}, also...)...)
}

// Count returns the number of admitted maps, the identity included.
// Where only bounds are known, the error is an [*Incomplete].
func Count(ctx context.Context, p Problem) (*big.Int, error) {
	maps, err := Solve(ctx, p)
	if err != nil {
		return nil, err
	}
	if !maps.Exact() {
		return nil, &Incomplete{maps.AtLeast(), errUndecided}
	}
	return maps.Count(), nil
}

// Summarize counts the admitted maps and says what they do to each symbol.
func Summarize(ctx context.Context, p Problem) (Summary, error) {
	maps, err := Solve(ctx, p)
	if err != nil {
		return Summary{}, err
	}
	return maps.Summary(ctx)
}

// Judge grades a learned grounding against the maps that p admits. See [Maps.Judge].
func Judge(ctx context.Context, p Problem, confusion [][]float64) (Grounding, error) {
	maps, err := Solve(ctx, p)
	if err != nil {
		return Grounding{}, err
	}
	return maps.Judge(ctx, confusion)
}

// cause strips the lower bound from the error of a search on the side, where it would mislead.
func cause(err error) error {
	if incomplete, ok := errors.AsType[*Incomplete](err); ok {
		return incomplete.Cause
	}
	return err
}
