package agents

import (
	"math/big"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
)

// frameWatch finds out, from frames and rewards alone, whether one frame can show a step's symbol. An episode's
// rewards allow each of its steps only some symbols. If a frame comes back where none of those is allowed, no grounder of frames can fit.
type frameWatch struct {
	frames, transitions allowances
}

// allowances holds the symbols that each sight may still show, and counts the episodes that met a sight with none left.
type allowances struct {
	symbols      map[uint64]*big.Int
	contradicted int
}

const (
	// watchedSights bounds each table at some megabytes. Where more differ, those that recur are among the first.
	watchedSights = 1 << 17
	// watchedSteps ends the watch, since a new start would then throw away too much.
	watchedSteps = 300_000
	// Frames must fail in leastContradicted episodes, and that many times as often as transitions do: neither can explain noise.
	leastContradicted = 4
)

// WatchFrames has the trainer look out for proof that one frame does not show a step's symbol. Call it before the first round.
func (t *Trainer) WatchFrames() {
	t.watch = &frameWatch{allowances{symbols: map[uint64]*big.Int{}}, allowances{symbols: map[uint64]*big.Int{}}}
}

// NeedsTransitions reports whether the watched episodes fit no reading of single frames, and do fit a reading of transitions.
func (t *Trainer) NeedsTransitions() bool {
	return t.watch != nil && t.watch.frames.contradicted >= leastContradicted*max(t.watch.transitions.contradicted, 1)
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
	allowed := allowedSymbols(machine, r.Signals, !a.Spec.OwnRewards)
	var byFrame, byTransition bool
	for step, symbols := range allowed {
		byFrame = f.frames.narrow(sights[step+1].Frame, symbols) || byFrame
		byTransition = f.transitions.narrow(sights[step+1].Transition, symbols) || byTransition
	}
	if byFrame {
		f.frames.contradicted++
	}
	if byTransition {
		f.transitions.contradicted++
	}
}

// narrow leaves a sight only some symbols. If none would be left it reports that, and starts the sight afresh, so that one odd episode counts once or twice.
func (a *allowances) narrow(sight uint64, symbols *big.Int) (contradicted bool) {
	left, seen := a.symbols[sight]
	if !seen {
		if len(a.symbols) < watchedSights {
			a.symbols[sight] = new(big.Int).Set(symbols)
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
