package audit

import (
	"fmt"
	"io"
	"iter"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/nrm/nrm/automaton"
)

func (t *Witness) write(w io.Writer) {
	if t.several {
		fmt.Fprintf(w, "    (for %s)\n", t.Task)
	}
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "    step\ttruly\tpays\tread as\twould pay")
	last := len(t.Trace) - 1
	for i, n := range t.stretches() {
		steps := strconv.Itoa(i + 1)
		if n > 1 {
			steps += "-" + strconv.Itoa(i+n)
		}
		fmt.Fprintf(table, "    %s\t%s\t%s\t%s\t%[3]s\n", steps, t.Trace[i], rounded(t.Rewards[i]), t.MappedTrace[i])
	}
	paid, mapped := t.lastRewards()
	fmt.Fprintf(table, "    %d\t%s\t%s\t%s\t%s\n", last+1, t.Trace[last], paid, t.MappedTrace[last], mapped)
	_ = table.Flush()
}

// stretches yields the steps before the last, each with a length of 1, or more if it stands for a long run of equal ones, as play has.
func (t *Witness) stretches() iter.Seq2[int, int] {
	const long = 4
	return func(yield func(step, length int) bool) {
		for i, n := 0, 1; i < len(t.Trace)-1; i, n = i+n, 1 {
			for i+n < len(t.Trace)-1 && t.Trace[i+n] == t.Trace[i] && t.MappedTrace[i+n] == t.MappedTrace[i] && t.Rewards[i+n] == t.Rewards[i] {
				n++
			}
			if n < long {
				n = 1
			}
			if !yield(i, n) {
				return
			}
		}
	}
}

// lastRewards writes the step on which the two runs differ.
func (t *Witness) lastRewards() (paid, mapped string) {
	last := len(t.Trace) - 1
	paid, mapped = rounded(t.Rewards[last]), rounded(t.MappedRewards[last])
	if paid == mapped {
		paid, mapped = fmt.Sprint(t.Rewards[last]), fmt.Sprint(t.MappedRewards[last])
	}
	return paid + ending(t.Outcome), mapped + ending(t.MappedOutcome)
}

func rounded(reward float64) string {
	if math.Abs(reward) >= 1e15 {
		return fmt.Sprint(reward)
	}
	return strconv.FormatFloat(math.Round(reward*100)/100+0, 'f', -1, 64) // Adding 0 turns −0 into 0.
}

func ending(outcome string) string {
	if outcome == automaton.Running.String() {
		return ""
	}
	return " (" + outcome + ")"
}

// line writes the witness of one misread step.
func (t *Witness) line() string {
	if t == nil {
		return "none: it is unchecked"
	}
	name := func(i int) string {
		if t.MappedTrace[i] != t.Trace[i] {
			return "[" + t.Trace[i] + " as " + t.MappedTrace[i] + "]"
		}
		return t.Trace[i]
	}
	var steps []string
	for i, n := range t.stretches() {
		if steps = append(steps, name(i)); n > 1 {
			steps[len(steps)-1] += fmt.Sprintf(" ×%d", n)
		}
	}
	steps = append(steps, name(len(t.Trace)-1))
	paid, mapped := t.lastRewards()
	line := fmt.Sprintf("%s pays %s, not %s", strings.Join(steps, ", "), mapped, paid)
	if t.several {
		line += ", in " + t.Task
	}
	return line
}
