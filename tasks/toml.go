package tasks

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/spell"
	"github.com/nrm/nrm/internal/textfile"
	"github.com/nrm/nrm/ltlf"
)

// machineVersion is the version of the TOML format of machines.
const machineVersion = 1

type machineFile struct {
	Version     int          `toml:"version"`
	Symbols     []string     `toml:"symbols,omitempty"`
	Start       stateName    `toml:"start"`
	Accepting   []stateName  `toml:"accepting"`
	Failing     []stateName  `toml:"failing,omitempty"`
	Otherwise   string       `toml:"otherwise,omitempty"`
	Transitions []transition `toml:"transition"`
}

type transition struct {
	From   stateName `toml:"from"`
	To     stateName `toml:"to"`
	When   string    `toml:"when"`
	Reward float64   `toml:"reward,omitempty"`
}

// stateName may be written as a string or as a number.
type stateName struct{ text string }

func (n *stateName) UnmarshalText(text []byte) error { n.text = string(text); return nil }
func (n stateName) MarshalText() ([]byte, error)     { return []byte(n.text), nil }

// looksLikeTOML reports whether a text opens with a key or a table, as no formula does.
func looksLikeTOML(text string) bool {
	first := strings.Join(firstLines(text, 1), "")
	key, _, assigns := strings.Cut(first, "=")
	return strings.HasPrefix(first, "[[") ||
		assigns && !strings.HasPrefix(first[len(key):], "=>") &&
			slices.Contains([]string{"version", "symbols", "start", "accepting", "failing", "otherwise", "transition"}, strings.TrimSpace(key))
}

func parseTOML(name, text string) (*Task, error) {
	// It may have been meant for a suite or a static task, so no key of a machine is asked for.
	if firstLines(text, 1) == nil {
		return nil, fmt.Errorf("%s is empty, or holds only comments", name)
	}
	var file machineFile
	if err := textfile.DecodeTOML(name, text, &file); err != nil {
		return nil, err
	}
	h, err := file.build()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	for s, symbol := range file.Symbols {
		file.Symbols[s] = automaton.Canonical(symbol)
	}
	if file.Symbols == nil {
		file.Symbols = h.alphabet()
	}
	return &Task{Name: name, Symbols: file.Symbols, Source: text, written: h}, nil
}

func (file *machineFile) build() (*handWritten, error) {
	switch {
	case file.Version < 0 || file.Version > machineVersion:
		return nil, fmt.Errorf("the format's version is %d, and this nrm reads version %d", file.Version, machineVersion)
	case file.Start.text == "":
		return nil, errors.New(`name the first state, as in start = "u0"`)
	case file.Accepting == nil:
		return nil, errors.New(`name the accepting states, as in accepting = ["done"]`)
	case !slices.Contains([]string{"", "stay", "fail"}, file.Otherwise):
		return nil, spell.Unknown("value of otherwise", file.Otherwise, []string{"stay", "fail"})
	}
	h := newHandWritten(file.Start.text)
	for i, t := range file.Transitions {
		place := fmt.Sprintf("transition %d", i+1)
		guard, err := t.guard()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", place, err)
		}
		h.add(h.state(t.From.text), rule{place, guard, h.state(t.To.text), t.Reward})
	}
	if err := errors.Join(h.end(file.Accepting, automaton.Success), h.end(file.Failing, automaton.Failure)); err != nil {
		return nil, err
	}
	if err := h.checkStates(); err != nil {
		return nil, err
	}
	if file.Otherwise == "fail" {
		h.unmatched = h.terminal("failure", automaton.Failure)
	}
	if len(file.Symbols) > 0 {
		return h, ltlf.CheckSymbols(file.Symbols, h.atoms)
	}
	return h, nil
}

func (t *transition) guard() (*ltlf.Formula, error) {
	if t.From.text == "" || t.To.text == "" || t.When == "" {
		return nil, errors.New("it needs from, to and when")
	}
	if math.IsNaN(t.Reward) || math.IsInf(t.Reward, 0) {
		return nil, errors.New("the reward must be a finite number")
	}
	return parseGuard(t.When)
}

func parseGuard(text string) (*ltlf.Formula, error) {
	guard, err := ltlf.Parse(text, ltlf.Default)
	if err == nil && guard.Temporal() {
		err = fmt.Errorf("the guard %s is temporal, but a guard speaks of one step", guard)
	}
	return guard, err
}

// end makes states terminal.
func (h *handWritten) end(names []stateName, outcome automaton.Outcome) error {
	for _, name := range names {
		q, ok := h.index[name.text]
		if !ok {
			known := make([]string, len(h.states))
			for q, state := range h.states {
				known[q] = state.name
			}
			return fmt.Errorf("no transition leads to a terminal state: %w", spell.Unknown("state", name.text, known))
		}
		if cmp.Or(h.states[q].outcome, outcome) != outcome {
			return fmt.Errorf("state %s is both accepting and failing", name.text)
		}
		h.states[q].outcome = outcome
	}
	return nil
}

// checkStates refuses the shapes that a mistyped name makes.
func (h *handWritten) checkStates() error {
	if h.states[0].outcome != automaton.Running {
		return fmt.Errorf("the start state %s cannot be accepting or failing", h.states[0].name)
	}
	entered := map[int]bool{0: true}
	for _, state := range h.states {
		for _, r := range state.rules {
			entered[r.to] = true
		}
	}
	for q, state := range h.states {
		switch running := state.outcome == automaton.Running; {
		case running && len(state.rules) == 0:
			return fmt.Errorf("no transition leaves state %s, and it is neither accepting nor failing: is it mistyped?", state.name)
		case !running && len(state.rules) > 0:
			return fmt.Errorf("%s leaves state %s, where episodes end", state.rules[0].place, state.name)
		case !entered[q]:
			return fmt.Errorf("no transition leads to state %s (%s): is it mistyped?", state.name, state.rules[0].place)
		}
	}
	return nil
}

// EncodeTOML returns the file of a hand-written machine that runs the same
// episodes as a Graph. For an automaton.Machine m, pass m.Graph().
func EncodeTOML(g *automaton.Graph) ([]byte, error) {
	if g.States[0].Outcome != automaton.Running {
		return nil, errors.New("a machine's file cannot start in a state where episodes end")
	}
	file := machineFile{Version: machineVersion, Symbols: g.Symbols, Start: stateName{g.States[0].Name}, Accepting: []stateName{}}
	order, seen := []int{0}, map[int]bool{0: true}
	for i := 0; i < len(order); i++ {
		state := g.States[order[i]]
		name := stateName{state.Name}
		switch state.Outcome {
		case automaton.Success:
			file.Accepting = append(file.Accepting, name)
			continue
		case automaton.Failure:
			file.Failing = append(file.Failing, name)
			continue
		}
		matters := func(e automaton.Edge) bool { return e.To != order[i] || e.Reward != 0 }
		// A state needs some transition in the file, even if none matters.
		someMatter := slices.ContainsFunc(state.Edges, matters)
		for _, e := range state.Edges {
			if someMatter && !matters(e) {
				continue // what a step does when no guard holds
			}
			file.Transitions = append(file.Transitions, transition{name, stateName{g.States[e.To].Name}, ltlf.Guard(g, e), e.Reward})
			if !seen[e.To] {
				seen[e.To] = true
				order = append(order, e.To)
			}
		}
	}
	var text bytes.Buffer
	err := toml.NewEncoder(&text).Encode(file)
	return text.Bytes(), err
}
