package offline

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/nrm/nrm/automaton"
)

// ErrFewFaults matches the error for data that a task's machines explain but for a few episodes: at most half of those with any reward.
var ErrFewFaults = errors.New("a few episodes are impossible")

type fewFaultsError struct{ error }

func (e fewFaultsError) Unwrap() []error { return []error{e.error, ErrFewFaults} }

// Explain labels the episodes by a task's machines. Its error names the first row that they cannot give.
func (d *Data) Explain(task Task) (first error) {
	e, machines, signals := d.episodes, task.probabilistic(), make([]automaton.Signal, d.Frames())
	paid, failed := 0, 0
	for i := range d.Examples() {
		m, own := machines[e.tasks[i]], signals[d.starts[i]:d.starts[i+1]]
		last := &own[len(own)-1]
		if task.Verdicts {
			*last = automaton.Signal{Reward: float64(e.accepted[i]), Terminated: true}
		} else {
			for step := range own {
				own[step].Reward = exactReward(m, e.rewards.Float(d.starts[i]+step))
			}
			last.Terminated = e.terminated[i]
		}
		step := firstImpossible(m, own)
		if step == len(own)-1 && !task.Verdicts && (!e.sure || last.Terminated) {
			// An environment may end an episode for reasons of its own.
			last.Terminated = !last.Terminated
			if step = firstImpossible(m, own); step >= 0 {
				last.Terminated = e.terminated[i]
			}
		}
		if step >= 0 || slices.ContainsFunc(own, func(s automaton.Signal) bool { return s.Reward != 0 }) {
			paid++
		}
		if step >= 0 {
			if failed++; first == nil {
				first = d.impossible(task, i, step, own[step])
			}
		}
	}
	d.label = func(example int) (automaton.Trace, *automaton.Probabilistic) {
		return automaton.Trace{Task: int(e.tasks[example]), Signals: signals[d.starts[example]:d.starts[example+1]]}, machines[e.tasks[example]]
	}
	if failed > 0 && 2*failed <= paid {
		return fewFaultsError{first}
	}
	return first
}

func (d *Data) impossible(task Task, example, step int, s automaton.Signal) error {
	if task.Verdicts {
		return fmt.Errorf("%s: %s, row %d: %v is impossible: no symbols give the task that verdict in %d steps", d.episodes.path, acceptedKey, example, s.Reward == 1, step+1)
	}
	ending := "going on"
	if s.Terminated {
		ending = "terminating"
	}
	return fmt.Errorf("%s: %s, row %d: a reward of %v, with the episode %s, is impossible on step %d of episode %d: %w",
		d.episodes.path, rewardsKey, d.starts[example]+step, s.Reward, ending, step, example, automaton.ErrRewardsUnfit)
}

// exactReward returns the machine's reward that one was rounded from, as by float32 or float16, or else that one.
func exactReward(m *automaton.Probabilistic, reward float64) float64 {
	nearest, gap := reward, 1e-3*math.Abs(reward)
	for _, s := range m.Signals {
		if d := math.Abs(s.Reward - reward); d < gap && m.Model == nil {
			nearest, gap = s.Reward, d
		}
	}
	return nearest
}

// firstImpossible returns the first step whose signal no symbols could give, or -1.
func firstImpossible(m *automaton.Probabilistic, signals []automaton.Signal) int {
	belief, next, fits := make([]float64, m.States), make([]float64, m.States), make([]float64, len(m.Signals))
	belief[0] = 1
	for step, signal := range signals {
		m.Fits(fits, signal, step)
		if m.Filter(next, belief, slices.Repeat([]float64{1}, m.Symbols), fits) == 0 {
			return step
		}
		for q, mass := range next {
			belief[q] = math.Ceil(min(mass, 1)) // Only what is possible matters, and nothing may round to 0.
		}
	}
	return -1
}

// probabilistic returns the machines that give the labels of episodes.
func (t Task) probabilistic() (all []*automaton.Probabilistic) {
	for _, m := range t.Machines {
		if t.Verdicts {
			all = append(all, verdictMachine(m))
		} else {
			all = append(all, m.Probabilistic())
			all[len(all)-1].Model = t.Rewards
		}
	}
	return all
}

// verdictMachine runs a machine's table through acceptance. It gives no signal until an episode's last step, which pays 1 if it is accepted.
func verdictMachine(m *automaton.Machine) *automaton.Probabilistic {
	var arcs []automaton.Arc
	for cell, to := range m.Next {
		silent := automaton.Arc{From: int32(cell / len(m.Symbols)), Symbol: int32(cell % len(m.Symbols)), To: to, Weight: 1}
		last := silent
		if last.Signal = 1; m.Accepting(int(to)) {
			last.Signal = 2
		}
		arcs = append(arcs, silent, last)
	}
	return automaton.NewProbabilistic(m.States(), len(m.Symbols), []automaton.Signal{{}, {Terminated: true}, {Reward: 1, Terminated: true}}, arcs)
}
