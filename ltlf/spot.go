package ltlf

import (
	"cmp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// This file holds what only Spot's syntax has.

// spotSign reads a sign that starts at an offset, if it is one of Spot's own.
func (l *lexer) spotSign(start int) (token, bool) {
	for _, sign := range &[...]sign{
		{"^", xor}, {"⊕", xor}, {"+", Or}, {"∪", Or}, {"*", And}, {"∩", And}, {"()", WeakNext}, {"○", WeakNext}, {"◯", WeakNext}, {"Ⓧ", Next},
	} {
		if strings.HasPrefix(l.text[start:], sign.text) {
			return token{op: sign.op, end: start + len(sign.text)}, true
		}
	}
	return token{}, false
}

// spotWord reads the token that begins a word. F, G and X begin one unless a
// digit follows them; U, R, V, W and M do only where a binary operator is due.
func (l *lexer) spotWord(start int) token {
	rest := l.text[start:]
	n := 0
	for n += wordLength(rest); n < len(rest) && rest[n] == '.'; n += wordLength(rest[n:]) {
		n++
	}
	if i := strings.IndexAny(rest[:n], overlines); i > 0 {
		n = i
	}
	word := rest[:n]
	if op, ok := constant(word); ok && op != Last {
		return token{op: op, end: start + n}
	}
	if word == "xor" {
		return token{op: xor, end: start + n}
	}
	if i := strings.IndexByte("URWMV", word[0]); i >= 0 && (n == 1 || l.afterOperand(start)) {
		return token{op: [...]Op{Until, Release, WeakUntil, StrongRelease, Release}[i], end: start + 1}
	}
	if i := strings.IndexByte("XFG", word[0]); i >= 0 && (n == 1 || !isDigit(word[1])) {
		return l.spotWindow(token{op: [...]Op{WeakNext, Eventually, Always}[i], end: start + 1})
	}
	l.refuseDigit(start, word)
	return l.spotValue(token{op: Atom, name: word, end: start + n})
}

// afterOperand looks no further back than the line, since to Spot each line is a formula.
func (l *lexer) afterOperand(start int) bool {
	return l.token.end > 0 && (l.token.op <= Atom || l.token.op == closeBracket) && !strings.Contains(l.text[l.token.end:start], "\n")
}

// spotValue reads the =0, =1 or overline that may follow an atom.
func (l *lexer) spotValue(atom token) token {
	rest := strings.TrimLeft(l.text[atom.end:], " \t")
	if r, size := utf8.DecodeRuneInString(rest); strings.ContainsRune(overlines, r) {
		atom.negated, atom.end = true, len(l.text)-len(rest)+size
		return atom
	}
	rest, ok := strings.CutPrefix(rest, "=")
	if rest = strings.TrimLeft(rest, " \t"); ok && rest != "" && (rest[0] == '0' || rest[0] == '1') {
		atom.negated, atom.end = rest[0] == '0', len(l.text)-len(rest)+1
	}
	return atom
}

// spotQuoted reads an atom in quotes, where a backslash only shields the next character.
func (l *lexer) spotQuoted(start int) token {
	var name []byte
	for i := start + 1; i < len(l.text) && l.text[i] != '\n'; i++ {
		if l.text[i] == '"' {
			return l.spotValue(token{op: Atom, name: string(name), end: i + 1})
		}
		if l.text[i] == '\\' && i+1 < len(l.text) {
			i++
		}
		name = append(name, l.text[i])
	}
	l.fail(start, "", "this quote is not closed on its line")
	return token{}
}

// window is the steps that X[n], F[n:m] or G[n:m] looks at.
type window struct {
	from, to int // to is −1 if there is no end
	next     Op  // Next if the brackets hold a !, else WeakNext
}

// spotWindow reads the brackets that may follow an X, F or G.
func (l *lexer) spotWindow(t token) token {
	rest := l.text[t.end:]
	if !strings.HasPrefix(rest, "[") || strings.HasPrefix(rest, "[]") {
		return t
	}
	inside, _, closed := strings.Cut(rest[1:], "]")
	w := &window{next: WeakNext}
	bounds, strong := strings.CutSuffix(strings.Join(strings.Fields(inside), ""), "!")
	if strong {
		w.next = Next
	}
	var ok bool
	if t.op == WeakNext {
		w.from, ok = stepCount(cmp.Or(bounds, "1"))
		w.to = w.from
	} else {
		w.from, w.to, ok = stepRange(bounds)
	}
	if !ok || !closed {
		l.fail(t.end, "the forms are X[!], X[2], X[2!], F[1:3], G[1:3!] and F[2:$]", "bad bounds")
	}
	t.window, t.end = w, t.end+len(inside)+2
	return t
}

func stepCount(text string) (int, bool) {
	n, err := strconv.ParseUint(text, 10, 31)
	return int(n), err == nil
}

func stepRange(text string) (from, to int, ok bool) {
	for _, separator := range []string{":", "..", ",", "to"} {
		if first, last, found := strings.Cut(text, separator); found {
			if from, ok = stepCount(first); last == "" || last == "$" || last == "inf" {
				return from, -1, ok
			}
			to, bounded := stepCount(last)
			return from, to, ok && bounded && from <= to
		}
	}
	return 0, 0, false
}

// unroll spells out an operator with a window: F[1:2] a is X(a | X a).
func (w *window) unroll(op Op, arg *Formula) *Formula {
	checkLimits(0, max(w.from, w.to))
	f, join := arg, Or
	if op == Always {
		join = And
	}
	if w.to < 0 {
		f = apply(op, arg)
	}
	for range w.to - w.from {
		f = apply(join, arg, apply(w.next, f))
	}
	for range w.from {
		f = apply(w.next, f)
	}
	return f
}
