package diagnose

import (
	"context"
	"slices"

	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/rscheck"
)

// DetectorCheck is what the rewards alone show of a user's detector.
type DetectorCheck struct {
	Atoms []DetectedAtom `json:"atoms"`
	// Unshown says, in the audit's sentences, which misreadings no reward could show. It is empty if the tasks admit none.
	Unshown []string `json:"unshown"`
}

// DetectedAtom compares a detector's guesses at one atom with what the rewards proved.
type DetectedAtom struct {
	Name string `json:"name"`
	// Paid counts the steps on which the rewards proved that it holds, and Found is the share of them on which the detector said so.
	Paid  int     `json:"paid"`
	Found float64 `json:"found"`
	// RuledOut counts the steps on which they proved that it does not, and FalseAlarms is the share on which the detector said that it does.
	RuledOut    int     `json:"ruled_out"`
	FalseAlarms float64 `json:"false_alarms"`
	// Called, if not "", is the atom that the detector gives in this one's place.
	Called string `json:"called,omitempty"`
}

// CheckDetector reads a grounder's record of its detector, given the maps that its tasks admit.
func CheckDetector(ctx context.Context, d *grounding.Detector, maps *rscheck.Maps) (*DetectorCheck, error) {
	check := &DetectorCheck{Unshown: []string{}}
	for atom, channel := range d.Channels() {
		present, absent := d.Present[atom], d.Absent[atom]
		found := DetectedAtom{Name: d.Atoms[atom], Paid: present.Steps, Found: present.Rate(atom), RuledOut: absent.Steps, FalseAlarms: absent.Rate(atom)}
		if channel.Output != atom && present.Rate(channel.Output) > 0.5 {
			found.Called = d.Atoms[channel.Output]
		}
		check.Atoms = append(check.Atoms, found)
	}
	summary, err := maps.Summary(ctx)
	if err == nil && summary.Shortcuts().Sign() > 0 {
		check.Unshown = summary.Lines()[1:] // The first line is the count.
	}
	return check, err
}

// DetectorScore counts a detector's guesses by the true symbol. It guesses the set of the atoms to which it gives over a half.
type DetectorScore struct {
	// symbols holds the alphabet, and then any other sets that the detector has guessed.
	symbols, atoms []string
	counts         map[[2]int]float64
}

// NewDetectorScore returns an empty count over an alphabet.
func NewDetectorScore(symbols []string) *DetectorScore {
	return &DetectorScore{symbols: slices.Clone(symbols), atoms: automaton.AtomsOf(symbols), counts: map[[2]int]float64{}}
}

// Add counts a step's row of guesses.
func (s *DetectorScore) Add(truth int, guesses []float32) {
	var set []string
	for atom, p := range guesses {
		if p > 0.5 {
			set = append(set, s.atoms[atom])
		}
	}
	symbol := automaton.SymbolOf(set)
	guessed := automaton.IndexOf(s.symbols, symbol)
	if guessed < 0 {
		guessed, s.symbols = len(s.symbols), append(s.symbols, symbol)
	}
	s.counts[[2]int{truth, guessed}]++
}

// Atoms returns the recall and the precision of each atom that was met, as they are defined for a grounder.
func (s *DetectorScore) Atoms() []rscheck.AtomScore {
	confusion := vec.Matrix(len(s.symbols), len(s.symbols))
	for pair, count := range s.counts {
		confusion[pair[0]][pair[1]] = count
	}
	return rscheck.ScoreAtoms(s.symbols, confusion)
}
