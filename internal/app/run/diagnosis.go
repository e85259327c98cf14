package run

import (
	"slices"

	"github.com/nrm/nrm/agents/diagnose"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/rscheck"
)

// ByAtom is the part of a diagnosis that goes by atoms. Results that were stored without it have nil in both fields.
type ByAtom struct {
	// TaskGrounded says that the atoms which the tasks name pass the test of the verdict grounded.
	TaskGrounded *bool `json:"task_grounded,omitempty"`
	// Atoms holds the figures of each atom that was met.
	Atoms []rscheck.AtomScore `json:"atoms,omitzero"`
}

func (r *Run) byAtom(atoms []rscheck.AtomScore) ByAtom {
	return ByAtom{TaskGrounded: new(rscheck.AtomsGrounded(r.OfTasks(atoms))), Atoms: atoms}
}

// OfTasks returns the figures of the atoms that the run's tasks name. A static task or a sampler names them all.
func (r *Run) OfTasks(atoms []rscheck.AtomScore) []rscheck.AtomScore {
	sampled := r.pooled || r.trained == nil && r.Settings.Sample != ""
	if sampled || r.Ground != nil && r.Ground.Static != nil {
		return atoms
	}
	var named []string
	for _, stored := range r.Tasks {
		own := stored.Atoms
		if own == nil {
			task, err := stored.parse()
			if err != nil {
				return atoms // An early run's hand-written machine does not tell its atoms.
			}
			own = task.Atoms()
		}
		// Whether a step is empty depends on every atom.
		if slices.Contains(own, automaton.Empty) {
			return atoms
		}
		named = append(named, automaton.AtomsOf(own)...)
	}
	return slices.DeleteFunc(slices.Clone(atoms), func(atom rscheck.AtomScore) bool { return !slices.Contains(named, atom.Name) })
}

// Diagnosis is an agent's diagnosis with its symbols named, as results and commands give it.
type Diagnosis struct {
	Verdict string `json:"verdict"`
	// Kind is "map" or "context" for a shortcut.
	Kind string `json:"kind,omitempty"`
	ByAtom
	// Detector holds the same figures as Atoms for the user's detector, if there is one.
	Detector []rscheck.AtomScore `json:"detector,omitempty"`
	// Unmet lists the symbols of which diagnosis met no frame, and so of which the verdict says nothing.
	Unmet []string `json:"unmet,omitempty"`
	// Unknown lists the atoms on which no reward depends. What the grounder reads of them means nothing.
	Unknown []string `json:"unknown,omitempty"`
	// Regions lists the atoms that the grounder reads as simple regions of floats.
	Regions []string `json:"regions,omitempty"`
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
	// Cause says why the verdict is not grounded. Results that were stored without it lack it.
	Cause *diagnose.Cause `json:"cause,omitempty"`
	// Misreadings names the states in which fresh episodes were misread, if any were played.
	Misreadings []Misreading `json:"misreadings,omitempty"`

	// The rest of the figures are of what the agent reports: for an aware one, the mean of its hypotheses.
	CalibrationError float64 `json:"calibration_error"`
	diagnose.Risk
	Entropy map[string]float64 `json:"entropy"`
	Samples *diagnose.Samples  `json:"samples,omitempty"`
}

// Describe names the symbols and states of a diagnosis of the run's tasks.
func (r *Run) Describe(d diagnose.Diagnosis) *Diagnosis {
	symbols := r.Symbols()
	named := &Diagnosis{
		Verdict: d.Verdict, Kind: d.Kind, Cause: d.Cause, ByAtom: r.byAtom(d.Atoms), Detector: d.Detector, Groups: d.Groups, Accuracy: d.Accuracy, TaskAccuracy: d.TaskAccuracy, Admitted: d.Admitted,
		F1: d.Readings.F1(), Collapse: d.Readings.Collapse(), Labels: d.Labels, Regions: d.Regions,
		CalibrationError: d.Reported.CalibrationError(), Risk: d.Risk, Samples: d.Samples,
		Mapping: map[string]string{}, Entropy: map[string]float64{},
	}
	_, named.Misreadings = SplitByState(d.States, r.Machines)
	for _, symbol := range d.Unmet {
		// No one has claimed that the world shows the sets which were added in case they turn up.
		if !slices.Contains(r.Settings.UnmetSets, symbols[symbol]) {
			named.Unmet = append(named.Unmet, symbols[symbol])
		}
	}
	named.Unknown = slices.Concat(d.Unknown, r.Dropped)
	for symbol, entropy := range d.Reported.Entropy() {
		if learned := d.Mapping[symbol]; learned != rscheck.Unshown {
			named.Mapping[symbols[symbol]], named.Entropy[symbols[symbol]] = symbols[learned], entropy
		}
	}
	return named
}

// Faulty reports whether there is a diagnosis, and it finds something wrong.
func (d *Diagnosis) Faulty() bool { return d != nil && d.Verdict != rscheck.Grounded }

// HasCause reports whether the diagnosis has a cause of some name.
func (d *Diagnosis) HasCause(name string) bool { return d.Cause != nil && d.Cause.Name == name }
