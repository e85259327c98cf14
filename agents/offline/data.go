// Package offline learns a grounder from data, with no environment and no policy: from recorded episodes with
// their rewards or with one verdict each, or from the labelled examples of a static task.
//
// Each example becomes an episode of a machine, so the model, its trainer and its diagnosis are those that an agent has.
package offline

import (
	"errors"
	"fmt"
	"slices"

	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/npy"
	"github.com/nrm/nrm/rscheck/static"
)

// Task is what the labels of some data follow from.
type Task struct {
	// Machines are those of episodes. For a static task there is one, which only names the symbols.
	Machines []*automaton.Machine
	// Verdicts says that an episode's label is whether it is accepted, and not its rewards.
	Verdicts bool
	// Rewards, if not nil, says how the rewards in the data follow from the machines'.
	Rewards *automaton.RewardModel
	// Transitions says that the grounder reads the frame before each step and its action too.
	Transitions bool
	// Static is nil for episodes.
	Static *static.Circuit
}

// StaticTask returns the Task of a static task.
func StaticTask(c *static.Circuit) Task {
	return Task{Machines: []*automaton.Machine{automaton.Blank(c.Symbols)}, Static: c}
}

// Symbols returns the alphabet.
func (t Task) Symbols() []string { return t.Machines[0].Symbols }

// Data is the examples of an .npz file. An example is a run of steps, each of which reads one frame.
type Data struct {
	// Spec describes a frame.
	Spec envs.Spec
	// Digest changes if the file's arrays do.
	Digest string

	frames frames
	// transitions is nil unless the task has them.
	transitions *transitions
	// starts holds the first step of each example, and then the number of steps.
	starts []int
	// order, if not nil, holds which of an example's frames each of its steps reads. Spans is as in an episode.
	order []int
	spans []grounding.Span
	// truth holds each step's true symbol, or is nil. It is for scoring, for the audit's support and for label budgets.
	truth []int32
	// detected holds a detector's guesses for each step, or is nil.
	detected [][]float32
	// label returns what an example tells a learner, and its machine. It is nil in data that is only to be read.
	label func(example int) (automaton.Trace, *automaton.Probabilistic)
	// episodes is nil for a static task.
	episodes *episodeArrays
}

// Read reads the labelled examples of a task from an .npz file, and checks that the task can give each label, and that any true symbols do.
// If like is not nil, the frames must be such as it describes, and are converted to its type.
func Read(path string, task Task, like *envs.Spec) (*Data, error) {
	d, err := read(path, task, like, true)
	if err == nil && task.Static == nil {
		err = d.Explain(task)
	}
	if err == nil && task.Static == nil {
		err = d.CheckTruth(task)
	}
	return d, err
}

// ReadUnexplained is Read for episodes whose machines are still in doubt. Call [Data.Explain] before any other use.
func ReadUnexplained(path string, task Task) (*Data, error) { return read(path, task, nil, true) }

// ReadFrames is Read for a file that need hold no labels. Its Data is for [Model.Predict] alone.
func ReadFrames(path string, task Task, like envs.Spec) (*Data, error) {
	return read(path, task, &like, false)
}

func read(path string, task Task, like *envs.Spec, labelled bool) (d *Data, err error) {
	err = npy.With(path, func(f *npy.File) error {
		d = &Data{Digest: f.Digest()}
		switch isStatic := task.Static != nil; {
		case isStatic && !f.Has(inputsKey) && f.Has(framesKey):
			return fmt.Errorf("it holds episodes, and a static task takes the arrays %s and %s", inputsKey, labelsKey)
		case !isStatic && f.Has(inputsKey) && !f.Has(framesKey):
			return fmt.Errorf("it has %s and no array %s, so its task must be a static task's file", inputsKey, framesKey)
		case isStatic && task.Transitions:
			return errors.New("a static task has no transitions to read")
		case isStatic:
			return d.readStatic(f, task.Static, like, labelled)
		}
		return d.readEpisodes(f, path, task, like, labelled)
	})
	return d, err
}

// Examples returns their number.
func (d *Data) Examples() int { return len(d.starts) - 1 }

// Frames returns the number in all the examples.
func (d *Data) Frames() int { return d.starts[d.Examples()] }

// HasTruth reports whether the file holds the true symbols.
func (d *Data) HasTruth() bool { return d.truth != nil }

func (d *Data) length(example int) int { return d.starts[example+1] - d.starts[example] }

// frame returns the number of the frame that a step of an example reads.
func (d *Data) frame(example, step int) int {
	if d.order != nil {
		step = d.order[step]
	}
	return d.starts[example] + step
}

// span returns the symbols that a step can show, of an alphabet.
func (d *Data) span(step, symbols int) grounding.Span {
	if d.spans == nil {
		return grounding.Span{End: symbols}
	}
	return d.spans[step]
}

// symbols returns an example's true symbols.
func (d *Data) symbols(example int) []int {
	all := make([]int, d.length(example))
	for step := range all {
		all[step] = int(d.truth[d.starts[example]+step])
	}
	return all
}

func (d *Data) all() []int {
	examples := make([]int, d.Examples())
	for i := range examples {
		examples[i] = i
	}
	return examples
}

// first returns as many of some examples as it takes to hold a number of frames.
func (d *Data) first(examples []int, frames int) []int {
	for i, example := range examples {
		if frames -= d.length(example); frames <= 0 {
			return examples[:i+1]
		}
	}
	return examples
}

// column reads an array that holds one number for each of some things.
func column(f *npy.File, name string, n int, things string) (*npy.Array, error) {
	a, err := f.Read(name)
	if err != nil {
		return nil, err
	} else if a.Len() != a.Rows() {
		return nil, fmt.Errorf("%s has the shape %s, and must hold one value for each of the %d %s", name, a.Describe(), n, things)
	}
	return a, checkRows(a, n, things)
}

func checkRows(a *npy.Array, n int, things string) error {
	if a.Rows() < n {
		return a.Errorf(a.Rows(), "it is missing: the array has %d rows, and there are %d %s", a.Rows(), n, things)
	} else if a.Rows() > n {
		return a.Errorf(n, "it is one too many: the array has %d rows, and there are %d %s", a.Rows(), n, things)
	}
	return nil
}

// wholeNumbers returns a column of numbers from 0 to below a limit.
func wholeNumbers(a *npy.Array, limit int, what string) ([]int32, error) {
	all := make([]int32, a.Len())
	for i := range all {
		x := a.Float(i)
		if all[i] = int32(x); !(x >= 0 && x < float64(limit)) || x != float64(all[i]) {
			return nil, a.Errorf(i, "%s is not %s", a.Text(i), what)
		}
	}
	return slices.Clip(all), nil
}
