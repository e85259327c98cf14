package tasks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/spell"
)

// FormatStep returns a step as it is typed, given the atoms that hold at it.
func FormatStep(atoms []string) string {
	if len(atoms) == 0 {
		return automaton.Empty
	}
	return strings.Join(atoms, "+")
}

// Letters reads steps over one alphabet.
type Letters struct {
	symbols []string
	props   bool
	known   map[string][]int
}

// NewLetters returns a reader of steps at which one of the symbols holds or, with props, any set of them.
func NewLetters(symbols []string, props bool) *Letters {
	l := &Letters{symbols, props, map[string][]int{}}
	if props {
		l.known[automaton.Empty], l.known["{}"] = nil, nil
	}
	for s, symbol := range symbols {
		l.known[symbol] = []int{s}
	}
	return l
}

// Parse returns the numbers of the symbols that hold at a step. The caller must not change them.
func (l *Letters) Parse(step string) ([]int, error) {
	letter, ok := l.known[step]
	if ok {
		return letter, nil
	}
	if !l.props {
		s := automaton.IndexOf(l.symbols, step)
		switch {
		case s >= 0:
			l.known[step] = []int{s}
			return l.known[step], nil
		case strings.HasPrefix(step, "#"):
			return nil, fmt.Errorf("%s is no symbol, and a comment here needs a space after its #", step)
		case len(automaton.Atoms(step)) > 1:
			return nil, fmt.Errorf("%s is a set of atoms that the alphabet does not list: add it to the symbols, or use props", step)
		}
		return nil, spell.Unknown("symbol", step, l.symbols)
	}
	for name := range strings.SplitSeq(step, "+") {
		s := slices.Index(l.symbols, strings.TrimSpace(name))
		if s < 0 {
			return nil, spell.Unknown("symbol", name, l.symbols)
		}
		letter = append(letter, s)
	}
	l.known[step] = letter
	return letter, nil
}

// Format returns the step, as Parse reads it, at which some of the symbols hold.
func (l *Letters) Format(names []string) string {
	if len(names) == 0 && slices.Contains(l.symbols, automaton.Empty) {
		return "{}"
	}
	return FormatStep(names)
}
