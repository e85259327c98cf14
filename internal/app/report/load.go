package report

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/agents/offline"
	"github.com/nrm/nrm/internal/app/run"
	"github.com/nrm/nrm/internal/app/sweep"
	"github.com/nrm/nrm/internal/parallel"
)

// record is what a report knows of one run. Only a finished run has more than a state.
type record struct {
	sweep.Run
	dir    string
	state  sweep.State
	reason string
	// external marks a run of another tool, which has only its case's keys, an agent and a seed.
	external bool

	// stopped marks a run that has not finished, and is counted by an evaluation of its checkpoint.
	stopped bool

	solved bool
	// kind is that of a shortcut, and unmet lists the symbols that the verdict leaves out.
	verdict, kind string
	unmet         []string
	// taskGrounded is nil with no verdict, and for a result that was stored without it.
	taskGrounded *bool
	// aids lists the training aids that were on. It is nil if that is unknown.
	aids []string

	values map[string]float64 // By measure.
	curves map[string]curve   // By metric.
}

// The states of a run that a report adds to those of a sweep.
const (
	damaged  sweep.State = "damaged"
	repeated sweep.State = "repeated"
)

// load reads the runs of a sweep or, in any other folder, all the sweeps and runs below it.
func load(root string) (title string, records []*record, err error) {
	title = filepath.Base(root)
	// The separator makes the walk follow a root that is a link.
	err = filepath.WalkDir(root+string(filepath.Separator), func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if s, err := sweep.Open(dir); err == nil {
			if filepath.Clean(dir) == filepath.Clean(root) {
				title = s.Title
			}
			records = append(records, planned(s)...)
			return fs.SkipDir
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if _, err := os.Stat(filepath.Join(dir, run.ManifestFile)); err == nil {
			records = append(records, &record{dir: dir, state: sweep.Unfinished})
			return fs.SkipDir
		}
		return nil
	})
	if err == nil && len(records) == 0 {
		err = fmt.Errorf("%s holds no runs: give the folder of a sweep, or one with runs below it", root)
	}
	if err != nil {
		return "", nil, err
	}
	parallel.For(len(records), func(i int) {
		r := records[i]
		if r.Name, _ = filepath.Rel(root, r.dir); r.Name == "." {
			r.Name = filepath.Base(root)
		}
		if err := r.read(); err != nil && (r.state != sweep.Failed || r.Keys == nil) {
			r.state, r.reason = damaged, err.Error()
		}
	})
	markRepeats(records)
	return title, records, nil
}

func planned(s *sweep.Sweep) []*record {
	records := make([]*record, len(s.Runs))
	parallel.For(len(records), func(i int) {
		records[i] = &record{Run: s.Runs[i].Public(), dir: s.Path(s.Runs[i])}
		records[i].state, records[i].reason = s.State(s.Runs[i])
	})
	return records
}

// markRepeats leaves out each run that is another one over again, which would narrow the intervals for nothing.
func markRepeats(records []*record) {
	first := map[string]*record{}
	for _, r := range finished(records) {
		id := fmt.Sprint(r.Keys, r.values[stepsKey], r.values[returnKey], r.values[trainingMeanKey], r.values[labelAccuracyKey])
		if other, seen := first[id]; seen {
			r.state, r.reason = repeated, "it has the settings, the seed and the results of "+other.Name
		} else {
			first[id] = r
		}
	}
}

func finished(records []*record) []*record {
	return slices.DeleteFunc(slices.Clone(records), func(r *record) bool { return r.state != sweep.Finished })
}

func (r *record) read() error {
	if r.Keys == nil {
		stored, err := run.Open(r.dir)
		if err != nil {
			return err
		}
		r.Keys = stored.Keys()
	}
	file := run.ResultFile
	result, err := run.ReadResult(r.dir)
	if errors.Is(err, fs.ErrNotExist) && r.state == sweep.Unfinished {
		file = run.StoppedFile
		result, err = run.ReadStopped(r.dir)
		r.stopped = err == nil
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	r.readManifest()
	r.state, r.solved, r.values = sweep.Finished, result.Solved, map[string]float64{}
	if result.Diagnosis != nil {
		r.verdict, r.kind, r.unmet = result.Verdict, result.Kind, result.Unmet
		r.addAtoms(result.ByAtom)
	} else if result.Learned != nil {
		r.verdict, r.unmet = result.Learned.Verdict, result.Learned.Unmet
		r.addAtoms(result.Learned.ByAtom)
	}
	// Numbers are read without a type, so that a new field of a result is a new measure.
	data, err := os.ReadFile(filepath.Join(r.dir, file))
	if err != nil {
		return err
	}
	r.addNumbers("", data)
	r.addRatios()
	return r.readCurves()
}

// addAtoms takes the figures of each atom as measures, and the lowest of each kind.
func (r *record) addAtoms(d run.ByAtom) {
	r.taskGrounded = d.TaskGrounded
	if len(d.Atoms) == 0 {
		return
	}
	recall, precision := 1.0, 1.0
	for _, atom := range d.Atoms {
		r.values["recall."+atom.Name], r.values["precision."+atom.Name] = atom.Recall, atom.Precision
		recall, precision = min(recall, atom.Recall), min(precision, atom.Precision)
	}
	r.values[lowestRecallKey], r.values[lowestPrecisionKey] = recall, precision
}

// addRatios works out the measures that follow from others.
func (r *record) addRatios() {
	if steps, ok := r.values["mean_steps"]; ok && r.values["optimal_steps"] > 0 {
		r.values[overFewestKey] = steps / r.values["optimal_steps"]
	}
}

// readManifest takes the run's aids, and its own rule for stopping: one that was resumed to another goal is no longer the case that was planned.
func (r *record) readManifest() {
	var stored struct {
		Format   int
		Settings json.RawMessage
		Aids     []string
	}
	var keys run.Keys
	var settings agents.Settings
	data, err := os.ReadFile(filepath.Join(r.dir, run.ManifestFile))
	if err != nil || json.Unmarshal(data, &stored) != nil || json.Unmarshal(stored.Settings, &keys) != nil {
		return
	}
	r.Keys["steps"], r.Keys["until"], r.aids = keys["steps"], keys["until"], stored.Aids
	r.Keys["time"] = json.RawMessage(strconv.Quote(keys.Text("time")))
	if r.aids == nil && json.Unmarshal(stored.Settings, &settings) == nil {
		r.aids = settings.AidsOfVersion1()
	}
}

// addNumbers takes the numbers of a JSON object, and those of the objects in it.
func (r *record) addNumbers(prefix string, data []byte) {
	var object map[string]json.RawMessage
	_ = json.Unmarshal(data, &object) // Anything but an object has no numbers to take.
	for key, value := range object {
		var number *float64
		if json.Unmarshal(value, &number) == nil && number != nil {
			r.values[prefix+key] = *number
		} else {
			r.addNumbers(prefix+key+".", value)
		}
	}
}

func (r *record) readCurves() error {
	metrics, err := run.ReadMetrics(r.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	r.curves = map[string]curve{}
	steps := metrics.Column(run.StepsMetric)
	for _, name := range []string{run.SuccessMetric, run.ReturnMetric} {
		c := newCurve(steps, metrics.Column(name))
		if len(c.steps) == 0 {
			continue
		}
		if r.curves[name] = c.thinned(); name == run.ReturnMetric {
			r.values[trainingLastKey], r.values[trainingMeanKey] = c.values[len(c.values)-1], stat.Mean(c.values, nil)
		}
	}
	for key, name := range evaluationMetrics {
		values := metrics.Column(name)
		// The final evaluation ends the curve, unless the last row has it already.
		if final, ok := r.values[key]; ok {
			r.addCurve(name, append(slices.Clip(steps), r.values[stepsKey]), append(values, final))
		}
	}
	return nil
}

// evaluationMetrics holds the metric that follows each of some final measures through training.
var evaluationMetrics = map[string]string{successKey: run.EvalSuccessMetric, labelAccuracyKey: run.EvalSuccessMetric, accuracyKey: run.AccuracyMetric, taskAccuracyKey: run.TaskAccuracyMetric}

// addCurve keeps the curve of an evaluation metric, unless it is a single point.
func (r *record) addCurve(metric string, steps, values []float64) {
	if c := newCurve(steps, values); len(c.steps) > 1 {
		r.curves[metric] = c.thinned()
	}
}

// goal returns the success at which the run counts as solved.
func (r *record) goal() float64 {
	until, _ := strconv.ParseFloat(r.Keys.Text("until"), 64)
	if run.IsDataFile(r.Keys.Text("data")) {
		return cmp.Or(until, offline.DefaultGoal)
	}
	return cmp.Or(until, agents.DefaultGoal)
}

// hasGoal reports whether the run was to stop at a success rate.
func (r *record) hasGoal() bool {
	return r.Keys.Text("until") != "0" || r.Keys.Text("steps") == "0" && r.Keys.Text("time") == "" && !run.IsDataFile(r.Keys.Text("data"))
}
