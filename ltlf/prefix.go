package ltlf

// This file reads formulas in prefix notation, as LBT, Spot's --lbt and Lang2LTL write them.

// prefixLetters holds the words that are operators or constants in prefix notation alone.
var prefixLetters = map[string]Op{"i": Implies, "e": Iff, "t": True, "f": False, "V": Release}

// prefixFormula reads an operator, and then as many formulas as it takes.
func (p *parser) prefixFormula() *Formula {
	p.nesting++
	defer func() { p.nesting-- }()
	p.operands++
	checkLimits(p.operands, p.nesting)
	t := p.token
	switch t.op {
	case endOfText:
		p.fail(t.start, prefixHint, "expected another operand after %s", p.spelling(p.previous))
	case openBracket, closeBracket:
		p.fail(t.start, "leave out the dialect for a formula such as F(a & b)", "prefix notation has no brackets")
	}
	p.take()
	switch {
	case t.op <= Atom:
		return &Formula{Op: t.op, Name: t.name}
	case t.op.unary():
		return apply(t.op, p.prefixFormula())
	}
	left := p.prefixFormula()
	return applyBinary(t.op, left, p.prefixFormula())
}

const prefixHint = `each operator comes before its operands, as in & F a F b; write "e", "f", "i" or "t" for an atom of that name`

// suggestPrefix replaces the hint of a fault if the whole text is right in prefix notation.
func suggestPrefix(fault *SyntaxError, several bool) {
	_, err := parse(lexer{text: fault.Text, dialect: Prefix}, several)
	if err == nil {
		fault.Hint = "the operators come before their operands here, as in LBT and Lang2LTL: choose the prefix dialect"
	}
}
