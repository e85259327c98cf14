package tasks

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// hoaLexer cuts the Hanoi Omega-Automata format into tokens. It panics with a hoaFault, which parseHOA recovers.
type hoaLexer struct {
	text string
	// token is "" at the end of the text. A header's name keeps its colon, and a string its quotes.
	token       string
	start, line int // of the token
}

type hoaFault struct {
	line int
	err  error
}

func (l *hoaLexer) fail(format string, args ...any) {
	panic(hoaFault{l.line, fmt.Errorf(format, args...)})
}

func (l *hoaLexer) expected(what string) {
	if l.token == "" {
		l.fail("the file ends where %s is due: was it cut short?", what)
	}
	l.fail("expected %s, not %.40q", what, l.token)
}

// take returns the token, and moves to the next.
func (l *hoaLexer) take() string {
	taken, from := l.token, l.start
	l.start = l.skipBlanks(from + len(taken))
	l.line += strings.Count(l.text[from:l.start], "\n")
	rest := l.text[l.start:]
	l.token = rest[:l.tokenLength(rest)]
	return taken
}

// skipBlanks returns the first offset from i on that is in no space or comment. Comments nest.
func (l *hoaLexer) skipBlanks(i int) int {
	for depth := 0; ; {
		r, size := utf8.DecodeRuneInString(l.text[i:])
		switch {
		case size == 0 && depth > 0:
			l.fail("a comment is never closed")
		case strings.HasPrefix(l.text[i:], "/*"):
			depth, size = depth+1, 2
		case depth > 0 && strings.HasPrefix(l.text[i:], "*/"):
			depth, size = depth-1, 2
		case depth == 0 && !unicode.IsSpace(r) && r != '\ufeff':
			return i
		}
		i += size
	}
}

func (l *hoaLexer) tokenLength(rest string) int {
	span := func(from int, set string) int { return len(rest) - len(strings.TrimLeft(rest[from:], set)) }
	const digits, letters = "0123456789", "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
	switch {
	case rest == "":
		return 0
	case rest[0] == '"':
		for i := 1; i < len(rest); i++ {
			switch rest[i] {
			case '"':
				return i + 1
			case '\\':
				i++
			}
		}
		l.fail("a quote is never closed")
	case strings.Contains(digits, rest[:1]):
		return span(0, digits)
	case strings.Contains(letters+"@", rest[:1]):
		n := span(1, letters+digits+"-.")
		if strings.HasPrefix(rest[n:], ":") {
			n++
		}
		return n
	case rest[0] == '-':
		for _, mark := range []string{"--BODY--", "--END--", "--ABORT--"} {
			if strings.HasPrefix(rest, mark) {
				return len(mark)
			}
		}
	}
	_, size := utf8.DecodeRuneInString(rest)
	return size
}

// skip moves past the token if it is the given one.
func (l *hoaLexer) skip(token string) bool {
	found := l.token == token
	if found {
		l.take()
	}
	return found
}

func (l *hoaLexer) demand(token string) {
	if !l.skip(token) {
		l.expected(token)
	}
}

func (l *hoaLexer) atNumber() bool { return l.token != "" && '0' <= l.token[0] && l.token[0] <= '9' }
func (l *hoaLexer) atString() bool { return strings.HasPrefix(l.token, `"`) }

// atItem reports whether the token ends the values of a header.
func (l *hoaLexer) atItem() bool {
	return l.token == "" || strings.HasSuffix(l.token, ":") || strings.HasPrefix(l.token, "--")
}

// number reads a number below a bound.
func (l *hoaLexer) number(what string, bound int) int {
	if !l.atNumber() {
		l.expected(what)
	}
	n, err := strconv.Atoi(l.token)
	if err != nil || n >= bound {
		l.fail("%.40s is too large for %s: it must be below %d", l.token, what, bound)
	}
	l.take()
	return n
}

// quoted reads a string, in which a backslash only shields the next character.
func (l *hoaLexer) quoted() string {
	if !l.atString() {
		l.expected("a name in double quotes")
	}
	var b strings.Builder
	for i, token := 1, l.take(); i < len(token)-1; i++ {
		if token[i] == '\\' {
			i++
		}
		b.WriteByte(token[i])
	}
	return b.String()
}
