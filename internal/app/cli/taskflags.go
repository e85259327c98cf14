package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/ltlf"
	"github.com/nrm/nrm/tasks"
)

// taskFlags holds the flags of every command that takes a TASK.
type taskFlags struct {
	files   []string
	dialect string
	symbols []string
}

// bind adds the flags to a command, and completes its arguments as tasks.
func (f *taskFlags) bind(cmd *cobra.Command) {
	f.bindSyntax(cmd)
	cmd.Flags().StringSliceVar(&f.symbols, "symbols", nil, "the whole alphabet, as `a,b,a+b` (empty is not added)")
	completeFrom(cmd, "symbols", nil)
	if cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = completeTasks
	}
}

// bindSyntax adds those that say where and how tasks are written.
func (f *taskFlags) bindSyntax(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.files, "file", "f", nil, "read tasks from a `FILE` of formulas, a machine, an automaton or a Declare model")
	flags.StringVar(&f.dialect, "dialect", ltlf.Default.String(), "the `SYNTAX` of formulas: "+strings.Join(ltlf.DialectNames(), ", "))
	completeFrom(cmd, "dialect", ltlf.DialectNames())
}

func completeTasks(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return tasks.Names(), cobra.ShellCompDirectiveDefault
}

// alphabetFlags holds the flags of the commands that also take --props.
type alphabetFlags struct {
	taskFlags
	props bool
}

func (f *alphabetFlags) bind(cmd *cobra.Command) {
	f.taskFlags.bind(cmd)
	bindProps(cmd, &f.props)
}

// bindProps adds --props. Where a table of symbols is needed, tasks.Subsets gives it.
func bindProps(cmd *cobra.Command, props *bool) {
	cmd.Flags().BoolVar(props, "props", false, "let every set of the atoms be a symbol")
}

// bindEnd adds --end, for tasks.Task.WithEnd.
func bindEnd(cmd *cobra.Command, end *automaton.End) {
	cmd.Flags().StringVar((*string)(end), "end", "", "the `END` of an episode: accept (the default), horizon (go on through acceptance) or repeat (count laps)")
	completeFrom(cmd, "end", []string{string(automaton.EndAccept), string(automaton.EndHorizon), string(automaton.EndRepeat)})
}

// readExactly returns a number of tasks, and the symbols or atoms that they are read over.
func (f *alphabetFlags) readExactly(count int, args []string) (all []*tasks.Task, symbols []string, err error) {
	wanted := [...]string{1: "one task", 2: "two tasks"}[count]
	if got := len(f.files) + len(args); got > count {
		return nil, nil, fmt.Errorf("expected %s, got %d: put each formula in quotes", wanted, got)
	}
	switch all, symbols, err = f.readAll(args); {
	case err == nil && len(all) > count:
		err = fmt.Errorf("expected %s, got %d: choose a file's task by its line, as FILE:LINE", wanted, len(all))
	case err == nil && len(all) < count:
		err = fmt.Errorf("expected %s, got %d: put each formula in quotes", wanted, len(all))
	}
	return all, symbols, err
}

// readAll is readExactly for any number of tasks.
func (f *alphabetFlags) readAll(args []string) (all []*tasks.Task, symbols []string, err error) {
	if all, err = f.read(args); err != nil {
		return nil, nil, err
	}
	if f.props {
		symbols, err = tasks.Props(f.symbols, all...)
	} else {
		symbols, err = tasks.Alphabet(f.symbols, nil, all...)
	}
	return all, append([]string{}, symbols...), err
}

// printAlphabet says which symbols a result is over.
func (f *alphabetFlags) printAlphabet(w io.Writer, symbols []string) {
	if f.props {
		fmt.Fprintf(w, "atoms    %s (any set per step)\n", cmp.Or(strings.Join(symbols, ", "), "none"))
	} else {
		fmt.Fprintf(w, "symbols  %s (one per step)\n", strings.Join(symbols, ", "))
	}
}

// bindTaskReward adds --reward to a command that shows a task's rewards.
func bindTaskReward(cmd *cobra.Command, reward *automaton.Reward) {
	cmd.Flags().StringVar((*string)(reward), "reward", "", "how a formula's steps are paid: progress (the default), distance, sparse or accept")
	completeFrom(cmd, "reward", automaton.RewardNames(automaton.Rewards))
}

// bindEpisodeReward adds --reward to a command that plays episodes.
func bindEpisodeReward(cmd *cobra.Command, reward *automaton.Reward) {
	cmd.Flags().StringVar((*string)(reward), "reward", "", "the `REWARD` of a formula: progress (the default), distance or sparse")
	completeFrom(cmd, "reward", automaton.RewardNames(automaton.EpisodeRewards))
}

// read returns the tasks of the files and then of the arguments: at least one.
func (f *taskFlags) read(args []string) ([]*tasks.Task, error) {
	dialect, err := ltlf.ParseDialect(f.dialect)
	if err != nil {
		return nil, err
	}
	for i, symbol := range f.symbols {
		f.symbols[i] = strings.TrimSpace(symbol)
	}
	var all []*tasks.Task
	for i, arg := range slices.Concat(f.files, args) {
		read := tasks.ParseAll
		if i < len(f.files) {
			read = tasks.ReadAll
		}
		some, err := read(arg, dialect)
		if err != nil {
			return nil, err
		}
		all = append(all, some...)
	}
	if len(all) == 0 {
		return nil, errors.New("no task: give a built-in name (`nrm tasks` lists them), a formula in quotes, or -f FILE")
	}
	return all, nil
}
