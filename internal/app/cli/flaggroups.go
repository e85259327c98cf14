package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// flagGroup is a heading in a command's help, and the names of the flags under it.
type flagGroup struct{ title, names string }

// flagGroups holds the groups of each command that has too many flags for one list.
var flagGroups = map[string][]flagGroup{"train": {
	{"Flags that most runs need", "world out until steps time seed resume"},
	{"The task", "file dialect symbols props end reward env-reward sample hold-out"},
	{"What the agent is given", "data obs reads grounder fine-tune labels label-dir"},
	{"The method", "agent algo network encoder loss mitigate mitigation-weight preset without max-states max-symbols"},
	{"Tuning any learner", "envs shards rollout learning-rate gamma hidden features temperature failure-weight advice grounder-steps grounder-learning-rate"},
	{"Tuning ppo and a2c", "epochs minibatches lambda clip entropy-bonus value-weight"},
	{"Tuning sac and dqn", "batch-size update-ratio return-steps replay-steps replay-mib"},
}}

// groupedFlags lists a command's own flags under their headings. Those of no group come last.
func groupedFlags(cmd *cobra.Command) string {
	var sections, listed []string
	add := func(title string, flags *pflag.FlagSet) {
		flags.SortFlags = false
		sections = append(sections, title+":\n"+flags.FlagUsages())
	}
	for _, group := range flagGroups[cmd.Name()] {
		flags := &pflag.FlagSet{}
		for name := range strings.FieldsSeq(group.names) {
			flags.AddFlag(cmd.Flags().Lookup(name))
			listed = append(listed, name)
		}
		add(group.title, flags)
	}
	rest, title := &pflag.FlagSet{}, "Flags"
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if !slices.Contains(listed, flag.Name) {
			rest.AddFlag(flag)
		}
	})
	if listed != nil {
		title = "Other flags"
	}
	add(title, rest)
	return strings.Join(sections, "\n")
}

func init() { cobra.AddTemplateFunc("groupedFlags", groupedFlags) }

// showFlagGroups has a command's help list its flags by groupedFlags.
func showFlagGroups(cmd *cobra.Command) {
	cmd.SetUsageTemplate(strings.Replace(cmd.UsageTemplate(), "Flags:\n{{.LocalFlags.FlagUsages", "{{groupedFlags .", 1))
}
