package run

import (
	"context"
	"errors"
	"fmt"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/agents/diagnose"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/safefile"
	"github.com/nrm/nrm/rscheck"
	"github.com/nrm/nrm/tasks"
)

// MachineDiagnosis is the diagnosis of learned machines, with its symbols named, as results and commands give it.
type MachineDiagnosis struct {
	Verdict string `json:"verdict"`
	// ByAtom is taken under a one-to-one renaming, with symbols that the tasks treat alike counted as one.
	ByAtom
	// Mapping takes each true symbol that the world can show to the learned one that it is most often read as.
	Mapping map[string]string `json:"mapping"`
	// Unmet lists the true symbols that it lacks, of which the verdict says nothing.
	Unmet []string `json:"unmet,omitempty"`
	// Accuracy and TaskAccuracy are one figure here, since learned symbols have no names to get wrong.
	Accuracy     float64 `json:"accuracy"`
	TaskAccuracy float64 `json:"task_accuracy"`
	// Equivalent says that the machines are the true ones under Mapping. If not, Difference shows it.
	Equivalent bool        `json:"equivalent"`
	Difference *Difference `json:"difference,omitempty"`
	// States holds the size of each task's learned machine, and Symbols is their alphabet.
	States    []int              `json:"states"`
	Symbols   []string           `json:"symbols"`
	Fit       diagnose.Agreement `json:"fit"`
	Successes diagnose.Agreement `json:"successes"`
	Failures  diagnose.Agreement `json:"failures"`
}

// Difference is a shortest trace on which a task and its learned machine differ, and what each does on its last step.
type Difference struct {
	Task    string   `json:"task"`
	Trace   []string `json:"trace"`
	True    LastStep `json:"true"`
	Learned LastStep `json:"learned"`
}

// LastStep is what a machine pays on a step, and whether it is then running, or has ended in success or failure.
type LastStep struct {
	Reward  float64 `json:"reward"`
	Outcome string  `json:"outcome"`
}

func lastStep(m *automaton.Machine, trace []int) (last LastStep) {
	q := 0
	for _, s := range trace {
		last.Reward, q = m.Reward(q, s), m.Step(q, s)
	}
	last.Outcome = m.Outcomes[q].String()
	return last
}

// DiagnoseMachines judges the machines that an agent has learned against the run's own, in the run's source.
// It also returns them over the run's alphabet.
func (r *Run) DiagnoseMachines(ctx context.Context, agent *agents.Agent, frames int, seed uint64) (*MachineDiagnosis, []*automaton.Machine, error) {
	source, err := r.Source()
	if err != nil {
		return nil, nil, err
	}
	c, err := agent.DiagnoseMachines(ctx, source, r.Machines, frames, seed)
	if err != nil {
		return nil, nil, err
	}
	learned := agent.Learned()
	named := &MachineDiagnosis{
		Verdict: c.Verdict, ByAtom: r.byAtom(c.Atoms), Mapping: map[string]string{}, Accuracy: c.Accuracy, TaskAccuracy: c.Accuracy, Equivalent: c.Trace == nil,
		Symbols: learned[0].Symbols, Fit: c.Fit, Successes: c.Successes, Failures: c.Failures,
	}
	for _, m := range learned {
		named.States = append(named.States, m.States())
	}
	for symbol, as := range c.Mapping {
		if as != rscheck.Unshown {
			named.Mapping[r.Symbols()[symbol]] = named.Symbols[as]
		} else {
			named.Unmet = append(named.Unmet, r.Symbols()[symbol])
		}
	}
	if c.Trace != nil {
		d := &Difference{Task: r.Tasks[c.Task].Name, True: lastStep(r.Machines[c.Task], c.Trace), Learned: lastStep(c.Renamed[c.Task], c.Trace)}
		for _, s := range c.Trace {
			d.Trace = append(d.Trace, r.Symbols()[s])
		}
		named.Difference = d
	}
	return named, c.Renamed, nil
}

// LearnedFiles returns the names of a task's learned machine: as the agent has it, and in the world's own symbols.
func (r *Run) LearnedFiles(task int) (raw, named string) {
	stem := "learned"
	if len(r.Tasks) > 1 {
		stem = fmt.Sprintf("learned-%d", task+1)
	}
	return stem + "-raw.toml", stem + ".toml"
}

// keepLearned writes the machines that an agent has learned. Where the environment
// tells its symbols it writes them in those too, and adds their diagnosis to the result.
func (r *Run) keepLearned(ctx context.Context, agent *agents.Agent, result *Result) (err error) {
	var renamed []*automaton.Machine
	if _, tellsSymbols := r.source.(envs.Prober); tellsSymbols {
		if result.Learned, renamed, err = r.DiagnoseMachines(ctx, agent, agents.DiagnosisFrames, 0); err != nil {
			return err
		}
	}
	for task, m := range agent.Learned() {
		raw, named := r.LearnedFiles(task)
		if err = errors.Join(err, r.writeMachine(raw, m)); renamed != nil {
			err = errors.Join(err, r.writeMachine(named, renamed[task]))
		}
	}
	return err
}

func (r *Run) writeMachine(file string, m *automaton.Machine) error {
	text, err := tasks.EncodeTOML(m.Graph())
	if err != nil {
		return err
	}
	return safefile.Write(r.Path(file), text)
}
