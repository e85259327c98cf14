package cli

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/app/gallery"
	"github.com/nrm/nrm/internal/spell"
)

func init() { register(newWorlds) }

type worldsOptions struct {
	out  outFlag
	seed uint64
	toml bool
}

type worldSummary struct {
	Name        string    `json:"name"`
	Description string    `json:"description"`
	Width       int       `json:"width"`
	Height      int       `json:"height"`
	Random      bool      `json:"random"`
	Symbols     []string  `json:"symbols"`
	Spec        envs.Spec `json:"spec"`
	Warnings    []string  `json:"warnings,omitempty"`
}

type worldsResult struct {
	Worlds  []worldSummary `json:"worlds"`
	Picture string         `json:"picture,omitempty"`
}

func newWorlds() *cobra.Command {
	var o worldsOptions
	cmd := &cobra.Command{
		Use:     "worlds [WORLD...]",
		GroupID: groupTasks,
		Short:   "List the built-in worlds, check a world file, or draw worlds",
		Long: `Worlds describes the given worlds, each a built-in name or a file, or else all the
built-in ones. With --out it also draws their maps, frames and symbols.`,
		Example: `  nrm worlds
  nrm worlds office --out office.png
  nrm worlds wilds --toml > mine.toml
  nrm worlds mine.toml --out mine.png --seed 3`,
		ValidArgsFunction: completeWorld,
		RunE: func(cmd *cobra.Command, args []string) error {
			if o.toml {
				return printWorldFile(cmd, args)
			}
			return o.describe(cmd, args)
		},
	}
	flags := cmd.Flags()
	o.out.bind(cmd, "draw the worlds in this PNG `FILE`")
	flags.Uint64Var(&o.seed, "seed", 0, "the episode whose layout is drawn")
	flags.BoolVar(&o.toml, "toml", false, "print a built-in world's file, to start your own from")
	cmd.MarkFlagsMutuallyExclusive("toml", "out")
	cobra.CheckErr(cmd.MarkFlagFilename("out", "png"))
	return cmd
}

func printWorldFile(cmd *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("--toml takes one built-in world: %s", strings.Join(envs.WorldNames(), ", "))
	}
	text, ok := envs.WorldText(args[0])
	if !ok {
		return spell.Unknown("built-in world", args[0], envs.WorldNames())
	}
	return emit(cmd, map[string]string{"toml": text}, func(w io.Writer) { fmt.Fprint(w, text) })
}

func (o *worldsOptions) describe(cmd *cobra.Command, names []string) error {
	if len(names) == 0 {
		names = envs.WorldNames()
	}
	result, worlds := worldsResult{Picture: o.out.path}, make([]*envs.World, len(names))
	for i, name := range names {
		w, err := envs.LoadWorld(name)
		if err != nil {
			return err
		}
		summary := worldSummary{Name: name, Description: w.Description(), Random: w.Random(), Symbols: w.Symbols(), Warnings: w.Warnings()}
		summary.Width, summary.Height = w.Size()
		if summary.Spec, err = w.Spec(envs.Pixels); err != nil {
			return err
		}
		worlds[i], result.Worlds = w, append(result.Worlds, summary)
	}
	if o.out.path != "" {
		if err := o.draw(worlds); err != nil {
			return err
		}
	}
	return emit(cmd, result, result.print)
}

func (o *worldsOptions) draw(worlds []*envs.World) error {
	if err := o.out.checkPNG(); err != nil {
		return err
	}
	picture, err := gallery.Draw(worlds, o.seed)
	if err != nil {
		return err
	}
	return o.out.writePNG(picture)
}

func (r worldsResult) print(w io.Writer) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, s := range r.Worlds {
		layout, name := "fixed", s.Name
		if s.Random {
			layout = "random"
		}
		if s.Description != "" {
			fmt.Fprintf(table, "%s\t%s\n", name, s.Description)
			name = ""
		}
		fmt.Fprintf(table, "%s\t%d×%d cells, %s layout, %d×%d frame, horizon %d\n", name, s.Width, s.Height, layout, s.Spec.Width, s.Spec.Height, s.Spec.Horizon)
		fmt.Fprintf(table, "\tsymbols: %s\n", strings.Join(s.Symbols, ", "))
		for _, warning := range s.Warnings {
			fmt.Fprintf(table, "\twarning: %s\n", warning)
		}
	}
	_ = table.Flush()
	if r.Picture != "" {
		fmt.Fprintln(w, "Wrote", r.Picture)
	}
}
