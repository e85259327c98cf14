package offline

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/neural/archive"
)

// The entries that a checkpoint adds to those of its grounder.
const supportEntry, trainingEntry = "support", "training/grounder"

// Save writes the model and all that training needs to go on, but for the data. [Load] and [agents.LoadGrounder] read it too.
func (t *Trainer) Save(w io.Writer) error {
	file := archive.Create(w)
	t.SaveTo(file)
	archive.Value(file, supportEntry, &t.Support)
	t.grounding.Checkpoint(file, trainingEntry)
	return file.Close()
}

// Load reads the model that a Trainer of a task saved.
func Load(saved []byte, task Task) (*Model, error) {
	g, err := agents.LoadGrounder(saved)
	if err != nil {
		return nil, err
	}
	m, file := &Model{Grounder: g, Task: task}, archive.Open(saved)
	if !file.Holds(supportEntry) || !slices.Equal(g.Symbols(), task.Symbols()) {
		return nil, errors.New("it was not learned from data of this task")
	}
	archive.Value(file, supportEntry, &m.Support)
	return m, cmp.Or(file.Err(), m.Support.Check(task))
}

// Resume returns the Trainer that was saved, given its task and its data again.
func Resume(ctx context.Context, saved []byte, task Task, data, test *Data) (*Trainer, error) {
	m, err := Load(saved, task)
	if err != nil {
		return nil, err
	}
	t, err := newTrainer(ctx, m, data, test, nil)
	if err != nil {
		return nil, err
	}
	file := archive.Open(saved)
	if grounding.HoldsEarlyDataset(file) {
		t.grounding.RestoreEarlyDataset(file, m.Steps)
	} else {
		t.grounding.Checkpoint(file, trainingEntry)
	}
	return t, file.Err()
}
