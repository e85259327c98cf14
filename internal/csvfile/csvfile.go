// Package csvfile reads tables of numbers as programs and spreadsheets save them.
package csvfile

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/nrm/nrm/internal/textfile"
)

// Table is the rows under a header. Blank rows are left out, and every row is as long as the header.
type Table struct {
	Path   string
	Header []string
	Rows   []Row
	// decimalMark is "." or ",", or "" if no cell shows which.
	decimalMark string
	separator   rune
}

// Row holds the cells of a line, with no space around them.
type Row struct {
	Line  int
	Cells []string
}

// Parse reads the text of a file. The header is the first line that has a column named key, in any case,
// and it shows whether commas, semicolons or tabs separate the cells. Path is for messages.
func Parse(path, text, key string) (*Table, error) {
	above := 0
	for rest := text; rest != ""; above++ {
		line, below, _ := strings.Cut(rest, "\n")
		for _, separator := range ",;\t" {
			if !strings.Contains(strings.ToLower(line), key) {
				break
			}
			header, _ := newReader(line, separator).Read() // A line that is not CSV is not the header.
			if t := (&Table{Path: path, Header: trim(header), separator: separator}); t.Column(key) >= 0 {
				return t, t.readRows(newReader(below, separator), above+1)
			}
		}
		rest = below
	}
	return nil, fmt.Errorf("%s has no header with the column %s", path, key)
}

func newReader(text string, separator rune) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
	return reader
}

// trim removes the space around each cell, and the empty cells at the end.
func trim(cells []string) []string {
	n := 0
	for i := range cells {
		if cells[i] = strings.TrimSpace(cells[i]); cells[i] != "" {
			n = i + 1
		}
	}
	return cells[:n]
}

func (t *Table) readRows(reader *csv.Reader, above int) error {
	for i, name := range t.Header {
		if name != "" && t.Column(name) != i {
			return fmt.Errorf("%s:%d: two columns are named %s", t.Path, above, name)
		}
	}
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			return fmt.Errorf("%s:%d: %w", t.Path, above+bad.StartLine, bad.Err)
		} else if err != nil {
			return err
		}
		line, _ := reader.FieldPos(0)
		if cells = trim(cells); len(cells) > len(t.Header) {
			return fmt.Errorf("%s:%d: the row has %d cells, and the header %d", t.Path, above+line, len(cells), len(t.Header))
		} else if len(cells) == 0 || slices.Equal(cells, t.Header) {
			continue
		}
		for i := 0; i < len(cells) && t.decimalMark == ""; i++ {
			cell := typography.Replace(cells[i])
			if match := fraction.FindStringSubmatch(cell); match != nil && !ambiguous.MatchString(cell) {
				t.decimalMark = match[1]
			}
		}
		t.Rows = append(t.Rows, Row{above + line, append(cells, make([]string, len(t.Header)-len(cells))...)})
	}
}

var (
	// fraction is a number with one mark, and ambiguous one whose mark might group thousands.
	fraction  = regexp.MustCompile(`^[-+]?\d*([.,])\d+([eE][-+]?\d+)? ?%?$`)
	ambiguous = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)
	// grouped is a number with marks between its thousands, for each decimal mark.
	grouped = map[string]*regexp.Regexp{
		".": regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$`),
		",": regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d+)?$`),
	}
)

// typography undoes what some locales show in a number: a minus sign, and no-break spaces between thousands.
var typography = strings.NewReplacer("\u2212", "-", "\u00a0", "", "\u202f", "")

// Column returns the number of the column with a name, in any case, or −1.
func (t *Table) Column(name string) int {
	return slices.IndexFunc(t.Header, func(title string) bool { return strings.EqualFold(textfile.PlainName(title), textfile.PlainName(name)) })
}

// Number returns a cell's value, or NaN if it is empty. A file has one decimal mark throughout,
// and the other mark may group thousands. 95% is 0.95.
func (t *Table) Number(row Row, column int) (float64, error) {
	cell := row.Cells[column]
	if cell == "" {
		return math.NaN(), nil
	}
	text, percent := strings.CutSuffix(typography.Replace(cell), "%")
	text, problem := strings.TrimSpace(text), "is not a number"
	switch {
	case t.decimalMark == "" && ambiguous.MatchString(text) && (t.separator != ',' || strings.Contains(text, ",")):
		text, problem = "", "may be a fraction or thousands: write it with no thousands mark, or with another number of decimals"
	case t.decimalMark == "," && (grouped[","].MatchString(text) || !strings.Contains(text, ".")):
		text = strings.ReplaceAll(strings.ReplaceAll(text, ".", ""), ",", ".")
	case t.decimalMark == ",":
		text, problem = "", "is not a number with a decimal comma, as others in the file are"
	case strings.Contains(text, ",") && grouped["."].MatchString(text):
		text = strings.ReplaceAll(text, ",", "")
	}
	if percent {
		text += "e-2" // Dividing would round a second time.
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return 0, t.Errorf(row, "%s is %.40q, which %s", t.Header[column], cell, problem)
	}
	return value, nil
}

// Errorf returns an error that names a row's file and line.
func (t *Table) Errorf(row Row, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", t.Path, row.Line, fmt.Errorf(format, args...))
}
