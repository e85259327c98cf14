package tasks

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/ltlf"
)

// This file reads the Hanoi Omega-Automata format (Babiak et al., CAV 2015). finite.go gives it a meaning on finite traces.

// maxLabels bounds the operators and atoms in an automaton's distinct labels, which aliases can make exponential in the text.
const maxLabels = 1 << 25

// hoa is an automaton as its file gives it. A move Accepts if it has the mark itself.
type hoa struct {
	*nfaBuilder
	tool, name string
	atoms      []*ltlf.Formula
	aliases    []*ltlf.Formula
	properties []string
	// condition is the text of the acceptance condition, and marked holds the states in its one set.
	condition string
	marked    map[int]bool
}

type hoaReader struct {
	*hoaLexer
	hoa
	states, sets int
	// set is the number of the condition's one set.
	set     int
	aliasOf map[string]label
	// atomOf holds the atoms by number. An alias may use them before AP names them.
	atomOf         map[int]*ltlf.Formula
	inBody         bool
	depth, written int
}

// label is a guard, and its size with every alias written out.
type label struct {
	*ltlf.Formula
	size int
}

func looksLikeHOA(text string) (looks bool) {
	defer catchHOAFault("", new(error))
	return strings.HasPrefix(text[(&hoaLexer{text: text}).skipBlanks(0):], "HOA:")
}

func catchHOAFault(name string, err *error) {
	switch fault := recover().(type) {
	case nil:
	case hoaFault:
		*err = fmt.Errorf("%s:%d: %w", name, fault.line, fault.err)
	default:
		panic(fault)
	}
}

// parseHOA reads each automaton of a stream.
func parseHOA(name, text string) (all []placed, err error) {
	defer catchHOAFault(name, &err)
	l := &hoaLexer{text: text, line: 1}
	for l.take(); l.token != "" || all == nil; {
		start, line := l.start, l.line
		r := hoaReader{
			hoaLexer: l, hoa: hoa{nfaBuilder: newNFABuilder(), marked: map[int]bool{}},
			states: math.MaxInt32, aliasOf: map[string]label{}, atomOf: map[int]*ltlf.Formula{},
		}
		r.header()
		r.body()
		t, err := r.task(name)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, line, err)
		}
		t.Source = text[start:l.start]
		all = append(all, placed{t, line})
	}
	return all, nil
}

func (r *hoaReader) header() {
	r.demand("HOA:")
	if r.token != "v1" && !strings.HasPrefix(r.token, "v1.") {
		r.expected("the version v1")
	}
	r.take()
	seen := map[string]bool{}
	var starts []int
	for r.token != "--BODY--" {
		item := r.token
		if !strings.HasSuffix(item, ":") || item == "State:" || item == "HOA:" {
			r.expected("a header or --BODY--")
		}
		if seen[item] && slices.Contains([]string{"States:", "AP:", "Acceptance:"}, item) {
			r.fail("%s is given twice", item)
		}
		seen[item] = true
		if item == "Start:" {
			r.take()
			starts = append(starts, r.target())
		} else {
			r.item()
		}
	}
	switch {
	case !seen["Acceptance:"]:
		r.fail("the header has no Acceptance:")
	case starts == nil && r.states > 0:
		r.fail("the header has no Start:")
	case starts != nil && slices.Max(starts) >= r.states:
		r.fail("the start %d is not among the %d states", slices.Max(starts), r.states)
	}
	for _, q := range starts {
		r.Starts = append(r.Starts, r.state(strconv.Itoa(q)))
	}
	for number, atom := range r.atomOf {
		if atom.Name == "" {
			r.fail("an alias uses the proposition %d, and AP: lists %d", number, len(r.atoms))
		}
	}
	r.inBody = true
	r.take()
}

func (r *hoaReader) item() {
	switch item := r.take(); item {
	case "States:":
		r.states = r.number("the number of states", math.MaxInt32)
	case "AP:":
		r.propositions()
	case "Alias:":
		if _, taken := r.aliasOf[r.token]; taken || !strings.HasPrefix(r.token, "@") {
			r.expected("a new name that starts with @")
		}
		name := r.take()
		r.aliasOf[name] = r.sum()
		r.spend(r.aliasOf[name].size)
		r.aliases = append(r.aliases, r.aliasOf[name].Formula)
	case "Acceptance:":
		r.acceptance()
	case "name:":
		r.name = r.quoted()
	case "tool:":
		r.tool = r.quoted()
		r.values()
	case "properties:":
		negated := false
		for _, value := range r.values() {
			if !negated {
				r.properties = append(r.properties, value)
			}
			negated = value == "!"
		}
	default:
		if unicode.IsUpper(rune(item[0])) { // which the format reserves for headers that change the meaning
			r.fail("unknown header %.40s", item)
		}
		r.values()
	}
}

func (r *hoaReader) values() (values []string) {
	for !r.atItem() {
		values = append(values, r.take())
	}
	return values
}

func (r *hoaReader) propositions() {
	named := map[string]bool{}
	for i := range r.number("the number of propositions", math.MaxInt32) {
		atom := r.atom(i)
		atom.Name = r.quoted()
		if atom.Name == "" || !utf8.ValidString(atom.Name) || named[atom.Name] {
			r.fail("the proposition %d, %.40q, needs a name of its own, in UTF-8", i, atom.Name)
		}
		r.atoms, named[atom.Name] = append(r.atoms, atom), true
	}
}

func (r *hoaReader) atom(number int) *ltlf.Formula {
	if r.atomOf[number] == nil {
		r.atomOf[number] = &ltlf.Formula{Op: ltlf.Atom}
	}
	return r.atomOf[number]
}

func (r *hoaReader) acceptance() {
	line := r.line
	r.sets, r.set = r.number("the number of acceptance sets", math.MaxInt32), -1
	values := r.values()
	written := strings.Join(values, "")
	r.condition = strings.Join(slices.DeleteFunc(values, func(v string) bool { return v == "(" || v == ")" }), "")
	number, isInf := strings.CutPrefix(r.condition, "Inf")
	switch set, err := strconv.Atoi(number); {
	case isInf && err == nil && 0 <= set && set < r.sets:
		r.set = set
	case r.condition == "t" || r.condition == "f":
	case isInf && err == nil || !strings.Contains(written, "Inf(") && !strings.Contains(written, "Fin("):
		panic(hoaFault{line, fmt.Errorf("cannot read the acceptance condition %.80q over %d sets", written, r.sets)})
	default:
		panic(hoaFault{line, infinite("its acceptance condition %.80s speaks of what recurs for ever, and only Inf(0), t and f can mark where a trace may end", written)})
	}
}

// target reads the number of a state.
func (r *hoaReader) target() int {
	q := r.number("a state", r.states)
	if r.token == "&" {
		r.fail("the automaton is alternating, which is not read: remove the alternation first")
	}
	return q
}

func (r *hoaReader) body() {
	listed := map[int]bool{}
	for r.skip("State:") {
		line := r.line
		guard := r.guard()
		name := strconv.Itoa(r.number("a state", r.states))
		q := r.state(name)
		if listed[q] {
			panic(hoaFault{line, fmt.Errorf("state %s is listed twice", name)})
		}
		if r.atString() {
			r.take()
		}
		listed[q], r.marked[q] = true, r.marks()
		r.edges(q, guard)
	}
	if r.token == "--ABORT--" {
		r.fail("the tool that wrote this automaton gave up on it")
	}
	r.demand("--END--")
}

// edges reads those of one state, which has a guard for them all or else -1.
func (r *hoaReader) edges(q, common int) {
	var moves []ltlf.Move
	implicit := common < 0 && r.token != "["
	for r.token == "[" || r.atNumber() {
		if (r.token == "[") != (common < 0 && !implicit) {
			r.fail("a label goes on the state, on each of its edges, or on none")
		}
		moves = append(moves, ltlf.Move{Guard: max(common, r.guard()), To: r.state(strconv.Itoa(r.target())), Accepts: r.marks()})
	}
	r.States[q] = moves
	if !implicit || moves == nil {
		return
	}
	if len(r.atoms) > 30 || len(moves) != 1<<len(r.atoms) {
		r.fail("a state with no labels needs an edge for each set of the %d propositions, and the one above has %d", len(r.atoms), len(moves))
	}
	for set := range moves {
		var literals []*ltlf.Formula
		for i, atom := range r.atoms {
			literals = append(literals, literal(atom, set>>i&1 == 1))
		}
		moves[set].Guard = r.add(fmt.Sprint("set ", set), label{join(ltlf.And, literals), 2 * len(literals)})
	}
}

// marks reads any acceptance sets, and reports whether the condition's own is among them.
func (r *hoaReader) marks() (marked bool) {
	if r.skip("{") {
		for !r.skip("}") {
			marked = r.number("an acceptance set", r.sets) == r.set || marked
		}
	}
	return marked
}

// guard reads any label, and returns its number or -1.
func (r *hoaReader) guard() int {
	start := r.start
	if !r.skip("[") {
		return -1
	}
	l := r.sum()
	text := r.text[start:r.start]
	r.demand("]")
	return r.add(text, l)
}

func (r *hoaReader) add(text string, l label) int {
	number, added := r.nfaBuilder.guard(text, l.Formula)
	if added {
		r.spend(l.size)
	}
	return number
}

func (r *hoaReader) spend(size int) {
	if r.written += size; r.written > maxLabels || size > ltlf.MaxSize {
		r.fail("a label has over %d operators and atoms, or all have over %d: %w", ltlf.MaxSize, maxLabels, automaton.ErrLimit)
	}
}

func (r *hoaReader) sum() label {
	return r.chain(ltlf.Or, func() label { return r.chain(ltlf.And, r.operand) })
}

func (r *hoaReader) chain(op ltlf.Op, operand func() label) (l label) {
	var args []*ltlf.Formula
	for more := true; more; more = r.skip(op.String()) {
		arg := operand()
		args, l.size = append(args, arg.Formula), min(l.size+arg.size, maxLabels)
	}
	return label{join(op, args), l.size + min(len(args)-1, 1)}
}

func (r *hoaReader) operand() label {
	if r.depth++; r.depth > ltlf.MaxDepth {
		r.fail("a label is nested over %d deep: %w", ltlf.MaxDepth, automaton.ErrLimit)
	}
	defer func() { r.depth-- }()
	switch {
	case r.atNumber() && r.inBody:
		return label{r.atom(r.number("a proposition", len(r.atoms))), 1}
	case r.atNumber():
		return label{r.atom(r.number("a proposition", math.MaxInt32)), 1}
	case r.skip("t"):
		return label{join(ltlf.And, nil), 1}
	case r.skip("f"):
		return label{join(ltlf.Or, nil), 1}
	case r.skip("!"):
		arg := r.operand()
		return label{literal(arg.Formula, false), arg.size + 1}
	case r.skip("("):
		l := r.sum()
		r.demand(")")
		return l
	}
	l, ok := r.aliasOf[r.token]
	if !ok {
		r.expected("a proposition's number, a known alias, t or f")
	}
	r.take()
	return l
}
