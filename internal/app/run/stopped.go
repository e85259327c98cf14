package run

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/internal/safefile"
)

// StoppedFile holds the Result of an unfinished run at its latest checkpoint. Further training removes it.
const StoppedFile = "stopped.json"

// ReadStopped reads what EvaluateStopped wrote in a folder. The error is fs.ErrNotExist if there is none.
func ReadStopped(dir string) (Result, error) { return readResult(filepath.Join(dir, StoppedFile)) }

// EvaluateStopped evaluates and diagnoses the latest checkpoint of a run that has not finished. It leaves the run as ready
// to resume as it was. It fails with ErrBusy if the run is being trained.
func (r *Run) EvaluateStopped(ctx context.Context) (err error) {
	if err := r.Lock(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.Unlock()) }()
	agent, err := r.Agent()
	if err != nil {
		return err
	}
	source, err := r.Source()
	if err != nil {
		return err
	}
	r.earlierEnvSteps = r.storedEnvSteps(agent.Steps)
	var result Result
	result.Evaluation, err = agent.Evaluate(ctx, source, agents.ConfirmEpisodes, r.Settings.Seed)
	if err != nil {
		return err
	}
	if !r.Settings.LearnsMachine() { // The learned machines are written only when a run finishes.
		err = r.diagnose(ctx, agent, &result)
	}
	if err != nil {
		return err
	}
	result.Solved, result.Steps = result.Success >= r.Settings.Goal(), agent.Steps
	result.EnvSteps, result.Rewards = r.envSteps(), agent.Rewards
	result.Seconds, err = r.secondsAt(agent.Steps)
	if err != nil {
		return err
	}
	return safefile.WriteJSON(r.Path(StoppedFile), result)
}

// secondsAt returns how long the run had trained when it reached a number of steps.
func (r *Run) secondsAt(steps int) (seconds float64, err error) {
	metrics, err := ReadMetrics(r.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	times := metrics.Column(secondsMetric)
	for i, step := range metrics.Column(StepsMetric) {
		if i < len(times) && step <= float64(steps) && times[i] > seconds {
			seconds = times[i]
		}
	}
	return seconds, nil
}
