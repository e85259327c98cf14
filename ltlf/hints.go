package ltlf

import (
	"fmt"
	"strconv"
	"strings"
)

// A hint offers only what keeps a meaning that the text could have had. Where it could have had several, it names each.

// quotingHint is for a missing operand, when an operator beside the gap may have been meant as an atom.
func (p *parser) quotingHint() string {
	var words []string
	for _, t := range []token{p.previous, p.token} {
		isWord := t.op >= Next && t.op <= Since && p.spelling(t) == t.op.String()
		if isWord && (t == p.token || t.op.unary()) {
			words = append(words, strconv.Quote(t.op.String()))
		}
	}
	if words == nil {
		return ""
	}
	return "write " + strings.Join(words, " or ") + " for an atom"
}

// operatorHint is for two formulas with no operator between them.
func (p *parser) operatorHint() string {
	for _, t := range []token{p.token, p.previous} {
		if t.op != Atom || p.spelling(t) != t.name {
			continue
		}
		if op, _ := prefixOperator(t.name, Next, Since); p.dialect == Spot && op.Past() && op.String() == t.name {
			return "spot has no past operators; the default dialect has them, and reads a bare X as strong"
		}
		if advice := adviceFor(t.name); advice != "" {
			return advice
		}
	}
	if p.previous.op == Atom && p.token.op == Atom && len(p.previous.name) > 1 && len(p.token.name) > 1 {
		return "a name that holds spaces needs double quotes; " + operatorList
	}
	return operatorList
}

// adviceFor says how to write the operator for which an atom's name may have been meant, or returns "".
func adviceFor(name string) string {
	if name == "V" {
		return "write R if V is release, or | if it is or"
	}
	if spelling, ok := map[string]string{
		"not": "!", "and": "&", "or": "|", "implies": "->", "iff": "<->", "xor": "!(a <-> b)", "wx": "WX",
		"eventually": "F", "finally": "F", "always": "G", "globally": "G", "until": "U", "u": "U", "release": "R",
		"once": "O", "historically": "H", "since": "S",
	}[strings.ToLower(name)]; ok {
		return fmt.Sprintf("write %s for %s", spelling, name)
	}
	switch strings.ToLower(name) {
	case "next", "n":
		return "write X for the strong next, or WX for the weak"
	case "yesterday", "previous", "previously":
		return "write Y for the previous step (WY if there need be none), or O for any step so far"
	}
	return ""
}
