package ltlf

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// constant returns the constant that a word spells, in any case.
func constant(word string) (Op, bool) {
	for op := True; op <= Last; op++ {
		if strings.EqualFold(word, spellings[op]) {
			return op, true
		}
	}
	if word == "0" {
		return False, true
	}
	return True, word == "1"
}

// prefixOperator returns the operator from first to last whose letters begin a word.
func prefixOperator(word string, first, last Op) (Op, bool) {
	for op := first; op <= last; op++ {
		if strings.HasPrefix(word, spellings[op]) {
			return op, true
		}
	}
	return 0, false
}

// splitOperators cuts the unary operators off the front of a word: "GFa" gives "G F " and "a".
func splitOperators(word string) (operators, rest string) {
	var b strings.Builder
	for {
		op, ok := prefixOperator(word, Next, Historically)
		if !ok {
			return b.String(), word
		}
		b.WriteString(op.String() + " ")
		word = word[len(op.String()):]
	}
}

// gluedBinary returns the offset of the operator in a word such as aUb or p1Rp2, or 0.
func gluedBinary(word string) int {
	variable := func(s string) bool {
		return s != "" && 'a' <= s[0] && s[0] <= 'z' && strings.Trim(s[1:], "0123456789") == ""
	}
	if i := strings.IndexAny(word, "URWMS"); i > 0 && variable(word[:i]) && variable(word[i+1:]) {
		return i
	}
	return 0
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

// isPlainAtom reports whether the default syntax reads a word as an atom.
func isPlainAtom(word string) bool {
	_, isConstant := constant(word)
	op, prefixed := prefixOperator(word, Next, Since)
	isOperator := prefixed && (op.unary() || len(word) == 1)
	return !isConstant && !isOperator && !isDigit(word[0]) && gluedBinary(word) == 0 && !looksNegated(word)
}

// spellsPast reports whether a word is no plain atom only because of the past operators.
func spellsPast(word string) bool {
	op, _ := prefixOperator(word, Next, Historically)
	return op.Past() || word == Since.String() || word[gluedBinary(word)] == 'S'
}

// overlines are the combining overline and macron, which Spot reads after an atom as its negation.
const overlines = "\u0305\u0304"

// looksNegated reports whether a word has an overline, or is one letter with a macron. In a longer word a macron is an accent.
func looksNegated(word string) bool {
	_, first := utf8.DecodeRuneInString(word)
	return strings.Contains(word, "\u0305") || word[first:] == "\u0304"
}

// word reads the token that begins a word, which may be less than all of it.
func (l *lexer) word(start int, word string) token {
	letter, isLetter := prefixLetters[word]
	switch {
	case l.dialect == Prefix && isLetter:
		return token{op: letter, end: start + len(word)}
	case l.dialect == Spot:
		return l.spotWord(start)
	case looksNegated(word):
		l.fail(start, `write ! for negation, or put the atom in quotes`, "an overline is negation to Spot, and part of a name to other tools")
	case l.dialect == LTLf2DFA || l.dialect == Lydia:
		return l.lowerCaseWord(start, word)
	}
	if isPlainAtom(word) || l.noPast && spellsPast(word) {
		return token{op: Atom, name: word, end: start + len(word)}
	}
	if op, ok := constant(word); ok {
		return token{op: op, end: start + len(word)}
	}
	l.refuseDigit(start, word)
	if i := gluedBinary(word); i > 0 {
		l.fail(start, fmt.Sprintf("write %s %c %s for the operator, or %q for an atom", word[:i], word[i], word[i+1:], word),
			"%s is an atom to some tools, and holds an operator to others", word)
	}
	if operators, rest := splitOperators(word); operators != "" && rest != "" {
		l.fail(start, fmt.Sprintf("write %s%s for the operator, or %q for an atom", operators, rest, word),
			"%s is an atom to some tools, and starts with an operator to others", word)
	}
	op, _ := prefixOperator(word, Next, Since)
	return l.operator(start, op)
}

func (l *lexer) refuseDigit(start int, word string) {
	if isDigit(word[0]) {
		l.fail(start, fmt.Sprintf("write %q for an atom", word), "a name cannot start with a digit")
	}
}

// lowerCaseWord reads for the dialects in which every capital is an operator.
func (l *lexer) lowerCaseWord(start int, word string) token {
	if op, ok := constant(word); ok {
		return token{op: op, end: start + len(word)}
	}
	switch i := strings.IndexFunc(word, unicode.IsUpper); {
	case i > 0:
		return l.lowerCaseWord(start, word[:i])
	case i < 0 && l.dialect == Lydia && word == "tt":
		return token{op: True, end: start + len(word)}
	case i < 0 && l.dialect == Lydia && (word == "ff" || word == "end"): // end holds at no step of a trace
		return token{op: False, end: start + len(word)}
	case i < 0:
		l.refuseDigit(start, word)
		return token{op: Atom, name: word, end: start + len(word)}
	case l.dialect == Lydia && word[0] == 'V':
		return token{op: Release, end: start + 1}
	case l.dialect == LTLf2DFA && word[0] == 'P' && (word == "P" || !unicode.IsLower(rune(word[1]))):
		return token{op: pastRelease, end: start + 1}
	}
	op, ok := prefixOperator(word, Next, Since)
	if !ok || op == WeakUntil || op == StrongRelease || l.dialect == Lydia && (op == WeakNext || op.Past()) {
		l.fail(start, fmt.Sprintf("if it is an atom, write %q", word), "%s has no operator %s, and its atoms are in lower case", l.dialect, word)
	}
	if rest := word[len(op.String()):]; l.dialect == LTLf2DFA && rest != "" && unicode.IsLower(rune(rest[0])) {
		l.fail(start, fmt.Sprintf("write %s %s for the operator, or %q for an atom", op, rest, word), "%s needs a space after an operator", l.dialect)
	}
	return l.operator(start, op)
}

// operator reads the letters of an operator, and the [!] that may follow an X.
func (l *lexer) operator(start int, op Op) token {
	t := token{op: op, end: start + len(op.String())}
	if op != Next {
		return t
	}
	if strings.HasPrefix(l.text[t.end:], "[!]") {
		l.markedNext, t.end = start+1, t.end+len("[!]")
	} else {
		l.bareNext = start + 1
		if l.dialect == Lydia {
			t.op = WeakNext
		}
	}
	if l.dialect == Default && l.bareNext > 0 && l.markedNext > 0 {
		l.fail(l.bareNext-1, "write WX for the weak next and X for the strong, or choose the dialect spot or lydia",
			"a bare X is strong here, but weak in the tools that write X[!]")
	}
	return t
}
