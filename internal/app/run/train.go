package run

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/parallel"
	"github.com/nrm/nrm/internal/safefile"
)

// Result is how a run ended. Its file exists only once the run has.
type Result struct {
	agents.Result
	// Seconds is the time spent training and evaluating, before and after any resume.
	Seconds float64 `json:"seconds"`
	// Diagnosis is nil with no grounder, or in an environment that does not tell its symbols.
	*Diagnosis
	// Learned takes its place for an agent that learns its machines.
	Learned *MachineDiagnosis `json:"learned,omitempty"`
}

// ReadResult reads the result of the run in a folder. The error is fs.ErrNotExist if it has not finished.
func ReadResult(dir string) (result Result, err error) {
	path := filepath.Join(dir, ResultFile)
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

// CheckpointInterval is the usual time between checkpoints. Each takes a few milliseconds.
const CheckpointInterval = 2 * time.Second

// Train trains a locked run from its checkpoint, or from step 0 if it has none,
// and tells report of each round. If the context ends, it saves and returns that error.
// A run that has finished is left as it is.
func (r *Run) Train(ctx context.Context, interval time.Duration, report func(Sample)) (result Result, err error) {
	began := time.Now()
	source, err := r.Source()
	if err != nil {
		return result, err
	}
	trainer, err := r.trainer(source)
	if err != nil && r.created {
		// A run that cannot start must not keep its folder from the corrected command.
		err = errors.Join(err, os.Remove(r.Path(ManifestFile)))
	}
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, trainer.Close()) }()
	if stored, err := ReadResult(r.Dir); err == nil && !r.newStop && stored.Steps == trainer.Agent().Steps {
		return stored, nil
	}
	log, earlier, err := r.openMetrics(trainer.Agent().Steps)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, log.close()) }()
	// The result goes only now that the checkpoint and the metrics have been read.
	if err := os.RemoveAll(r.Path(ResultFile)); err != nil {
		return result, err
	}
	if changed := r.recordChanges(trainer.Agent().Steps); changed || r.newStop {
		if err := safefile.WriteJSON(r.Path(ManifestFile), r.Manifest); err != nil {
			return result, err
		}
		r.newStop = false
	}
	seconds := func() float64 { return earlier + time.Since(began).Seconds() }

	saved := began
	result.Result, err = trainer.Train(ctx, func(p agents.Progress) error {
		sample := Sample{p, seconds()}
		report(sample)
		if err := log.add(sample); err != nil || time.Since(saved) < interval {
			return err
		}
		err := r.save(trainer, log)
		saved = time.Now()
		return err
	})
	if err == nil {
		err = r.finish(ctx, trainer, log, &result, seconds)
	} else if err == ctx.Err() { //nolint:errorlint // An environment that a signal killed wraps the same error.
		// Any other error may have come within a round, and the last checkpoint is the last good state.
		err = cmp.Or(r.save(trainer, log), err)
	}
	return result, err
}

// finish writes the last checkpoint, and then the result with its diagnosis and its time.
func (r *Run) finish(ctx context.Context, trainer *agents.Trainer, log *metricsLog, result *Result, seconds func() float64) error {
	var unsaved, undiagnosed error
	parallel.Do(func() { unsaved = r.save(trainer, log) }, func() { undiagnosed = r.diagnose(ctx, trainer.Agent(), result) })
	if err := cmp.Or(unsaved, undiagnosed); err != nil {
		return err
	}
	result.Seconds = seconds()
	if err := log.addEvaluation(*result); err != nil {
		return err
	}
	return safefile.WriteJSON(r.Path(ResultFile), result)
}

func (r *Run) diagnose(ctx context.Context, agent *agents.Agent, result *Result) error {
	if r.Settings.LearnsMachine() {
		return r.keepLearned(ctx, agent, result)
	}
	if _, tellsSymbols := r.source.(envs.Prober); !tellsSymbols || !agent.Grounds() {
		return nil
	}
	diagnosis, err := agent.Diagnose(ctx, r.source, agents.DiagnosisFrames, 0)
	if err == nil {
		result.Diagnosis = Describe(diagnosis, r.Symbols())
	}
	return err
}

func (r *Run) trainer(source envs.Source) (*agents.Trainer, error) {
	checkpoint, err := r.checkpoint()
	if errors.Is(err, ErrNoCheckpoint) {
		given, err := r.Given()
		if err != nil {
			return nil, err
		}
		return agents.NewTrainerWith(source, r.Machines, r.Settings, given)
	} else if err != nil {
		return nil, err
	}
	trainer, err := agents.Resume(checkpoint, source)
	if err != nil {
		// The plainer cause may be that the checkpoint is another run's.
		_, cause := r.Agent()
		return nil, cmp.Or(cause, fmt.Errorf("%s: %w", r.Path(CheckpointFile), err))
	}
	if err := cmp.Or(r.checkOwn(trainer.Agent()), trainer.SetStop(r.Settings.Steps, r.Settings.Until)); err != nil {
		return nil, errors.Join(err, trainer.Close())
	}
	return trainer, nil
}

// save writes a checkpoint, after the metrics that lead up to it.
func (r *Run) save(trainer *agents.Trainer, log *metricsLog) error {
	var checkpoint bytes.Buffer
	if err := errors.Join(trainer.Save(&checkpoint), log.table.Sync()); err != nil {
		return err
	}
	return safefile.Write(r.Path(CheckpointFile), checkpoint.Bytes())
}

// SetStop changes when a locked run stops. The next Train stores the change, and trains on even if the run had finished.
func (r *Run) SetStop(ctx context.Context, steps int, until float64) error {
	if steps == r.Settings.Steps && until == r.Settings.Until {
		return nil
	}
	r.Settings.Steps, r.Settings.Until = steps, until
	if err := r.Settings.Check(); err != nil {
		return err
	}
	r.newStop = true
	return r.checkSolvable(ctx)
}
