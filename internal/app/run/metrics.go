package run

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/internal/safefile"
	"github.com/nrm/nrm/internal/tfevents"
)

// Sample is the state of training at one moment.
type Sample struct {
	agents.Progress
	// Seconds is the time spent training, before and after any resume.
	Seconds float64
	// OfData says that a grounder is learning from data. There is no policy, and success is the accuracy of the labels.
	OfData bool
}

// ofEpisodes returns a mean over episodes or, if none has ended yet, NaN, which is logged as no value.
func (s Sample) ofEpisodes(mean float64) float64 {
	if s.Episodes == 0 {
		return math.NaN()
	}
	return mean
}

// metric is one column of the metrics. The names are Stable-Baselines3's where it has the same figure.
type metric struct {
	name  string
	value func(Sample) float64
}

// The metrics that reports draw.
const (
	secondsMetric = "time/time_elapsed"
	StepsMetric   = "time/total_timesteps"
	SuccessMetric = "rollout/success_rate"
	ReturnMetric  = "rollout/ep_rew_mean"
	// These three are measured at intervals, and are empty in the other rows.
	EvalSuccessMetric  = "eval/success_rate"
	AccuracyMetric     = "eval/accuracy"
	TaskAccuracyMetric = "eval/task_accuracy"
)

// The first two metrics place a row.
const stepsColumn, secondsColumn = 0, 1

var metrics = []metric{
	{StepsMetric, func(s Sample) float64 { return float64(s.Steps) }},
	{secondsMetric, func(s Sample) float64 { return s.Seconds }},
	{"time/fps", func(s Sample) float64 { return float64(s.Steps) / s.Seconds }},
	{"time/episodes", func(s Sample) float64 { return float64(s.Episodes) }},
	{SuccessMetric, func(s Sample) float64 { return s.ofEpisodes(s.Success) }},
	{ReturnMetric, func(s Sample) float64 { return s.ofEpisodes(s.Return) }},
	{"rollout/ep_len_mean", func(s Sample) float64 { return s.ofEpisodes(s.Length) }},
	{"train/policy_gradient_loss", func(s Sample) float64 { return s.Policy }},
	{"train/value_loss", func(s Sample) float64 { return s.Value }},
	{"train/entropy_loss", func(s Sample) float64 { return -s.Entropy }},
	{"train/approx_kl", func(s Sample) float64 { return s.KL }},
	{"train/clip_fraction", func(s Sample) float64 { return s.Clipped }},
	{"grounder/loss", func(s Sample) float64 { return s.GrounderLoss }},
	{"grounder/surprise", func(s Sample) float64 { return s.FreshNLL }},
	{EvalSuccessMetric, ofCurve(func(p *agents.CurvePoint) float64 { return p.Success })},
	{AccuracyMetric, ofCurve(func(p *agents.CurvePoint) float64 { return p.Accuracy })},
	{TaskAccuracyMetric, ofCurve(func(p *agents.CurvePoint) float64 { return p.TaskAccuracy })},
}

func ofCurve(value func(*agents.CurvePoint) float64) func(Sample) float64 {
	return func(s Sample) float64 {
		if s.Curve == nil {
			return math.NaN()
		}
		return value(s.Curve)
	}
}

// metricsLog appends each round to the CSV file and to the TensorBoard event file.
type metricsLog struct {
	table, events *os.File
	// names holds those of the metrics, and then those of any other columns that the file had.
	names []string
	// origin is when training would have begun, had it never paused.
	origin time.Time
}

// openMetrics drops the rows after a step, which a resumed run will write again. It returns the seconds of the last row kept.
func (r *Run) openMetrics(steps int) (log *metricsLog, seconds float64, err error) {
	old, err := ReadMetrics(r.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, 0, fmt.Errorf("%w; correct the file, or move it away to go on without its rows", err)
	}
	kept := old.upTo(steps)
	table := [][]string{kept.Names}
	for _, row := range kept.rows {
		if table = append(table, row.cells); row.values[secondsColumn] > 0 {
			seconds = row.values[secondsColumn]
		}
	}
	log = &metricsLog{names: kept.Names, origin: time.Now().Add(-duration(seconds))}
	var text bytes.Buffer
	_ = csv.NewWriter(&text).WriteAll(table) // A Buffer takes every write.
	if err := safefile.Write(r.Path(MetricsFile), text.Bytes()); err != nil {
		return nil, 0, err
	}
	var history []byte
	for _, row := range kept.rows {
		history = log.appendEvent(history, row.values)
	}
	if log.events, err = tfevents.Continue(r.Dir, int64(steps), history); err != nil {
		return nil, 0, err
	}
	if log.table, err = os.OpenFile(r.Path(MetricsFile), os.O_WRONLY|os.O_APPEND, 0); err != nil {
		return nil, 0, errors.Join(err, log.events.Close())
	}
	return log, seconds, nil
}

func duration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }

func (l *metricsLog) add(s Sample) error {
	row, cells := slices.Repeat([]float64{math.NaN()}, len(l.names)), make([]string, len(l.names))
	for i, m := range metrics {
		if ofPolicy := strings.HasPrefix(m.name, "train/") || m.name == "time/episodes" || m.name == "grounder/surprise"; !s.OfData || !ofPolicy {
			row[i] = m.value(s)
		}
		cells[i] = formatMetric(row[i])
	}
	if _, err := l.table.WriteString(strings.Join(cells, ",") + "\n"); err != nil {
		return err
	}
	_, err := l.events.Write(l.appendEvent(nil, row))
	return err
}

// addEvaluation shows TensorBoard how the run ended.
func (l *metricsLog) addEvaluation(r Result) error {
	names, values := []string{EvalSuccessMetric, "eval/mean_reward"}, []float64{r.Success, r.MeanReturn}
	if r.Diagnosis != nil {
		names, values = append(names, AccuracyMetric, TaskAccuracyMetric), append(values, r.Accuracy, r.TaskAccuracy)
	}
	_, err := l.events.Write(tfevents.Append(nil, l.origin.Add(duration(r.Seconds)), int64(r.Steps), names, values))
	return err
}

func (l *metricsLog) close() error { return errors.Join(l.table.Close(), l.events.Close()) }

func (l *metricsLog) appendEvent(events []byte, row []float64) []byte {
	return tfevents.Append(events, l.origin.Add(duration(row[secondsColumn])), int64(row[stepsColumn]), l.names, row)
}

// formatMetric writes a whole number in full, any other to six digits, and NaN as no value.
func formatMetric(value float64) string {
	switch {
	case math.IsNaN(value):
		return ""
	case value == math.Trunc(value):
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatFloat(value, 'g', 6, 64)
}
