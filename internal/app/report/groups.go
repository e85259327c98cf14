package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/nrm/nrm/agents/diagnose"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/app/run"
	"github.com/nrm/nrm/internal/app/sweep"
	"github.com/nrm/nrm/internal/parallel"
)

// CaseKeys lists the keys that say what is to be learned. All others but the seed say how: they make the method.
func CaseKeys() []string {
	return []string{"task", "sample", "dialect", "symbols", "world", "data", "test", "obs", "reward", "end", "props", "steps", "until", "time"}
}

// The labels that hold the names of a sweep's tables.
const caseLabel, methodLabel = "case", "method"

// label returns a run's value for a key, or one of its names.
func (r *record) label(key string) string {
	text := r.Keys.Text(key)
	switch {
	case key == caseLabel:
		return r.Case
	case key == methodLabel:
		return r.Method
	case r.external && r.Keys[key] == nil:
		return ""
	case key == "reward":
		return cmp.Or(text, "default")
	case key == "end":
		return cmp.Or(text, string(automaton.EndAccept))
	case key == "props":
		return cmp.Or(text, "false")
	case text == "" || text == "0" && (key == "steps" || key == "until"):
		return "none"
	}
	return text
}

func (r *record) labels(keys []string) []string {
	all := make([]string, len(keys))
	for i, key := range keys {
		all[i] = r.label(key)
	}
	return all
}

// caption words a run's labels for a title or a legend.
func (r *record) caption(keys []string) string {
	var parts []string
	for _, key := range keys {
		text := r.label(key)
		if text == "" {
			continue
		}
		if !slices.Contains([]string{caseLabel, methodLabel, "task", "world", "obs", "agent", "algo"}, key) {
			parts = append(parts, key+"="+text)
		} else {
			parts = append(parts, text)
		}
	}
	return strings.Join(parts, ", ")
}

// partition splits runs by their labels for some keys, in order of first appearance.
func partition(records []*record, keys []string) (parts [][]*record) {
	index := map[string]int{}
	for _, r := range records {
		id := fmt.Sprintf("%q", r.labels(keys))
		if _, seen := index[id]; !seen {
			index[id], parts = len(parts), append(parts, nil)
		}
		parts[index[id]] = append(parts[index[id]], r)
	}
	return parts
}

// axes holds the labels that tell a report's runs apart.
type axes struct {
	// varying lists the case keys that differ, and cases and methods the fewest labels that name those.
	varying, cases, methods []string
	// shared holds the choices that all runs have in common.
	shared run.Keys
}

func findAxes(records []*record) axes {
	// A key that only ever has its default tells nothing, even if the default follows the agent.
	chosen := map[string]bool{"world": true, "obs": true}
	chosenKeys := make([]run.Keys, len(records))
	parallel.For(len(records), func(i int) { chosenKeys[i] = records[i].Keys.Essence() })
	for _, keys := range chosenKeys {
		for key := range keys {
			chosen[key] = key != "seed"
		}
	}
	a := axes{shared: run.Keys{}}
	var methodKeys []string
	for _, key := range run.KeyNames() {
		switch {
		case !chosen[key]:
		case len(partition(records, []string{key})) == 1:
			a.shared[key] = records[0].Keys[key]
		case slices.Contains(CaseKeys(), key):
			a.varying = append(a.varying, key)
		default:
			methodKeys = append(methodKeys, key)
		}
	}
	a.cases, a.methods = named(records, caseLabel, a.varying), named(records, methodLabel, methodKeys)
	if len(a.methods) == 0 {
		a.methods = []string{"agent"}
	}
	return a
}

// named returns a name and those of the keys that differ under one name or, if no run has a name, the keys.
func named(records []*record, name string, keys []string) []string {
	if !slices.ContainsFunc(records, func(r *record) bool { return r.label(name) != "" }) {
		return keys
	}
	labels, names := []string{name}, len(partition(records, []string{name}))
	for _, key := range keys {
		if len(partition(records, []string{name, key})) > names {
			labels = append(labels, key)
		}
	}
	return labels
}

// breakdown sorts a report's runs into groups: one for each panel and method.
type breakdown struct {
	panelKeys, methodKeys []string
	panels                [][]*group
}

// group is the runs of one method in one panel: one row of a table, and one curve.
type group struct {
	// all holds the runs, finished or not.
	all []*record
	// strata holds the finished runs of each case.
	strata [][]*record
	// estimates has an entry for each measure that a finished run has.
	estimates map[string]Estimate
}

func newBreakdown(records []*record, a axes, panelKeys []string, s Statistic) breakdown {
	b := breakdown{panelKeys: panelKeys, methodKeys: a.methods}
	for _, panel := range partition(records, panelKeys) {
		var groups []*group
		for _, all := range partition(panel, a.methods) {
			groups = append(groups, &group{all: all, strata: partition(finished(all), a.varying)})
		}
		b.panels = append(b.panels, groups)
	}
	groups := b.groups()
	parallel.For(len(groups), func(i int) { groups[i].estimate(s) })
	return b
}

func (b breakdown) groups() []*group { return slices.Concat(b.panels...) }

func (b breakdown) keys() []string { return slices.Concat(b.panelKeys, b.methodKeys) }

func (g *group) estimate(s Statistic) {
	g.estimates = map[string]Estimate{}
	var lastSizes []int
	var resamples bootstrap
	for _, key := range measured(g.all) {
		runs, sizes := g.having(func(r *record) bool { _, ok := r.values[key]; return ok })
		if !slices.Equal(sizes, lastSizes) {
			lastSizes, resamples = sizes, newBootstrap(sizes, tableResamples)
		}
		values := make([]float64, len(runs))
		for i, r := range runs {
			values[i] = r.values[key]
		}
		g.estimates[key] = resamples.estimate(s, values)
	}
}

// having returns the finished runs that pass a test, stratum after stratum, and how many each stratum has.
func (g *group) having(test func(*record) bool) (runs []*record, sizes []int) {
	for _, stratum := range g.strata {
		before := len(runs)
		for _, r := range stratum {
			if test(r) {
				runs = append(runs, r)
			}
		}
		sizes = append(sizes, len(runs)-before)
	}
	return runs, sizes
}

func (g *group) count(test func(*record) bool) int {
	runs, _ := g.having(test)
	return len(runs)
}

func (g *group) finished() int {
	return g.count(func(r *record) bool { return r.state == sweep.Finished })
}

func (g *group) solved() int { return g.count(func(r *record) bool { return r.solved }) }

func (g *group) judged(verdict string) int {
	return g.count(func(r *record) bool { return r.verdict == verdict })
}

// taskGrounded counts the runs whose task's atoms are grounded, and the runs that tell whether they are.
func (g *group) taskGrounded() (grounded, told int) {
	grounded = g.count(func(r *record) bool { return r.taskGrounded != nil && *r.taskGrounded })
	return grounded, g.count(func(r *record) bool { return r.taskGrounded != nil })
}

// byContext counts the shortcuts that no map of the symbols describes.
func (g *group) byContext() int {
	return g.count(func(r *record) bool { return r.kind == diagnose.Context })
}

// withUnmet counts the runs whose verdict leaves out some symbol.
func (g *group) withUnmet() int { return g.count(func(r *record) bool { return len(r.unmet) > 0 }) }

// aids returns the training aids that were on in any of the group's finished runs, or nil if none tells.
func (g *group) aids() (on []string) {
	for _, r := range finished(g.all) {
		if r.aids != nil && on == nil {
			on = []string{}
		}
		for _, aid := range r.aids {
			if !slices.Contains(on, aid) {
				on = append(on, aid)
			}
		}
	}
	return on
}

// capped reports whether some run stopped short of its goal, so that the group's steps are a lower bound.
func (g *group) capped() bool {
	return g.count(func(r *record) bool { return r.hasGoal() && !r.solved }) > 0
}
