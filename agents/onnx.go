package agents

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gomlx/compute/dtypes"
	. "github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/floats"

	"github.com/nrm/nrm/agents/aids"
	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural"
	"github.com/nrm/nrm/neural/networks"
	"github.com/nrm/nrm/neural/onnx"
	"github.com/nrm/nrm/rl"
)

// Export is an agent in a form that runs without this package, as docs/formats.md lays down.
type Export struct {
	// Grounder and Policy are ONNX models. Each is nil for an agent that has none.
	Grounder []byte `json:"-"`
	Policy   []byte `json:"-"`

	Spec envs.Spec `json:"spec"`
	// Reads is ReadsTransition if the models take the observation and the action before as well, and otherwise "".
	Reads   string         `json:"reads,omitempty"`
	Symbols []string       `json:"symbols"`
	Tasks   []ExportedTask `json:"tasks"`
}

// ExportedTask is a task's machine as tables, with a row for each state. State 0 starts.
type ExportedTask struct {
	Machine *automaton.Machine `json:"-"`
	// Next and Rewards have a column for each symbol.
	Next      [][]int32   `json:"next"`
	Rewards   [][]float64 `json:"rewards"`
	Terminal  []bool      `json:"terminal"`
	Accepting []bool      `json:"accepting"`
	// Arcs says how the belief moves: each is a state, an entry of the grounder's own reading, the next state and a weight.
	Arcs [][4]float64 `json:"arcs"`
	// Kept marks the states in which a belief is kept, before it is scaled to sum to 1 and used. It and Contexts are nil with no policy.
	Kept []bool `json:"kept,omitempty"`
	// Caution, if not 0, says that the policy is shown one state in place of the belief. Among the states that have at least
	// that much belief, or else the most, it is the one of least Advancement, and of those the likeliest.
	Caution     float64   `json:"caution,omitempty"`
	Advancement []float64 `json:"advancement,omitempty"`
	// Contexts holds the policy's context when it is sure of each state. That of a belief is their mean under it.
	Contexts [][]float32 `json:"contexts,omitempty"`
}

// ExportedReads returns the Reads of an Export.
func (s Settings) ExportedReads() string {
	if s.Reads == ReadsTransition {
		return s.Reads
	}
	return ""
}

// mostContexts bounds the entries of an export's tables of contexts, which grow as the square of the states.
const mostContexts = 1 << 24

// Export returns the agent's networks, with their encoder's normalisation, and its machines. It leaves out the aids that act only outside training, but for Shield.
func (a *Agent) Export() (e Export, err error) {
	policy, ok := a.policy.(*neuralPolicy)
	if !ok {
		return e, errors.New("the " + a.Settings.Agent + " agent's policy is no network, so it cannot be written as ONNX")
	}
	e.Spec, e.Reads = a.Spec, a.Settings.ExportedReads()
	if e.Tasks, err = exportTasks(a); err != nil {
		return e, err
	}
	e.Symbols = e.Tasks[0].Machine.Symbols
	if e.Policy, err = onnx.Write("policy", func(m *onnx.Model) { buildPolicy(m, a, policy) }); err != nil || !a.Grounds() {
		return e, err
	}
	var reports func(readings [][]float64) []float64
	if a.model.Hedges() || a.kind.LearnsMachine {
		reports = func(readings [][]float64) []float64 { return a.learned.merge(a.model.Report(readings)) }
	}
	e.Grounder, err = exportGrounder(a.model, a.Spec, a.Settings, nil, reports)
	return e, err
}

// ONNX returns the grounder as an ONNX model. Spans, unless nil, cut the alphabet into parts that each have a softmax.
func (g *Grounder) ONNX(spans []grounding.Span) ([]byte, error) {
	if g.Hedges() {
		return exportGrounder(g.Model, g.Spec, g.Settings, spans, g.Report)
	}
	return exportGrounder(g.Model, g.Spec, g.Settings, spans, nil)
}

// exportGrounder returns a model's grounders as one ONNX model.
// Reports, unless nil, gives what the model says of a frame from each grounder's reading, and must be linear.
func exportGrounder(model *grounding.Model, spec envs.Spec, s Settings, spans []grounding.Span, reports func(readings [][]float64) []float64) ([]byte, error) {
	return onnx.Write("grounder", func(m *onnx.Model) { buildGrounder(m, model, spec, s, spans, reports) })
}

// ExportTask returns the tables of a machine whose belief moves by some arcs, with nothing of a policy's.
func ExportTask(m *automaton.Machine, arcs []automaton.Arc) ExportedTask {
	task := ExportedTask{Machine: m, Next: slices.Collect(slices.Chunk(m.Next, len(m.Symbols))), Rewards: slices.Collect(slices.Chunk(m.Rewards, len(m.Symbols)))}
	for _, arc := range arcs {
		task.Arcs = append(task.Arcs, [4]float64{float64(arc.From), float64(arc.Symbol), float64(arc.To), arc.Weight})
	}
	for q := range m.States() {
		task.Terminal, task.Accepting = append(task.Terminal, m.Terminal(q)), append(task.Accepting, m.Accepting(q))
	}
	return task
}

func exportTasks(a *Agent) (tasks []ExportedTask, err error) {
	machines, size, entries := a.Learned(), actingContextSize(a), 0
	if machines == nil {
		machines = a.Machines
	}
	o := newObservers(a, []envs.Inspector{nil}, 1, false)[0]
	for i, m := range machines {
		if m.Starts != nil {
			return nil, errors.New("a conjunction that runs as its parts has no table of contexts")
		}
		if entries += m.States() * size; entries > mostContexts {
			return nil, fmt.Errorf("the policy's contexts would take over %d numbers: %w", mostContexts, automaton.ErrLimit)
		}
		task := ExportTask(m, a.tasks[i].Probabilistic.Arcs)
		if a.aids.Has(aids.Caution) {
			task.Caution, task.Advancement = aids.LeastDoubt, aids.Advancement(a.tasks[i])
		}
		o.reset(0, i)
		// A state is kept unless the aids condition it away.
		kept := slices.Repeat([]float64{1}, m.States())
		a.aids.Condition(a.tasks[i], kept)
		for q := range m.States() {
			view, context := &o.views[0], make([]float32, size)
			if view.Belief != nil {
				clear(view.Belief)
				view.Belief[q] = 1
			}
			o.writeContext(context, view)
			task.Kept = append(task.Kept, kept[q] > 0)
			task.Contexts = append(task.Contexts, context[a.Spec.MaskSize():])
		}
		tasks = append(tasks, task)
	}
	return tasks, nil
}

// buildFeatures declares a model's observation, and encodes it.
func buildFeatures(m *onnx.Model, b *neural.Builder, encoder networks.Encoder, spec envs.Spec, s Settings) *Node {
	observation := buildObservation(m, spec, "")
	if s.Reads == ReadsTransition {
		observation = buildTransition(m, spec, observation)
	}
	return networks.Features(encoder, b, observation)
}

// buildContext declares the context that a task's table gives, and the environment's mask if it has one.
func buildContext(m *onnx.Model, a *Agent) *Node {
	context := m.Input("context", dtypes.Float32, actingContextSize(a)-a.Spec.MaskSize())
	if !a.Spec.Masked {
		return context
	}
	allowed := ConvertDType(m.Input("action_mask", dtypes.Bool, a.Spec.MaskSize()), dtypes.Float32)
	return Concatenate([]*Node{OneMinus(allowed), context}, 1)
}

func buildPolicy(m *onnx.Model, a *Agent, policy *neuralPolicy) {
	b := neural.Frozen(m.Graph())
	inputs := Concatenate([]*Node{buildFeatures(m, b, a.network.Encoder(), a.Spec, a.Settings), buildContext(m, a)}, 1)
	var memory *Node
	if policy.shape.State > 0 {
		memory = m.Input("memory", dtypes.Float32, policy.shape.State)
	}
	described, value, memory := rl.Step(b, policy.acting(a), inputs, memory)
	controls := a.Spec.Controls
	values := a.actions.Params() - 2*controls
	if values > 0 {
		m.Output("probabilities", neural.Columns(described, 0, values))
	}
	if controls > 0 {
		m.Output("mean", neural.Columns(described, values, values+controls))
		m.Output("deviation", neural.Columns(described, values+controls, values+2*controls))
	}
	m.Output("value", value)
	if memory != nil {
		m.Output("next_memory", memory)
	}
	buildActions(m, described, a.Spec.ActionSpace(), values)
}

func buildGrounder(m *onnx.Model, model *grounding.Model, spec envs.Spec, s Settings, spans []grounding.Span, reports func(readings [][]float64) []float64) {
	b := neural.Frozen(m.Graph())
	features, k := buildFeatures(m, b, model.Encoder(), spec, s), len(model.Symbols())
	if spans == nil {
		spans = []grounding.Span{{End: k}}
	}
	readings := make([]*Node, len(model.Grounders))
	for i, g := range model.Grounders {
		logits, parts := g.Logits(b, features), make([]*Node, len(spans))
		for j, span := range spans {
			// As in Go, no symbol is impossible. A belief would otherwise be left with no state.
			parts[j] = MaxScalar(Exp(neural.LogProbabilities(neural.Columns(logits, span.First, span.End))), vec.LeastProbability)
		}
		readings[i] = Concatenate(parts, 1)
	}
	reported := readings[0]
	if reports != nil {
		reported = linearly(Concatenate(readings, 1), func(all []float64) []float64 { return reports(slices.Collect(slices.Chunk(all, k))) })
	}
	m.Output("probabilities", reported)
	m.Output("own", readings[0])
	if model.Grounders[0].Attention() != nil && len(spans) == 1 {
		attention, atoms := buildMaps(b, model.Grounders[0], model.Symbols(), features)
		m.Output("attention", attention)
		m.Output("maps", atoms)
	}
}

// linearly applies a linear function to each row of x, by the matrix that unit vectors give. The built-in kinds of awareness are all linear.
func linearly(x *Node, f func([]float64) []float64) *Node {
	n := x.Shape().Dim(1)
	matrix, mix := vec.Matrix(n, n), make([]float64, n)
	for i, unit := range matrix {
		unit[i], mix[i] = 1, 1/float64(i+2)
		matrix[i] = f(unit)
	}
	rest := f(mix)
	for i, row := range matrix {
		floats.AddScaled(rest, -mix[i], row)
	}
	if floats.Norm(rest, 1) > 1e-4 {
		panic(errors.New("what it reports is not linear in its readings"))
	}
	return Einsum("nr,rs->ns", x, ConvertDType(Const(x.Graph(), matrix), dtypes.Float32))
}
