package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/app/run"
)

// runFlags holds the flags of every command that takes a RUN.
type runFlags struct {
	world worldFlag
	seed  uint64
	// other is bound only by the commands that play episodes.
	other otherTaskFlags
}

// bind adds the flags to a command, and completes its arguments as folders.
func (f *runFlags) bind(cmd *cobra.Command) {
	f.world.bind(cmd, "another `WORLD` than the run's own; needed again for exec:COMMAND")
	cmd.Flags().Uint64Var(&f.seed, "seed", 0, "the seed of the fresh episodes or frames")
	bindBackend(cmd)
	if cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	}
}

// trained is a run with its latest agent and its environment.
type trained struct {
	*run.Run
	agent  *agents.Agent
	source envs.Source
}

func (f *runFlags) open(ctx context.Context, dir string) (t trained, err error) {
	if t.Run, err = f.other.open(dir, f.seed); err != nil {
		return t, err
	}
	if t.agent, err = t.Agent(); err != nil {
		return t, err
	}
	if err = f.world.apply(ctx, t.Run); err != nil {
		return t, err
	}
	t.source, err = t.Source()
	return t, err
}
