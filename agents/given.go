package agents

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/neural"
	"github.com/nrm/nrm/rscheck"
)

// Given is what a new agent may start with. The zero Given is nothing.
type Given struct {
	// Grounder is an agent whose grounder and encoder the new one takes, with symbols matched
	// by name. The grounder is frozen unless Settings.FineTune is set.
	Grounder *Agent
	// Labels are for the labels mitigation, beside any that Settings.Labels asks of the world.
	Labels []Label
}

// Save writes what is given as a zip file that LoadGiven reads.
func (g Given) Save(w io.Writer) error {
	archive := neural.CreateArchive(w)
	if g.Grounder != nil {
		g.Grounder.save(archive)
	}
	neural.KeepValue(archive, "given", &givenHeader{FormatVersion, g.Grounder != nil, g.Labels})
	return archive.Close()
}

type givenHeader struct {
	Format   int     `json:"format"`
	Grounder bool    `json:"grounder"`
	Labels   []Label `json:"labels"`
}

// LoadGiven reads what Given.Save wrote.
func LoadGiven(data []byte) (g Given, err error) {
	archive := neural.OpenArchive(data)
	var h givenHeader
	neural.KeepValue(archive, "given", &h)
	if g.Labels, err = h.Labels, damaged(archive.Err()); err == nil && h.Grounder {
		g.Grounder, err = Load(bytes.NewReader(data))
	}
	return g, err
}

// receive hands a new agent the grounder that it is given, and refuses whatever does not suit it.
func (a *Agent) receive(source envs.Source, given Given) error {
	s := a.Settings
	_, tellsSymbols := source.(envs.Prober)
	switch {
	case len(given.Labels) > 0 && !s.mitigates(labelsName):
		return errors.New("labelled images are for the labels mitigation: add --mitigate labels")
	case a.asksWorld(given) && !tellsSymbols:
		return errors.New("this environment does not tell its symbols, so it cannot label frames: give labelled images with --label-dir")
	case given.Grounder == nil && s.FineTune:
		return errors.New("fine_tune is for a grounder from another run: add --grounder RUN")
	case given.Grounder == nil:
		return nil
	}
	from := given.Grounder
	if err := a.checkDonor(from); err != nil {
		return fmt.Errorf("cannot take that grounder: %w", err)
	}
	a.encoder.fitted().SetVector(from.encoder.fitted().Vector())
	a.grounder.adopt(from.grounder, places(a.Symbols(), from.Symbols()))
	taught := from.taughtOver(a.Symbols())
	if a.history.Pins = taught.Pins; !s.FineTune {
		a.history.Teachers = taught.Machines
	}
	return nil
}

func (a *Agent) asksWorld(given Given) bool {
	return a.Settings.mitigates(labelsName) && (a.Settings.Labels > 0 || len(given.Labels) == 0)
}

// label gives an agent with a fitted encoder its labels.
func (a *Agent) label(source envs.Source, given Given) error {
	labels := given.Labels
	if a.asksWorld(given) {
		asked, err := a.askWorld(source.(envs.Prober), a.Settings.Labels)
		if err != nil {
			return err
		}
		labels = slices.Concat(labels, asked)
	}
	if len(labels) > 0 {
		if err := a.takeLabels(labels); err != nil {
			return err
		}
	}
	return a.solveMixture()
}

func (a *Agent) checkDonor(from *Agent) error {
	ours, theirs := a.Settings, from.Settings
	for _, agent := range []*Agent{a, from} {
		if err := agent.checkNames(); err != nil {
			return err
		}
	}
	picture := func(s envs.Spec) string {
		return fmt.Sprintf("%d×%d×%d observations in patches of %d", s.Height, s.Width, s.Channels, s.Patch)
	}
	switch {
	case picture(a.Spec) != picture(from.Spec):
		return fmt.Errorf("it reads %s, and this world gives %s", picture(from.Spec), picture(a.Spec))
	case ours.Network != theirs.Network:
		return fmt.Errorf("it has another network: add --network %s", theirs.Network)
	case a.encoder.size() != from.encoder.size():
		return fmt.Errorf("it keeps another number of features: add --features %d", from.encoder.size()*a.Spec.Patch*a.Spec.Patch/(a.Spec.Height*a.Spec.Width))
	case ours.mitigates(disentangleName) != theirs.mitigates(disentangleName):
		return errors.New("disentangle changes the network, so give --mitigate disentangle to both runs or to neither")
	case ours.FineTune:
		return nil
	}
	if i := slices.Index(places(a.Symbols(), from.Symbols()), -1); i >= 0 {
		return fmt.Errorf("it has never learned the symbol %s: add --fine-tune", a.Symbols()[i])
	}
	for _, m := range ours.methods() {
		if m.part.term != nil && m.name != Losses()[0] {
			return fmt.Errorf("it is frozen, and %s is a way to train one: add --fine-tune", m.name)
		}
	}
	return nil
}

// places returns where each symbol is in another alphabet, or -1.
func places(symbols, other []string) []int {
	all := make([]int, len(symbols))
	for s, symbol := range symbols {
		all[s] = slices.Index(other, symbol)
	}
	return all
}

// Transfer audits a move of the agent's grounder to other tasks: which of the
// maps that its own tasks and labels leave open would earn wrong rewards there.
func (a *Agent) Transfer(ctx context.Context, machines []*automaton.Machine) (rscheck.Breakage, error) {
	return rscheck.Transfer(ctx, a.taughtOver(machines[0].Symbols), rscheck.Problem{Machines: machines})
}

// taughtOver is taught in another alphabet. A symbol that is new does nothing in the old tasks.
func (a *Agent) taughtOver(symbols []string) (p rscheck.Problem) {
	taught, from := a.taught(), places(symbols, a.Symbols())
	for s, old := range from {
		if slices.Contains(taught.Pins, old) {
			p.Pins = append(p.Pins, s)
		}
	}
	for _, old := range taught.Machines {
		m := *old
		m.Symbols, m.Next, m.Rewards = symbols, nil, nil
		for q := range old.States() {
			for _, s := range from {
				next, reward := q, 0.0
				if s >= 0 {
					next, reward = old.Step(q, s), old.Reward(q, s)
				}
				m.Next, m.Rewards = append(m.Next, int32(next)), append(m.Rewards, reward)
			}
		}
		p.Machines = append(p.Machines, &m)
	}
	return p
}
