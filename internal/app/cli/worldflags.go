package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/app/run"
	"github.com/nrm/nrm/tasks"
)

// worldFlag is the --world flag. Its value is "" when the flag is not given.
type worldFlag struct{ arg string }

// bind adds the flag. The usage says what the world is for and what holds without it.
func (f *worldFlag) bind(cmd *cobra.Command, usage string) {
	cmd.Flags().StringVar(&f.arg, "world", "", usage)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("world", completeWorld))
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
