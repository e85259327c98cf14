package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/export"
	"github.com/nrm/nrm/tasks"
)

func init() { register(newCheck) }

type checkCommand struct {
	alphabetFlags
	reward automaton.Reward
	traces string
}

type checkResult struct {
	Task    string   `json:"task"`
	Symbols []string `json:"symbols"`
	// Accept says that every trace is accepted.
	Accept bool           `json:"accept"`
	Run    []checkedStep  `json:"run,omitempty"`
	Traces []checkedTrace `json:"traces,omitempty"`
	// OtherActivities lists those of an event log that are no symbols.
	OtherActivities []string `json:"other_activities,omitempty"`
}

type checkedTrace struct {
	Line   int           `json:"line"`
	Case   string        `json:"case,omitempty"`
	Accept bool          `json:"accept"`
	Run    []checkedStep `json:"run"`
}

type checkedStep struct {
	Step   string   `json:"step"`
	State  string   `json:"state"`
	Status string   `json:"status"`
	Reward *float64 `json:"reward,omitempty"`
}

func newCheck() *cobra.Command {
	var c checkCommand
	cmd := &cobra.Command{
		Use:     "check TASK STEP...",
		GroupID: groupTasks,
		Short:   "Run a trace through a task, state by state",
		Long: `Run a trace through a task, state by state.

A STEP is a symbol, such as gem or empty; with --props it may be several atoms,
as in a+b. The exit code is 0 if every trace is accepted, and 1 if not.`,
		Example: `  nrm check figure13 pickaxe empty gem door
  nrm check 'G(request -> F grant)' --props request empty request+grant
  nrm check figure13 --traces episodes.txt`,
		ValidArgsFunction: c.complete,
		RunE:              c.run,
	}
	c.bind(cmd)
	bindTaskReward(cmd, &c.reward)
	cmd.Flags().StringVar(&c.traces, "traces", "", "check each trace of a `FILE`: one to a line, or an event log in XES or CSV")
	return cmd
}

// split parts the task's argument, if it has one, from the steps.
func (c *checkCommand) split(args []string) (task, steps []string) {
	if len(c.files) > 0 || len(args) == 0 {
		return nil, args
	}
	return args[:1], args[1:]
}

func (c *checkCommand) complete(cmd *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	c.files = slices.Compact(c.files) // cobra parses the flags twice to complete them
	task, _ := c.split(args)
	_, symbols, err := c.readExactly(1, task)
	if err != nil {
		return completeTasks(cmd, args, prefix)
	}
	return symbols, cobra.ShellCompDirectiveNoFileComp
}

func (c *checkCommand) run(cmd *cobra.Command, args []string) error {
	taskArgs, stepArgs := c.split(args)
	all, symbols, err := c.readExactly(1, taskArgs)
	if err != nil {
		return err
	}
	traces, err := c.readTraces(stepArgs, symbols)
	if err != nil {
		return err
	}
	runner, err := all[0].Runner(symbols, c.props, c.reward)
	if err != nil {
		return err
	}
	result := checkResult{Task: all[0].String(), Symbols: symbols, Accept: true, OtherActivities: tasks.OtherActivities(traces)}
	for _, trace := range traces {
		checked, err := checkTrace(runner, trace)
		if err != nil {
			if c.traces != "" {
				err = fmt.Errorf("%s:%d: %w", c.traces, trace.Line, err)
			}
			return fmt.Errorf("%w\nhint: --symbols sets the alphabet, which may hold symbols that the task does not name, and --props allows every set of atoms", err)
		}
		result.Accept = result.Accept && checked.Accept
		result.Traces = append(result.Traces, checked)
	}
	if c.traces == "" {
		result.Run, result.Traces = result.Traces[0].Run, nil
	}
	err = emit(cmd, result, func(w io.Writer) {
		fmt.Fprintf(w, "task     %s\n", result.Task)
		c.printAlphabet(w, symbols)
		printOtherActivities(w, result.OtherActivities)
		fmt.Fprintln(w)
		if c.traces == "" {
			printCheckedRun(w, runner, result.Run)
		} else {
			printCheckedTraces(w, result.Traces)
		}
	})
	if err == nil && !result.Accept {
		return errFinding
	}
	return err
}

func (c *checkCommand) readTraces(args, symbols []string) ([]tasks.Trace, error) {
	if c.traces != "" {
		if len(args) > 0 {
			return nil, errors.New("give steps or --traces, not both")
		}
		return tasks.ReadTraces(c.traces, tasks.NewLetters(symbols, c.props))
	}
	var trace tasks.Trace
	letters := tasks.NewLetters(symbols, c.props)
	for _, arg := range args {
		// An argument that is no step may be several, as in "a b" or a,b.
		steps := []string{arg}
		if _, err := letters.Parse(arg); err != nil {
			if several, err := tasks.SplitSteps(arg); err == nil && len(several) > 0 {
				steps = several
			}
		}
		trace.Steps = append(trace.Steps, steps...)
	}
	if len(trace.Steps) == 0 {
		return nil, errors.New("a trace needs at least one step: list the steps after the task, or give --traces FILE")
	}
	return []tasks.Trace{trace}, nil
}

func checkTrace(runner *tasks.Runner, trace tasks.Trace) (checkedTrace, error) {
	run, err := runner.Run(trace.Steps)
	if err != nil {
		return checkedTrace{}, err
	}
	checked := checkedTrace{trace.Line, trace.Case, run[len(run)-1].Outcome == automaton.Success, make([]checkedStep, len(run))}
	for i, arrival := range run {
		checked.Run[i] = checkedStep{Step: trace.Steps[i], State: arrival.State, Status: export.Status(arrival.Outcome)}
		if trace.Activities != nil {
			checked.Run[i].Step = trace.Activities[i]
		}
		if runner.Pays {
			checked.Run[i].Reward = &run[i].Reward
		}
	}
	return checked, nil
}

// traceVerdict says whether a run is accepted and, if not, why.
func traceVerdict(run []checkedStep) string {
	if run[len(run)-1].Status == export.Status(automaton.Success) {
		return "accepted"
	}
	if i := slices.IndexFunc(run, func(s checkedStep) bool { return s.Status == export.Status(automaton.Failure) }); i >= 0 {
		return fmt.Sprintf("rejected: the task cannot be done after step %d (%s)", i+1, run[i].Step)
	}
	return "rejected: the trace ends before the task is done"
}

func printCheckedRun(w io.Writer, runner *tasks.Runner, run []checkedStep) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	row := func(number, step, state, reward, status string) {
		if runner.Pays {
			state += "\t" + reward
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", number, step, state, status)
	}
	row("step", "reads", "state", "reward", "status")
	row("0", "", runner.Start, "", "start")
	for i, step := range run {
		reward := ""
		if runner.Pays {
			reward = export.Reward(*step.Reward)
		}
		row(fmt.Sprint(i+1), step.Step, step.State, reward, step.Status)
	}
	_ = table.Flush()
	fmt.Fprintf(w, "\n%s\n", traceVerdict(run))
}

// printOtherActivities shows them, since one may be a symbol that is spelled another way.
func printOtherActivities(w io.Writer, activities []string) {
	const listed = 10
	if len(activities) == 0 {
		return
	}
	var names []string
	for _, activity := range activities[:min(len(activities), listed)] {
		names = append(names, strconv.Quote(activity))
	}
	if len(activities) > listed {
		names = append(names, fmt.Sprintf("and %d more", len(activities)-listed))
	}
	fmt.Fprintf(w, "other    activities that are read as empty: %s\n", strings.Join(names, ", "))
}

func printCheckedTraces(w io.Writer, traces []checkedTrace) {
	buffer := bufio.NewWriter(w)
	accepted := 0
	for _, trace := range traces {
		place := fmt.Sprintf("line %d", trace.Line)
		if trace.Case != "" {
			place += fmt.Sprintf(", case %q", trace.Case)
		}
		fmt.Fprintf(buffer, "%s: %s\n", place, traceVerdict(trace.Run))
		if trace.Accept {
			accepted++
		}
	}
	fmt.Fprintf(buffer, "\n%d of %d accepted\n", accepted, len(traces))
	_ = buffer.Flush()
}
