package belief

import (
	"math/rand/v2"

	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural/archive"
)

// Awareness knows where the rewards leave a grounding open. It reads an episode under several
// hypotheses, each of which keeps to one grounding, and they differ where a shortcut exists.
//
// The policy follows the grounder's own reading alone. Half a belief in "has the pickaxe" and
// half in "has the gem" is the truth about the names, but would not tell it what to fetch next.
type Awareness interface {
	// Hypotheses returns those of a new episode.
	Hypotheses(rng *rand.Rand) []Hypothesis
	// Marginal writes the mean reading, over all hypotheses there could be, of a frame on its own.
	Marginal(probabilities []float64, readings [][]float64)
	// Checkpoint saves or restores what it has learned.
	Checkpoint(a *archive.Archive, name string)
}

// Hypothesis writes its reading of an episode's next frame, given that of each of the agent's grounders.
type Hypothesis func(probabilities []float64, readings [][]float64)

// HypothesisFilter follows one episode with a belief for each hypothesis. Running the machine on
// their mean reading would not do: it could take one pickaxe for a pickaxe and then for a gem.
type HypothesisFilter struct {
	// Readings holds that of each hypothesis. Symbols and Belief are the means over the hypotheses.
	Readings        [][]float64
	Symbols, Belief []float64

	task       *Task
	hypotheses []Hypothesis
	beliefs    [][]float64
}

// NewHypothesisFilter returns the filter at the start of an episode.
func NewHypothesisFilter(task *Task, hypotheses []Hypothesis) *HypothesisFilter {
	k, states := len(task.Machine.Symbols), task.Machine.States()
	f := &HypothesisFilter{
		task: task, hypotheses: hypotheses, Symbols: make([]float64, k), Belief: make([]float64, states),
		Readings: vec.Matrix(len(hypotheses), k), beliefs: vec.Matrix(len(hypotheses), states),
	}
	for _, belief := range f.beliefs {
		task.Start(belief)
	}
	return f
}

// Advance takes in a step, given each grounder's reading of its frame.
func (f *HypothesisFilter) Advance(readings [][]float64) {
	for i, read := range f.hypotheses {
		read(f.Readings[i], readings)
		f.task.AssumeRunning(f.beliefs[i])
		f.task.Probabilistic.Step(f.Belief, f.beliefs[i], f.Readings[i])
		copy(f.beliefs[i], f.Belief)
	}
	vec.Average(f.Symbols, f.Readings)
	vec.Average(f.Belief, f.beliefs)
}
