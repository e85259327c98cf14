package agents

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/neural/archive"
	"github.com/nrm/nrm/rscheck"
)

// history is where an agent's grounder has learned, and what has been done to it since.
type history struct {
	// World is the grid world that the agent trains in, whose episodes its audits are of. Nil audits the tasks alone.
	World *envs.World `json:"world,omitempty"`
	// SourceTasks are the tasks that a frozen grounder learned from, in SourceWorld. They are nil for one that learns.
	SourceTasks []*automaton.Machine `json:"teachers,omitempty"`
	SourceWorld *envs.World          `json:"teacher_world,omitempty"`
	// PolicyStates holds, for each task, the state that the policy is shown for each. It is nil until a repair renames symbols.
	PolicyStates [][]int `json:"dialect,omitempty"`

	maps *rscheck.Maps // Those of audit, once it has been asked.
}

// Frozen reports whether the agent's grounder came from another agent, and does not learn.
func (a *Agent) Frozen() bool { return a.history.SourceTasks != nil }

// SetWorld tells an agent the world that it trained in, unless it knows. One of format version 1
// does not, and is audited on its tasks alone until it is told. A nil world changes nothing.
func (a *Agent) SetWorld(world *envs.World) error {
	if checkNames(a) != nil || a.history.World != nil || world == nil {
		return nil
	}
	a.history.World, a.history.maps = world, nil
	return solveMixture(a)
}

// SetWorld is as for an agent.
func (g *Grounder) SetWorld(world *envs.World) {
	if g.history.World == nil {
		g.history.World = world
	}
}

// AuditsWorld reports whether the audits of what the grounder has learned are of the world that it learned in, and not of its tasks alone.
func (g *Grounder) AuditsWorld() bool { return problem(g.history.taught(g.Machines)).World != nil }

// problem returns the audit of some tasks in a world, or of the tasks alone if it is nil or shows a symbol that they lack.
func problem(machines []*automaton.Machine, world *envs.World) rscheck.Problem {
	p := rscheck.Problem{Machines: machines}
	if world != nil && !slices.Contains(places(world.Symbols(), machines[0].Symbols), -1) {
		p.World = world
	}
	return p
}

// audit returns the maps that the agent's own tasks admit in its world.
func (h *history) audit(ctx context.Context, machines []*automaton.Machine) (_ *rscheck.Maps, err error) {
	if h.maps == nil {
		h.maps, err = rscheck.Solve(ctx, problem(machines, h.World))
	}
	return h.maps, err
}

// taught returns the tasks and the world that the grounder learned from, given the agent's own tasks.
func (h *history) taught(machines []*automaton.Machine) ([]*automaton.Machine, *envs.World) {
	if h.SourceTasks != nil {
		return h.SourceTasks, h.SourceWorld
	}
	return machines, h.World
}

// translate writes a belief as the policy knows it.
func (h *history) translate(to, belief []float64, task int) {
	if h.PolicyStates == nil {
		copy(to, belief)
		return
	}
	clear(to)
	for q, mass := range belief {
		to[h.PolicyStates[task][q]] += mass
	}
}

// checkpoint saves or restores the history, with the labels of its model.
func (h *history) checkpoint(file *archive.Archive, model *grounding.Model, machines []*automaton.Machine) {
	type History = history // JSON fills an embedded field only if its name is exported.
	stored := struct {
		*History
		Labelled []int `json:"labelled,omitempty"`
		Pins     []int `json:"pins,omitempty"`
	}{h, model.Labels.Symbols, model.Pins}
	archive.Value(file, "history", &stored)
	labelsFit := len(stored.Labelled) <= grounding.MaxLabels && allBelow(len(model.Symbols()), slices.Concat(stored.Labelled, stored.Pins))
	if !labelsFit || !h.fits(machines) {
		file.Fail(errors.New("the grounder's history does not fit the tasks"))
		return
	}
	if file.Restoring() {
		model.Pins = stored.Pins
		model.Labels = grounding.Labels{Symbols: stored.Labelled, Features: make([]float32, len(stored.Labelled)*model.Grounders[0].Features())}
	}
	archive.Array(file, "labelled", model.Labels.Features)
}

func (h *history) fits(machines []*automaton.Machine) bool {
	for _, m := range h.SourceTasks {
		if m.Check() != nil || !slices.Equal(m.Symbols, machines[0].Symbols) {
			return false
		}
	}
	return h.PolicyStates == nil || slices.EqualFunc(h.PolicyStates, machines, func(states []int, m *automaton.Machine) bool {
		return len(states) == m.States() && allBelow(m.States(), states)
	})
}

// allBelow reports whether some numbers are all from 0 to below a limit.
func allBelow(limit int, numbers []int) bool {
	return len(numbers) == 0 || slices.Min(numbers) >= 0 && slices.Max(numbers) < limit
}

// Mix makes a trained agent aware by the audit's mixture, in place of any other awareness. It trains nothing. If the source
// is no grid and tells its symbols, the maps are those that its episodes admit, which a checkpoint does not keep. It may be nil.
func (a *Agent) Mix(ctx context.Context, source envs.Source, seed uint64) error {
	if err := checkNames(a); err != nil {
		return err
	}
	p, err := taughtProblem(ctx, a, source, seed)
	if err != nil {
		return err
	}
	a.Settings.mix(a.model)
	return solveMixtureOf(ctx, a, p)
}

// mixtureAudit bounds the wait for the audit, which takes milliseconds on the tasks in use.
const mixtureAudit = time.Minute

// solveMixture finds the maps of an agent's mixture, if it has one: the groundings that its tasks, world and labels leave open.
func solveMixture(a *Agent) error {
	return solveMixtureOf(context.Background(), a, problem(a.history.taught(a.Machines)))
}

func solveMixtureOf(ctx context.Context, a *Agent, p rscheck.Problem) error {
	mixture, ok := a.awareness().(*belief.Mixture)
	if !ok {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, mixtureAudit)
	defer cancel()
	// A set that no play has shown could be read as anything, and would take a share of every reading.
	p.Pins = slices.Clone(a.model.Pins)
	for s, symbol := range a.Symbols() {
		if slices.Contains(a.Settings.UnmetSets, symbol) && !slices.Contains(p.Pins, s) {
			p.Pins = append(p.Pins, s)
		}
	}
	maps, err := rscheck.Solve(ctx, p)
	if err != nil {
		return fmt.Errorf("the mixture needs every admitted map: %w", err)
	}
	mixture.SetMaps(maps)
	return nil
}
