package tasks

import (
	"slices"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/textfile"
)

// readActivities gives each trace of an event log its steps. An activity is matched whole, so A+B is neither A nor B.
// One that is no symbol is a step at which nothing holds, if the alphabet has such a step.
func (l *Letters) readActivities(traces []Trace) {
	steps := map[string]string{}
	for _, symbol := range l.symbols {
		steps[textfile.PlainName(symbol)] = symbol
	}
	hasEmpty := l.props || slices.Contains(l.symbols, automaton.Empty)
	stepOf := func(activity string) string {
		symbol, isSymbol := steps[textfile.PlainName(activity)]
		switch {
		case isSymbol:
			return symbol
		case hasEmpty:
			return l.nothing()
		}
		return activity
	}
	known := map[string]string{}
	for i, trace := range traces {
		traces[i].Steps = make([]string, len(trace.Activities))
		for j, activity := range trace.Activities {
			if known[activity] == "" {
				known[activity] = stepOf(activity)
			}
			traces[i].Steps[j] = known[activity]
		}
	}
}

// nothing returns the step at which no atom holds.
func (l *Letters) nothing() string {
	if l.props {
		return l.Format(nil)
	}
	return automaton.Empty
}

// OtherActivities lists the activities of an event log that are no symbols, and so were read as steps at which nothing holds.
func OtherActivities(traces []Trace) []string {
	var others []string
	seen := map[string]bool{}
	for _, trace := range traces {
		for i, activity := range trace.Activities {
			if !seen[activity] && textfile.PlainName(activity) != textfile.PlainName(trace.Steps[i]) {
				others = append(others, activity)
			}
			seen[activity] = true
		}
	}
	return others
}
