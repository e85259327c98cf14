package tasks

import (
	"bufio"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	encodings "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/textfile"
)

// Trace is one line of a file of traces, or one case of an event log.
type Trace struct {
	Line int
	// Steps holds each step as it is typed: a symbol, "empty", or atoms joined by "+".
	Steps []string
	// Case and Activities are as an event log writes them. An activity that is no symbol has the step "empty".
	Case       string
	Activities []string
}

// ReadTraces reads a file with one trace to a line. Steps are set apart by spaces, tabs, commas or
// semicolons, and may be in double quotes, which a cell that is one of the letters does not need; or the line
// is a JSON array of steps, each a name or an array of names. # starts a comment, unless
// it begins a word in a line of cells, or a spreadsheet's error such as #N/A: those are steps.
//
// It also reads an event log, in XES or in CSV with one event to a row. Any of these files may be gzipped.
func ReadTraces(path string, letters *Letters) ([]Trace, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	traces, err := parseTraces(path, file, letters)
	if err == nil && len(traces) == 0 {
		err = fmt.Errorf("%s holds no trace", path)
	}
	return traces, err
}

const gzipMagic = "\x1f\x8b"

// parseTraces knows a format by its content.
func parseTraces(path string, file io.Reader, letters *Letters) ([]Trace, error) {
	content := bufio.NewReader(file)
	magic, _ := content.Peek(len(gzipMagic)) // The next read meets any error again.
	if string(magic) == gzipMagic {
		unpacked, err := gzip.NewReader(content)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		content = bufio.NewReader(unpacked)
	}
	content = bufio.NewReader(transform.NewReader(content, encodings.BOMOverride(transform.Nop)))
	if looksLikeXML(content) {
		traces, err := parseXES(path, content)
		letters.readActivities(traces)
		return traces, err
	}
	text, err := textfile.ReadFrom(path, content)
	if err != nil {
		return nil, err
	}
	table, err := findEventTable(path, text, letters)
	if err != nil {
		return nil, err
	} else if table == nil {
		return parseTraceLines(path, text, letters)
	}
	traces, err := parseEventTable(table)
	letters.readActivities(traces)
	return traces, err
}

func parseTraceLines(path, text string, letters *Letters) ([]Trace, error) {
	var traces []Trace
	number, isStep := 0, letters.cellTest(text)
	for line := range strings.Lines(text) {
		number++
		if number == 1 && slices.Contains([]string{"sep=,\n", "sep=;\n", "sep=\t\n"}, line) {
			continue // Excel's note of the delimiter
		}
		steps, err := splitSteps(line, isStep)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, number, err)
		}
		if len(steps) > 0 {
			traces = append(traces, Trace{Line: number, Steps: steps})
		}
	}
	return traces, nil
}

// ReadEpisodes reads a file as ReadTraces does, and returns the number of each step's one symbol.
func ReadEpisodes(path string, symbols []string) ([][]int, error) {
	letters := NewLetters(symbols, false)
	traces, err := ReadTraces(path, letters)
	if err != nil {
		return nil, err
	}
	episodes := make([][]int, len(traces))
	for i, trace := range traces {
		episodes[i] = make([]int, len(trace.Steps))
		for j, step := range trace.Steps {
			letter, err := letters.Parse(step)
			if err != nil {
				return nil, fmt.Errorf("%s:%d: step %d: %w", path, trace.Line, j+1, err)
			}
			episodes[i][j] = letter[0]
		}
	}
	return episodes, nil
}

// SplitSteps returns the steps of one line of a file of traces.
func SplitSteps(line string) ([]string, error) { return splitSteps(line, nil) }

// splitSteps keeps whole the cells with spaces for which isStep, if it is not nil, is true.
func splitSteps(line string, isStep func(cell string) bool) (steps []string, err error) {
	if line = strings.TrimSpace(line); strings.HasPrefix(line, "[") {
		steps, err = jsonSteps(line)
	} else {
		steps, err = cells(line, isStep)
	}
	// A spreadsheet pads short rows, but a gap inside one may be a lost step or an empty one.
	for len(steps) > 0 && steps[len(steps)-1] == "" {
		steps = steps[:len(steps)-1]
	}
	if i := slices.Index(steps, ""); i >= 0 {
		return nil, fmt.Errorf("step %d is blank: write %s for a step with no symbol", i+1, automaton.Empty)
	}
	return steps, err
}

// JoinSteps returns the line that SplitSteps reads as these steps.
func JoinSteps(steps []string) string {
	words := slices.Clone(steps)
	for i, step := range steps {
		if read, err := SplitSteps(step); err != nil || !slices.Equal(read, steps[i:i+1]) {
			words[i] = strconv.Quote(step)
		}
	}
	return strings.Join(words, " ")
}

// cells cuts a line at its spaces, and at its commas, semicolons and tabs, between two of which lies a blank cell.
func cells(line string, isStep func(cell string) bool) (cells []string, err error) {
	hasCells := strings.ContainsFunc(line, delimits)
	for filled := false; line != "" && !isComment(line, hasCells); {
		c, end := utf8.DecodeRuneInString(line)
		switch {
		case delimits(c):
			if !filled {
				cells = append(cells, "")
			}
			filled = false
		case unicode.IsSpace(c):
		case c == '"':
			cell, length := quotedCell(line)
			if length == 0 {
				return nil, fmt.Errorf("step %d: the quote is not closed", len(cells)+1)
			}
			cells, end, filled = append(cells, cell), length, true
		default:
			if end = strings.IndexFunc(line, func(c rune) bool { return delimits(c) || unicode.IsSpace(c) }); end < 0 {
				end = len(line)
			}
			if isStep != nil && !filled {
				if cell := wholeCell(line, hasCells); len(cell) > end && isStep(cell) {
					end = len(cell)
				}
			}
			cells, filled = append(cells, line[:end]), true
		}
		line = line[end:]
	}
	return cells, nil
}

func delimits(c rune) bool { return c == ',' || c == ';' || c == '\t' }

// quotedCell returns the cell in quotes that begins a line, and its length there, or 0.
// It may have Go's escapes, and CSV's doubled quotes.
func quotedCell(line string) (cell string, length int) {
	var parts []string
	for strings.HasPrefix(line[length:], `"`) {
		quoted, err := strconv.QuotedPrefix(line[length:])
		if err != nil {
			return "", 0
		}
		part, _ := strconv.Unquote(quoted)
		parts, length = append(parts, part), length+len(quoted)
	}
	return strings.Join(parts, `"`), length
}

// wholeCell returns what comes before a line's first delimiter or comment.
func wholeCell(line string, hasCells bool) string {
	for i, c := range line {
		if delimits(c) || c == '#' && i > 0 && line[i-1] == ' ' && isComment(line[i:], hasCells) {
			return strings.TrimSpace(line[:i])
		}
	}
	return line
}

// cellTest returns the test of whether a cell of a text, though it has spaces, is one step. It is nil if no symbol has a space.
func (l *Letters) cellTest(text string) func(cell string) bool {
	if !slices.ContainsFunc(l.symbols, func(symbol string) bool { return strings.ContainsFunc(symbol, unicode.IsSpace) }) {
		return nil
	}
	isTable := false
	for line := range strings.Lines(text) {
		isTable = isTable || strings.ContainsFunc(withoutComment(line), delimits)
	}
	atoms := map[string]bool{automaton.Empty: true, "{}": true}
	for _, atom := range slices.Concat(l.symbols, automaton.AtomsOf(l.symbols)) {
		atoms[atom] = true
	}
	isKnown := func(step string) bool {
		return atoms[step] || !slices.ContainsFunc(automaton.Atoms(step), func(atom string) bool { return !atoms[atom] })
	}
	return func(cell string) bool {
		words := strings.Fields(cell)
		if isKnown(cell) {
			return isTable || slices.ContainsFunc(words, func(word string) bool { return !isKnown(word) })
		}
		// With nothing to split it for, it stays whole, so that the error names all of it.
		return !strings.Contains(cell, `"`) && !slices.ContainsFunc(words, isKnown)
	}
}

// spreadsheetError matches what Excel, LibreOffice and Google Sheets write for a cell that has no value.
var spreadsheetError = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^#(N/[A-Z]\b|[\p{Lu}¡¿][\p{Lu}/0_]*[!?])`) })

func isComment(rest string, hasCells bool) bool {
	if rest[0] != '#' {
		return false
	}
	after, _ := utf8.DecodeRuneInString(strings.TrimLeft(rest, "#") + " ")
	return unicode.IsSpace(after) && after != '\t' || !hasCells && !spreadsheetError().MatchString(rest)
}

func jsonSteps(line string) ([]string, error) {
	malformed := errors.New(`a line that starts with [ must be a JSON array, such as ["a", "empty"] or [["a", "b"], []]`)
	var raw []json.RawMessage
	if json.Unmarshal([]byte(line), &raw) != nil {
		return nil, malformed
	}
	if len(raw) == 0 {
		return nil, errors.New("a trace needs at least one step")
	}
	steps := make([]string, len(raw))
	for i, step := range raw {
		var atoms []string
		if step[0] == '[' && json.Unmarshal(step, &atoms) == nil {
			steps[i] = FormatStep(atoms)
		} else if step[0] != '"' || json.Unmarshal(step, &steps[i]) != nil {
			return nil, malformed
		}
	}
	return steps, nil
}
