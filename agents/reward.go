package agents

import (
	"math"

	"github.com/nrm/nrm/agents/aids"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/rl"
)

// uses says which aids a trainer's workers apply on each step.
type uses struct{ correction, shaping, failureSchedule, earlyCuts, subgoals, retries bool }

func usesOf(s Settings) uses {
	return uses{s.Uses(aids.Correction), s.Uses(aids.Shaping), s.Uses(aids.FailureSchedule), s.Uses(aids.EarlyCuts), s.Uses(aids.Subgoals), s.Uses(aids.Retries)}
}

// result takes a step into its episode's belief, and returns what the policy is to make of it.
func (w *Worker) result(move envs.Move) rl.Result {
	e, state, t := &w.episodes[move.Slot], &w.states[move.Slot], w.trainer
	task, progress, step := state.goal, state.progress, len(e.Signals)-1

	// The policy learns from the machine's rewards, whatever the environment has made of them.
	w.fits = vec.Resize(w.fits, len(task.Probabilistic.Signals))
	signal, paid := task.Probabilistic.Decode(w.fits, e.Signals[step], step)
	e.Excess += move.Reward - paid
	reward := paid / task.Scale

	from, potential, share := vec.Argmax(state.belief), progress.Potential(state.belief), 0.0
	if t.uses.subgoals {
		share = progress.Share(state.belief)
	}
	if t.uses.correction {
		task.Probabilistic.Fits(w.fits, e.Signals[step], step)
		e.NLL -= math.Log(max(w.advance(move.Slot, w.fits), math.SmallestNonzeroFloat64))
	} else {
		w.advance(move.Slot, nil)
	}
	if t.uses.shaping {
		reward = reward + progress.Potential(state.belief) - potential
	}
	outcome := task.Probabilistic.Outcome(signal)
	if move.Failed {
		// A fall costs what a dead state would.
		outcome, reward = automaton.Failure, reward-1-progress.Share(state.belief)
	}
	lost, lastOfSubgoal := outcome == automaton.Failure, false
	if t.uses.subgoals && lost {
		reward = -1
	} else if t.uses.subgoals {
		reward, lastOfSubgoal = progress.Subgoal(share, progress.Share(state.belief))
		lost = lastOfSubgoal && reward < 0
	}
	if lastOfSubgoal && !lost {
		w.noteExemplar(move.Slot)
	}
	if lost && reward < 0 && t.uses.failureSchedule {
		reward *= t.statistics.Mastery.FailureWeight(w.agent.Settings.FailureWeight, t.uses.subgoals)
	}
	e.Ended = e.Step(reward) || e.Ended

	achieved := outcome == automaton.Success
	if to := vec.Argmax(state.belief); state.belief != nil && task.Machine.End == automaton.EndHorizon {
		achieved = task.Machine.Accepting(to)
	} else if state.belief != nil && to == 0 && task.Probabilistic.Gains(signal) && progress.CanLap(from) {
		achieved = true
		e.Laps++
	}
	at := e.At
	if !t.teacher.Closed() {
		e.At = w.teacherState(move.Slot)
		w.transitions = append(w.transitions, aids.Transition{
			From: at, To: e.At, Action: move.Action, First: step == 0, Last: move.Terminated || achieved,
			Reward: teacherReward(task.Machine, reward, move.Terminated, achieved),
		})
	}
	if e.Ended {
		w.finish(move, achieved || e.Laps > 0 && !move.Terminated)
	}
	if t.counts.Active() && !t.teacher.Trusted() {
		visit := aids.Visit{Projection: t.counts.Project(w.encoded[move.Slot]), Stage: w.stage(move.Slot)*len(w.agent.Machines) + e.Task}
		reward, w.visits = reward+t.counts.Bonus(visit), append(w.visits, visit)
	}
	return rl.Result{
		Reward: float32(reward), Boundary: lastOfSubgoal, Imitation: t.teacher.Target(at, w.agent.Settings.Advice),
		Terminated: move.Terminated, Truncated: e.Ended && !move.Terminated,
	}
}

// teacherReward is what the teacher plans for. For a formula that is success alone:
// with the rewards on the way, it would prefer an early gain to a shorter walk.
func teacherReward(m *automaton.Machine, reward float64, terminated, achieved bool) float64 {
	switch {
	case m.HandWritten() || terminated && !achieved:
		return reward
	case achieved:
		return aids.SuccessValue
	}
	return 0
}

// finish hands over an episode that has ended, given whether its rewards tell of success.
func (w *Worker) finish(move envs.Move, achieved bool) {
	e := &w.episodes[move.Slot]
	truth := judge(w.agent, w.truth.Truth(move.Slot), e.Trace)
	success := truth.Success
	if m := w.states[move.Slot].goal.Machine; !move.Terminated && !move.Truncated && !endsAtAcceptance(m) {
		// It was cut short, so it counts as it stands.
		success = truth.Laps > 0 || truth.State == envs.Unknown && achieved || truth.State != envs.Unknown && m.Accepting(truth.State)
	}
	w.outcomes = append(w.outcomes, outcome{e.Task, success, achieved, e.Return, len(e.Signals), e.NLL, e.Laps})
	e.Unachieved = !achieved
	w.finished = append(w.finished, e.record)
}

// judge returns the truth about an episode that has ended. Where the environment cannot say how it went, the fitted rewards do.
func judge(a *Agent, truth envs.Truth, trace automaton.Trace) envs.Truth {
	if !truth.Unjudged || a.Rewards == nil {
		return truth
	}
	task := a.tasks[trace.Task]
	truth.Success, truth.Laps, _ = task.Probabilistic.Infer(task.Machine, trace.Signals)
	return truth
}
