package offline

import (
	"context"

	"github.com/nrm/nrm/agents"
)

// Export returns the grounder as ONNX, and the machines of a task of episodes. Unlike Predict, it leaves ties unbroken.
func (m *Model) Export(ctx context.Context) (e agents.Export, err error) {
	marginal, _, err := m.marginal(ctx)
	if err != nil {
		return e, err
	}
	e = agents.Export{Spec: m.Agent.Spec, Symbols: m.Task.Symbols(), Tasks: []agents.ExportedTask{}}
	if m.Task.Static == nil {
		for _, machine := range m.Task.Machines {
			e.Tasks = append(e.Tasks, agents.ExportTask(machine, machine.Probabilistic().Arcs))
		}
	}
	var reports func(readings [][]float64) []float64
	if m.Agent.Aware() {
		reports = func(readings [][]float64) []float64 {
			probabilities := make([]float64, len(e.Symbols))
			marginal(probabilities, readings)
			return probabilities
		}
	}
	e.Grounder, err = m.Agent.ExportGrounder(conceptSpans(m.Task.Static), reports)
	return e, err
}
