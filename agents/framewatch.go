package agents

import (
	"math/big"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/rscheck"
)

// frameWatch finds out, from frames and rewards alone, whether one frame can show a step's symbol. An episode's
// rewards allow each of its steps only some symbols. If a frame comes back where none of those is allowed, no grounder of frames can fit.
type frameWatch struct {
	frames, transitions allowances
	// The steps are counted by their signal, since a rare signal such as a failure matters as much as a common one.
	counts map[automaton.Signal]contradictions
}

// allowances holds the symbols that each sight may still show.
type allowances map[uint64]*big.Int

// contradictions counts some steps, and those whose frame or whose transition had no symbol left.
type contradictions struct{ steps, byFrame, byTransition int }

const (
	// watchedSights bounds each table at some megabytes. Where more differ, those that recur are among the first.
	watchedSights = 1 << 17
	// watchedSteps ends the watch, since a new start would then throw away too much.
	watchedSteps = 300_000
	// Frames must fail on leastContradicted steps, and that many times as often as transitions do: neither can explain noise.
	leastContradicted = 4
	// Frames must also fail on a share of the steps that would keep a grounder from the verdict grounded.
	// Pixels round a position, so a few frames at the edge of any region are seen on both sides of that edge.
	leastContradictedShare = 1 - rscheck.Threshold
)

// WatchFrames has the trainer look out for proof that one frame does not show a step's symbol. Call it before the first round.
func (t *Trainer) WatchFrames() {
	t.watch = newFrameWatch()
}

func newFrameWatch() *frameWatch {
	return &frameWatch{frames: allowances{}, transitions: allowances{}, counts: map[automaton.Signal]contradictions{}}
}

// NeedsTransitions reports whether the watched episodes fit no reading of single frames, and do fit a reading of transitions.
func (t *Trainer) NeedsTransitions() bool {
	return t.watch != nil && t.watch.needsTransitions()
}

func (f *frameWatch) needsTransitions() bool {
	for _, c := range f.counts {
		beyondNoise := c.byFrame >= leastContradicted*max(c.byTransition, 1)
		if beyondNoise && float64(c.byFrame) >= leastContradictedShare*float64(c.steps) {
			return true
		}
	}
	return false
}

func (t *Trainer) watching() bool { return t.watch != nil && t.agent.Steps < watchedSteps }

// noteReset begins the sights of a slot's episode, if that has just begun.
func (w *Worker) noteReset(slot int) {
	e := &w.episodes[slot]
	if w.trainer.watching() && len(e.Signals) == 0 {
		e.sights = []envs.Sight{envs.See(envs.Sight{}, envs.Move{Obs: w.Observation(slot)})}
	}
}

// noteSight adds a step to an episode whose sights were begun.
func (r *record) noteSight(move envs.Move) {
	if r.sights != nil {
		r.sights = append(r.sights, envs.See(r.sights[len(r.sights)-1], move))
	}
}

// add takes a finished episode of an agent, and lets go of its sights.
func (f *frameWatch) add(a *Agent, r *record) {
	sights, machine := r.sights, r.Machine
	r.sights = nil
	if machine == nil {
		machine = a.tasks[r.Task].Probabilistic
	}
	// The form and the scale of an environment's own rewards are still in doubt, so only how its episodes end is trusted.
	byRewards := !a.Spec.OwnRewards
	for step, symbols := range allowedSymbols(machine, r.Signals, byRewards) {
		signal := r.Signals[step]
		if !byRewards {
			signal.Reward = 0
		}
		f.addStep(sights[step+1], signal, symbols)
	}
}

// addStep takes a step, and the symbols that its episode's rewards allow it.
func (f *frameWatch) addStep(sight envs.Sight, signal automaton.Signal, symbols *big.Int) {
	c := f.counts[signal]
	c.steps++
	if f.frames.narrow(sight.Frame, symbols) {
		c.byFrame++
	}
	if f.transitions.narrow(sight.Transition, symbols) {
		c.byTransition++
	}
	f.counts[signal] = c
}

// narrow leaves a sight only some symbols. If none would be left it reports that, and starts the sight afresh, so that one odd episode counts once or twice.
func (a allowances) narrow(sight uint64, symbols *big.Int) (contradicted bool) {
	left, seen := a[sight]
	if !seen {
		if len(a) < watchedSights {
			a[sight] = new(big.Int).Set(symbols)
		}
		return false
	}
	left.And(left, symbols)
	if left.Sign() != 0 {
		return false
	}
	left.Set(symbols)
	return true
}

// allowedSymbols returns, as bits, the symbols that each step has in some sequence that gives an episode's signals. It is nil if none does.
func allowedSymbols(m *automaton.Probabilistic, signals []automaton.Signal, byRewards bool) []*big.Int {
	fits := func(arc automaton.Arc, step int) bool {
		given := m.Signals[arc.Signal]
		return given.Terminated == signals[step].Terminated && (!byRewards || given.Reward == signals[step].Reward)
	}
	reached := make([][]bool, len(signals)+1)
	reached[0] = make([]bool, m.States)
	reached[0][0] = true
	for step := range signals {
		reached[step+1] = make([]bool, m.States)
		for _, arc := range m.Arcs {
			if reached[step][arc.From] && fits(arc, step) {
				reached[step+1][arc.To] = true
			}
		}
	}
	allowed := make([]*big.Int, len(signals))
	for step := len(signals) - 1; step >= 0; step-- {
		symbols, leadsOn := new(big.Int), make([]bool, m.States)
		for _, arc := range m.Arcs {
			if reached[step][arc.From] && reached[step+1][arc.To] && fits(arc, step) {
				symbols.SetBit(symbols, int(arc.Symbol), 1)
				leadsOn[arc.From] = true
			}
		}
		if symbols.Sign() == 0 {
			return nil
		}
		allowed[step], reached[step] = symbols, leadsOn
	}
	return allowed
}
