package run

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/parallel"
	"github.com/nrm/nrm/internal/safefile"
)

// Result is how a run ended. Its file exists only once the run has.
type Result struct {
	agents.Result
	// EnvSteps counts every step that the environment took for the run, for any purpose. It is 0 in a result of format version 1.
	EnvSteps int `json:"env_steps"`
	// Rewards says how the environment's own rewards were found to follow from the machine's, and
	// Impossible counts the episodes that the model of their time could not give.
	Rewards    *automaton.RewardModel `json:"reward_model,omitempty"`
	Impossible int                    `json:"impossible_episodes,omitempty"`
	// Seconds is the time spent training and evaluating, before and after any resume.
	Seconds float64 `json:"seconds"`
	// Diagnosis is nil with no grounder, or in an environment that does not tell its symbols.
	*Diagnosis
	// Learned takes its place for an agent that learns its machines.
	Learned *MachineDiagnosis `json:"learned,omitempty"`
}

// ReadResult reads the result of the run in a folder. The error is fs.ErrNotExist if it has not finished.
func ReadResult(dir string) (Result, error) { return readResult(filepath.Join(dir, ResultFile)) }

func readResult(path string) (result Result, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return result, err
	}
	if err = json.Unmarshal(data, &result); err == nil && result.Episodes < 1 {
		err = errors.New("it tells of no evaluation")
	}
	if err != nil {
		return result, fmt.Errorf("%s is cut or damaged: %w", path, err)
	}
	return result, nil
}

// finish writes the last checkpoint, and then the result with its diagnosis and its time.
func (r *Run) finish(ctx context.Context, trainer *agents.Trainer, log *metricsLog, result *Result, seconds func() float64) error {
	var unsaved, undiagnosed error
	parallel.Do(func() { unsaved = r.save(trainer, log) }, func() { undiagnosed = r.diagnose(ctx, trainer.Agent(), result) })
	if err := cmp.Or(unsaved, undiagnosed); err != nil {
		return err
	}
	result.Seconds, result.EnvSteps, result.Rewards = seconds(), r.envSteps(), trainer.Agent().Rewards
	if err := log.addEvaluation(*result); err != nil {
		return err
	}
	if err := safefile.WriteJSON(r.Path(ResultFile), result); err != nil {
		return err
	}
	return os.RemoveAll(r.Path(envStepsFile))
}

func (r *Run) envSteps() int { return r.earlierEnvSteps + envs.StepsTaken(r.source) }

func (r *Run) saveEnvSteps() error { return safefile.WriteJSON(r.Path(envStepsFile), r.envSteps()) }

// storedEnvSteps returns those of earlier processes, or a least number where they were not kept.
func (r *Run) storedEnvSteps(least int) (steps int) {
	if data, err := os.ReadFile(r.Path(envStepsFile)); err == nil {
		_ = json.Unmarshal(data, &steps) // A damaged count must not keep a run from resuming.
	}
	result, _ := ReadResult(r.Dir)
	return max(steps, result.EnvSteps, least)
}

func (r *Run) diagnose(ctx context.Context, agent *agents.Agent, result *Result) error {
	if r.Settings.LearnsMachine() {
		return r.keepLearned(ctx, agent, result)
	}
	if _, tellsSymbols := r.source.(envs.Prober); !tellsSymbols || !agent.Grounds() {
		return nil
	}
	diagnosis, err := agent.Diagnose(ctx, r.source, agents.DiagnoseOptions{Frames: agents.DiagnosisFrames})
	if err == nil {
		result.Diagnosis = r.Describe(diagnosis)
	}
	return err
}
