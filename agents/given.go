package agents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/neural/archive"
	"github.com/nrm/nrm/neural/networks"
)

// Given is what a new agent may start with. The zero Given is nothing.
type Given struct {
	// Grounder is taken with its encoder, and with symbols matched by name. It is frozen unless Settings.FineTune is set.
	Grounder *Grounder
	// Labels are for the labels mitigation, beside any that Settings.Labels asks of the world.
	Labels []Label
}

// Save writes what is given as a zip file that LoadGiven reads.
func (g Given) Save(w io.Writer) error {
	file := archive.Create(w)
	if g.Grounder != nil {
		g.Grounder.SaveTo(file)
	}
	archive.Value(file, "given", &givenHeader{FormatVersion, g.Grounder != nil, g.Labels})
	return file.Close()
}

type givenHeader struct {
	Format   int     `json:"format"`
	Grounder bool    `json:"grounder"`
	Labels   []Label `json:"labels"`
}

// LoadGiven reads what Given.Save wrote.
func LoadGiven(data []byte) (g Given, err error) {
	file := archive.Open(data)
	var h givenHeader
	archive.Value(file, "given", &h)
	g.Labels, err = h.Labels, damaged(file.Err())
	if err == nil && h.Grounder {
		g.Grounder, err = LoadGrounder(data)
	}
	return g, err
}

// handTo gives a new agent the grounder, and refuses whatever does not suit it.
func (g Given) handTo(a *Agent, source envs.Source) error {
	s := a.Settings
	if _, err := g.asksWorld(s, source); err != nil {
		return err
	}
	switch {
	case g.Grounder == nil && s.FineTune:
		return &SettingError{"fine_tune is for a grounder from another run", "grounder", ""}
	case g.Grounder == nil:
		return nil
	}
	from := g.Grounder
	if err := checkDonor(a, from); err != nil {
		return fmt.Errorf("cannot take that grounder: %w", err)
	}
	if cells := networks.CellEncoderOf(a.network.Encoder()); cells == nil {
		a.network.Encoder().Weights().SetVector(from.Encoder().Weights().Vector())
	}
	a.model.Grounders[0].Adopt(from.Grounders[0], places(a.Symbols(), from.Symbols()))
	sourceTasks, world := from.history.taught(from.Machines)
	a.model.Pins = pinsOver(from, a.Symbols())
	if !s.FineTune {
		a.history.SourceTasks, a.history.SourceWorld = over(sourceTasks, a.Symbols()), world
	}
	return nil
}

// asksWorld reports whether the world is to label some frames.
func (g Given) asksWorld(s Settings, source envs.Source) (bool, error) {
	if _, tellsSymbols := source.(envs.Prober); !tellsSymbols {
		return s.LabelsToSpend(g.Labels, "this environment does not tell its symbols")
	}
	return s.LabelsToSpend(g.Labels, "")
}

// label gives an agent with a fitted encoder its labels.
func (g Given) label(ctx context.Context, a *Agent, source envs.Source) error {
	asks, err := g.asksWorld(a.Settings, source)
	var asked []Label
	if asks {
		asked, err = askWorld(ctx, a, source)
	}
	if err != nil || a.model == nil {
		return err
	}
	a.Settings.noteUnknown(a.model, &a.history, a.Machines)
	if err := a.model.TakeLabels(slices.Concat(g.Labels, asked)); err != nil {
		return err
	}
	return solveMixture(a)
}

func checkDonor(a *Agent, from *Grounder) error {
	ours, theirs := a.Settings, from.Settings
	if err := checkNames(a); err != nil {
		return err
	}
	read := from.Spec
	if theirs.Encoder == networks.Whole {
		read.Patch = a.Spec.Patch // It cuts a picture into none.
	} else if read.FloatArray && read.Height*read.Width == 1 && read.Floats == 0 && a.Spec.ArrayBytes() == 0 {
		read = envs.Spec{Floats: read.Channels} // A vector of floats is encoded alike in either form.
	}
	switch features := from.Encoder().Size(); {
	case a.Spec.DescribeObservations() != read.DescribeObservations():
		return fmt.Errorf("it reads %s, and this world gives %s", from.Spec.DescribeObservations(), a.Spec.DescribeObservations())
	case (ours.Reads == ReadsTransition) != (theirs.Reads == ReadsTransition):
		return &SettingError{"it is shown something else of a step", "reads", cmp.Or(theirs.Reads, ReadsFrame)}
	case ours.Reads == ReadsTransition && a.Spec.DescribeActions() != from.Spec.DescribeActions():
		return fmt.Errorf("it reads transitions with %s actions, and this world has %s", from.Spec.DescribeActions(), a.Spec.DescribeActions())
	case ours.Network != theirs.Network:
		return &SettingError{"it has another network", "network", theirs.Network}
	case ours.encoder() != theirs.encoder():
		return &SettingError{"it has another encoder", "encoder", theirs.encoder()}
	case networks.FollowerOf(from.Encoder()) == nil && a.network.Encoder().Size() != features:
		// Any features of further floats are the same in both.
		patches, floats := max(a.Spec.Height*a.Spec.Width/max(a.Spec.Patch*a.Spec.Patch, 1), 1), 0
		if a.input().Floats > 0 {
			floats = networks.Plain(envs.Spec{Floats: a.input().Floats}).Size()
		}
		return &SettingError{"it keeps another number of features", "features", strconv.Itoa((features - floats) / patches)}
	case ours.mitigates(disentangleName) != theirs.mitigates(disentangleName):
		return errors.New("disentangle changes the network, so both runs must have that mitigation, or neither")
	case ours.FineTune:
		return nil
	}
	for _, symbol := range a.Symbols() {
		if !from.Alphabet().CanRead(symbol) && !slices.Contains(ours.UnmetSets, symbol) {
			return &SettingError{"it has never learned the symbol " + symbol, "fine_tune", "true"}
		}
	}
	for _, m := range ours.methods() {
		if m.name != defaultLoss && m.name != disentangleName && m.name != mixtureName {
			return &SettingError{"it is frozen, and " + m.name + " is a way to train one", "fine_tune", "true"}
		}
	}
	return nil
}
