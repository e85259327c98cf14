package tasks

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/spell"
	"github.com/nrm/nrm/internal/textfile"
	"github.com/nrm/nrm/ltlf"
)

// This file reads the control flow of Declare models, in the text format of RuM and Declare4Py.

// template is a kind of constraint. In its formula, a and b stand for the activities; one with none counts its activity.
type template struct{ name, formula string }

const (
	response            = "G(a -> F b)"
	precedence          = "G(b -> O a)"
	alternateResponse   = "G(a -> X(!a U b))"
	alternatePrecedence = "G(b -> Y(!b S a))"
	chainResponse       = "G(a -> X b)"
	chainPrecedence     = "G(b -> Y a)"
)

var templates = [...]template{
	{"Existence", ""}, {"Absence", ""}, {"Exactly", ""}, {"Init", "a"}, {"End", "F(a & last)"},
	{"Choice", "F a | F b"}, {"Exclusive Choice", "!(F a <-> F b)"},
	{"Responded Existence", "F a -> F b"}, {"Co-Existence", "F a <-> F b"},
	{"Response", response}, {"Precedence", precedence}, {"Succession", response + " & " + precedence},
	{"Alternate Response", alternateResponse}, {"Alternate Precedence", alternatePrecedence},
	{"Alternate Succession", alternateResponse + " & " + alternatePrecedence},
	{"Chain Response", chainResponse}, {"Chain Precedence", chainPrecedence}, {"Chain Succession", chainResponse + " & " + chainPrecedence},
	{"Not Responded Existence", "F a -> !F b"}, {"Not Co-Existence", "!(F a & F b)"},
	{"Not Response", "G(a -> !F b)"}, {"Not Precedence", "G(b -> !O a)"}, {"Not Succession", "G(a -> !F b)"},
	{"Not Chain Response", "G(a -> !X b)"}, {"Not Chain Precedence", "G(b -> !Y a)"}, {"Not Chain Succession", "G(a -> !X b)"},
}

// maxCount bounds the n of Existence n, whose formula nests three deep for each.
const maxCount = 1000

// findTemplate takes what comes before a constraint's bracket, and returns its template, or nil, and its count, or "".
// Case, spaces and hyphens vary between tools.
func findTemplate(head string) (found *template, count string) {
	const longest = 64
	if len(head) > longest {
		return nil, ""
	}
	plain := func(name string) string {
		return strings.ToLower(strings.Join(strings.FieldsFunc(name, func(c rune) bool { return strings.ContainsRune(" \t\u00a0-_", c) }), ""))
	}
	head = plain(head)
	name := strings.TrimRight(head, "0123456789")
	for i := range templates {
		if plain(templates[i].name) == name {
			return &templates[i], head[len(name):]
		}
	}
	return nil, ""
}

// looksLikeDeclare reports whether some line opens with a template and a bracket, as none of a formula does outside a comment.
func looksLikeDeclare(text string) bool {
	if strings.Contains(text, "/*") {
		return false
	}
	for line := range strings.Lines(text) {
		if head, rest, ok := strings.Cut(line, "["); ok && !strings.HasPrefix(rest, "]") && len(head) > 2 {
			if found, _ := findTemplate(head); found != nil {
				return true
			}
		}
	}
	return false
}

type declareModel struct {
	activities  []string
	constraints []string // as formulas
	length      int      // of those
}

func parseDeclare(name, text string) (*Task, error) {
	var model declareModel
	lines := strings.Split(text, "\n")
	// Activities come first, wherever they are declared.
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
		if words := strings.Fields(line); len(words) > 1 && strings.EqualFold(words[0], "activity") {
			model.activities, lines[i] = append(model.activities, strings.TrimSpace(lines[i][len(words[0]):])), ""
		}
	}
	written := map[string]bool{}
	model.activities = slices.DeleteFunc(model.activities, func(activity string) bool {
		repeated := written[activity]
		written[activity] = true
		return repeated
	})
	for i, line := range lines {
		if line == "" || strings.HasPrefix(line, "#") || strings.HasPrefix(line, "//") {
			continue
		}
		if err := model.add(line); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, i+1, err)
		}
	}
	if model.constraints == nil {
		return nil, fmt.Errorf("%s: the model has no constraint, such as Response[a, b]", name)
	}
	f, err := ltlf.Parse("("+strings.Join(model.constraints, ") & (")+")", ltlf.Default)
	if syntax, ok := errors.AsType[*ltlf.SyntaxError](err); ok {
		err = errors.New(syntax.Reason) // Its place is in no text that the user wrote.
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	activities := slices.Concat(model.activities, f.Atoms())
	if err := checkTellApart(activities); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return &Task{Name: name, Formula: keepWhole(f, distinct(activities)), Symbols: model.activities}, nil
}

// checkTellApart refuses two activities that would be one symbol, or that nobody could see to differ.
func checkTellApart(activities []string) error {
	first := map[string]string{}
	for _, activity := range activities {
		key := automaton.Canonical(textfile.PlainName(activity))
		other, seen := first[key]
		if seen && other != activity {
			return fmt.Errorf("the activities %+.80q and %+.80q cannot be told apart: spell them alike, or rename one", other, activity)
		}
		first[key] = activity
	}
	return nil
}

// keepWhole makes each activity hold in its own symbol alone. As a symbol, an activity named A+B is a set
// in which the atom A holds, so the activity A becomes A & !"A+B".
func keepWhole(f *ltlf.Formula, activities []string) *ltlf.Formula {
	partOf := map[string][]string{}
	for _, activity := range activities {
		for _, part := range automaton.Atoms(activity) {
			if part != activity {
				partOf[part] = append(partOf[part], activity)
			}
		}
	}
	exclusions := map[string]*ltlf.Formula{}
	for part, wholes := range partOf {
		exclusions[part] = literal(joinAtoms(ltlf.Or, wholes), false)
	}
	var rewrite func(f *ltlf.Formula) *ltlf.Formula
	rewrite = func(f *ltlf.Formula) *ltlf.Formula {
		if f.Op == ltlf.Atom && exclusions[f.Name] != nil {
			return apply(ltlf.And, f, exclusions[f.Name])
		}
		rewritten := &ltlf.Formula{Op: f.Op, Name: f.Name}
		for _, arg := range f.Args {
			rewritten.Args = append(rewritten.Args, rewrite(arg))
		}
		return rewritten
	}
	return rewrite(f)
}

func beyondControlFlow(what, text string) error {
	return fmt.Errorf("%s, %.80q, is beyond control flow: a step holds only an activity, with no data and no time", what, strings.TrimSpace(text))
}

// declaresAttributes reports whether a line binds attributes to an activity or gives their values.
// A line such as "Response: a, b" is a mistyped constraint.
func declaresAttributes(head string) bool {
	name, _, hasColon := strings.Cut(head, ":")
	t, _ := findTemplate(name)
	return hasColon && (t == nil || name == strings.ToLower(name))
}

// add reads a line that declares no activity.
func (d *declareModel) add(line string) error {
	head, rest, isConstraint := strings.Cut(line, "[")
	t, count := findTemplate(head)
	switch {
	case declaresAttributes(head):
		return nil // Only a condition could use them, and a condition is refused.
	case !isConstraint:
		return fmt.Errorf("expected an activity, as in activity a, or a constraint, as in Response[a, b], not %.80q", line)
	case t == nil:
		var names []string
		for _, t := range &templates {
			names = append(names, t.name)
		}
		return spell.Unknown("template", strings.TrimSpace(head), names)
	}
	fields := strings.Split(rest, "|")
	arguments, closed := strings.CutSuffix(strings.TrimSpace(fields[0]), "]")
	if !closed {
		return errors.New("expected ] after the activities, and then nothing but conditions after |")
	}
	binary, conditions := strings.Contains(t.formula, "b"), []string{"the activation condition", "the time condition"}
	if binary {
		conditions = slices.Insert(conditions, 1, "the correlation condition")
	}
	for i, field := range fields[1:] {
		if strings.TrimSpace(field) != "" {
			return beyondControlFlow(conditions[min(i, len(conditions)-1)], field)
		}
	}
	a, b, err := d.arguments(arguments, binary)
	if err != nil {
		return fmt.Errorf("%s: %w", t.name, err)
	}
	formula, err := t.instance(a, b, count)
	d.constraints, d.length = append(d.constraints, formula), d.length+len(formula)
	if d.length > textfile.MaxBytes {
		return fmt.Errorf("the model's formula is over %d MiB: %w", textfile.MaxBytes>>20, automaton.ErrLimit)
	}
	return err
}

// arguments returns a constraint's one or two activities. Where they are declared, their names may hold commas.
func (d *declareModel) arguments(text string, binary bool) (a, b string, err error) {
	names := []string{strings.TrimSpace(text)}
	if !slices.Contains(d.activities, names[0]) || binary {
		names = strings.Split(text, ",")
	}
	const mostCommas = 64 // since each is tried
	for i := 1; binary && len(names) > 2 && i < min(len(names), mostCommas); i++ {
		first, second := strings.Join(names[:i], ","), strings.Join(names[i:], ",")
		if slices.Contains(d.activities, strings.TrimSpace(first)) && slices.Contains(d.activities, strings.TrimSpace(second)) {
			names = []string{first, second}
		}
	}
	for i, name := range names {
		names[i] = strings.TrimSpace(name)
		switch {
		case slices.Contains(d.activities, names[i]):
		case strings.HasPrefix(names[i], "{"):
			return "", "", errors.New("a set of activities (branching) is not read: write the constraint as a formula")
		case d.activities != nil:
			return "", "", spell.Unknown("activity", names[i], d.activities)
		}
	}
	switch {
	case binary && len(names) == 2 && !slices.Contains(names, ""):
		return names[0], names[1], nil
	case binary:
		return "", "", errors.New("it takes two activities")
	case len(names) != 1 || names[0] == "":
		return "", "", errors.New("it takes one activity")
	}
	return names[0], "", nil
}

// instance returns the template's formula for some activities.
func (t *template) instance(a, b, count string) (string, error) {
	n, _ := strconv.Atoi(cmp.Or(count, "1"))
	formula := t.formula
	atLeast := func(n int) string { return strings.Repeat("F(a & X ", n-1) + "F a" + strings.Repeat(")", n-1) }
	switch {
	case formula != "" && count != "":
		return "", fmt.Errorf("%s takes no count", t.name)
	case a == b && !strings.Contains(t.name, "Chain"):
		return "", fmt.Errorf("%s of an activity with itself depends on whether a step can answer itself: write it as a formula", t.name)
	case n == 0:
		return "", fmt.Errorf("the count of %s starts at 1", t.name)
	case n > maxCount:
		return "", fmt.Errorf("the count of %s is over %d: %w", t.name, maxCount, automaton.ErrLimit)
	case t.name == "Existence":
		formula = atLeast(n)
	case t.name == "Absence":
		formula = "!" + atLeast(n)
	case t.name == "Exactly":
		formula = atLeast(n) + " & !" + atLeast(n+1)
	}
	return strings.NewReplacer("last", "last", "a", strconv.Quote(a), "b", strconv.Quote(b)).Replace(formula), nil
}
