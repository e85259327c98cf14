package serve

import (
	"github.com/nrm/nrm/agents/aids"
	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/vec"
)

// counterfactual is a step as it would have gone from another state.
type counterfactual struct {
	State      int     `json:"state"`
	Next       int     `json:"next"`
	Reward     float64 `json:"reward"`
	Terminated bool    `json:"terminated"`
	// Weight is how far the step's symbol is believed. It is 1 for a true symbol.
	Weight float64 `json:"weight"`
}

// imaginer finds the counterfactual steps of one task's episodes, as the aid of that name does.
type imaginer struct {
	task  *belief.Task
	trust aids.Trust
	// belief is conditioned on the rewards, as in training.
	belief, spare, fits []float64
	steps               int
}

func newImaginer(task *belief.Task, grounded bool) *imaginer {
	states, symbols := task.Machine.States(), len(task.Machine.Symbols)
	i := &imaginer{task: task, trust: aids.FullTrust(symbols), fits: make([]float64, len(task.Probabilistic.Signals))}
	i.belief, i.spare = make([]float64, states), make([]float64, states)
	if grounded {
		clear(i.trust)
	}
	return i
}

func (i *imaginer) reset() {
	i.task.Start(i.belief)
	i.steps = 0
}

// step takes in a step and its reading. It returns that step from each other running state, but for those that it does not believe at all.
func (i *imaginer) step(move envs.Move, symbols []float64) (all []counterfactual) {
	i.steps++
	signal := automaton.Signal{Reward: move.Reward, Terminated: move.Terminated && !move.Stopped}
	reading := aids.Reading{Task: i.task, State: vec.Argmax(i.belief), Signal: signal, Steps: i.steps, Symbols: symbols}
	i.trust.Add(reading.Tests())
	i.task.Probabilistic.Fits(i.fits, signal, i.steps-1)
	belief.Grounded{}.Advance(i.spare, belief.Step{Task: i.task, Belief: i.belief, Symbols: symbols, Fits: i.fits})
	i.belief, i.spare = i.spare, i.belief

	symbol, probability := reading.Likeliest()
	m := i.task.Machine
	for state := range m.States() {
		if symbol < 0 || state == reading.State || m.Terminal(state) {
			continue
		}
		would, next := m.Signal(state, symbol)
		weight := probability * i.trust.In(m, state, symbol)
		if weight > 0 {
			all = append(all, counterfactual{state, next, would.Reward, would.Terminated || move.Stopped, weight})
		}
	}
	return all
}
