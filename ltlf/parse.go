package ltlf

import (
	"fmt"
	"strings"

	"github.com/nrm/nrm/automaton"
)

const (
	// MaxSize bounds the operators and atoms of a formula. The largest formulas
	// of the published benchmarks have some tens of thousands.
	MaxSize = 1_000_000
	// MaxDepth bounds nesting, since every stage recurses on it. Generated
	// formulas that bracket each conjunct reach a few thousand.
	MaxDepth = 10_000
)

// Parse reads a formula. A fault in the text is a *SyntaxError; a formula past
// MaxSize or MaxDepth is an error that wraps automaton.ErrLimit.
func Parse(text string, dialect Dialect) (*Formula, error) {
	lines, err := parse(lexer{text: text, dialect: dialect}, false)
	if err != nil {
		return nil, err
	}
	return lines[0].Formula, nil
}

// Line is one formula of a text.
type Line struct {
	*Formula
	// Number is that of the line on which it starts, counted from 1.
	Number int
}

// ParseLines is Parse for a text that holds either one formula, which may span lines, or several, each on a line of its own.
func ParseLines(text string, dialect Dialect) ([]Line, error) {
	return parse(lexer{text: text, dialect: dialect}, true)
}

// Requote takes a formula that String wrote before there were past operators, and returns it with quotes around
// the atoms that now need them, such as Open and S. It returns any other text as it is: no text has both readings.
func Requote(text string) string {
	lines, err := parse(lexer{text: text, noPast: true}, false)
	if err != nil {
		return text
	}
	return lines[0].String()
}

func parse(l lexer, several bool) (lines []Line, err error) {
	defer func() {
		switch fault := recover().(type) {
		case nil:
		case *SyntaxError:
			lines, err = nil, fault
			if l.dialect != Prefix {
				suggestPrefix(fault, several)
			}
		case tooLarge:
			lines, err = nil, fmt.Errorf("the formula %s: %w", fault, automaton.ErrLimit)
		default:
			panic(fault)
		}
	}()
	p := parser{lexer: l}
	p.advance()
	if p.token.op == endOfText {
		p.fail(0, "", "there is no formula")
	}
	for number, counted := 1, 0; p.token.op != endOfText; {
		start := p.token.start
		number, counted = number+strings.Count(p.text[counted:start], "\n"), start
		f := p.formula()
		more := p.token.op != endOfText
		continues := p.dialect != Prefix && p.token.op.binary() && p.token.op <= xor
		if more && (!several || p.token.op == closeBracket || continues || !strings.Contains(p.text[p.previous.end:p.token.start], "\n")) {
			p.unexpected()
		}
		// Beside a formula that spans lines, a new one is as likely to be the rest of it, less an operator.
		if (more || lines != nil) && strings.Contains(p.text[start:p.previous.end], "\n") {
			p.fail(start, "put each task on one line, or add the operator that is missing between two lines", "this formula spans lines, and is one of several")
		}
		lines = append(lines, Line{f, number})
	}
	return lines, nil
}

// formula reads as much as makes one formula.
func (p *parser) formula() *Formula {
	start := p.token.start
	p.starts = nil
	var f *Formula
	if p.dialect == Prefix {
		f = p.prefixFormula()
	} else {
		f = p.binary(1)
	}
	p.measure(f, 1)
	if p.dialect != LTLf2DFA || !f.has(Op.Past) {
		return f
	}
	// To ltlf2dfa a formula is of the future or of the past, and one of the past is read at the last step.
	if f.has(Op.Future) {
		p.fail(start, "the default dialect mixes them, and reads a formula at the first step", "%s does not mix past and future operators", p.dialect)
	}
	for _, atom := range p.starts {
		*atom = *apply(WeakYesterday, apply(False))
	}
	f = apply(Eventually, apply(And, apply(Last), f))
	p.measure(f, 1)
	return f
}

// tooLarge is the panic that refuses a formula for its size.
type tooLarge string

type parser struct {
	lexer
	previous token
	// starts holds the atoms that a past formula of ltlf2dfa takes for the first step.
	starts []*Formula
	// operands and nesting bound the parser's own work, and size the tree that it returns.
	operands, nesting, size int
}

func checkLimits(size, depth int) {
	if size > MaxSize {
		panic(tooLarge(fmt.Sprintf("has over %d operators and atoms", MaxSize)))
	}
	if depth > MaxDepth {
		panic(tooLarge(fmt.Sprintf("is nested over %d deep", MaxDepth)))
	}
}

// measure checks the finished tree, which chains make deeper than the brackets show.
func (p *parser) measure(f *Formula, depth int) {
	p.size++
	checkLimits(p.size, depth)
	for _, arg := range f.Args {
		p.measure(arg, depth+1)
	}
}

func (p *parser) take() token {
	p.previous = p.token
	p.advance()
	return p.previous
}

// binding returns how the current token binds, if it is a binary operator.
func (p *parser) binding() binding {
	if !p.token.op.binary() || p.token.op > xor {
		return binding{}
	}
	return bindings[p.dialect][p.token.op]
}

// binary reads a formula whose operators all bind at least as tightly as level.
func (p *parser) binary(level int) *Formula {
	f := p.operand()
	for b := p.binding(); b.level >= level; b = p.binding() {
		var operators []token
		operands := []*Formula{f}
		for p.binding().level == b.level {
			operators = append(operators, p.take())
			p.checkChain(b.grouping, operators)
			operands = append(operands, p.binary(b.level+1))
		}
		f = group(b.grouping, operators, operands)
	}
	return f
}

// checkChain refuses the newest operator of a chain if tools disagree on how it groups.
func (p *parser) checkChain(g grouping, operators []token) {
	first, newest := operators[0], operators[len(operators)-1]
	if g == noChain && len(operators) > 1 || g == toRightUnmixed && first.op != newest.op {
		p.fail(newest.start,
			fmt.Sprintf("write (a %[1]s b) %[2]s c or a %[1]s (b %[2]s c), or choose the tool's dialect", first.op, newest.op),
			"tools disagree on how %s groups after %s", newest.op, first.op)
	}
}

func group(g grouping, operators []token, operands []*Formula) *Formula {
	last := len(operands) - 1
	switch {
	case g == flat:
		return apply(operators[0].op, operands...)
	case g == allEqual && last > 1:
		pairs := make([]*Formula, last)
		for i := range pairs {
			pairs[i] = apply(Iff, operands[i], operands[i+1])
		}
		return apply(And, pairs...)
	case g == toLeft:
		f := operands[0]
		for i, operator := range operators {
			f = applyBinary(operator.op, f, operands[i+1])
		}
		return f
	}
	f := operands[last]
	for i := last - 1; i >= 0; i-- {
		f = applyBinary(operators[i].op, operands[i], f)
	}
	return f
}

func applyBinary(op Op, left, right *Formula) *Formula {
	switch op {
	case xor:
		return apply(Not, apply(Iff, left, right))
	case pastRelease:
		return apply(Not, apply(Since, apply(Not, left), apply(Not, right)))
	}
	return apply(op, left, right)
}

// operand reads a constant, an atom, a bracketed formula, or a unary operator and its operand.
func (p *parser) operand() *Formula {
	p.nesting++
	defer func() { p.nesting-- }()
	if p.token.op != openBracket {
		p.operands++
	}
	// A level of the tree takes at most an operator and a bracket.
	checkLimits(p.operands, p.nesting/2)
	switch t := p.token; {
	case t.op <= Atom:
		p.take()
		f := &Formula{Op: t.op, Name: t.name}
		if p.dialect == LTLf2DFA && p.spelling(t) == "start" {
			p.starts = append(p.starts, f)
		}
		if t.negated {
			return apply(Not, f)
		}
		return f
	case t.op.unary():
		p.take()
		if t.window != nil {
			p.operands += max(t.window.from, t.window.to)
			return t.window.unroll(t.op, p.operand())
		}
		return apply(t.op, p.operand())
	case t.op == openBracket:
		p.take()
		f := p.binary(1)
		if p.token.op == endOfText {
			p.fail(t.start, "", "this bracket is never closed")
		}
		if p.token.op != closeBracket {
			p.unexpected()
		}
		p.take()
		return f
	case t.op == endOfText:
		p.fail(t.start, p.quotingHint(), "expected a formula after %s", p.spelling(p.previous))
	}
	p.fail(p.token.start, p.quotingHint(), "expected a formula before %s", p.spelling(p.token))
	return nil
}

// unexpected refuses the token that follows a whole formula.
func (p *parser) unexpected() {
	if p.token.op == closeBracket {
		p.fail(p.token.start, "", "this bracket closes nothing")
	}
	if p.dialect == Prefix {
		p.fail(p.token.start, prefixHint, "the formula is whole before %s", p.spelling(p.token))
	}
	p.fail(p.token.start, p.operatorHint(), "expected an operator before %s", p.spelling(p.token))
}
