package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/tasks"
)

func init() { register(newEquiv) }

type equivResult struct {
	Tasks      [2]string `json:"tasks"`
	Props      bool      `json:"props"`
	Symbols    []string  `json:"symbols"`
	Equivalent bool      `json:"equivalent"`
	// Trace is a shortest that separates the tasks, and Accept holds each one's verdict on it.
	Trace  []string `json:"trace,omitempty"`
	Accept []bool   `json:"accept,omitempty"`
	// last says how each task takes the trace.
	last [2]string
}

func newEquiv() *cobra.Command {
	var flags alphabetFlags
	cmd := &cobra.Command{
		Use:     "equiv TASK TASK",
		GroupID: groupTasks,
		Short:   "Test whether two tasks are the same, or find a shortest trace that separates them",
		Long: `Test whether two tasks are the same, or find a shortest trace that separates them.

Two formulas are compared on all traces. A hand-written machine is compared with
a formula on which episodes succeed, and with another machine on rewards too.
The exit code is 0 if they are equivalent, and 1 if not.`,
		Example: `  nrm equiv 'F a & F b' 'F(a & F b) | F(b & F a)'
  nrm equiv '!X a' 'X !a' --props
  nrm equiv coffee.toml office1`,
		RunE: func(cmd *cobra.Command, args []string) error {
			both, symbols, err := flags.readExactly(2, args)
			if err != nil {
				return err
			}
			result, err := compareTasks(both, symbols, flags.props)
			if err != nil {
				return err
			}
			err = emit(cmd, result, func(w io.Writer) {
				fmt.Fprintf(w, "first    %s\nsecond   %s\n", both[0], both[1])
				flags.printAlphabet(w, symbols)
				if result.Equivalent {
					fmt.Fprintln(w, "\nequivalent")
					return
				}
				fmt.Fprintf(w, "\nnot equivalent; a shortest trace that separates them:\n  %s\nThe first %s, and the second %s.\n",
					tasks.JoinSteps(result.Trace), result.last[0], result.last[1])
			})
			if err == nil && !result.Equivalent {
				return errFinding
			}
			return err
		},
	}
	flags.bind(cmd)
	return cmd
}

func compareTasks(both []*tasks.Task, symbols []string, props bool) (*equivResult, error) {
	trace, err := tasks.Separate(both[0], both[1], symbols, props)
	if err != nil {
		return nil, err
	}
	result := &equivResult{Tasks: [2]string{both[0].String(), both[1].String()}, Props: props, Symbols: symbols, Equivalent: trace == nil, Trace: trace}
	if result.Equivalent {
		return result, nil
	}
	for i, task := range both {
		runner, err := task.Runner(symbols, props, "")
		if err != nil {
			return nil, err
		}
		run, err := runner.Run(trace)
		if err != nil {
			return nil, err
		}
		last := run[len(run)-1]
		result.Accept = append(result.Accept, last.Outcome == automaton.Success)
		result.last[i] = [...]string{automaton.Running: "rejects it", automaton.Success: "accepts it", automaton.Failure: "rejects it"}[last.Outcome]
		if task.Formula == nil {
			result.last[i] = [...]string{automaton.Running: "goes on", automaton.Success: "succeeds", automaton.Failure: "fails"}[last.Outcome] +
				fmt.Sprintf(" with a last reward of %g", last.Reward)
		}
	}
	return result, nil
}
