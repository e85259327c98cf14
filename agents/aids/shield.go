package aids

import (
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural"
	"github.com/nrm/nrm/neural/archive"
	"github.com/nrm/nrm/neural/networks"
)

// Shield keeps the policy, outside training, from an action that is forecast to read a symbol that fails the task.
// A policy learns a hazard only from its failures, so it goes on walking into one that has several goals behind it.
const Shield = "shield"

const (
	// mostForecasts bounds actions × symbols, which each step pays for.
	mostForecasts = 1024
	// shieldPenalty outweighs any preference that a policy in wilds was seen to have.
	shieldPenalty = 12
	// The forecasts are trusted while a share trustedForecasts of new steps are right, in a mean that moves by rightRate of the way each round.
	trustedForecasts, rightRate = 0.9, 0.5
	// They are fitted to shieldSteps steps of each symbol, of which each shard renews up to newShieldSteps in a round.
	shieldSteps, newShieldSteps = 32, 3
	// After shieldRounds, only one round in shieldSlowdown does.
	shieldRounds, shieldSlowdown = 20, 8
)

var shieldAid = Aid{
	Name: Shield,
	Applies: func(a *Agent) bool {
		canFail := a.Sampled || slices.ContainsFunc(a.Tasks, func(task *belief.Task) bool { return task.Progress.CanFail() })
		forecasts := a.Spec.Actions * a.Symbols
		if !a.HasBelief || !a.NeuralPolicy || a.LearnsMachine || !canFail || forecasts == 0 || forecasts > mostForecasts {
			return false
		}
		return networks.NewForecaster(&neural.Weights{}, a.Encoder, a.Spec.Actions, a.Symbols) != nil
	},
	New: func(a *Agent) Hooks {
		s := &shield{
			steps:  newExemplars(a.Symbols, shieldSteps, a.Encoder.Size()+1),
			before: make([][]float32, a.Envs), fresh: make([][]networks.Step, a.Shards),
		}
		s.forecaster = networks.NewForecaster(&s.weights, a.Encoder, a.Spec.Actions, a.Symbols)
		s.penalty = s.weights.Param(0, 1, 1)
		s.weights.Init(nil)
		return Hooks{
			BeforeAction: s.keepFeatures, AfterStep: s.noteStep, Learn: s.learn, Checkpoint: s.checkpoint,
			Penalty: &Penalty{Size: a.Symbols, Context: writeFatal, Logits: s.logits},
		}
	},
}

type shield struct {
	// Right is a moving share of the new steps that were forecast rightly.
	Right  float64 `json:"right"`
	Rounds int     `json:"round"`

	weights    neural.Weights
	forecaster *networks.Forecaster
	// penalty is taken from an action's logit, times its probability of failing. It is 0 until the forecasts can be trusted.
	penalty *neural.Param
	// steps holds the latest steps that read each symbol, so that those a policy avoids are not forgotten. Each is its features, and then its action.
	steps *exemplars
	// before holds the features of each slot before its step, and fresh the steps that each shard has kept in this rollout.
	before [][]float32
	fresh  [][]networks.Step
}

// writeFatal writes the probability that each symbol would fail the task.
func writeFatal(e *Episode, belief []float64, fatal []float32) {
	e.Task.AssumeRunning(belief)
	e.Task.Progress.Fatal(fatal, belief, float64(e.Task.Parts()))
}

func (s *shield) logits(b *neural.Builder, inputs, fatal *graph.Node) *graph.Node {
	forecasts := s.forecaster.Probabilities(b, inputs)
	failing := graph.ReduceSum(graph.Mul(forecasts, graph.Reshape(fatal, -1, 1, s.steps.symbols())), 2)
	return graph.Mul(failing, s.penalty.Node(b))
}

func (s *shield) learnsThisRound() bool {
	return s.Rounds < shieldRounds || s.Rounds%shieldSlowdown == 0
}

func (s *shield) keepFeatures(e *Episode) {
	if s.learnsThisRound() {
		s.before[e.Slot] = append(s.before[e.Slot][:0], e.Features...)
	}
}

// noteStep keeps a step if it is one of its shard's first few in this rollout to read its symbol.
func (s *shield) noteStep(step *Step) {
	if !s.learnsThisRound() || step.Symbol < 0 {
		return
	}
	seen := 0
	for _, kept := range s.fresh[step.Shard] {
		if kept.Symbol == step.Symbol {
			seen++
		}
	}
	if seen < newShieldSteps {
		kept := networks.Step{Features: slices.Clone(s.before[step.Slot]), Action: step.Action, Symbol: step.Symbol}
		s.fresh[step.Shard] = append(s.fresh[step.Shard], kept)
	}
}

// learn tests the forecasts on the rollout's steps, and then fits them again.
func (s *shield) learn(*Round) {
	s.Rounds++
	fresh := slices.Concat(s.fresh...)
	clear(s.fresh)
	if len(fresh) == 0 {
		return
	}
	var right vec.Mean
	for _, step := range fresh {
		right.Count(s.forecaster.Forecast(step) == step.Symbol)
		s.steps.add(step.Symbol, append(step.Features, float32(step.Action)))
	}
	var all []networks.Step
	for symbol := range s.steps.symbols() {
		for _, row := range s.steps.of(symbol) {
			all = append(all, networks.Step{Features: row, Action: int(row[len(row)-1]), Symbol: symbol})
		}
	}
	s.forecaster.Fit(all)
	s.Right += rightRate * (right.Value() - s.Right)
	s.penalty.Values()[0] = 0
	if s.Right >= trustedForecasts {
		s.penalty.Values()[0] = shieldPenalty
	}
}

func (s *shield) checkpoint(file *archive.Archive) {
	s.weights.Checkpoint(file, "shield")
	const name = "training/shield"
	if file.Holds(name) {
		archive.Value(file, name, s)
		s.steps.checkpoint(file, name+"/steps")
	}
}
