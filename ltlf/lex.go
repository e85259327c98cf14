package ltlf

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The tokens that are no operators.
const (
	openBracket = xor + 1 + iota
	closeBracket
	endOfText
)

type token struct {
	op         Op
	name       string  // of an Atom
	start, end int     // in the text
	negated    bool    // an Atom with Spot's =0
	window     *window // of a unary operator with Spot's bounds
}

type sign struct {
	text string
	op   Op
}

// signs lists the spellings that are not words, each before any prefix of it.
var signs = [...]sign{
	{"(", openBracket}, {")", closeBracket}, {"!", Not}, {"~", Not}, {"&&", And}, {"&", And}, {"||", Or}, {"|", Or},
	{"->", Implies}, {"=>", Implies}, {"-->", Implies}, {"<->", Iff}, {"<=>", Iff}, {"<-->", Iff},
	{`/\`, And}, {`\/`, Or}, {"<>", Eventually}, {"[]", Always},
	{"¬", Not}, {"∧", And}, {"∨", Or}, {"→", Implies}, {"⟶", Implies}, {"⇒", Implies}, {"⟹", Implies},
	{"↔", Iff}, {"⟷", Iff}, {"⇔", Iff}, {"⟺", Iff}, {"⊤", True}, {"⊥", False},
	{"◇", Eventually}, {"◊", Eventually}, {"♢", Eventually}, {"⋄", Eventually}, {"□", Always}, {"◻", Always}, {"☐", Always},
}

// lexer cuts a text into tokens. It panics with a *SyntaxError, which Parse recovers.
type lexer struct {
	text    string
	dialect Dialect
	token   token
	// bareNext and markedNext hold 1 + the offset of an X and of an X[!], or 0.
	bareNext, markedNext int
	// noPast reads as atoms the words that spell or begin with a past operator.
	noPast bool
}

func (l *lexer) fail(offset int, hint, format string, args ...any) {
	panic(&SyntaxError{Text: l.text, Offset: offset, Reason: fmt.Sprintf(format, args...), Hint: hint})
}

func (l *lexer) spelling(t token) string { return l.text[t.start:t.end] }

// advance moves to the next token.
func (l *lexer) advance() {
	start := l.skipBlanks(l.token.end)
	if start == len(l.text) {
		l.token = token{op: endOfText, start: l.token.end, end: l.token.end}
		return
	}
	l.token = l.scan(start)
	l.token.start = start
	if name := l.token.name; l.token.op == Atom && (name == "" || !utf8.ValidString(name)) {
		l.fail(start, "", "an atom needs a name, in UTF-8")
	}
}

// skipBlanks returns the first offset from i on that is in no space or comment.
func (l *lexer) skipBlanks(i int) int {
	for i < len(l.text) {
		rest := l.text[i:]
		r, size := utf8.DecodeRuneInString(rest)
		switch {
		case unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b':
			i += size
		case r == '#' || strings.HasPrefix(rest, "//"):
			if size = strings.IndexAny(rest, "\r\n"); size < 0 {
				return len(l.text)
			}
			i += size
		case strings.HasPrefix(rest, "/*"):
			if size = strings.Index(rest[2:], "*/"); size < 0 {
				l.fail(i, "", "this comment is never closed")
			}
			i += size + 4
		default:
			return i
		}
	}
	return i
}

func (l *lexer) scan(start int) token {
	rest := l.text[start:]
	if n := wordLength(rest); n > 0 {
		return l.word(start, rest[:n])
	}
	if rest[0] == '"' {
		return l.quoted(start)
	}
	if rest[0] == '\'' && l.dialect == Lydia {
		return l.singleQuoted(start)
	}
	if rest[0] == '^' && l.dialect == Prefix {
		return token{op: xor, end: start + 1}
	}
	if l.dialect == Spot {
		if t, ok := l.spotSign(start); ok {
			return t
		}
	}
	for _, sign := range &signs {
		if sign.text[0] == rest[0] && strings.HasPrefix(rest, sign.text) {
			return token{op: sign.op, end: start + len(sign.text)}
		}
	}
	r, _ := utf8.DecodeRuneInString(rest)
	l.fail(start, characterHint(r), "unknown character %q", r)
	return token{}
}

func characterHint(r rune) string {
	switch r {
	case '○', '◯', '●', '∘':
		return "papers differ on this one: write X for the strong next, or WX for the weak"
	case '^', '⊕':
		return "write & for and, or !(a <-> b) for exclusive or"
	case '\'', '“', '”', '‘', '’', '`':
		return `quote an atom with plain double quotes, as in "red key"`
	case '[', ']', '{', '}':
		return "group with ( and ); bounds such as F[1:3] need the spot dialect, in which a bare X is weak"
	case '-', '.':
		return `"implies" is ->; a name that holds this character needs quotes, as in "red-key"`
	case ',', ';':
		return "give several tasks as separate arguments, or one to a line in a file"
	case utf8.RuneError:
		return "save the text as UTF-8"
	}
	return operatorList
}

const operatorList = "the operators are ! & | -> <->, X WX F G U R W M for the future, and Y WY O H S for the past"

// singleQuoted reads an atom in Lydia's single quotes, which have no escapes.
func (l *lexer) singleQuoted(start int) token {
	rest := l.text[start+1:]
	end := strings.IndexAny(rest, "'\r\n")
	if end < 0 || rest[end] != '\'' {
		l.fail(start, "", "this quote is not closed on its line")
	}
	return token{op: Atom, name: rest[:end], end: start + end + 2}
}

// quoted reads an atom in double quotes, with Go's escapes.
func (l *lexer) quoted(start int) token {
	if l.dialect == Spot {
		return l.spotQuoted(start)
	}
	literal, err := strconv.QuotedPrefix(l.text[start:])
	if err != nil {
		l.fail(start, `inside quotes, write \" for a quote and \\ for a backslash`, "this quote is not closed on its line, or holds a bad escape")
	}
	name, _ := strconv.Unquote(literal)
	return token{op: Atom, name: name, end: start + len(literal)}
}

// wordLength returns the length of the letters, digits and underscores that begin a text.
func wordLength(text string) int {
	for i, r := range text {
		if r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) && (i == 0 || !unicode.IsMark(r)) {
			return i
		}
	}
	return len(text)
}
