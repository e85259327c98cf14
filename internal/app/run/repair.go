package run

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/internal/safefile"
)

// SaveRepair writes a new, finished run: this one, with an agent that was repaired by the given labels.
func (r *Run) SaveRepair(ctx context.Context, dir string, agent *agents.Agent, labels []agents.Label) (_ *Run, result Result, err error) {
	began := time.Now()
	source, err := r.Source()
	if err != nil {
		return nil, result, err
	}
	given, err := r.Given()
	if err != nil {
		return nil, result, err
	}
	if result.Evaluation, err = agent.Evaluate(ctx, source, agents.ConfirmEpisodes, 0); err != nil {
		return nil, result, err
	}
	result.Solved, result.Steps = result.Success >= agent.Settings.Goal(), agent.Steps
	trainer, err := agents.Continue(ctx, agent, source)
	if err != nil {
		return nil, result, err
	}
	defer func() { err = errors.Join(err, trainer.Close()) }()

	repaired := &Run{Manifest: r.Manifest, env: r.env, source: source, given: &given}
	repaired.earlierEnvSteps = r.storedEnvSteps(agent.Steps)
	repaired.Settings.Mitigate, repaired.Repaired = agent.Settings.Mitigate, r.Dir
	repaired.recordChanges(agent.Steps)
	if err := repaired.Create(dir); err != nil {
		return nil, result, err
	}
	defer func() { err = errors.Join(err, repaired.Unlock()) }()
	if err := writeLabels(repaired.Path(LabelsFolder), r.Input(source.Spec()), labels); err != nil {
		return nil, result, err
	}
	if metrics, err := os.ReadFile(r.Path(MetricsFile)); err == nil {
		if err := safefile.Write(repaired.Path(MetricsFile), metrics); err != nil {
			return nil, result, err
		}
	}
	log, earlier, err := repaired.openMetrics(agent.Steps)
	if err != nil {
		return nil, result, err
	}
	defer func() { err = errors.Join(err, log.close()) }()
	err = repaired.finish(ctx, trainer, log, &result, func() float64 { return earlier + time.Since(began).Seconds() })
	return repaired, result, err
}

// RepairFolder returns a name for the repair of a run that nothing has yet.
func RepairFolder(dir string) (string, error) {
	dir, err := nameable(dir)
	for n, name := 2, dir+"-repaired"; err == nil; n, name = n+1, fmt.Sprintf("%s-repaired-%d", dir, n) {
		if _, err = os.Lstat(name); errors.Is(err, fs.ErrNotExist) {
			return name, nil
		}
	}
	return "", err
}

// nameable returns a path to a folder that ends in the folder's name, as "." and "run/" do not.
func nameable(dir string) (string, error) {
	if dir = filepath.Clean(dir); filepath.Base(dir) == "." || filepath.Base(dir) == ".." {
		return filepath.Abs(dir)
	}
	return dir, nil
}
