package rscheck

import (
	"context"
	"fmt"
	"math/big"
	"slices"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/words"
)

// Summary says what the admitted maps do to each symbol.
type Summary struct {
	// Maps counts the admitted maps, the identity included.
	Maps *big.Int `json:"-"`
	// AtLeast is under Maps where only bounds are known. The lists then cover every map that was not ruled out.
	AtLeast *big.Int `json:"-"`
	// Safe lists the symbols that every admitted map reads as themselves.
	Safe []string `json:"safe"`
	// Swaps lists groups of symbols that can trade places, though the tasks treat them differently.
	Swaps [][]string `json:"swaps"`
	// Collapses lists groups of symbols that one admitted map reads all as the same symbol.
	Collapses [][]string `json:"collapses"`
	// Misreadings lists what else a symbol can be read as.
	Misreadings []Misreading `json:"misreadings"`
	// Ignored lists the symbols that never change a state or earn a reward.
	Ignored []string `json:"ignored"`
	// Atoms says what can be said of atoms. It is nil unless some symbol holds several.
	Atoms *AtomSummary `json:"atoms,omitempty"`

	symbols int
}

// Misreading says that each of some symbols can be read as each of some others.
type Misreading struct {
	Symbols []string `json:"symbols"`
	As      []string `json:"as"`
}

// Summary says what the admitted maps do to each symbol.
func (m *Maps) Summary(ctx context.Context) (Summary, error) {
	sum := Summary{
		Maps: m.Count(), AtLeast: m.AtLeast(), Safe: []string{}, Swaps: [][]string{}, Collapses: [][]string{}, Misreadings: []Misreading{},
		Ignored: m.names(m.ignored()), symbols: len(m.pinned),
	}
	if automaton.HasSets(m.model.symbols) {
		sum.Atoms = m.atomSummary()
	}
	for _, group := range m.groups() {
		if len(group.images) == 1 {
			sum.Safe = append(sum.Safe, m.names(group.symbols)...)
			continue
		}
		explained, err := m.explain(ctx, &sum, group.symbols)
		if err != nil {
			return Summary{}, err
		}
		others := slices.DeleteFunc(group.images, func(t int) bool {
			return (explained || len(group.symbols) == 1) && slices.Contains(group.symbols, t)
		})
		if len(others) > 0 {
			sum.Misreadings = append(sum.Misreadings, Misreading{m.names(group.symbols), m.names(others)})
		}
	}
	return sum, nil
}

// group holds symbols that can be read as the same symbols, and so as each other.
type group struct{ symbols, images []int }

func (m *Maps) groups() (groups []group) {
	for s := range m.pinned {
		images := m.possible(s)
		i := slices.IndexFunc(groups, func(g group) bool { return slices.Equal(g.images, images) })
		if i == none {
			i, groups = len(groups), append(groups, group{images: images})
		}
		groups[i].symbols = append(groups[i].symbols, s)
	}
	return groups
}

// explain adds a group to the collapses or the swaps, if an admitted map shows that it is one.
func (m *Maps) explain(ctx context.Context, sum *Summary, symbols []int) (explained bool, err error) {
	if len(symbols) == 1 {
		return false, nil
	}
	var alike [][]int
	for _, members := range m.model.members {
		if within := slices.DeleteFunc(slices.Clone(members), func(s int) bool { return !slices.Contains(symbols, s) }); len(within) > 0 {
			alike = append(alike, within)
		}
	}
	partial := slices.Repeat([]int{Unshown}, len(m.pinned))
	for _, members := range alike {
		for _, s := range symbols {
			partial[s] = members[0]
		}
		if ok, err := m.extends(ctx, partial); ok || err != nil {
			sum.Collapses = append(sum.Collapses, m.names(symbols))
			return true, err
		}
	}
	for _, members := range alike {
		if len(members) > 1 && !m.model.injective {
			sum.Collapses = append(sum.Collapses, m.names(members))
		}
	}
	for _, t := range symbols[1:] {
		if len(alike) > 1 && slices.Contains(alike[0], t) {
			continue
		}
		partial = slices.Repeat([]int{Unshown}, len(m.pinned))
		partial[symbols[0]], partial[t] = t, symbols[0]
		if ok, err := m.extends(ctx, partial); ok || err != nil {
			sum.Swaps = append(sum.Swaps, m.names(symbols))
			return true, err
		}
	}
	return false, nil
}

func (m *Maps) ignored() (symbols []int) {
	for s := range m.pinned {
		if !slices.ContainsFunc(m.model.tasks, func(t *task) bool { return t.reactsTo(s) }) {
			symbols = append(symbols, s)
		}
	}
	return symbols
}

// reactsTo reports whether symbol s ever changes the state or earns a reward.
func (r *reduced) reactsTo(s int) bool {
	for q := range r.states() {
		if c := r.row(q)[r.column[s]]; int(c.next) != q || r.rewards[c.label] != 0 {
			return true
		}
	}
	return false
}

func (m *Maps) names(symbols []int) []string { return namesOf(m.model.symbols, symbols) }

// Shortcuts returns the number of admitted maps other than the identity.
func (s Summary) Shortcuts() *big.Int { return new(big.Int).Sub(s.Maps, big.NewInt(1)) }

// Lines returns the summary as a few plain sentences: the count, and then what can go wrong.
func (s Summary) Lines() []string {
	if s.Shortcuts().Sign() == 0 {
		return []string{
			"No shortcuts: only the true reading of the symbols earns the right rewards (1 map).",
			"That covers maps, which read a symbol alike in every state, and not shortcuts of context.",
		}
	}
	lines := []string{fmt.Sprintf("%s: the rewards fit %s of the symbols, and only one is the truth.",
		words.Count(s.Shortcuts(), "shortcut"), words.Count(s.Maps, "map"))}
	if s.AtLeast != nil && s.AtLeast.Cmp(s.Maps) < 0 {
		lines[0] = fmt.Sprintf("Between %s and %s: the world has too many layouts to count exactly. These are not ruled out:",
			words.Number(s.AtLeast), words.Count(s.Maps, "map"))
	}
	lines = append(lines, s.Atoms.lines()...)
	for _, group := range s.Swaps {
		verb := " can be swapped."
		if len(group) > 2 {
			verb = " can trade places."
		}
		lines = append(lines, words.List(group, "and")+verb)
	}
	ignoredSaid := len(s.Ignored) == 0
	for _, group := range s.Collapses {
		if slices.Equal(group, s.Ignored) {
			lines, ignoredSaid = append(lines, words.List(group, "and")+" are ignored by the task, and can collapse into one."), true
		} else {
			lines = append(lines, words.List(group, "and")+" can collapse into one.")
		}
	}
	for _, misreading := range s.Misreadings {
		as := words.List(misreading.As, "or")
		if len(misreading.As) > 2 && len(slices.Compact(slices.Sorted(slices.Values(slices.Concat(misreading.As, misreading.Symbols))))) == s.symbols {
			as = "anything"
		}
		lines = append(lines, fmt.Sprintf("%s can be read as %s.", words.List(misreading.Symbols, "and"), as))
	}
	// That a task ignores a safe symbol, as most do empty, is no news.
	if !ignoredSaid && slices.ContainsFunc(s.Ignored, func(name string) bool { return !slices.Contains(s.Safe, name) }) {
		lines = append(lines, "The task ignores "+words.List(s.Ignored, "and")+".")
	}
	// A symbol of one atom has that atom's name.
	one, many := "", ""
	if s.Atoms != nil {
		one, many = "The symbol ", "The symbols "
	}
	switch len(s.Safe) {
	case 0:
		return append(lines, "No symbol is safe.")
	case 1:
		return append(lines, one+s.Safe[0]+" is safe: it is never misread.")
	}
	return append(lines, many+words.List(s.Safe, "and")+" are safe: they are never misread.")
}
