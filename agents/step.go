package agents

import (
	"math"

	"github.com/nrm/nrm/agents/aids"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/rl"
)

// takeStep is the method on one step of one training episode. It returns what the policy learns from that step.
func (w *Worker) takeStep(move envs.Move) rl.Result {
	slot, episode := move.Slot, &w.episodes[move.Slot]
	step := w.describeStep(move)

	// The grounder reads the new frame, and gives P(s) for each symbol s.
	w.readSymbols(slot)
	w.noteReading(slot)

	// The machine advances the belief: b'(q') = Σ b(q) P(s), over the q and s with δ(q, s) = q'.
	// The likelihood of the step's reward is the part of that sum whose transitions pay it.
	// Only an aid may condition the policy's belief on the reward, by setting step.Fits.
	w.agent.aids.Evidence(step)
	likelihood := w.advanceBelief(slot, step.Symbols, step.Fits)
	episode.NLL -= math.Log(max(likelihood, math.SmallestNonzeroFloat64))

	// The policy is paid the machine's reward, with a full reward as 1. The aids may change that.
	paid := w.payPolicy(step, move)
	w.agent.aids.AfterStep(step)

	// An off-policy learner keeps the step, to replay it.
	w.remember(step, move, step.Reward-paid)

	// A finished episode goes to the grounder, which learns to make its rewards likely.
	episode.Ended = step.Terminated || step.Truncated
	if episode.Ended {
		w.finish(move, step.Succeeded)
	}
	return rl.Result{
		Reward: float32(step.Reward), Imitation: step.Imitation,
		Terminated: step.Terminated, Truncated: step.Truncated && !step.Terminated, Boundary: step.Boundary,
	}
}

// describeStep returns what the aids are told of a step before the belief has taken it in. It lasts until the next call.
func (w *Worker) describeStep(move envs.Move) *aids.Step {
	episode := &w.views[move.Slot].Episode
	w.latest = aids.Step{
		Episode: episode, Round: &w.trainer.round, Action: move.Action, Signal: signalOf(move),
		Before: append(w.latest.Before[:0], episode.Belief...), Terminated: move.Terminated, Truncated: move.Truncated,
	}
	return &w.latest
}

// payPolicy sets a step's reward, and what the rewards tell of its task. It returns the part of the reward that the task pays.
func (w *Worker) payPolicy(step *aids.Step, move envs.Move) float64 {
	episode := &w.episodes[move.Slot]
	step.Stage, step.Symbol = w.stage(move.Slot), w.likeliestSymbol(move.Slot)
	signal, paid := w.decode(step)
	episode.Excess += move.Reward - paid
	lapped := w.agent.pay(step, signal, paid, move.Failed)
	if lapped {
		episode.Laps++
	}
	byTask := step.Reward
	if weight := w.agent.Settings.EnvReward; weight > 0 {
		step.EnvReward = weight * move.EnvReward
		step.Reward += step.EnvReward
	}
	return byTask
}

// decode returns the machine's likeliest signal for a step, and its expected reward.
// The policy learns from the machine's rewards, whatever the environment has made of them.
func (w *Worker) decode(step *aids.Step) (signal automaton.Signal, paid float64) {
	machine := step.Task.Probabilistic
	w.fits = vec.Resize(w.fits, len(machine.Signals))
	return machine.Decode(w.fits, step.Signal, step.Steps-1)
}

// pay sets the reward and the outcome of a step that was played or is replayed, given the machine's signal and
// expected reward, and whether the environment declared a failure. It reports whether the step ended a lap.
func (a *Agent) pay(step *aids.Step, signal automaton.Signal, paid float64, failed bool) (lapped bool) {
	task := step.Task
	step.Reward = paid / task.Scale
	outcome := task.Probabilistic.Outcome(signal)
	if failed {
		// A failure that the environment declares, such as a fall, costs what a dead state would.
		outcome = automaton.Failure
		step.Reward = step.Reward - 1 - task.Progress.Share(step.Belief)
	}
	step.Succeeded, step.Failed = outcome == automaton.Success, outcome == automaton.Failure
	step.EnvFailed = failed

	// Where an episode goes on past acceptance, only the belief can tell of success.
	switch {
	case step.Belief == nil:
	case task.Machine.End == automaton.EndHorizon:
		step.Succeeded = task.Machine.Accepting(vec.Argmax(step.Belief))
	case task.Probabilistic.Gains(signal) && vec.Argmax(step.Belief) == 0 && task.Progress.CanLap(vec.Argmax(step.Before)):
		step.Succeeded, lapped = true, true
	}
	a.aids.Pay(step)
	return lapped
}

// stage returns the likeliest state of a slot's episode as the policy knows it or, with no belief, the reward earned so far.
func (w *Worker) stage(slot int) int {
	episode, v := &w.episodes[slot], &w.views[slot]
	if v.Belief == nil {
		return int(math.Round(episode.Return - episode.Excess))
	}
	return w.agent.history.policyState(v.TaskIndex, vec.Argmax(v.Belief))
}

// likeliestSymbol returns the symbol that the agent takes a slot's frame for, or that a declared baseline is told.
// It returns −1 if there is none, or if a repair has given the symbols other names than the policy knows.
func (w *Worker) likeliestSymbol(slot int) int {
	switch symbols := w.views[slot].Symbols; {
	case w.agent.history.PolicyStates != nil:
		return -1
	case w.agent.kind.Inspects:
		return w.truth.Truth(slot).Symbol
	case symbols != nil:
		return vec.Argmax(symbols)
	}
	return -1
}

// finish hands over an episode that has ended, given whether its last step told of success.
func (w *Worker) finish(move envs.Move, succeeded bool) {
	e, machine := &w.episodes[move.Slot], w.views[move.Slot].Task.Machine
	achieved := succeeded || e.Laps > 0 && !move.Terminated
	truth := judge(w.agent, w.truth.Truth(move.Slot), e.Trace)
	success := truth.Success
	cutShort := !move.Terminated && !move.Truncated
	switch {
	case !cutShort || endsAtAcceptance(machine):
	case truth.State == envs.Unknown:
		success = truth.Laps > 0 || achieved
	default:
		success = truth.Laps > 0 || machine.Accepting(truth.State)
	}
	if !e.OffTask {
		w.outcomes = append(w.outcomes, outcome{e.Task, success, achieved, e.Return, len(e.Signals), e.NLL, e.Laps})
	}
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
