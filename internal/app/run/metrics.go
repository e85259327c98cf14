package run

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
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
	// Seconds is the time spent training, over all sittings.
	Seconds float64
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
	StepsMetric   = "time/total_timesteps"
	SuccessMetric = "rollout/success_rate"
	ReturnMetric  = "rollout/ep_rew_mean"
)

// The first two metrics place a row.
const stepsColumn, secondsColumn = 0, 1

var metrics = []metric{
	{StepsMetric, func(s Sample) float64 { return float64(s.Steps) }},
	{"time/time_elapsed", func(s Sample) float64 { return s.Seconds }},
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
	{"grounder/surprise", func(s Sample) float64 { return s.Surprise }},
}

// Metrics is the table of a run's metrics: a row for each round.
type Metrics struct {
	Names []string
	Rows  [][]float64
}

// ReadMetrics reads the metrics of the run in a folder, up to the first row that a crash has spoiled.
func ReadMetrics(dir string) (m Metrics, err error) {
	data, err := os.ReadFile(filepath.Join(dir, MetricsFile))
	if err != nil {
		return m, err
	}
	reader := csv.NewReader(bytes.NewReader(data[:bytes.LastIndexByte(data, '\n')+1]))
	if m.Names, err = reader.Read(); err != nil {
		return Metrics{}, nil
	}
	reader.ReuseRecord = true
	for cells, err := reader.Read(); err == nil; cells, err = reader.Read() {
		row := make([]float64, len(cells))
		for i, cell := range cells {
			if row[i], err = strconv.ParseFloat(cmp.Or(cell, "NaN"), 64); err != nil {
				return m, nil
			}
		}
		m.Rows = append(m.Rows, row)
	}
	return m, nil
}

// Column returns one metric's value in each row: NaN where there is none.
func (m Metrics) Column(name string) []float64 {
	i, column := slices.Index(m.Names, name), make([]float64, len(m.Rows))
	for r, row := range m.Rows {
		if column[r] = math.NaN(); i >= 0 {
			column[r] = row[i]
		}
	}
	return column
}

// upTo returns the rows up to a step, with today's columns.
func (m Metrics) upTo(steps int) [][]float64 {
	n := 0
	for at := m.Column(StepsMetric); n < len(at) && at[n] <= float64(steps); {
		n++
	}
	rows := make([][]float64, n)
	for _, metric := range metrics {
		for r, value := range m.Column(metric.name)[:n] {
			rows[r] = append(rows[r], value)
		}
	}
	return rows
}

// metricsLog appends each round to the CSV file and to the TensorBoard event file.
type metricsLog struct {
	table, events *os.File
	names         []string
	// origin is when training would have begun, had it never paused.
	origin time.Time
}

// openMetrics drops the rows after a step, which a resumed run will write again, and makes
// the event file anew from the rest. It returns the seconds of the last row kept.
func (r *Run) openMetrics(steps int) (log *metricsLog, seconds float64, err error) {
	old, err := ReadMetrics(r.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, 0, err
	}
	kept := old.upTo(steps)
	if len(kept) > 0 && kept[len(kept)-1][secondsColumn] > 0 {
		seconds = kept[len(kept)-1][secondsColumn]
	}
	log = &metricsLog{origin: time.Now().Add(-duration(seconds))}
	for _, m := range metrics {
		log.names = append(log.names, m.name)
	}
	table, events := []byte(strings.Join(log.names, ",")+"\n"), tfevents.Header(log.origin)
	for _, row := range kept {
		table, events = appendRow(table, row), log.appendEvent(events, row)
	}
	if err := safefile.Write(r.Path(MetricsFile), table); err != nil {
		return nil, 0, err
	}
	if log.events, err = tfevents.Replace(r.Dir, events); err != nil {
		return nil, 0, err
	}
	if log.table, err = os.OpenFile(r.Path(MetricsFile), os.O_WRONLY|os.O_APPEND, 0); err != nil {
		return nil, 0, errors.Join(err, log.events.Close())
	}
	return log, seconds, nil
}

func duration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }

func (l *metricsLog) add(s Sample) error {
	row := make([]float64, len(metrics))
	for i, m := range metrics {
		row[i] = m.value(s)
	}
	if _, err := l.table.Write(appendRow(nil, row)); err != nil {
		return err
	}
	_, err := l.events.Write(l.appendEvent(nil, row))
	return err
}

// addEvaluation shows TensorBoard how the run ended.
func (l *metricsLog) addEvaluation(r Result) error {
	_, err := l.events.Write(tfevents.Append(nil, l.origin.Add(duration(r.Seconds)), int64(r.Steps),
		[]string{"eval/success_rate", "eval/mean_reward"}, []float64{r.Success, r.MeanReturn}))
	return err
}

func (l *metricsLog) close() error { return errors.Join(l.table.Close(), l.events.Close()) }

func (l *metricsLog) appendEvent(events []byte, row []float64) []byte {
	return tfevents.Append(events, l.origin.Add(duration(row[secondsColumn])), int64(row[stepsColumn]), l.names, row)
}

func appendRow(table []byte, row []float64) []byte {
	for _, value := range row {
		if value == math.Trunc(value) {
			table = strconv.AppendFloat(table, value, 'f', 0, 64)
		} else if !math.IsNaN(value) {
			table = strconv.AppendFloat(table, value, 'g', 6, 64)
		}
		table = append(table, ',')
	}
	table[len(table)-1] = '\n'
	return table
}
