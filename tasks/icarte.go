package tasks

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/nrm/nrm/ltlf"
)

// This file reads the text format of Toro Icarte's reward_machines, and its variants with plain
// numbers for rewards and no list of terminal states. Those programs hand each line to Python's eval; here nothing is run.

// icarteTransition matches (from, to, 'guard', reward), where the reward is Function(argument) or a number.
var icarteTransition = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\(\s*(-?\d+)\s*,\s*(-?\d+)\s*,\s*(?:'([^']*)'|"([^"]*)")\s*,\s*(?:(\w+)\s*\((.*)\)|([^(),]+))\s*,?\s*\)$`)
})

// looksLikeIcarte reports whether a text opens with a number and then a list or a transition, as no formula does.
func looksLikeIcarte(text string) bool {
	lines := firstLines(text, 2)
	if len(lines) < 2 {
		return false
	}
	_, err := strconv.Atoi(lines[0])
	return err == nil && strings.ContainsAny(lines[1][:1], "[(")
}

// stateNumber spells a number plainly, so that 01 and 1 are one state.
func stateNumber(text string) string {
	if n, err := strconv.Atoi(text); err == nil {
		return strconv.Itoa(n)
	}
	return text
}

// icarteReader holds a file's lines. endings.go makes a machine of them.
type icarteReader struct {
	start string
	// terminals is nil if the file has no list of them.
	terminals map[string]bool
	lines     []icarteLine
	// plain says that some reward is a plain number.
	plain bool
}

type icarteLine struct {
	from, to string
	rule
}

func parseIcarte(name, text string) (*Task, error) {
	var r icarteReader
	number := 0
	for line := range strings.Lines(text) {
		number++
		var err error
		switch line = withoutComment(line); {
		case line == "":
		case r.start == "":
			r.start = stateNumber(line)
		case r.terminals == nil && r.lines == nil && !strings.HasPrefix(line, "("):
			err = r.readTerminals(line)
		default:
			err = r.readTransition(line, fmt.Sprintf("line %d", number))
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, number, err)
		}
	}
	h, assumed := r.machine()
	if len(h.states[0].rules) == 0 {
		return nil, fmt.Errorf("%s: no transition leaves the start state %s", name, r.start)
	}
	return &Task{Name: name, Symbols: h.alphabet(), Source: text, Assumed: assumed, written: h}, nil
}

func (r *icarteReader) readTerminals(line string) error {
	malformed := errors.New("expected the list of terminal states, such as [2] or []")
	if !strings.HasPrefix(line, "[") || !strings.HasSuffix(line, "]") {
		return malformed
	}
	r.terminals = map[string]bool{}
	for _, state := range strings.FieldsFunc(line[1:len(line)-1], func(c rune) bool { return c == ',' || unicode.IsSpace(c) }) {
		if _, err := strconv.Atoi(state); err != nil {
			return malformed
		}
		r.terminals[stateNumber(state)] = true
	}
	if r.terminals[r.start] {
		return fmt.Errorf("the start state %s cannot be terminal", r.start)
	}
	r.terminals["-1"] = true // the number that reward_machines gives to all terminal states
	return nil
}

func (r *icarteReader) readTransition(line, place string) error {
	parts := icarteTransition().FindStringSubmatch(line)
	if parts == nil {
		return errors.New("expected a transition, such as (0,1,'f&!n',ConstantRewardFunction(0)) or (0,1,'f',0)")
	}
	from, to, function, argument := stateNumber(parts[1]), stateNumber(parts[2]), parts[5], strings.TrimSpace(parts[6]+parts[7])
	if r.terminals[from] {
		return nil
	}
	if function != "" && function != "ConstantRewardFunction" {
		return fmt.Errorf("%s depends on more than the symbols: only ConstantRewardFunction can be read", function)
	}
	reward, err := strconv.ParseFloat(argument, 64)
	if err != nil || math.IsNaN(reward) || math.IsInf(reward, 0) {
		return fmt.Errorf("the reward %q is not a finite number", argument)
	}
	guard, err := parseDNF(parts[3] + parts[4])
	if err != nil {
		return err
	}
	r.lines, r.plain = append(r.lines, icarteLine{from, to, rule{place: place, guard: guard, reward: reward}}), r.plain || function == ""
	return nil
}

// parseDNF reads a guard, which has no brackets, and in which capitals such as F are names.
func parseDNF(text string) (*ltlf.Formula, error) {
	var cubes []*ltlf.Formula
	for cube := range strings.SplitSeq(text, "|") {
		var literals []*ltlf.Formula
		for written := range strings.SplitSeq(cube, "&") {
			name := strings.TrimSpace(strings.TrimLeft(written, "! \t"))
			f := &ltlf.Formula{Op: ltlf.Atom, Name: name}
			switch {
			case name == "True":
				f = &ltlf.Formula{Op: ltlf.True}
			case name == "False":
				f = &ltlf.Formula{Op: ltlf.False}
			case name == "" || strings.ContainsFunc(name, func(c rune) bool { return c != '_' && !unicode.IsLetter(c) && !unicode.IsDigit(c) }):
				return nil, fmt.Errorf("cannot read the guard %q: it may hold only names, !, & and |", text)
			}
			literals = append(literals, literal(f, strings.Count(written, "!")%2 == 0))
		}
		cubes = append(cubes, join(ltlf.And, literals))
	}
	return join(ltlf.Or, cubes), nil
}
