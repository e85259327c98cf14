package envs

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/nrm/nrm/automaton"
)

// progress follows one episode through its reward machine.
type progress struct {
	machine *automaton.Machine // nil until the first reset
	truth   Truth
	steps   int
	// These are as in a Move.
	terminated, stopped, failed, truncated bool
	// states is where the machine may be, if only rewards tell. It is empty once a reward has fitted no transition.
	states candidates
	// parts holds the state of each part of a conjunction.
	parts []int
}

func (p *progress) start(m *automaton.Machine) {
	*p = progress{machine: m, truth: Truth{Symbol: Unknown}, states: append(p.states[:0], 0)}
	if m != nil && m.Starts != nil {
		p.parts, p.truth.State = slices.Clone(m.Starts), Unknown
	}
}

func (p *progress) ended() bool { return p.terminated || p.truncated }

// follow takes an episode's machine through the step that the world reports, and returns the step's reward.
func (p *product) follow(episode *progress, result *Result) (reward float64, err error) {
	spec := &p.world.Spec
	if spec.OwnRewards && (math.IsNaN(result.Reward) || math.IsInf(result.Reward, 0)) {
		return 0, fmt.Errorf("the reward is %v", result.Reward)
	}
	var outcome automaton.Outcome
	switch {
	case result.number > 0:
		reward, outcome = episode.read(int(p.symbolOf[result.number-1]))
	case p.symbols == nil:
		if outcome, err = episode.infer(result); err != nil {
			return 0, err
		}
	default:
		symbol, err := p.alphabet.number(result)
		if err != nil {
			return 0, err
		}
		reward, outcome = episode.read(symbol)
	}
	if episode.steps++; outcome != automaton.Running || result.Terminated || result.Failed || result.Truncated || episode.steps >= spec.Horizon {
		episode.end(outcome, result, spec.OwnRewards)
	}
	if spec.OwnRewards {
		return result.Reward, nil
	}
	return reward, nil
}

// read takes the step that reads a symbol.
func (p *progress) read(symbol int) (reward float64, outcome automaton.Outcome) {
	m := p.machine
	if p.parts != nil {
		p.truth.Symbol = symbol
		return m.StepParts(p.parts, symbol)
	}
	transition := p.truth.State*len(m.Symbols) + symbol
	p.truth.Symbol, p.truth.State = symbol, int(m.Next[transition])
	if m.Laps != nil && m.Laps[transition] {
		p.truth.Laps++
	}
	return m.Rewards[transition], outcomeOf(m, p.truth.State)
}

// outcomeOf returns what entering a state does to an episode.
func outcomeOf(m *automaton.Machine, q int) automaton.Outcome {
	if m.Terminal(q) {
		return m.Outcomes[q]
	}
	return automaton.Running
}

// infer takes the step that a reward shows, for as long as the episode's rewards are exactly the machine's.
func (p *progress) infer(result *Result) (automaton.Outcome, error) {
	if p.states.lap(p.machine, result.Reward) {
		p.truth.Laps++
	}
	outcome, ambiguous := p.states.pay(p.machine, result.Reward, result.Terminated && !result.Failed)
	if ambiguous && result.Outcome == automaton.Running {
		return 0, errors.New("the episode's rewards fit both success and failure; have the environment tell symbols or its success, or give the two endings different rewards")
	}
	p.truth.State = p.states.only()
	return outcome, nil
}

// doneWhenCut reports whether the task is done in an episode that ends with its machine still running.
func (p *progress) doneWhenCut() bool {
	switch {
	case p.machine.End != automaton.EndHorizon:
		return p.truth.Laps > 0
	case p.truth.State != Unknown:
		return p.machine.Accepting(p.truth.State)
	}
	return len(p.states) > 0 && !slices.ContainsFunc(p.states, func(q int32) bool { return !p.machine.Accepting(int(q)) })
}

// end closes an episode. One that ends on its last step for any reason but time has terminated, and is not truncated.
func (p *progress) end(outcome automaton.Outcome, result *Result, judgesItself bool) {
	p.terminated = outcome != automaton.Running || result.Terminated || result.Failed
	p.failed = outcome == automaton.Running && result.Failed
	// Once the rewards have stopped telling the state, a termination may well be the machine's.
	lost := len(p.states) == 0
	// So may one that pays, if no symbol says otherwise: what was taken for a subgoal's reward may be the whole of a sparse one.
	paid := judgesItself && p.truth.Symbol == Unknown && result.Reward > absoluteSlack
	p.stopped = p.failed || p.terminated && outcome == automaton.Running && !lost && !paid
	p.truth.Unjudged = lost && !p.failed && result.Outcome == automaton.Running
	p.truncated = !p.terminated
	p.truth.Success = outcome == automaton.Success || outcome == automaton.Running && !p.failed && p.doneWhenCut()
	if judgesItself && result.Outcome != automaton.Running {
		p.truth.Success = result.Outcome == automaton.Success && !p.failed
	}
}
