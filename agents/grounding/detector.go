package grounding

import (
	"errors"
	"math"
	"slices"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural/archive"
)

// Detector is what the rewards have shown of a user's own guesses at the atoms.
//
// On some steps the rewards alone prove that an atom holds, or that it does not, whatever any grounder reads. The detector's
// guesses on those steps give its rates of error, and show which of its outputs stands for which atom. A grounder then learns
// from the guesses through those rates, as from noisy labels under a forward correction (Patrini et al., 2017).
type Detector struct {
	Atoms []string `json:"atoms"`
	// Present and Absent have an entry for each atom, over the steps on which it was proved to hold, and not to hold.
	Present []Tally `json:"present"`
	Absent  []Tally `json:"absent"`
	// Fires says, for each output, whether it has ever guessed that its atom holds.
	Fires []bool `json:"fires"`
	// Corrections holds a moving sum for each atom.
	Corrections []Correction `json:"corrections"`

	// holds says whether each symbol holds each atom.
	holds   [][]bool
	trellis automaton.Trellis
}

// Tally sums each output of a detector over some steps.
type Tally struct {
	Steps   int       `json:"steps"`
	Guesses []float64 `json:"guesses"`
}

// Rate returns the mean of one output, or 0 with no steps.
func (t Tally) Rate(output int) float64 { return t.Guesses[output] / float64(max(t.Steps, 1)) }

const (
	// proved is the probability, among all the sequences of symbols that fit an episode's rewards, that counts as proof.
	proved = 0.999
	// Before any proof, a detector counts as wrong at a rate of priorError over priorSteps of each kind.
	// Three rewards that contradict it then overturn it, and one or two, which noise could explain, do not.
	priorError, priorSteps = 0.1, 3
)

func newDetector(symbols []string) *Detector {
	d := &Detector{Atoms: automaton.AtomsOf(symbols)}
	n := len(d.Atoms)
	d.Fires, d.Corrections = make([]bool, n), make([]Correction, n)
	for range n {
		d.Present, d.Absent = append(d.Present, Tally{Guesses: make([]float64, n)}), append(d.Absent, Tally{Guesses: make([]float64, n)})
	}
	for _, symbol := range symbols {
		row := make([]bool, n)
		for _, atom := range automaton.Atoms(symbol) {
			if i := slices.Index(d.Atoms, atom); i >= 0 {
				row[i] = true
			}
		}
		d.holds = append(d.holds, row)
	}
	return d
}

// Guesses returns a detector's probabilities as a row of [Episode.Detected]. An atom that it leaves out has 0.
func Guesses(detected map[string]float64, atoms []string) []float32 {
	row := make([]float32, len(atoms))
	for i, atom := range atoms {
		row[i] = float32(detected[atom])
	}
	return row
}

// CheckDetector holds an episode's guesses, if it has any, against its rewards. Call it once for each episode.
func (m *Model) CheckDetector(e *Episode, machine *automaton.Probabilistic) {
	if len(e.Detected) == 0 {
		return
	} else if m.Detector == nil {
		m.Detector = newDetector(m.Symbols())
	}
	d, k := m.Detector, machine.Symbols
	prior, posterior := slices.Repeat([]float64{1 / float64(k)}, k*len(e.Signals)), make([]float64, k*len(e.Signals))
	if math.IsInf(d.trellis.LogLikelihood(machine, prior, e.Signals, automaton.Posterior{Symbols: posterior}), -1) {
		return
	}
	for step, guesses := range e.Detected {
		if guesses != nil {
			d.check(guesses, vec.Row(posterior, step, k))
		}
	}
}

func (d *Detector) check(guesses []float32, posterior []float64) {
	for atom := range d.Atoms {
		d.Fires[atom] = d.Fires[atom] || guesses[atom] > 0.5
		present := 0.0
		for symbol, p := range posterior {
			if d.holds[symbol][atom] {
				present += p
			}
		}
		tally := &d.Present[atom]
		if present < 1-proved {
			tally = &d.Absent[atom]
		} else if present < proved {
			continue
		}
		tally.Steps++
		for output, guess := range guesses {
			tally.Guesses[output] += float64(guess)
		}
	}
}

// Channel is the output of a detector that stands for an atom, and how often it fires where the atom holds and where it does not.
type Channel struct {
	Output           int
	Hits, FalseAlarm float64
}

func (c Channel) lead() float64 { return c.Hits - c.FalseAlarm }

// channel returns the rates of one output for one atom. It is trusted at first only for its own atom, and only if it ever fires.
func (d *Detector) channel(atom, output int) Channel {
	smoothed := func(t Tally, prior float64) float64 {
		return (t.Guesses[output] + prior*priorSteps) / float64(t.Steps+priorSteps)
	}
	falseAlarm := smoothed(d.Absent[atom], priorError)
	if output == atom && d.Fires[output] {
		return Channel{output, smoothed(d.Present[atom], 1-priorError), falseAlarm}
	}
	return Channel{output, smoothed(d.Present[atom], falseAlarm), falseAlarm}
}

// Channels returns, for each atom, the output that best tells whether it holds.
func (d *Detector) Channels() []Channel {
	channels := make([]Channel, len(d.Atoms))
	for atom := range channels {
		channels[atom] = d.channel(atom, atom)
		for output := range d.Atoms {
			other := d.channel(atom, output)
			// An atom that merely goes with this one, as in a set, must not take the place of an output that works.
			if other.lead() > channels[atom].lead() && d.Present[atom].Rate(atom) < 0.5 {
				channels[atom] = other
			}
		}
	}
	// An output that the rewards give to another atom says nothing of its own, until they check that one too.
	for atom, c := range channels {
		if c.Output != atom && d.Present[c.Output].Steps == 0 {
			channels[c.Output].Hits = channels[c.Output].FalseAlarm
		}
	}
	return channels
}

func (m *Model) checkpointDetector(file *archive.Archive) {
	if file.Restoring() && file.Holds("detector") {
		m.Detector = newDetector(m.Symbols())
	}
	d := m.Detector
	if d == nil {
		return
	}
	n := len(d.Atoms)
	archive.Value(file, "detector", d)
	misfit := func(t Tally) bool { return t.Steps < 0 || len(t.Guesses) != n }
	if len(d.Atoms) != n || len(d.Fires) != n || len(d.Corrections) != n || len(d.Present) != n || len(d.Absent) != n || slices.ContainsFunc(slices.Concat(d.Present, d.Absent), misfit) {
		file.Fail(errors.New("its record of the detector is damaged"))
	}
}
