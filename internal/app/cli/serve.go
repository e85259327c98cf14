package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/app/serve"
)

// This file holds what the Python package needs of the command line beyond --json.

func init() {
	register(newServeAgent)
	register(newServeTask)
}

// stopVariable, if set, makes the end of standard input stop a command as Ctrl-C does. A caller
// that holds the other end can so stop it on any system, and cannot die and leave it running.
const stopVariable = "NRM_STOP_AT_EOF"

// callerContext returns the context of the whole command.
func callerContext() context.Context {
	if os.Getenv(stopVariable) == "" {
		return context.Background()
	}
	_ = os.Unsetenv(stopVariable)
	// Neither signal may end the process before it has saved. SIGPIPE comes of a write to a caller that has gone.
	// Ctrl-C reaches the caller too, whose closing of the input may be seen first, and make this SIGINT look like a second.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE, os.Interrupt)
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		cancel()
		time.Sleep(stopDeadline)
		os.Exit(exitLimit)
	}()
	return ctx
}

// outliveCtrlC keeps a server going when Ctrl-C reaches all of its caller's processes. It ends with its input.
func outliveCtrlC() { signal.Notify(make(chan os.Signal, 1), os.Interrupt) }

func newServeAgent() *cobra.Command {
	var world worldFlag
	var other otherTaskFlags
	var mixture bool
	cmd := &cobra.Command{
		Use: "serve-agent RUN [TASK...]", Short: "Act and read for the Python package", Hidden: true, Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			outliveCtrlC()
			other.args, other.Factored = args[1:], true
			model, err := openModel(cmd.Context(), args[0], world.arg, &other)
			if err == nil && mixture {
				err = model.Mix(cmd.Context())
			}
			if err != nil {
				return err
			}
			return serve.Agent(cmd.InOrStdin(), cmd.OutOrStdout(), model)
		},
	}
	world.bind(cmd, "the `WORLD` that observations come from, if not the run's own")
	other.bind(cmd)
	bindMixture(cmd, &mixture)
	bindBackend(cmd)
	return cmd
}

// openModel returns a run's agent, for observations of a world or, if that is "", of the run's own.
func openModel(ctx context.Context, dir, world string, other *otherTaskFlags) (*serve.Model, error) {
	r, err := other.open(dir, 0)
	if err != nil {
		return nil, err
	}
	model, err := serve.OpenModel(ctx, r)
	if err != nil {
		return nil, err
	}
	if world == "" {
		return model, nil
	}
	if err := r.UseWorld(ctx, world); err != nil {
		return nil, err
	}
	source, err := r.Source()
	if err != nil {
		return nil, err
	}
	made, given := model.Spec, source.Spec()
	if given.Patch = made.Patch; made.DescribeObservations() != given.DescribeObservations() || made.DescribeActions() != given.DescribeActions() {
		return nil, fmt.Errorf("the agent was made for observations of %s, and %s actions, but this world has %s, and %s",
			made.DescribeObservations(), made.DescribeActions(), given.DescribeObservations(), given.DescribeActions())
	}
	model.Spaces, model.Spec.Conversion, model.Actions = r.WorldSpaces(), given.Conversion, given.ActionSpace()
	return model, nil
}

func newServeTask() *cobra.Command {
	var f alphabetFlags
	var task serve.Task
	var end automaton.End
	var grounder string
	cmd := &cobra.Command{
		Use: "serve-task TASK", Short: "Follow a task for the Python package", Hidden: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			outliveCtrlC()
			if given := len(args) + len(f.files); given > 1 {
				return fmt.Errorf("expected one task, got %d", given)
			}
			all, err := f.read(args)
			if err == nil && grounder != "" {
				task.Grounder, err = openModel(cmd.Context(), grounder, "", &otherTaskFlags{})
			}
			if err != nil {
				return err
			}
			task.Task, task.Symbols, task.Props = all[0].WithEnd(end), f.symbols, f.props
			return task.Serve(cmd.InOrStdin(), cmd.OutOrStdout())
		},
	}
	f.bind(cmd)
	bindEpisodeReward(cmd, &task.Reward)
	bindEnd(cmd, &end)
	cmd.Flags().StringArrayVar(&task.Told, "told", nil, "a `SYMBOL` that the environment tells (may be repeated)")
	cmd.Flags().IntVar(&task.Horizon, "horizon", 0, "the most `STEPS` in an episode")
	cmd.Flags().BoolVar(&task.Counterfactual, "counterfactual", false, "tell how each step would have gone from the other states")
	cmd.Flags().StringVar(&grounder, "grounder", "", "tell the belief of a `RUN`'s grounder")
	return cmd
}
