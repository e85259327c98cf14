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
	"github.com/nrm/nrm/agents/diagnose"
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
	// DetectorCheck is nil unless the run's own data holds a detector's guesses.
	DetectorCheck *diagnose.DetectorCheck `json:"detector_check,omitempty"`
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
	s.DetectorCheck, err = m.CheckDetector(ctx)
	if err != nil {
		return s, err
	}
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
	if err != nil {
		return result, r.failToStart(err)
	}
	audited(audit)
	if r.hasFinished(trainer.Steps) {
		return r.GroundResult()
	}
	t := &dataTraining{run: r, trainer: trainer}
	err = r.loop(ctx, t, began, interval, report)
	return t.result, err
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
	return trainer, r.checkOwn(trainer.Settings, trainer.Machines)
}

// dataTraining is the training of a grounder on a file of data.
type dataTraining struct {
	run     *Run
	trainer *offline.Trainer
	result  GroundResult
}

func (t *dataTraining) steps() int { return t.trainer.Steps }

func (*dataTraining) begin() (changed bool, err error) { return false, nil }

func (t *dataTraining) train(ctx context.Context, afterRound func(agents.Progress) error) error {
	return t.trainer.Train(ctx, afterRound)
}

func (t *dataTraining) checkpoint(log *metricsLog) error { return t.run.save(t.trainer, log) }

func (t *dataTraining) finish(ctx context.Context, log *metricsLog, seconds func() float64) error {
	if err := t.checkpoint(log); err != nil {
		return err
	}
	r := t.run
	scoredOn, data := "test", r.ground.test
	if data == nil {
		scoredOn, data = "data", r.ground.data
	}
	score, err := r.Score(ctx, t.trainer.Model, data)
	if err != nil {
		return err
	}
	solved := score.LabelAccuracy >= cmp.Or(r.Settings.Until, offline.DefaultGoal)
	t.result = GroundResult{Solved: solved, Steps: t.steps(), Seconds: seconds(), ScoredOn: scoredOn, Score: score}
	return safefile.WriteJSON(r.Path(ResultFile), t.result)
}

// RepairGround repairs the grounder of a run that has its data, and writes a new, finished run.
func (r *Run) RepairGround(ctx context.Context, dir string, o diagnose.RepairOptions, report func(Sample)) (repaired *Run, repair diagnose.Repair, result GroundResult, err error) {
	began := time.Now()
	model, err := r.Model(ctx)
	if err != nil {
		return nil, repair, result, err
	}
	given, err := r.Given()
	if err != nil {
		return nil, repair, result, err
	}
	// A checkpoint does not hold what the old grounder read, so nothing is written until training has ended.
	trainer, repair, err := model.Repair(ctx, r.ground.data, r.ground.test, o, func(p agents.Progress) error {
		report(Sample{Progress: p, Seconds: time.Since(began).Seconds(), OfData: true})
		return nil
	})
	if err != nil {
		return nil, repair, result, err
	}
	repaired = &Run{Manifest: r.Manifest, given: &given, ground: r.ground, dataDir: r.dataDir}
	repaired.Ground, repaired.Settings.Mitigate, repaired.Repaired = new(*r.Ground), model.Settings.Mitigate, r.Dir
	repaired.recordTest()
	if err := repaired.Create(dir); err != nil {
		return nil, repair, result, err
	}
	defer func() { err = errors.Join(err, repaired.Unlock()) }()
	if err := writeLabels(repaired.Path(LabelsFolder), r.Input(r.Ground.Spec), slices.Concat(o.Given, repair.Labels)); err != nil {
		return nil, repair, result, err
	}
	t := &dataTraining{run: repaired, trainer: trainer}
	err = repaired.loop(ctx, t, began, CheckpointInterval, report)
	return repaired, repair, t.result, err
}
