package envs

import (
	"fmt"
	"math"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/spell"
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
}

func (p *progress) start(m *automaton.Machine) {
	*p = progress{machine: m, truth: Truth{Symbol: Unknown}, states: append(p.states[:0], 0)}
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
		result.Reward, outcome = episode.infer(result)
	default:
		symbol, ok := p.numberOf[result.Symbol]
		if !ok {
			return 0, spell.Unknown("symbol", result.Symbol, p.symbols)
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
	transition := p.truth.State*len(m.Symbols) + symbol
	p.truth.Symbol, p.truth.State = symbol, int(m.Next[transition])
	return m.Rewards[transition], m.Outcomes[p.truth.State]
}

// infer takes the step that a reward shows, for as long as the episode's rewards are exactly the machine's.
func (p *progress) infer(result *Result) (reward float64, outcome automaton.Outcome) {
	exact, outcome, err := p.states.pay(p.machine, result.Reward, result.Terminated && !result.Failed)
	if err != nil || len(p.states) == 0 {
		p.states, exact = p.states[:0], result.Reward
	}
	p.truth.State = p.states.only()
	return exact, outcome
}

// end closes an episode. One that ends on its last step for any reason but time has terminated, and is not truncated.
func (p *progress) end(outcome automaton.Outcome, result *Result, judgesItself bool) {
	p.stopped = outcome == automaton.Running && (result.Terminated || result.Failed)
	p.failed = p.stopped && result.Failed
	p.terminated = p.stopped || outcome != automaton.Running
	p.truncated = !p.terminated
	p.truth.Success = outcome == automaton.Success
	if judgesItself && result.Outcome != automaton.Running {
		p.truth.Success = result.Outcome == automaton.Success && !p.failed
	}
}
