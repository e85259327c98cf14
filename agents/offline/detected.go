package offline

import (
	"context"
	"fmt"
	"slices"

	"github.com/nrm/nrm/agents/diagnose"
	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/npy"
	"github.com/nrm/nrm/internal/spell"
	"github.com/nrm/nrm/rscheck"
)

// The arrays of a detector's guesses: a row for each step, and a name for each column.
const detectedKey, detectedNamesKey = "detected", "detected_names"

// readDetected reads the guesses, if the file has any.
func (d *Data) readDetected(f *npy.File, steps int, symbols []string) error {
	if !f.Has(detectedKey) {
		return nil
	} else if !f.Has(detectedNamesKey) {
		return fmt.Errorf("it has %s and no array %s, which names the atom of each column", detectedKey, detectedNamesKey)
	}
	guesses, err := f.Read(detectedKey)
	if err != nil {
		return err
	}
	names, err := f.Read(detectedNamesKey)
	if err != nil {
		return err
	}
	columns, atoms := names.Len(), automaton.AtomsOf(symbols)
	if guesses.Rows() != steps || guesses.Len() != steps*columns {
		return fmt.Errorf("%s has the shape %s, and must have a row for each of the %d frames and a column for each of the %d %s", detectedKey, guesses.Describe(), steps, columns, detectedNamesKey)
	}
	d.detected = slices.Collect(slices.Chunk(make([]float32, steps*len(atoms)), max(len(atoms), 1)))
	for column := range columns {
		atom := slices.Index(atoms, names.Text(column))
		if atom < 0 {
			return names.Errorf(column, "%v", spell.Unknown("atom", names.Text(column), atoms))
		}
		for step, row := range d.detected {
			p := guesses.Float(step*columns + column)
			if !(p >= 0 && p <= 1) {
				return guesses.Errorf(step, "%v is no probability", p)
			}
			row[atom] = float32(p)
		}
	}
	return nil
}

// guesses returns those of an example's steps, or nil if the file has none.
func (d *Data) guesses(example int) [][]float32 {
	if d.detected == nil {
		return nil
	}
	return d.detected[d.starts[example]:d.starts[example+1]]
}

// checkDetector holds all the data's guesses against its labels.
func (d *Data) checkDetector(m *grounding.Model) {
	for example := 0; d.detected != nil && example < d.Examples(); example++ {
		trace, machine := d.label(example)
		m.CheckDetector(&grounding.Episode{Trace: trace, Detected: d.guesses(example)}, machine)
	}
}

// scoreDetector returns the figures of the data's guesses against its true symbols, or nil if it lacks either.
func (d *Data) scoreDetector(symbols []string) []rscheck.AtomScore {
	if d.detected == nil || d.truth == nil {
		return nil
	}
	score := diagnose.NewDetectorScore(symbols)
	for step, guesses := range d.detected {
		score.Add(int(d.truth[step]), guesses)
	}
	return score.Atoms()
}

// CheckDetector says what the labels of the model's own data showed of the guesses in it. It returns nil if there were none.
func (m *Model) CheckDetector(ctx context.Context) (*diagnose.DetectorCheck, error) {
	if m.Detector == nil {
		return nil, nil
	}
	audit, err := m.Audit(ctx)
	if err != nil {
		return nil, err
	}
	return diagnose.CheckDetector(ctx, m.Detector, audit.Maps)
}
