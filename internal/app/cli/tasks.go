package cli

import (
	"cmp"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/ltlf"
	"github.com/nrm/nrm/tasks"
)

func init() { register(newTasks) }

type listedTask struct {
	Name    string   `json:"name"`
	About   string   `json:"about"`
	Formula string   `json:"formula,omitempty"`
	World   string   `json:"world"`
	Symbols []string `json:"symbols"`
	States  int      `json:"states"`
}

func newTasks() *cobra.Command {
	return &cobra.Command{
		Use:               "tasks",
		GroupID:           groupTasks,
		Short:             "List the built-in tasks",
		Example:           "  nrm tasks\n  nrm tasks --json",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var listed []listedTask
			for _, name := range tasks.Names() {
				t, err := tasks.Parse(name, ltlf.Default)
				if err != nil {
					return err
				}
				row := listedTask{Name: name, About: t.About, World: cmp.Or(t.World, envs.DefaultWorld), Symbols: t.Symbols}
				if row.States, _, err = t.Count(t.Symbols, false, ""); err != nil {
					return err
				}
				if t.Formula != nil {
					row.Formula = t.String()
				}
				listed = append(listed, row)
			}
			return emit(cmd, map[string][]listedTask{"tasks": listed}, func(w io.Writer) {
				table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
				fmt.Fprintln(table, "NAME\tWORLD\tSTATES\tTASK")
				for _, t := range listed {
					fmt.Fprintf(table, "%s\t%s\t%d\t%s\n", t.Name, t.World, t.States, cmp.Or(t.Formula, "a machine: "+t.About))
				}
				_ = table.Flush()
			})
		},
	}
}
