package tasks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/width"

	"github.com/nrm/nrm/internal/csvfile"
	"github.com/nrm/nrm/internal/textfile"
)

// This file reads event logs in CSV, with one event to a row.

// The names that PM4Py, ProM, Disco and bupaR give the columns of a log, with the surest first.
var (
	activityColumns = []string{nameKey, "activity", "activity name", "activity_name", "activity_id", "activityid", "event"}
	caseColumns     = []string{"case:" + nameKey, "case id", "case_id", "case-id", "caseid", "case", "trace", "episode"}
	timeColumns     = []string{"time:timestamp", "timestamp", "complete timestamp", "completetimestamp", "completetime", "start timestamp", "datetime", "time", "step"}
)

// findEventTable returns nil if the text has no header that names a column of activities.
func findEventTable(path, text string, letters *Letters) (*csvfile.Table, error) {
	for _, name := range activityColumns {
		table, err := csvfile.Parse(path, text, name)
		if table == nil || strings.HasPrefix(table.Header[0], "#") {
			continue
		}
		// A line of symbols is a trace, whatever they are called.
		_, unknown := letters.Parse(table.Header[table.Column(name)])
		if unknown != nil {
			return table, err
		}
	}
	return nil, nil
}

func firstColumn(table *csvfile.Table, names []string) int {
	for _, name := range names {
		column := table.Column(name)
		if column >= 0 {
			return column
		}
	}
	return -1
}

// parseEventTable returns a trace for each case, in the order of their first rows.
func parseEventTable(table *csvfile.Table) ([]Trace, error) {
	activity, id := firstColumn(table, activityColumns), firstColumn(table, caseColumns)
	if id < 0 {
		return nil, fmt.Errorf("%s has a column of activities, and none of cases: name that one case", table.Path)
	}
	var cases [][]csvfile.Row
	numbers := map[string]int{}
	for _, row := range table.Rows {
		for _, column := range []int{id, activity} {
			if textfile.PlainName(row.Cells[column]) == "" {
				return nil, table.Errorf(row, "%s is blank", table.Header[column])
			}
		}
		name := width.Fold.String(textfile.PlainName(row.Cells[id]))
		number, seen := numbers[name]
		if !seen {
			number, numbers[name] = len(cases), len(cases)
			cases = append(cases, nil)
		}
		cases[number] = append(cases[number], row)
	}
	clocks, err := readClocks(table)
	if err != nil {
		return nil, err
	}
	traces := make([]Trace, len(cases))
	for i, rows := range cases {
		traces[i] = Trace{Line: rows[0].Line, Case: rows[0].Cells[id]}
		sorted := clocks[0].sort(rows)
		for _, other := range clocks[1:] {
			if !slices.EqualFunc(sorted, other.sort(rows), func(a, b csvfile.Row) bool { return a.Line == b.Line }) {
				return nil, table.Errorf(rows[0], "the order of this case depends on whether its dates have the day or the month first: write them as 2024-01-31")
			}
		}
		for _, row := range sorted {
			traces[i].Activities = append(traces[i].Activities, row.Cells[activity])
		}
	}
	return traces, nil
}

// clock is one reading of a table's times. It holds a number for each row's line, which grows with the time.
type clock map[int]float64

// sort keeps events of the same time in the order of their rows.
func (c clock) sort(rows []csvfile.Row) []csvfile.Row {
	return slices.SortedStableFunc(slices.Values(rows), func(a, b csvfile.Row) int { return cmp.Compare(c[a.Line], c[b.Line]) })
}

// readClocks returns each reading that fits all the table's times. With no column of times, all events have the same one.
func readClocks(table *csvfile.Table) (clocks []clock, err error) {
	column := firstColumn(table, timeColumns)
	if column < 0 {
		return []clock{nil}, nil
	}
	readers := []func(csvfile.Row) (float64, bool){func(row csvfile.Row) (float64, bool) {
		number, err := table.Number(row, column)
		return number, err == nil && row.Cells[column] != ""
	}}
	for _, date := range []string{"2006-1-2", "2-1-2006", "1-2-2006", "2-1-06", "1-2-06"} {
		readers = append(readers, func(row csvfile.Row) (float64, bool) { return readTime(row.Cells[column], date) })
	}
	furthest := 0
	for _, read := range readers {
		times := clock{}
		for _, row := range table.Rows {
			value, ok := read(row)
			if !ok {
				break
			}
			times[row.Line] = value
		}
		furthest = max(furthest, len(times))
		if len(times) == len(table.Rows) {
			clocks = append(clocks, times)
		}
	}
	if clocks == nil {
		row := table.Rows[furthest]
		return nil, table.Errorf(row, "%s is %.40q: write every time as 2024-01-31 14:30:00, or remove the column to take the rows in their order", table.Header[column], row.Cells[column])
	}
	return clocks, nil
}

var dateMarks = strings.NewReplacer("/", "-", ".", "-")

// readTime returns the microseconds since 1970 of a date in the given layout, with or without a time of day.
func readTime(text, dateLayout string) (float64, bool) {
	date, hour := textfile.PlainName(text), ""
	end := strings.IndexAny(date, "T ")
	if end >= 0 {
		date, hour = date[:end], date[end+1:]
	}
	text = dateMarks.Replace(date) + " " + hour
	if hour == "" {
		text += "0:00"
	}
	for _, layout := range []string{"15:04:05Z07:00", "15:04:05", "15:04", "15:04:05Z0700", "15:04:05Z07", "15:04:05 Z0700", "15:04:05 UTC", "3:04:05 PM", "3:04 PM"} {
		moment, err := time.Parse(dateLayout+" "+layout, text)
		if err == nil {
			return float64(moment.UnixMicro()), true
		}
	}
	return 0, false
}
