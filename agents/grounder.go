package agents

import (
	"bytes"
	"cmp"
	"errors"
	"iter"
	"slices"

	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/neural/archive"
)

// Grounder is a grounding model, with the settings that laid it out and the tasks that it learns from.
// It is what package offline trains from data, and what one agent can give to another.
type Grounder struct {
	*grounding.Model
	// Spec describes the environment or the data. The Model's own is its [Settings.Input].
	Spec     envs.Spec
	Settings Settings
	Machines []*automaton.Machine
	// Steps is the number of steps, or of frames of data, that it has learned from.
	Steps int

	history *history
}

// NewGrounder returns an untrained grounder for data. Its encoder is fitted on some frames, unless they are nil.
func NewGrounder(spec envs.Spec, machines []*automaton.Machine, settings Settings, frames iter.Seq[[]byte]) (*Grounder, error) {
	if settings.Agent != defaultKind || settings.Sample != "" {
		return nil, errors.New("data trains the grounder of the " + defaultKind + " agent alone, on tasks that are given")
	}
	if err := settings.checkNewEncoder(); err != nil && frames != nil {
		return nil, err
	}
	g, err := layOutGrounder(spec, machines, settings)
	if err == nil && frames != nil {
		g.Encoder().Fit(frames, seeds.Encoder.Rand(settings.Seed, 0))
	}
	return g, err
}

func layOutGrounder(spec envs.Spec, machines []*automaton.Machine, settings Settings) (*Grounder, error) {
	if err := cmp.Or(settings.Check(), settings.checkNames(), checkMachines(machines), checkSizes(spec)); err != nil {
		return nil, err
	}
	network, err := settings.newNetwork(spec, len(settings.alphabet(machines[0].Symbols).Outputs()), nil)
	if err != nil {
		return nil, err
	}
	model, err := settings.newModel(spec, network, machines[0].Symbols, settings.dataSettings())
	if err != nil {
		return nil, err
	}
	settings.noteUnknown(model, &history{}, machines)
	return &Grounder{Model: model, Spec: spec, Settings: settings, Machines: machines, history: &history{}}, nil
}

// Grounder returns the agent's, which shares its weights. It is for reading: change the agent through the agent.
func (a *Agent) Grounder() (*Grounder, error) {
	if err := checkNames(a); err != nil {
		return nil, err
	}
	a.model.Spec = a.input() // The agent's may have learned of its conversion since.
	return &Grounder{Model: a.model, Spec: a.Spec, Settings: a.Settings, Machines: a.Machines, Steps: a.Steps, history: &a.history}, nil
}

// LoadGrounder reads the grounder in a file that Grounder.SaveTo, Agent.Save or Trainer.Save wrote. A mixture has yet to be given its maps.
func LoadGrounder(saved []byte) (*Grounder, error) {
	h, file, err := readHeader(bytes.NewReader(saved))
	if err != nil {
		return nil, err
	}
	if err := h.Settings.checkNames(); err != nil {
		return nil, err
	}
	g, err := layOutGrounder(h.Spec, h.Machines, h.Settings)
	if err != nil {
		return nil, damaged(err)
	}
	g.Steps = h.Steps
	g.checkpoint(file)
	if file.Err() != nil {
		return nil, damaged(file.Err())
	}
	g.Settings.noteUnknown(g.Model, g.history, g.Machines)
	return g, nil
}

// SaveTo writes the grounder to an archive that may hold more.
func (g *Grounder) SaveTo(file *archive.Archive) {
	archive.Value(file, "agent", &header{
		Format: FormatVersion, Steps: g.Steps, Settings: g.Settings, Spec: g.Spec, Machines: g.Machines, Aids: []string{},
		SumsAtoms: g.Alphabet().SumsAtoms(), Thresholds: g.Settings.hasThresholds(), NoPolicy: hasActions(g.Spec),
	})
	g.checkpoint(file)
}

func (g *Grounder) checkpoint(file *archive.Archive) {
	g.Encoder().Weights().Checkpoint(file, "encoder")
	g.Checkpoint(file)
	g.history.checkpoint(file, g.Model, g.Machines)
}

// NewTrainer returns a trainer of the grounder on a Dataset, by its own loss and mitigations and any further terms.
func (g *Grounder) NewTrainer(machines []*automaton.Probabilistic, data grounding.Dataset, further ...grounding.NewLoss) *grounding.Trainer {
	s := g.Settings
	t := grounding.NewTrainer(g.Model, machines, append(s.losses(g.Model), further...), s.dataSettings())
	t.UseDataset(data)
	return t
}

// Mix makes the grounder aware by a mixture, in place of any other awareness. The mixture has yet to be given its maps.
func (g *Grounder) Mix() { g.Settings.mix(g.Model) }

// DropAwareness leaves it its first grounder alone.
func (g *Grounder) DropAwareness() { g.Settings.dropAwareness(g.Model) }

// KeepLabels turns on the labels mitigation if the grounder has any labels, so that further training does not forget them.
func (g *Grounder) KeepLabels() { g.Settings.keepLabels(g.Model) }

func (s *Settings) keepLabels(model *grounding.Model) {
	if model.LabelsUsed() > 0 && !s.mitigates(labelsName) {
		s.Mitigate = append(slices.Clip(s.Mitigate), labelsName)
	}
}
