package aids

import (
	"slices"

	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/neural/archive"
	"github.com/nrm/nrm/neural/networks"
	"github.com/nrm/nrm/rl"
)

// Set is the aids of one agent. Each method that has the name of a hook calls that hook of every aid, in order.
type Set struct {
	chosen []Aid
	hooks  []Hooks
}

// Choose returns the candidates that apply to an agent. It completes the agent's description, and makes no hooks yet.
func Choose(a *Agent, candidates []Aid) *Set {
	s := &Set{}
	a.Aids = s
	needsBelief := func(aid Aid) bool { return aid.NeedsBelief != nil && aid.NeedsBelief(a) }
	// An encoder that shows the policy a grounder's maps needs that grounder, even in a baseline that reads no symbols.
	showsMaps := a.Encoding == networks.Convolutions
	a.TrainsGrounder = a.Grounds || showsMaps || !a.HasBelief && slices.ContainsFunc(candidates, needsBelief)
	for _, aid := range candidates {
		if aid.Applies == nil || aid.Applies(a) {
			s.chosen = append(s.chosen, aid)
		}
	}
	return s
}

// Start makes the hooks of the chosen aids, each with new state.
func (s *Set) Start(a *Agent) {
	for _, aid := range s.chosen {
		s.hooks = append(s.hooks, aid.New(a))
	}
}

// Without returns the started set with some aids left out. The others keep their state.
func (s *Set) Without(names []string) *Set {
	kept := &Set{}
	for i, aid := range s.chosen {
		if !slices.Contains(names, aid.Name) {
			kept.chosen, kept.hooks = append(kept.chosen, aid), append(kept.hooks, s.hooks[i])
		}
	}
	return kept
}

// Names lists the aids. The list is never nil.
func (s *Set) Names() []string {
	names := make([]string, len(s.chosen))
	for i, aid := range s.chosen {
		names[i] = aid.Name
	}
	return names
}

// Has reports whether the set has the aid of a name.
func (s *Set) Has(name string) bool {
	return slices.ContainsFunc(s.chosen, func(aid Aid) bool { return aid.Name == name })
}

// Schedule calls that hook.
func (s *Set) Schedule(r *Round) {
	for i := range s.hooks {
		call(s.hooks[i].Schedule, r)
	}
}

// BeginEpisode calls that hook.
func (s *Set) BeginEpisode(start *Start) {
	for i := range s.hooks {
		call(s.hooks[i].BeginEpisode, start)
	}
}

// BeforeAction calls that hook.
func (s *Set) BeforeAction(e *Episode) {
	for i := range s.hooks {
		call(s.hooks[i].BeforeAction, e)
	}
}

// Evidence calls that hook.
func (s *Set) Evidence(step *Step) {
	for i := range s.hooks {
		call(s.hooks[i].Evidence, step)
	}
}

// AddsEvidence reports whether any aid lets the rewards into the belief in training.
func (s *Set) AddsEvidence() bool {
	return slices.ContainsFunc(s.hooks, func(h Hooks) bool { return h.Evidence != nil })
}

// Pay calls that hook.
func (s *Set) Pay(step *Step) {
	for i := range s.hooks {
		call(s.hooks[i].Pay, step)
	}
}

// Bonus returns the sum of that hook.
func (s *Set) Bonus(e *Episode) (sum float64) {
	for i := range s.hooks {
		if s.hooks[i].Bonus != nil {
			sum += s.hooks[i].Bonus(e)
		}
	}
	return sum
}

// Imagine calls that hook.
func (s *Set) Imagine(r *Recalled) {
	for i := range s.hooks {
		call(s.hooks[i].Imagine, r)
	}
}

// Imagines reports whether any aid has that hook.
func (s *Set) Imagines() bool {
	return slices.ContainsFunc(s.hooks, func(h Hooks) bool { return h.Imagine != nil })
}

// AfterStep calls that hook.
func (s *Set) AfterStep(step *Step) {
	for i := range s.hooks {
		call(s.hooks[i].AfterStep, step)
	}
}

// Learn calls that hook.
func (s *Set) Learn(r *Round) {
	for i := range s.hooks {
		call(s.hooks[i].Learn, r)
	}
}

// Checkpoint calls that hook.
func (s *Set) Checkpoint(file *archive.Archive) {
	for i := range s.hooks {
		call(s.hooks[i].Checkpoint, file)
	}
}

func call[T any](hook func(*T), argument *T) {
	if hook != nil {
		hook(argument)
	}
}

// Condition calls that hook.
func (s *Set) Condition(task *belief.Task, belief []float64) {
	for i := range s.hooks {
		if condition := s.hooks[i].Condition; condition != nil {
			condition(task, belief)
		}
	}
}

// Show calls that hook.
func (s *Set) Show(task *belief.Task, belief []float64) {
	for i := range s.hooks {
		if show := s.hooks[i].Show; show != nil {
			show(task, belief)
		}
	}
}

// Hint calls that hook.
func (s *Set) Hint(e *Episode, belief []float64, seek, avoid []float32) {
	for i := range s.hooks {
		if hint := s.hooks[i].Hint; hint != nil {
			hint(e, belief, seek, avoid)
		}
	}
}

// NewPlayers calls the hook NewPlayer, and returns the results.
func (s *Set) NewPlayers(slots int, policy rl.Network) (players []Player) {
	for _, h := range s.hooks {
		if h.NewPlayer != nil {
			players = append(players, h.NewPlayer(slots, policy))
		}
	}
	return players
}

// Penalties returns those that the aids have.
func (s *Set) Penalties() (penalties []*Penalty) {
	for _, h := range s.hooks {
		if h.Penalty != nil {
			penalties = append(penalties, h.Penalty)
		}
	}
	return penalties
}
