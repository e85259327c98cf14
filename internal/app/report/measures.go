package report

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/nrm/nrm/agents/aids"
	"github.com/nrm/nrm/rscheck"
)

// The measures that the code names. The first eight are fields of a result, and the report works out the rest.
const (
	successKey         = "success"
	returnKey          = "mean_return"
	stepsKey           = "steps"
	lapsKey            = "laps"
	secondsKey         = "seconds"
	accuracyKey        = "accuracy"
	taskAccuracyKey    = "task_accuracy"
	labelAccuracyKey   = "label_accuracy"
	overFewestKey      = "steps_over_fewest"
	trainingLastKey    = "training_return"
	trainingMeanKey    = "mean_training_return"
	lowestRecallKey    = "lowest_recall"
	lowestPrecisionKey = "lowest_precision"
)

// The columns that are no measures.
const solvedKey, taskGroundedKey, verdictsKey, aidsKey = "solved", "task_grounded", "verdicts", "aids"

func verdicts() []string { return []string{rscheck.Grounded, rscheck.Shortcut, rscheck.Unlearned} }

// measure is a number that runs have, and how to show it.
type measure struct {
	key, title string
	scale      float64
	decimals   int // Below 0 for three significant digits.
}

// knownMeasures gives the order of the columns. Any other number in a result follows them, under its own name.
var knownMeasures = [...]measure{
	{successKey, "Success (%)", 100, 1},
	{returnKey, "Return", 1, 1},
	{lapsKey, "Laps", 1, 2},
	{stepsKey, "Steps trained (k)", 0.001, 1},
	{"env_steps", "Environment steps (k)", 0.001, 1},
	{overFewestKey, "Steps over fewest", 1, 2},
	{secondsKey, "Time (s)", 1, 1},
	{trainingLastKey, "Training return, last", 1, 1},
	{trainingMeanKey, "Training return, mean", 1, 1},
	{labelAccuracyKey, "Label accuracy (%)", 100, 1},
	{accuracyKey, "Accuracy (%)", 100, 1},
	{taskAccuracyKey, "Task accuracy (%)", 100, 1},
	{lowestRecallKey, "Lowest recall (%)", 100, 1},
	{lowestPrecisionKey, "Lowest precision (%)", 100, 1},
	{"collapse", "Collapse", 1, 2},
	{"labels", "Labels used", 1, 0},
	{"reward_accuracy", "Reward accuracy (%)", 100, 1},
	{"mean_steps", "Steps to succeed", 1, 1},
	{"optimal_steps", "Fewest steps", 1, 1},
}

// measureOf returns the measure with a key, and its place among the columns.
func measureOf(key string) (m measure, place int) {
	if i := slices.IndexFunc(knownMeasures[:], func(m measure) bool { return m.key == key }); i >= 0 {
		return knownMeasures[i], i
	}
	return measure{key, heading(key), 1, -1}, len(knownMeasures)
}

func heading(key string) string {
	first := min(len(key), 1)
	return strings.ToUpper(key[:first]) + strings.ReplaceAll(key[first:], "_", " ")
}

// measured lists the measures that some finished run has.
func measured(records []*record) []string {
	all := map[string]float64{}
	for _, r := range finished(records) {
		maps.Copy(all, r.values)
	}
	delete(all, "episodes") // How many were evaluated is no finding.
	keys := slices.Sorted(maps.Keys(all))
	slices.SortStableFunc(keys, func(a, b string) int {
		_, i := measureOf(a)
		_, j := measureOf(b)
		return i - j
	})
	return keys
}

func (m measure) format(value float64) string {
	value *= m.scale
	if m.decimals < 0 && math.Abs(value) < 100 {
		return strconv.FormatFloat(value, 'g', 3, 64)
	}
	return strconv.FormatFloat(value, 'f', max(m.decimals, 0), 64)
}

// none fills a cell that has no value.
const none = "–"

// column returns a column's title, and the function that fills its cells.
func (b breakdown) column(key string) (title string, fill func(*group) cell) {
	switch key {
	case solvedKey:
		return b.solvedTitle(), solvedCell
	case taskGroundedKey:
		return "Task grounded", taskGroundedCell
	case verdictsKey:
		return "Grounded / shortcut / unlearned", verdictCell
	case aidsKey:
		return "Aids", aidsCell
	}
	m, _ := measureOf(key)
	return m.title, func(g *group) cell {
		e, ok := g.estimates[key]
		if !ok {
			return cell{Text: none}
		}
		c := cell{Text: m.format(e.Value)}
		if key == stepsKey && g.capped() {
			c.Text = "≥" + c.Text
		}
		if e.Interval != nil {
			c.Aside = fmt.Sprintf("[%s, %s]", m.format(e.Interval[0]), m.format(e.Interval[1]))
		}
		if e.Runs < g.finished() {
			c.Aside = strings.TrimSpace(fmt.Sprintf("%s n=%d", c.Aside, e.Runs))
		}
		return c
	}
}

// solvedTitle states the goal, since a high success may still fall short of it.
func (b breakdown) solvedTitle() string {
	var goals []float64
	for _, g := range b.groups() {
		for _, r := range g.all {
			goals = append(goals, r.goal())
		}
	}
	if len(slices.Compact(goals)) != 1 {
		return "Solved (own goal)"
	}
	return fmt.Sprintf("Solved (≥%.6g%%)", 100*goals[0])
}

// solvedCell counts the solved runs, and gives the range of the others' success.
func solvedCell(g *group) cell {
	text := strconv.Itoa(g.solved())
	var rest []float64
	for _, r := range finished(g.all) {
		if !r.solved {
			// Rounding down keeps a near miss from reading as the goal. A run has one of the two measures.
			rest = append(rest, math.Floor(1000*(r.values[successKey]+r.values[labelAccuracyKey])+1e-6)/10)
		}
	}
	if len(rest) == 0 {
		return cell{Text: text}
	}
	span := fmt.Sprintf("%.1f", slices.Min(rest))
	if slices.Max(rest) > slices.Min(rest) {
		span += fmt.Sprintf("–%.1f", slices.Max(rest))
	}
	return cell{Text: fmt.Sprintf("%s; %d at %s%%", text, len(rest), span)}
}

// taskGroundedCell counts the runs whose task's atoms are grounded, and says of how many if some finished runs do not tell.
func taskGroundedCell(g *group) cell {
	grounded, told := g.taskGrounded()
	switch told {
	case 0:
		return cell{Text: none}
	case g.finished():
		return cell{Text: strconv.Itoa(grounded)}
	}
	return cell{Text: strconv.Itoa(grounded), Aside: fmt.Sprintf("n=%d", told)}
}

func verdictCell(g *group) cell {
	if g.judged("") == g.finished() {
		return cell{Text: none}
	}
	var counts []string
	for _, verdict := range verdicts() {
		counts = append(counts, strconv.Itoa(g.judged(verdict)))
	}
	text := strings.Join(counts, " / ")
	if n := g.byContext(); n > 0 {
		text += fmt.Sprintf("; %d by context", n)
	}
	if n := g.withUnmet(); n > 0 {
		text += fmt.Sprintf("; %d with unmet symbols", n)
	}
	return cell{Text: text}
}

// aidsCell names the aids that were on, or those that were off if they are fewer.
func aidsCell(g *group) cell {
	on := g.aids()
	off := slices.DeleteFunc(aids.Names(), func(aid string) bool { return slices.Contains(on, aid) })
	switch {
	case on == nil:
		return cell{Text: none}
	case len(on) == 0:
		return cell{Text: "none"}
	case len(off) == 0:
		return cell{Text: "all"}
	case len(off) < len(on):
		return cell{Text: "all but " + strings.Join(off, ", ")}
	}
	return cell{Text: oneLine(strings.Join(on, ", "))}
}
