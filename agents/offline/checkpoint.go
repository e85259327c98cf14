package offline

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/neural/archive"
)

// Save writes the model and all that training needs to go on, but for the data. [Load] and [agents.Load] read it too.
func (t *Trainer) Save(w io.Writer) error {
	file := archive.Create(w)
	t.Agent.SaveTo(file)
	archive.Value(file, "support", &t.Support)
	if t.isEnsemble() {
		archive.Value(file, "alike", &t.alike)
	}
	t.checkpoint(file)
	return file.Close()
}

func (t *Trainer) checkpoint(file *archive.Archive) {
	archive.Value(file, "data/state", &t.state)
	archive.Value(file, "data/dealer", t.sampler)
	archive.Array(file, "data/best", t.best)
	for i, g := range t.training {
		g.Weights.Checkpoint(file, archive.Indexed("data/training", i))
	}
	t.grounding.Checkpoint(file, "data/member")
}

// Load reads the model that a Trainer of a task saved.
func Load(saved []byte, task Task) (*Model, error) {
	a, err := agents.Load(bytes.NewReader(saved))
	if err != nil {
		return nil, err
	} else if a.Plays() || !slices.Equal(a.Symbols(), task.Symbols()) {
		return nil, errors.New("it was not learned from data of this task")
	}
	m, file := &Model{Agent: a, Task: task}, archive.Open(saved)
	archive.Value(file, "support", &m.Support)
	if m.isEnsemble() && file.Holds("alike") {
		archive.Value(file, "alike", &m.alike)
	}
	if !m.alike.valid(len(a.Grounders())) {
		file.Fail(errors.New("the maps of its ensemble are damaged"))
	}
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
	if t.checkpoint(file); t.state.Member < 0 || t.state.Member > len(t.training) || t.sampler.Drawn < 0 {
		file.Fail(errors.New("the state of its training is damaged"))
	}
	return t, file.Err()
}
