package offline

import (
	"context"

	"github.com/nrm/nrm/agents"
)

// Export returns the grounder as ONNX, and the machines of a task of episodes. Unlike Predict, it leaves ties unbroken.
func (m *Model) Export(ctx context.Context) (e agents.Export, err error) {
	if err := m.Ready(ctx); err != nil {
		return e, err
	}
	e = agents.Export{Spec: m.Spec, Reads: m.Settings.ExportedReads(), Symbols: m.Task.Symbols(), Tasks: []agents.ExportedTask{}}
	if m.Task.Static == nil {
		for _, machine := range m.Task.Machines {
			e.Tasks = append(e.Tasks, agents.ExportTask(machine, machine.Probabilistic().Arcs))
		}
	}
	e.Grounder, err = m.ONNX(conceptSpans(m.Task.Static))
	return e, err
}
