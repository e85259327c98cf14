package agents

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/parallel"
	"github.com/nrm/nrm/internal/vec"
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
	// BeliefCalibration is the expected calibration error of the belief in its likeliest state, over those steps, in ten bins.
	BeliefCalibration *float64 `json:"belief_calibration_error"`
	// Laps is the mean number in an episode, where acceptance restarts the machine.
	Laps *float64 `json:"laps"`
}

// evaluationSlots is the number of episodes that each core evaluates side by side.
const evaluationSlots = 16

// Evaluate plays a number of episodes of each task. The same seed gives the same episodes.
func (a *Agent) Evaluate(ctx context.Context, source envs.Source, episodes int, seed uint64) (Evaluation, error) {
	if err := rl.CheckRange("episodes", episodes, 1, 10_000_000); err != nil {
		return Evaluation{}, err
	}
	x, err := newEvaluator(a, source)
	if err != nil {
		return Evaluation{}, err
	}
	evaluation, _, err := x.evaluate(ctx, episodes, episodeSet{seed, seeds.ForEvaluation}, 0)
	return evaluation, errors.Join(err, closeAll(x.envs))
}

// evaluator plays an agent's episodes on all the cores that it may keep busy.
type evaluator struct {
	agent   *Agent
	source  envs.Source
	envs    []*vecEnv
	players []*player
	steps   int // Those of the latest evaluation.
}

func newEvaluator(a *Agent, source envs.Source) (x *evaluator, err error) {
	x = &evaluator{agent: a}
	count, slots := evaluationBatches(a.Settings, source.Spec(), runtime.GOMAXPROCS(0))
	x.envs, err = openVecEnvs(a, source, count, slots, false)
	if err != nil {
		return nil, err
	}
	x.source = source
	x.players = newPlayers(a, x.envs)
	return x, nil
}

// perceptions lends those of the players, while they play nothing.
func (x *evaluator) perceptions() (all []*perception) {
	for _, v := range x.envs {
		all = append(all, v.perception)
	}
	return all
}

// play runs the episodes from first up to end of a set. Watch is called for several episodes at once.
func (x *evaluator) play(ctx context.Context, first, end int, set episodeSet, watch func(*Moment)) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	// An episode goes the same way in any slot of any player, so each takes the next that there is.
	var begun atomic.Int64
	next := func() (Episode, bool) {
		if index := first + int(begun.Add(1)) - 1; index < end {
			return set.episode(x.agent, index), true
		}
		return Episode{}, false
	}
	parallel.For(len(x.players), func(i int) {
		if err := x.players[i].play(ctx, next, false, watch); err != nil {
			stop(err)
		}
	})
	return context.Cause(ctx)
}

// score is the record of one evaluation episode.
type score struct {
	success             bool
	steps, fewest, laps int
	total               float64
	tracked             vec.Mean
	calibration         vec.Calibration
}

// evaluate plays episodes of each task, and gives up once one task cannot reach the bar, or is a standard error short of it.
// It looks only between parts, each as long as giving up should take: giving up at the very episode would leave the steps to the timing of the cores.
func (x *evaluator) evaluate(ctx context.Context, episodes int, set episodeSet, bar float64) (e Evaluation, passed bool, err error) {
	const leastPart, rounding = 2 * evaluationSlots, 1e-9
	tasks, allowed := x.agent.groups(), math.Floor((1-bar)*float64(episodes)+rounding)
	scores, mostPart := make([]score, episodes*tasks), max(episodes/4, int(allowed))
	for first, part := 0, mostPart; first < episodes; {
		end := min(first+max(part, leastPart), episodes)
		if err := x.play(ctx, first*tasks, end*tasks, set, func(m *Moment) { x.mark(&scores[m.Index], m) }); err != nil {
			return e, false, err
		}
		e = x.summarize(scores[:end*tasks])
		failures := math.Round((1 - e.Success) * float64(end))
		if failures > allowed || e.Success < bar-margin(bar, end)/2 {
			return e, false, nil
		}
		first, part = end, min(mostPart, int((allowed+1-failures)/(failures+1)*float64(end)))
	}
	return e, true, nil
}

func (x *evaluator) mark(s *score, m *Moment) {
	if m.Step == 0 {
		return
	}
	machine := x.agent.Machines[m.Task]
	s.steps, s.success, s.laps, s.total = m.Step, m.Truth.Success, m.Truth.Laps, s.total+m.Move.Reward
	if m.Belief != nil && !x.agent.kind.LearnsMachine && m.Truth.State != envs.Unknown {
		believed := vec.Argmax(m.Belief)
		s.tracked.Count(believed == m.Truth.State || !machine.HandWritten() && machine.Potentials[believed] == machine.Potentials[m.Truth.State])
		s.calibration.Add(m.Belief[believed], believed == m.Truth.State)
	}
	if s.success && endsAtAcceptance(machine) {
		s.fewest, _ = envs.Fewest(x.source, m.Task, m.Seed)
	}
}

func (x *evaluator) summarize(scores []score) Evaluation {
	rates := make([]vec.Mean, x.agent.groups())
	x.steps = 0
	var total, steps, fewest, tracked, laps vec.Mean
	var calibration vec.Calibration
	for i, s := range scores {
		calibration.Merge(&s.calibration)
		task := i % len(rates)
		rates[task].Count(s.success)
		total.Add(s.total)
		x.steps += s.steps
		tracked = vec.Mean{Sum: tracked.Sum + s.tracked.Sum, N: tracked.N + s.tracked.N}
		if s.success {
			steps.Add(float64(s.steps))
		}
		if s.fewest > 0 {
			fewest.Add(float64(s.fewest))
		}
		if x.agent.Machines[task].End == automaton.EndRepeat {
			laps.Add(float64(s.laps))
		}
	}
	gap := calibration.Gap()
	return Evaluation{
		Episodes: len(scores) / len(rates), Success: slices.Min(vec.Values(rates)), TaskSuccess: vec.Values(rates), MeanReturn: total.Value(),
		MeanSteps: steps.Known(), OptimalSteps: fewest.Known(), RewardAccuracy: tracked.Known(), Laps: laps.Known(),
		BeliefCalibration: gap.Known(),
	}
}
