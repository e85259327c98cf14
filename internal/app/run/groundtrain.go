package run

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/agents/offline"
	"github.com/nrm/nrm/internal/safefile"
)

// Score is how well a run's grounder reads some data.
type Score struct {
	// Episodes counts the examples, and LabelAccuracy is as in an [offline.Score].
	Episodes      int     `json:"episodes"`
	LabelAccuracy float64 `json:"label_accuracy"`
	// Maps counts those that are admitted, on the support of the run's "data" or of its "task".
	Maps    string   `json:"maps"`
	Audit   string   `json:"audit"`
	Symbols []string `json:"symbols"`
	// The rest is nil unless the data holds its true symbols. Confusion counts frames, by true symbol and then by the symbol read.
	*Diagnosis
	Confusion [][]float64 `json:"confusion,omitempty"`
	// TruthProbability is the mean probability that is reported for each true symbol.
	TruthProbability map[string]float64 `json:"truth_probability,omitempty"`
}

// GroundResult is how a run that learns from data ended. [ReadResult] reads its file too.
type GroundResult struct {
	Solved  bool    `json:"solved"`
	Steps   int     `json:"steps"`
	Seconds float64 `json:"seconds"`
	// ScoredOn is "test", or "data" for a run that was given none.
	ScoredOn string `json:"scored_on"`
	Score
}

// Score judges a model of the run on some data.
func (r *Run) Score(ctx context.Context, m *offline.Model, d *offline.Data) (s Score, err error) {
	audit, err := m.Audit(ctx)
	if err != nil {
		return s, err
	}
	score, err := m.Score(ctx, d)
	if err != nil {
		return s, err
	}
	s = Score{Episodes: score.Examples, LabelAccuracy: score.LabelAccuracy, Maps: audit.Count().String(), Audit: "task", Symbols: r.Symbols()}
	if audit.OfData {
		s.Audit = "data"
	}
	if score.Diagnosis == nil {
		return s, nil
	}
	s.Diagnosis, s.Confusion, s.TruthProbability = r.Describe(*score.Diagnosis), score.Diagnosis.Readings.Confusion(), map[string]float64{}
	for symbol, frames := range score.Diagnosis.Reported {
		for _, probabilities := range frames {
			s.TruthProbability[s.Symbols[symbol]] += probabilities[symbol] / float64(len(frames))
		}
	}
	return s, nil
}

// GroundResult reads the result of a run that learns from data. The error is fs.ErrNotExist if it has not finished.
func (r *Run) GroundResult() (result GroundResult, err error) {
	if _, err := ReadResult(r.Dir); err != nil {
		return result, err
	}
	data, err := os.ReadFile(r.Path(ResultFile))
	if err == nil {
		err = json.Unmarshal(data, &result)
	}
	return result, err
}

// TrainGround is Train for a run that learns from data. It tells audited of the admitted maps before it starts.
func (r *Run) TrainGround(ctx context.Context, interval time.Duration, audited func(offline.Audit), report func(Sample)) (result GroundResult, err error) {
	began := time.Now()
	trainer, err := r.groundTrainer(ctx)
	var audit offline.Audit
	if err == nil {
		audit, err = trainer.Audit(ctx)
	}
	if err != nil && r.created && !errors.Is(err, context.Canceled) {
		err = errors.Join(err, os.Remove(r.Path(ManifestFile)))
	}
	if err != nil {
		return result, err
	}
	audited(audit)
	if stored, err := r.GroundResult(); err == nil && !r.newStop && stored.Steps == trainer.Agent.Steps {
		return stored, nil
	}
	return r.finishGround(ctx, trainer, began, interval, report)
}

func (r *Run) groundTrainer(ctx context.Context) (*offline.Trainer, error) {
	task, err := r.DataTask(ctx)
	if err != nil {
		return nil, err
	} else if r.ground.data.Digest != r.Ground.Digest {
		return nil, fmt.Errorf("%s began with other data than is now in %s", r.Dir, r.dataDir)
	}
	saved, err := r.checkpointBytes()
	if errors.Is(err, ErrNoCheckpoint) {
		given, err := r.Given()
		if err != nil {
			return nil, err
		}
		settings := r.Settings
		settings.Encoder = r.Ground.Encoder
		return offline.NewTrainer(ctx, task, r.ground.data, r.ground.test, settings, given.Labels)
	} else if err != nil {
		return nil, err
	}
	trainer, err := offline.Resume(ctx, saved, task, r.ground.data, r.ground.test)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.Path(CheckpointFile), err)
	}
	trainer.SetStop(r.Settings.Steps, r.Settings.Until)
	return trainer, r.checkOwn(trainer.Agent)
}

// finishGround trains to the end, and writes the last checkpoint and the result.
func (r *Run) finishGround(ctx context.Context, trainer *offline.Trainer, began time.Time, interval time.Duration, report func(Sample)) (result GroundResult, err error) {
	log, earlier, err := r.openMetrics(trainer.Agent.Steps)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, log.close()) }()
	if err := r.reopen(trainer.Agent.Steps); err != nil {
		return result, err
	}
	if changed := r.recordChanges(trainer.Agent.Steps); changed || r.newStop {
		if err := safefile.WriteJSON(r.Path(ManifestFile), r.Manifest); err != nil {
			return result, err
		}
	}
	saved := time.Now()
	err = trainer.Train(ctx, func(p agents.Progress) error {
		sample := Sample{Progress: p, Seconds: earlier + time.Since(began).Seconds(), OfData: true}
		report(sample)
		if err := log.add(sample); err != nil || time.Since(saved) < interval {
			return err
		}
		err := r.save(trainer, log)
		saved = time.Now()
		return err
	})
	if err == nil || errors.Is(err, context.Canceled) {
		err = cmp.Or(r.save(trainer, log), err)
	}
	if err != nil {
		return result, err
	}
	if result.Score, err = r.Score(ctx, trainer.Model, cmp.Or(r.ground.test, r.ground.data)); err != nil {
		return result, err
	}
	if result.ScoredOn = "test"; r.ground.test == nil {
		result.ScoredOn = "data"
	}
	result.Solved = result.LabelAccuracy >= cmp.Or(r.Settings.Until, offline.DefaultGoal)
	result.Steps, result.Seconds = trainer.Agent.Steps, earlier+time.Since(began).Seconds()
	return result, safefile.WriteJSON(r.Path(ResultFile), result)
}

// RepairGround repairs the grounder of a run that has its data, and writes a new, finished run.
func (r *Run) RepairGround(ctx context.Context, dir string, o offline.RepairOptions, report func(Sample)) (repaired *Run, repair offline.Repair, result GroundResult, err error) {
	began := time.Now()
	model, err := r.Model(ctx)
	if err != nil {
		return nil, repair, result, err
	}
	given, err := r.Given()
	if err != nil {
		return nil, repair, result, err
	}
	trainer, repair, err := model.Repair(ctx, r.ground.data, r.ground.test, o)
	if err != nil {
		return nil, repair, result, err
	}
	// A checkpoint does not hold what the old grounder read, so nothing is written until training has ended.
	err = trainer.Train(ctx, func(p agents.Progress) error {
		report(Sample{Progress: p, Seconds: time.Since(began).Seconds(), OfData: true})
		return nil
	})
	if err != nil {
		return nil, repair, result, err
	}
	repaired = &Run{Manifest: r.Manifest, given: &given, ground: r.ground, dataDir: r.dataDir}
	repaired.Ground, repaired.Settings.Mitigate, repaired.Repaired = new(*r.Ground), model.Agent.Settings.Mitigate, r.Dir
	repaired.recordTest()
	if err := repaired.Create(dir); err != nil {
		return nil, repair, result, err
	}
	defer func() { err = errors.Join(err, repaired.Unlock()) }()
	if err = writeLabels(repaired.Path(LabelsFolder), r.Ground.Spec, slices.Concat(o.Given, repair.Labels)); err == nil {
		result, err = repaired.finishGround(ctx, trainer, began, CheckpointInterval, report)
	}
	return repaired, repair, result, err
}
