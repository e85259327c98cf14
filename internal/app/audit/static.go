package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/big"
	"slices"
	"strings"

	"github.com/nrm/nrm/internal/words"
	"github.com/nrm/nrm/rscheck"
	"github.com/nrm/nrm/rscheck/static"
)

// StaticSpec is the audit of a task with no time in it.
type StaticSpec struct {
	Path string
	// Extractor, if set, replaces the file's.
	Extractor static.Extractor
	List      int
	FailOn    string
}

// StaticReport is the result of a StaticSpec.
type StaticReport struct {
	Concepts     []static.Concept `json:"concepts"`
	Label        string           `json:"label"`
	Labels       int              `json:"labels,omitempty"`
	Combinations *big.Int         `json:"combinations"`
	Seen         *big.Int         `json:"seen"`
	Extractor    static.Extractor `json:"extractor"`
	Counts
	Explanation []string `json:"explanation,omitempty"`
	// Complexity is nil, and Labels 0, for a sum with too many combinations to list.
	Complexity *float64 `json:"knowledge_complexity,omitempty"`
	// Unambiguous is nil where concepts do not share their values.
	Unambiguous *bool `json:"k_unambiguous"`
	// Ambiguity holds two combinations that show the task to be ambiguous.
	Ambiguity []string `json:"ambiguity,omitempty"`
	List      *Listing `json:"list,omitempty"`
	Gate      *Gate    `json:"gate,omitempty"`
}

// Failed reports whether the gate failed.
func (r *StaticReport) Failed() bool { return r.Gate != nil && !r.Gate.Passed }

// RunStatic audits a static task. Like [Run], it returns what it has if it stops early.
func RunStatic(ctx context.Context, spec StaticSpec) (*StaticReport, error) {
	if spec.FailOn != "" && spec.FailOn != failOnAny {
		return nil, errors.New("a static task has one gate: --fail-on any")
	}
	file, err := static.ReadFile(ctx, spec.Path)
	if err != nil {
		return nil, err
	}
	r := &StaticReport{Concepts: file.Concepts, Label: file.Label, Extractor: cmp.Or(spec.Extractor, file.Extractor)}
	if file.Listed() {
		r.Complexity = new(file.Complexity())
	}
	r.Combinations, r.Seen, r.Labels = file.Size()
	if file.SharesValues() {
		a, b, ambiguous := file.Ambiguity()
		if r.Unambiguous = new(!ambiguous); ambiguous {
			r.Ambiguity = []string{file.Format(a), file.Format(b)}
		}
	}
	if err = r.fill(ctx, file.Task, spec.List); !r.finish(err) {
		return nil, err
	}
	if spec.FailOn != "" && r.Complete {
		r.Gate = &Gate{FailOn: spec.FailOn, Passed: r.Shortcuts == "0", Misreadings: []Change{}}
	}
	return r, err
}

func (r *StaticReport) fill(ctx context.Context, task *static.Task, list int) error {
	if r.Extractor == static.Joint && list == 0 {
		count, err := task.Count(ctx, r.Extractor)
		if err == nil {
			r.setCount(count)
			r.explainCount("combinations")
		}
		return err
	}
	maps, err := task.Solve(ctx, r.Extractor)
	if err != nil {
		return err
	}
	r.setCount(maps.Count())
	symbols := task.Symbols(r.Extractor)
	if r.List = newListing(ctx, list, maps, symbols); r.Extractor == static.Shared {
		r.explainCount("values seen")
		r.explainValues(maps, symbols, task.Unseen())
	} else {
		r.explainCount("concepts and their values")
	}
	for image := range maps.All() {
		if example := changesOf(image, symbols); len(example) > 0 {
			r.Explanation = append(r.Explanation, "For example: "+example.String())
			break
		}
	}
	return nil
}

func (r *StaticReport) explainCount(what string) {
	line := "No shortcuts: only the true reading of the " + what + " gives the right labels (1 map)."
	if shortcuts := new(big.Int).Sub(r.count, big.NewInt(1)); shortcuts.Sign() > 0 {
		line = fmt.Sprintf("%s: the labels fit %s of the %s, and only one is the truth.", words.Count(shortcuts, "shortcut"), words.Count(r.count, "map"), what)
	}
	if r.Explanation = []string{line}; r.Labels == 1 {
		r.Explanation = append(r.Explanation, "Every combination has the same label: is the label written as it was meant?")
	}
}

// explainValues says of each value whether it is safe, can be misread, or is never seen.
func (r *StaticReport) explainValues(maps *rscheck.Maps, values []string, unseen []int) {
	readings := maps.Readings()
	var safe, misread, never []string
	for v, value := range values {
		switch {
		case slices.Contains(unseen, v):
			never = append(never, value)
		case slices.ContainsFunc(readings, func(r rscheck.Reading) bool { return r.Symbol == v }):
			misread = append(misread, value)
		default:
			safe = append(safe, value)
		}
	}
	say := func(heading string, values []string) {
		if values != nil {
			r.Explanation = append(r.Explanation, heading+": "+words.List(values, "and")+".")
		}
	}
	if say("Can be misread", misread); misread != nil {
		say("Safe", safe)
	}
	say("Never seen, and so neither learned nor counted", never)
}

// Write prints the report in words. It fails if a list is cut short.
func (r *StaticReport) Write(w io.Writer) error {
	for rest := r.Concepts; len(rest) > 0; {
		values := rest[0].Values
		var names []string
		for ; len(rest) > 0 && slices.Equal(rest[0].Values, values); rest = rest[1:] {
			names = append(names, rest[0].Name)
		}
		fmt.Fprintf(w, "concepts   %s in {%s}\n", strings.Join(names, ", "), strings.Join(values, ", "))
	}
	fmt.Fprintf(w, "label      %s\n", strings.Join(strings.Fields(r.Label), " "))
	fmt.Fprintf(w, "seen       %s of %s combinations\n", words.Number(r.Seen), words.Number(r.Combinations))
	fmt.Fprintf(w, "extractor  %s\n", r.Extractor)
	r.writeCount(w, r.Explanation)
	if r.Complexity == nil {
		fmt.Fprintln(w, "\nKnowledge complexity is left out, since there are too many combinations to list.")
	} else {
		fmt.Fprintf(w, "\nKnowledge complexity: %s of at most %d (the combinations that a training label rules out, on average).\n", rounded(*r.Complexity), r.Combinations.Int64()-1)
	}
	switch k := len(r.Concepts); {
	case r.Unambiguous == nil:
		fmt.Fprintln(w, "k-unambiguity is not defined, since the concepts have different values.")
	case *r.Unambiguous:
		fmt.Fprintf(w, "The task is %d-unambiguous: no two values, each given to every concept, have the same label.\n", k)
	default:
		fmt.Fprintf(w, "The task is %d-ambiguous: %s have the same label.\n", k, words.List(r.Ambiguity, "and"))
	}
	if err := r.List.write(w); err != nil {
		return err
	}
	if r.Gate != nil {
		fmt.Fprintf(w, "\nGate %s.\n", r.Gate)
	}
	return nil
}
