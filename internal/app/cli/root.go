// Package cli holds the commands of nrm, one to a file.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
)

// The exit codes.
const (
	exitDone     = 0
	exitFinding  = 1
	exitBadInput = 2
	exitLimit    = 3
)

// errFinding ends a command that has already reported its finding: a rejected trace, a failed gate.
var errFinding = errors.New("finding")

// The sections of the help.
const (
	groupTasks       = "tasks"
	groupAgents      = "agents"
	groupExperiments = "experiments"
)

// commands holds the constructor of each command; its file registers it.
var commands []func() *cobra.Command

func register(command func() *cobra.Command) { commands = append(commands, command) }

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "nrm",
		Short: "Neuro-symbolic reinforcement learning with neural reward machines",
		Long: `nrm compiles LTLf tasks to automata, trains agents that learn what the symbols
look like from pixels and rewards alone, and finds the reasoning shortcuts that
a task cannot rule out.

Exit codes: 0 done, 1 a finding, 2 bad input, 3 a limit reached.`,
		Example: `  nrm audit figure13
  nrm train figure13 --out runs/first
  nrm watch runs/first`,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.PersistentFlags().Bool("json", false, "print one JSON object on standard output, and nothing else there")
	root.AddGroup(
		&cobra.Group{ID: groupTasks, Title: "Tasks and worlds:"},
		&cobra.Group{ID: groupAgents, Title: "Agents:"},
		&cobra.Group{ID: groupExperiments, Title: "Experiments:"},
	)
	for _, command := range commands {
		root.AddCommand(command())
	}
	return root
}

// Main runs the command line and returns the exit code.
func Main(args []string, stdout, stderr io.Writer) int {
	failurePath()
	root := newRoot()
	root.SetArgs(args)
	out := &checkedWriter{Writer: stdout}
	root.SetOut(out)
	root.SetErr(stderr)
	err := root.ExecuteContext(callerContext())
	if out.err != nil && (err == nil || errors.Is(err, errFinding)) {
		err = fmt.Errorf("the output was not written: %w", out.err)
	}
	switch {
	case err == nil:
		return exitDone
	case errors.Is(err, errFinding):
		return exitFinding
	}
	reportFailure(stderr, err)
	if errors.Is(err, automaton.ErrLimit) || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) || outOfSpace(err) {
		return exitLimit
	}
	return exitBadInput
}

// withFlags returns an error's message, with any setting that it asks for written as a flag.
func withFlags(err error) string {
	if errors.Is(err, envs.ErrNoData) {
		return err.Error() + "\nName the folder with --data."
	}
	e, ok := errors.AsType[*agents.SettingError](err)
	if !ok {
		return err.Error()
	}
	flag := "--" + strings.ReplaceAll(e.Key, "_", "-")
	if e.Value != "" && e.Value != "true" {
		flag += " " + e.Value
	}
	return strings.Replace(err.Error(), e.Error(), e.Problem+": add "+flag, 1)
}

// checkedWriter keeps the first error of a writer, so that no command has to check each of its prints.
type checkedWriter struct {
	io.Writer
	err error
}

func (w *checkedWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	if w.err == nil {
		w.err = err
	}
	return n, err
}

func outOfSpace(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG)
}

// stopDeadline is how long a command has to end after a signal. Files are written atomically, so ending it then leaves the last whole ones.
const stopDeadline = 1800 * time.Millisecond

// interruptible returns a context that the first SIGINT, SIGTERM or SIGHUP cancels, for
// a command with something to save or say before it ends. A second SIGINT or SIGTERM kills.
func interruptible(cmd *cobra.Command) (context.Context, context.CancelFunc) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // Under nohup it must stay ignored.
		signals = append(signals, syscall.SIGHUP)
		// A terminal that closes may send two, one from the system and one from the shell.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(cmd.Context(), signals...)
	ended := make(chan struct{})
	context.AfterFunc(ctx, func() {
		stop()
		select {
		case <-ended:
			return
		default:
			// Whatever read the output may have gone with the signal, and a last message must not kill the command.
			signal.Ignore(syscall.SIGPIPE)
		}
		select {
		case <-ended:
		case <-time.After(stopDeadline):
			fmt.Fprintln(cmd.ErrOrStderr())
			reportFailure(cmd.ErrOrStderr(), errors.New("stopped; what was saved before is whole"))
			os.Exit(exitLimit)
		}
	})
	cmd.SetContext(ctx)
	return ctx, sync.OnceFunc(func() {
		close(ended)
		stop()
	})
}

func wantsJSON(cmd *cobra.Command) bool {
	wanted, _ := cmd.Flags().GetBool("json")
	return wanted
}

// emit prints a command's result: as JSON under --json, and otherwise in words.
func emit[T any](cmd *cobra.Command, result T, words func(w io.Writer)) error {
	if !wantsJSON(cmd) {
		words(cmd.OutOrStdout())
		return nil
	}
	line, err := encodeJSON(result)
	if err != nil {
		return err
	}
	for _, world := range commandsGiven(cmd) {
		line = hideCommand(line, world)
	}
	_, err = cmd.OutOrStdout().Write(line)
	return err
}
