package run

import (
	"cmp"
	"slices"

	"github.com/nrm/nrm/agents/diagnose"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/rscheck"
)

// StateConfusion is the confusion of the steps that fresh episodes took in one state.
type StateConfusion struct {
	Task  int    `json:"task"`
	State int    `json:"state"`
	Where string `json:"where"`
	// Confusion counts steps, by true symbol and then by the symbol read.
	Confusion map[string]map[string]int `json:"confusion"`
}

// Misreading says that a symbol is often read as another in one state.
type Misreading struct {
	Task   int    `json:"task"`
	State  int    `json:"state"`
	Where  string `json:"where"`
	Symbol string `json:"symbol"`
	As     string `json:"as"`
	// Steps of the symbol's steps there, which number Of, were read so.
	Steps int `json:"steps"`
	Of    int `json:"of"`
	// Checked says that reading it so would change a reward of some fresh episode.
	Checked bool `json:"checked"`
}

// SplitByState names the states and symbols of a diagnosis's episodes. It lists the misreadings that are more than slips, those of the largest share first.
func SplitByState(all []diagnose.StateReadings, machines []*automaton.Machine) (states []StateConfusion, misreadings []Misreading) {
	const fewestSteps = 3
	symbols := machines[0].Symbols
	var routes rscheck.Routes
	for i, r := range all {
		if i == 0 || all[i-1].Task != r.Task {
			routes = rscheck.NewRoutes(machines[r.Task])
		}
		if i == 0 || all[i-1].Task != r.Task || all[i-1].State != r.State {
			states = append(states, StateConfusion{r.Task, r.State, routes.Where(r.State), map[string]map[string]int{}})
		}
		state, name := states[len(states)-1], symbols[r.Symbol]
		reads := map[string]int{name: r.Steps}
		for _, m := range r.Misreadings {
			reads[symbols[m.As]], reads[name] = m.Steps, reads[name]-m.Steps
			if m.Steps >= fewestSteps && float64(m.Steps) > (1-rscheck.Threshold)*float64(r.Steps) {
				misreadings = append(misreadings, Misreading{r.Task, r.State, state.Where, name, symbols[m.As], m.Steps, r.Steps, m.Checked})
			}
		}
		state.Confusion[name] = reads
	}
	slices.SortStableFunc(misreadings, func(a, b Misreading) int { return cmp.Compare(b.Steps*a.Of, a.Steps*b.Of) })
	return states, misreadings
}
