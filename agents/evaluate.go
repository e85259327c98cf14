package agents

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/parallel"
	"github.com/nrm/nrm/rl"
)

// Evaluation sums up episodes in which the agent had observations alone. A figure that nothing measured is nil.
type Evaluation struct {
	// Episodes is the number played of each task.
	Episodes int `json:"episodes"`
	// Success is the lowest of TaskSuccess, which holds each task's success rate.
	Success     float64   `json:"success"`
	TaskSuccess []float64 `json:"task_success"`
	MeanReturn  float64   `json:"mean_return"`
	// MeanSteps is the mean length of the successful episodes, and OptimalSteps the least that it could have been.
	MeanSteps    *float64 `json:"mean_steps"`
	OptimalSteps *float64 `json:"optimal_steps"`
	// RewardAccuracy is the share of steps on which the belief's likeliest state has
	// the true state's potential or, in a hand-written machine, is the true state.
	RewardAccuracy *float64 `json:"reward_accuracy"`
}

// examSlots is the number of episodes that each core evaluates side by side.
const examSlots = 16

// Evaluate plays a number of episodes of each task. The same seed gives the same episodes.
func (a *Agent) Evaluate(ctx context.Context, source envs.Source, episodes int, seed uint64) (Evaluation, error) {
	if err := rl.CheckRange("episodes", episodes, 1, 10_000_000); err != nil {
		return Evaluation{}, err
	}
	x, err := a.newExaminer(source, a.cores(), examSlots)
	if err != nil {
		return Evaluation{}, err
	}
	evaluation, _, err := x.evaluate(ctx, episodes, seed, 0)
	return evaluation, errors.Join(err, x.close())
}

// cores returns the number of cores that the agent may keep busy.
func (a *Agent) cores() int { return min(a.Settings.Shards, runtime.GOMAXPROCS(0)) }

// examiner evaluates an agent on all cores.
type examiner struct {
	agent   *Agent
	planner envs.Planner // Nil if the source is none.
	senses  []*senses
	players []*player
}

func (a *Agent) newExaminer(source envs.Source, players, slots int) (*examiner, error) {
	all, truths, err := a.openSenses(source, players, slots)
	if err != nil {
		return nil, err
	}
	x := &examiner{agent: a, senses: all}
	x.planner, _ = source.(envs.Planner)
	for i, decider := range a.newDeciders(all) {
		x.players = append(x.players, &player{senses: all[i], truth: truths[i], decider: decider})
	}
	return x, nil
}

func (x *examiner) close() error { return closeSenses(x.senses) }

// play runs the first episodes of the evaluation with a seed. Watch is called for several episodes at once.
func (x *examiner) play(ctx context.Context, episodes int, seed uint64, watch func(*Moment)) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	// An episode goes the same way in any slot of any player, so each takes the next that there is.
	var begun atomic.Int64
	next := func() (Episode, bool) {
		if index := int(begun.Add(1)) - 1; index < episodes {
			return x.agent.EvaluationEpisode(seed, index), true
		}
		return Episode{}, false
	}
	parallel.For(len(x.players), func(i int) {
		if err := x.players[i].play(ctx, next, watch); err != nil {
			stop(err)
		}
	})
	return context.Cause(ctx)
}

// score is the record of one evaluation episode.
type score struct {
	success       bool
	steps, fewest int
	total         float64
	tracked       mean
}

var errBelowBar = errors.New("too many failures")

// evaluate plays episodes of each task, and gives up once one task has failed too often to reach the bar.
func (x *examiner) evaluate(ctx context.Context, episodes int, seed uint64, bar float64) (e Evaluation, passed bool, err error) {
	tasks := len(x.agent.Machines)
	scores, failures := make([]score, episodes*tasks), make([]atomic.Int64, tasks)
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	err = x.play(ctx, len(scores), seed, func(m *Moment) {
		x.mark(&scores[m.Index], m)
		if m.Ended() && !m.Truth.Success && float64(episodes-int(failures[m.Task].Add(1)))/float64(episodes) < bar {
			giveUp(errBelowBar)
		}
	})
	if errors.Is(err, errBelowBar) {
		return e, false, nil
	} else if err != nil {
		return e, false, err
	}
	return summarize(scores, tasks), true, nil
}

func (x *examiner) mark(s *score, m *Moment) {
	if m.Step == 0 {
		return
	}
	s.steps, s.success, s.total = m.Step, m.Truth.Success, s.total+m.Move.Reward
	if m.Belief != nil && !x.agent.kind.induces && m.Truth.State != envs.Unknown {
		believed, machine := argmax(m.Belief), x.agent.Machines[m.Task]
		s.tracked.count(believed == m.Truth.State || !machine.HandWritten() && machine.Potentials[believed] == machine.Potentials[m.Truth.State])
	}
	if s.success && x.planner != nil {
		s.fewest, _ = x.planner.Fewest(m.Task, m.Seed)
	}
}

func summarize(scores []score, tasks int) Evaluation {
	rates := make([]mean, tasks)
	var total, steps, fewest, tracked mean
	for i, s := range scores {
		rates[i%tasks].count(s.success)
		total.add(s.total)
		tracked = mean{tracked.sum + s.tracked.sum, tracked.n + s.tracked.n}
		if s.success {
			steps.add(float64(s.steps))
		}
		if s.fewest > 0 {
			fewest.add(float64(s.fewest))
		}
	}
	return Evaluation{
		Episodes: len(scores) / tasks, Success: slices.Min(values(rates)), TaskSuccess: values(rates), MeanReturn: total.value(),
		MeanSteps: steps.known(), OptimalSteps: fewest.known(), RewardAccuracy: tracked.known(),
	}
}
