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

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/ltlf"
)

// This file reads the text format of Toro Icarte's reward_machines. That
// program hands each line to Python's eval; here nothing is run.

// icarteTransition matches (from, to, 'guard', Function(argument)).
var icarteTransition = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\(\s*(-?\d+)\s*,\s*(-?\d+)\s*,\s*(?:'([^']*)'|"([^"]*)")\s*,\s*(\w+)\s*\((.*)\)\s*,?\s*\)$`)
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

type icarteReader struct {
	h         *handWritten
	terminals map[string]bool
	success   int
}

func parseIcarte(name, text string) (*Task, error) {
	var r icarteReader
	number := 0
	for line := range strings.Lines(text) {
		number++
		var err error
		switch line = withoutComment(line); {
		case line == "":
		case r.h == nil:
			r.h = newHandWritten(stateNumber(line))
			r.h.ordered = true
			r.success = r.h.terminal("success", automaton.Success)
			r.h.unmatched = r.h.terminal("failure", automaton.Failure)
		case r.terminals == nil:
			err = r.readTerminals(line)
		default:
			err = r.readTransition(line, fmt.Sprintf("line %d", number))
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, number, err)
		}
	}
	if len(r.h.states[0].rules) == 0 {
		return nil, fmt.Errorf("%s: no transition leaves the start state %s", name, r.h.states[0].name)
	}
	return &Task{Name: name, written: r.h}, nil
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
	if start := r.h.states[0].name; r.terminals[start] {
		return fmt.Errorf("the start state %s cannot be terminal", start)
	}
	r.terminals["-1"] = true // the number that reward_machines gives to all terminal states
	return nil
}

func (r *icarteReader) readTransition(line, place string) error {
	parts := icarteTransition().FindStringSubmatch(line)
	if parts == nil {
		return errors.New("expected a transition, such as (0,1,'f&!n',ConstantRewardFunction(0))")
	}
	from, to, function, argument := stateNumber(parts[1]), stateNumber(parts[2]), parts[5], strings.TrimSpace(parts[6])
	if r.terminals[from] {
		return nil
	}
	if function != "ConstantRewardFunction" {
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
	q, target := r.h.state(from), r.h.unmatched
	if !r.terminals[to] {
		target = r.h.state(to)
	} else if reward > 0 {
		target = r.success
	}
	r.h.add(q, rule{place, guard, target, reward})
	return nil
}

// parseDNF reads a guard, which has no brackets, and in which capitals such as F are names.
func parseDNF(text string) (*ltlf.Formula, error) {
	join := func(op ltlf.Op, args []*ltlf.Formula) *ltlf.Formula {
		if len(args) == 1 {
			return args[0]
		}
		return &ltlf.Formula{Op: op, Args: args}
	}
	var cubes []*ltlf.Formula
	for cube := range strings.SplitSeq(text, "|") {
		var literals []*ltlf.Formula
		for literal := range strings.SplitSeq(cube, "&") {
			name := strings.TrimSpace(strings.TrimLeft(literal, "! \t"))
			f := &ltlf.Formula{Op: ltlf.Atom, Name: name}
			switch {
			case name == "True":
				f = &ltlf.Formula{Op: ltlf.True}
			case name == "False":
				f = &ltlf.Formula{Op: ltlf.False}
			case name == "" || strings.ContainsFunc(name, func(c rune) bool { return c != '_' && !unicode.IsLetter(c) && !unicode.IsDigit(c) }):
				return nil, fmt.Errorf("cannot read the guard %q: it may hold only names, !, & and |", text)
			}
			if strings.Count(literal, "!")%2 == 1 {
				f = &ltlf.Formula{Op: ltlf.Not, Args: []*ltlf.Formula{f}}
			}
			literals = append(literals, f)
		}
		cubes = append(cubes, join(ltlf.And, literals))
	}
	return join(ltlf.Or, cubes), nil
}
