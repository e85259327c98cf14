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
	"github.com/nrm/nrm/neural/networks"
	"github.com/nrm/nrm/rscheck"
)

// history is where an agent's grounder has learned, and what has been done to it since.
type history struct {
	// World is the grid world that the agent trains in, whose episodes its audits are of. Nil audits the tasks alone.
	World *envs.World `json:"world,omitempty"`
	// Labelled holds the symbols of labels, for a checkpoint.
	Labelled []int `json:"labelled,omitempty"`
	// Pins lists the symbols that have been labelled, for this agent or for the one that its grounder came from.
	Pins []int `json:"pins,omitempty"`
	// Teachers are the tasks that a frozen grounder learned from, in TeacherWorld. They are nil for one that learns.
	Teachers     []*automaton.Machine `json:"teachers,omitempty"`
	TeacherWorld *envs.World          `json:"teacher_world,omitempty"`
	// PolicyStates holds, for each task, the state that the policy is shown for each. It is nil until a repair renames symbols.
	PolicyStates [][]int `json:"dialect,omitempty"`

	labels grounding.Labels
	maps   *rscheck.Maps // Those of audit, once it has been asked.
}

// Frozen reports whether the agent's grounder came from another agent, and does not learn.
func (a *Agent) Frozen() bool { return a.history.Teachers != nil }

// SetWorld tells an agent the world that it trained in, unless it knows. One of format version 1
// does not, and is audited on its tasks alone until it is told. A nil world changes nothing.
func (a *Agent) SetWorld(world *envs.World) error {
	if checkNames(a) != nil || a.history.World != nil || world == nil {
		return nil
	}
	a.history.World, a.history.maps = world, nil
	return solveMixture(a)
}

// AuditsWorld reports whether the audits of what the agent's grounder has learned are of the world that it learned in, and not of its tasks alone.
func (a *Agent) AuditsWorld() bool { return problem(a.history.taught(a.Machines)).World != nil }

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
	if h.Teachers != nil {
		return h.Teachers, h.TeacherWorld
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

func (h *history) checkpoint(file *archive.Archive, a *Agent) {
	h.Labelled = h.labels.Symbols
	if archive.Value(file, "history", h); !h.fits(a) {
		file.Fail(errors.New("the grounder's history does not fit the tasks"))
		return
	}
	if file.Restoring() {
		h.labels = grounding.Labels{Symbols: h.Labelled, Features: make([]float32, len(h.Labelled)*networks.GrounderSize(a.network.Encoder()))}
	}
	archive.Array(file, "labelled", h.labels.Features)
}

func (h *history) fits(a *Agent) bool {
	below := func(n int, all []int) bool { return len(all) == 0 || slices.Min(all) >= 0 && slices.Max(all) < n }
	return len(h.Labelled) <= MaxLabels && below(len(a.Symbols()), slices.Concat(h.Labelled, h.Pins)) &&
		!slices.ContainsFunc(h.Teachers, func(m *automaton.Machine) bool { return m.Check() != nil || !slices.Equal(m.Symbols, a.Symbols()) }) &&
		(h.PolicyStates == nil || slices.EqualFunc(h.PolicyStates, a.Machines, func(states []int, m *automaton.Machine) bool {
			return len(states) == m.States() && below(m.States(), states)
		}))
}

// Mix makes a trained agent aware by the audit's mixture, in place of any other awareness. It trains nothing.
func (a *Agent) Mix() error { return a.MixIn(context.Background(), nil, 0) }

// MixIn is Mix with the maps that a source's episodes admit, where it is no grid and tells its symbols. A checkpoint does not keep those.
func (a *Agent) MixIn(ctx context.Context, source envs.Source, seed uint64) error {
	if err := checkNames(a); err != nil {
		return err
	}
	p, err := taughtProblem(ctx, a, source, seed)
	if err != nil {
		return err
	}
	dropAwareness(a)
	a.Settings.Mitigate, a.awareness = append(a.Settings.Mitigate, mixtureName), &belief.Mixture{}
	return solveMixtureOf(ctx, a, p)
}

// mixtureAudit bounds the wait for the audit, which takes milliseconds on the tasks in use.
const mixtureAudit = time.Minute

// solveMixture finds the maps of an agent's mixture, if it has one: the groundings that its tasks, world and labels leave open.
func solveMixture(a *Agent) error {
	return solveMixtureOf(context.Background(), a, problem(a.history.taught(a.Machines)))
}

func solveMixtureOf(ctx context.Context, a *Agent, p rscheck.Problem) error {
	mixture, ok := a.awareness.(*belief.Mixture)
	if !ok {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, mixtureAudit)
	defer cancel()
	p.Pins = a.history.Pins
	maps, err := rscheck.Solve(ctx, p)
	if err != nil {
		return fmt.Errorf("the mixture needs every admitted map: %w", err)
	}
	mixture.SetMaps(maps)
	return nil
}
