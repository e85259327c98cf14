package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/app/run"
)

// stoppedError ends a command whose work can be resumed, with the exit code of a limit.
type stoppedError string

func (e stoppedError) Error() string { return string(e) }
func (stoppedError) Unwrap() error   { return automaton.ErrLimit }

// resumable says how to go on after an error of training, where that can be done.
func resumable(r *run.Run, err error) error {
	if errors.Is(err, context.Canceled) {
		return r.Resumable(stoppedError("stopped and saved; go on with `" + r.ResumeCommand() + "`"))
	} else if outOfSpace(err) {
		return r.Resumable(stoppedError(fmt.Sprintf("%v\nThe last checkpoint is whole: make room, and go on with `%s`", err, r.ResumeCommand())))
	}
	return err
}

func checkStop(cmd *cobra.Command) error {
	for _, name := range []string{"until", "steps"} {
		if flag := cmd.Flag(name); flag.Changed && flag.Value.String() == "0" {
			return fmt.Errorf("--%s must be above 0", name)
		}
	}
	return nil
}

// checkResume refuses tasks, and any flag but those that every resumed run takes and one that is the command's own.
func checkResume(cmd *cobra.Command, args []string, own string) error {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if !slices.Contains([]string{own, "resume", "steps", "until", "time", "data", "checkpoint-every", "backend", "json"}, flag.Name) {
			args = append(args, "--"+flag.Name)
		}
	})
	if len(args) > 0 {
		return fmt.Errorf("a resumed run keeps its tasks and settings, but for when it stops: leave out %s", args[0])
	}
	return nil
}
