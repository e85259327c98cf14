package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/app/run"
	"github.com/nrm/nrm/tasks"
)

// worldFlag is the flags --world and --data. A value is "" when its flag is not given.
type worldFlag struct{ arg, data string }

// bind adds the flags. The usage says what the world is for and what holds without it.
func (f *worldFlag) bind(cmd *cobra.Command, usage string) {
	cmd.Flags().StringVar(&f.arg, "world", "", usage)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("world", completeWorld))
	bindData(cmd, &f.data)
}

func bindData(cmd *cobra.Command, dir *string) {
	cmd.Flags().StringVar(dir, "data", "", "the `FOLDER` of the images that a world such as digits shows: IDX files, or CLASS/NAME.png; for a run of ground, an .npz file")
	cobra.CheckErr(cmd.MarkFlagDirname("data"))
}

// apply gives a stored run the world and the data set of the flags.
func (f *worldFlag) apply(ctx context.Context, r *run.Run) error {
	if err := r.UseWorld(ctx, f.arg); err != nil {
		return err
	}
	return r.UseData(f.data)
}

// grid loads a grid world, with the data set of the flags.
func (f *worldFlag) grid(name string) (*envs.World, error) {
	world, err := envs.LoadWorld(name)
	if err == nil && f.data != "" {
		world.World, err = world.WithData(f.data)
	}
	return world, err
}

// orHome returns the flag's value, else the home world of the tasks, else the default world.
func (f *worldFlag) orHome(all []*tasks.Task) (string, error) {
	if f.arg != "" {
		return f.arg, nil
	}
	return run.HomeWorld(all)
}

// completeWorld offers the built-in worlds that match, and otherwise world files.
func completeWorld(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var matches []cobra.Completion
	for _, name := range envs.WorldNames() {
		if strings.HasPrefix(name, typed) {
			matches = append(matches, name)
		}
	}
	if matches == nil {
		return []cobra.Completion{"toml"}, cobra.ShellCompDirectiveFilterFileExt
	}
	return matches, cobra.ShellCompDirectiveNoFileComp
}
