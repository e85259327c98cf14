package run

import (
	"github.com/nrm/nrm/agents/diagnose"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/rscheck"
)

// Diagnosis is an agent's diagnosis with its symbols named, as results and commands give it.
type Diagnosis struct {
	Verdict string `json:"verdict"`
	// Kind is "map" or "context" for a shortcut.
	Kind string `json:"kind,omitempty"`
	// Unmet lists the symbols of which diagnosis met no frame, and so of which the verdict says nothing.
	Unmet []string `json:"unmet,omitempty"`
	// Groups says how often the likeliest symbols reproduce the rewards, where the accuracies do not settle the verdict.
	Groups []diagnose.Group `json:"groups,omitempty"`
	// Mapping takes each true symbol that the world can show to the symbol that it is most often read as.
	Mapping      map[string]string `json:"mapping"`
	Accuracy     float64           `json:"accuracy"`
	TaskAccuracy float64           `json:"task_accuracy"`
	// Admitted says that the tasks' rewards cannot tell Mapping from the truth.
	Admitted bool    `json:"admitted"`
	F1       float64 `json:"f1"`
	Collapse float64 `json:"collapse"`
	// Labels is the number of labelled frames that the agent has been given.
	Labels int `json:"labels"`
	// Misreadings names the states in which fresh episodes were misread, if any were played.
	Misreadings []Misreading `json:"misreadings,omitempty"`

	// The rest of the figures are of what the agent reports: for an aware one, the mean of its hypotheses.
	CalibrationError float64 `json:"calibration_error"`
	diagnose.Risk
	Entropy map[string]float64 `json:"entropy"`
	Samples *diagnose.Samples  `json:"samples,omitempty"`
}

// Describe names the symbols and states of a diagnosis of some tasks.
func Describe(d diagnose.Diagnosis, machines []*automaton.Machine) *Diagnosis {
	symbols := machines[0].Symbols
	named := &Diagnosis{
		Verdict: d.Verdict, Kind: d.Kind, Groups: d.Groups, Accuracy: d.Accuracy, TaskAccuracy: d.TaskAccuracy, Admitted: d.Admitted,
		F1: d.Readings.F1(), Collapse: d.Readings.Collapse(), Labels: d.Labels,
		CalibrationError: d.Reported.CalibrationError(), Risk: d.Risk, Samples: d.Samples,
		Mapping: map[string]string{}, Entropy: map[string]float64{},
	}
	_, named.Misreadings = SplitByState(d.States, machines)
	for _, symbol := range d.Unmet {
		named.Unmet = append(named.Unmet, symbols[symbol])
	}
	for symbol, entropy := range d.Reported.Entropy() {
		if learned := d.Mapping[symbol]; learned != rscheck.Unshown {
			named.Mapping[symbols[symbol]], named.Entropy[symbols[symbol]] = symbols[learned], entropy
		}
	}
	return named
}
