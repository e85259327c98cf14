package run

import (
	"bytes"
	"context"
	"fmt"
	"os"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/internal/safefile"
)

// GivenFile holds a copy of the grounder and the labelled images that a run was given, if any.
const GivenFile = "given.zip"

// readGiven reads what a request gives a new run.
func (r *Run) readGiven(request Request) (err error) {
	r.Grounder, r.LabelDir, r.given = request.Grounder, request.LabelDir, &agents.Given{}
	if r.Grounder != "" {
		if r.given.Grounder, err = readDonor(r.Grounder); err != nil {
			return fmt.Errorf("--grounder: %w", err)
		}
	}
	r.decideConversion(r.given.Grounder)
	if donor := r.given.Grounder; donor != nil && r.Settings.Reads == "" {
		r.Reads = donor.Settings.ExportedReads()
	}
	if r.LabelDir != "" {
		source, err := r.Source()
		if err != nil {
			return err
		}
		r.given.Labels, err = ReadLabels(r.LabelDir, r.Input(source.Spec()), r.Symbols())
		return err
	}
	return nil
}

func readDonor(dir string) (*agents.Grounder, error) {
	donor, err := Open(dir)
	if err != nil {
		return nil, err
	}
	return donor.OpenGrounder(context.Background())
}

// Given returns what the run started with. It reads the run's own copy, and never the places that it came from.
func (r *Run) Given() (agents.Given, error) {
	if r.given != nil {
		return *r.given, nil
	} else if r.Grounder+r.LabelDir == "" {
		return agents.Given{}, nil
	}
	data, err := os.ReadFile(r.Path(GivenFile))
	if err != nil {
		return agents.Given{}, err
	}
	given, err := agents.LoadGiven(data)
	if err != nil {
		return given, fmt.Errorf("%s: %w", r.Path(GivenFile), err)
	}
	r.given = &given
	return given, nil
}

func (r *Run) saveGiven() error {
	if r.Grounder+r.LabelDir == "" {
		return nil
	}
	var file bytes.Buffer
	if err := r.given.Save(&file); err != nil {
		return err
	}
	return safefile.Write(r.Path(GivenFile), file.Bytes())
}
