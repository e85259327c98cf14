package run

import (
	"bytes"
	"cmp"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/nrm/nrm/internal/csvfile"
)

// Metrics is the table of a run's metrics: a row for each round, in the order of their steps.
type Metrics struct {
	Names []string
	rows  []metricsRow
}

// metricsRow holds each cell as a number or, in a column that is no metric, as the text that someone put there.
type metricsRow struct {
	values []float64
	cells  []string
}

// isMetric tells a metric's name, such as train/value_loss, from that of a column added in a spreadsheet.
func isMetric(name string) bool { return strings.Contains(name, "/") && !strings.Contains(name, " ") }

// ReadMetrics reads the metrics of the run in a folder, as training wrote them or as a spreadsheet saved them.
// It leaves out a last row that a crash has cut. Any other row that it cannot read is an error.
func ReadMetrics(dir string) (m Metrics, err error) {
	path := filepath.Join(dir, MetricsFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return m, err
	}
	if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil {
		return m, err
	}
	// A loss of power may leave zeros in place of the last rows.
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(bytes.TrimRight(data, "\x00")))
	if strings.TrimSpace(text) == "" {
		return m, nil
	}
	table, err := csvfile.Parse(path, text, StepsMetric)
	if err != nil {
		return m, err
	}
	m.Names = table.Header
	for i, name := range m.Names {
		if isMetric(name) {
			m.Names[i] = strings.ToLower(name)
		}
	}
	lastLine := text[strings.LastIndexByte(text, '\n')+1:]
	steps := table.Column(StepsMetric)
	for i, row := range table.Rows {
		values, err := readValues(table, row, steps)
		// Some programs end a whole file with no newline, so only a row that lacks cells, or is unreadable, is cut.
		if i == len(table.Rows)-1 && lastLine != "" && (err != nil || separators(lastLine) < len(m.Names)-1) {
			break
		} else if err != nil {
			return Metrics{}, err
		}
		m.rows = append(m.rows, metricsRow{values, row.Cells})
	}
	slices.SortStableFunc(m.rows, func(a, b metricsRow) int { return cmp.Compare(a.values[steps], b.values[steps]) })
	return m, nil
}

func separators(line string) int {
	return max(strings.Count(line, ","), strings.Count(line, ";"), strings.Count(line, "\t"))
}

func readValues(table *csvfile.Table, row csvfile.Row, stepsColumn int) (values []float64, err error) {
	values = slices.Repeat([]float64{math.NaN()}, len(row.Cells))
	for i, name := range table.Header {
		if !isMetric(name) {
			continue
		}
		if values[i], err = table.Number(row, i); err != nil {
			return nil, err
		}
	}
	if steps := values[stepsColumn]; steps != math.Trunc(steps) {
		return nil, table.Errorf(row, "%s is %q, and must be a whole number", StepsMetric, row.Cells[stepsColumn])
	}
	return values, nil
}

// Column returns one metric's value in each row: NaN where there is none.
func (m Metrics) Column(name string) []float64 {
	i, column := slices.Index(m.Names, name), make([]float64, len(m.rows))
	for r, row := range m.rows {
		if column[r] = math.NaN(); i >= 0 {
			column[r] = row.values[i]
		}
	}
	return column
}

// upTo returns the rows up to a step. Their columns are today's metrics, and then any others that they had.
func (m Metrics) upTo(steps int) (kept Metrics) {
	var from []int
	for _, metric := range metrics {
		kept.Names, from = append(kept.Names, metric.name), append(from, slices.Index(m.Names, metric.name))
	}
	for i, name := range m.Names {
		if !slices.Contains(from, i) {
			kept.Names, from = append(kept.Names, name), append(from, i)
		}
	}
	for r, at := range m.Column(StepsMetric) {
		if at > float64(steps) {
			break
		}
		row := metricsRow{slices.Repeat([]float64{math.NaN()}, len(from)), make([]string, len(from))}
		for to, i := range from {
			if i >= 0 && isMetric(m.Names[i]) {
				row.values[to], row.cells[to] = m.rows[r].values[i], formatMetric(m.rows[r].values[i])
			} else if i >= 0 {
				row.cells[to] = m.rows[r].cells[i]
			}
		}
		kept.rows = append(kept.rows, row)
	}
	return kept
}
