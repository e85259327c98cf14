package agents

import (
	. "github.com/gomlx/gomlx/core/graph"

	"github.com/nrm/nrm/agents/aids"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural"
	"github.com/nrm/nrm/neural/archive"
	"github.com/nrm/nrm/neural/networks"
	"github.com/nrm/nrm/rl"
)

// shield keeps the policy, outside training, from an action that is forecast to read a symbol that fails the task.
// A policy learns that only from its failures, so it goes on walking into a hazard that has several goals behind it.
type shield struct {
	weights    neural.Weights
	forecaster *networks.Forecaster
	// penalty is taken from an action's logit, times its probability of failing. It is 0 until the forecasts can be trusted.
	penalty *neural.Param
}

// newShield returns nil where the agent can have none.
func newShield(a *Agent) *shield {
	s := &shield{}
	if !a.Settings.Uses(aids.Shield) || a.Spec.Actions == 0 || a.Spec.Actions*len(a.Symbols()) > mostForecasts {
		return nil
	} else if s.forecaster = networks.NewForecaster(&s.weights, a.network.Encoder(), a.Spec.Actions, len(a.Symbols())); s.forecaster == nil {
		return nil
	}
	s.penalty = s.weights.Param(0, 1, 1)
	s.weights.Init(nil)
	return s
}

// shielded is a policy whose context ends with the probability that each symbol would fail the task.
type shielded struct {
	*neuralPolicy
	shield  *shield
	symbols int
}

func (p shielded) Shape() rl.Shape {
	shape := p.shape
	shape.Inputs += p.symbols
	return shape
}

func (p shielded) Forward(b *neural.Builder, inputs *Node, r *rl.Recurrence) *Node {
	own, actions := p.shape.Inputs, p.shape.Actions.Params()
	outputs := p.neuralPolicy.Forward(b, neural.Columns(inputs, 0, own), r)
	fatal := Reshape(neural.Columns(inputs, own, own+p.symbols), -1, 1, p.symbols)
	failing := ReduceSum(Mul(p.shield.forecaster.Probabilities(b, inputs), fatal), 2)
	return Concatenate([]*Node{Sub(neural.Columns(outputs, 0, actions), Mul(failing, p.shield.penalty.Node(b))), neural.Columns(outputs, actions, actions+1)}, 1)
}

// shieldTrainer fits the forecasts to the latest steps that read each symbol, so that those a policy avoids are not forgotten.
type shieldTrainer struct {
	*shield
	// steps holds the features of each, and then its action.
	steps *aids.Exemplars
	// Right is a moving share of the new steps that were forecast rightly.
	Right float64 `json:"right"`
	Round int     `json:"round"`
}

const (
	// mostForecasts bounds actions × symbols, which each step pays for.
	mostForecasts = 1024
	// shieldPenalty outweighs any preference that a policy in wilds was seen to have.
	shieldPenalty = 12
	// The forecasts are trusted while a share trustedForecasts of new steps are right, in a mean that moves by rightRate of the way each round.
	trustedForecasts, rightRate = 0.9, 0.5
	// They are fitted to shieldSteps steps of each symbol, of which each worker renews up to newShieldSteps in a round.
	shieldSteps, newShieldSteps = 32, 3
	// After shieldRounds, only one round in shieldSlowdown does.
	shieldRounds, shieldSlowdown = 20, 8
)

func newShieldTrainer(a *Agent) *shieldTrainer {
	return &shieldTrainer{shield: a.shield, steps: aids.NewExemplars(len(a.Symbols()), shieldSteps, a.network.Encoder().Size()+1)}
}

// wants reports whether the round under way is learned from.
func (t *shieldTrainer) wants() bool {
	return t != nil && (t.Round < shieldRounds || t.Round%shieldSlowdown == 0)
}

// learn takes a round's steps. It tests the forecasts on them before it learns from them.
func (t *shieldTrainer) learn(fresh []networks.Step) {
	if t.Round++; len(fresh) == 0 {
		return
	}
	var right vec.Mean
	for _, s := range fresh {
		right.Count(t.forecaster.Forecast(s) == s.Symbol)
		t.steps.Add(s.Symbol, append(s.Features, float32(s.Action)))
	}
	var all []networks.Step
	for symbol := range t.steps.Symbols() {
		for _, row := range t.steps.Of(symbol) {
			all = append(all, networks.Step{Features: row, Action: int(row[len(row)-1]), Symbol: symbol})
		}
	}
	t.forecaster.Fit(all)
	t.Right += rightRate * (right.Value() - t.Right)
	if t.penalty.Values()[0] = 0; t.Right >= trustedForecasts {
		t.penalty.Values()[0] = shieldPenalty
	}
}

func (t *shieldTrainer) checkpoint(file *archive.Archive, name string) {
	archive.Value(file, name, t)
	t.steps.Checkpoint(file, name+"/steps")
}

// noteForecast keeps a slot's step, if it is one of the round's first few to read its symbol.
func (w *Worker) noteForecast(move envs.Move) {
	symbol, ok := w.readSymbol(move.Slot)
	if !ok {
		return
	}
	seen := 0
	for _, s := range w.forecasts {
		if s.Symbol == symbol {
			seen++
		}
	}
	if size := len(w.encoded[move.Slot]); seen < newShieldSteps {
		features := append(make([]float32, 0, size+1), vec.Row(w.before, move.Slot, size)...)
		w.forecasts = append(w.forecasts, networks.Step{Features: features, Action: move.Action, Symbol: symbol})
	}
}
