package run

import (
	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/rscheck"
)

// Diagnosis is an agent's diagnosis with its symbols named, as results and commands give it.
type Diagnosis struct {
	Verdict string `json:"verdict"`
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

	// The rest of the figures are of what the agent reports: for an aware one, the mean of its voices.
	CalibrationError float64 `json:"calibration_error"`
	agents.Risk
	Entropy map[string]float64 `json:"entropy"`
	Samples *agents.Samples    `json:"samples,omitempty"`
}

// Describe names the symbols of a diagnosis.
func Describe(d agents.Diagnosis, symbols []string) *Diagnosis {
	named := &Diagnosis{
		Verdict: d.Verdict, Accuracy: d.Accuracy, TaskAccuracy: d.TaskAccuracy, Admitted: d.Admitted,
		F1: d.Readings.F1(), Collapse: d.Readings.Collapse(), Labels: d.Labels,
		CalibrationError: d.Reported.CalibrationError(), Risk: d.Risk, Samples: d.Samples,
		Mapping: map[string]string{}, Entropy: map[string]float64{},
	}
	for symbol, entropy := range d.Reported.Entropy() {
		if learned := d.Mapping[symbol]; learned != rscheck.Unshown {
			named.Mapping[symbols[symbol]], named.Entropy[symbols[symbol]] = symbols[learned], entropy
		}
	}
	return named
}
