package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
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
	data string
}

type worldSummary struct {
	Name        string    `json:"name"`
	Description string    `json:"description"`
	Width       int       `json:"width,omitempty"` // in cells, of a grid
	Height      int       `json:"height,omitempty"`
	Random      bool      `json:"random"` // of a grid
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
	bindData(cmd, &o.data)
	cmd.MarkFlagsMutuallyExclusive("toml", "out")
	cobra.CheckErr(cmd.MarkFlagFilename("out", "png"))
	return cmd
}

func printWorldFile(cmd *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("--toml takes one built-in world: %s", strings.Join(envs.GridNames(), ", "))
	}
	text, ok := envs.WorldText(args[0])
	if !ok {
		return spell.Unknown("built-in grid", args[0], envs.GridNames())
	}
	return emit(cmd, map[string]string{"toml": text}, func(w io.Writer) { fmt.Fprint(w, text) })
}

func (o *worldsOptions) describe(cmd *cobra.Command, names []string) error {
	all := len(names) == 0
	if all {
		names = envs.WorldNames()
	}
	result := worldsResult{Picture: o.out.path}
	var worlds []gallery.World
	for _, name := range names {
		env, summary, err := summarize(cmd.Context(), name, o.data)
		if err != nil {
			return err
		}
		result.Worlds = append(result.Worlds, summary)
		if w, ok := env.(*envs.World); ok && all && w.CheckData() != nil {
			continue
		}
		if w, ok := env.(gallery.World); ok {
			worlds = append(worlds, w)
		}
	}
	if o.out.path != "" {
		if err := o.draw(worlds); err != nil {
			return err
		}
	}
	return emit(cmd, result, result.print)
}

// summarize loads any world but a program, which check-env is for.
func summarize(ctx context.Context, name, data string) (env envs.Environment, s worldSummary, err error) {
	if slices.Contains(envs.WorldNames(), name) {
		env, err = envs.Load(ctx, name)
	} else {
		env, err = envs.LoadWorld(name)
	}
	if w, ok := env.(*envs.World); ok && err == nil && w.UsesData() {
		env, err = envs.WithData(env, data)
	}
	if err != nil {
		return nil, s, err
	}
	s = worldSummary{Name: name, Symbols: env.Symbols()}
	if described, ok := env.(interface{ Description() string }); ok {
		s.Description = described.Description()
	}
	switch w := env.(type) {
	case *envs.World:
		s.Width, s.Height = w.Size()
		s.Random, s.Warnings = w.Random(), w.Warnings()
		s.Spec, err = w.Spec(envs.Pixels)
	case interface{ Spec() envs.Spec }:
		s.Spec = w.Spec()
	}
	return env, s, err
}

func (o *worldsOptions) draw(worlds []gallery.World) error {
	if err := o.out.checkPNG(); err != nil {
		return err
	}
	if len(worlds) == 0 {
		return errors.New("none of these worlds has a picture")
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
		if s.Width > 0 {
			fmt.Fprintf(table, "%s\t%d×%d cells, %s layout, %d×%d frame, horizon %d\n", name, s.Width, s.Height, layout, s.Spec.Width, s.Spec.Height, s.Spec.Horizon)
		} else {
			fmt.Fprintf(table, "%s\t%s, %s actions, horizon %d\n", name, s.Spec.DescribeObservations(), s.Spec.DescribeActions(), s.Spec.Horizon)
		}
		fmt.Fprintf(table, "\tsymbols: %s\n", cmp.Or(strings.Join(s.Symbols, ", "), "not told"))
		for _, warning := range s.Warnings {
			fmt.Fprintf(table, "\twarning: %s\n", warning)
		}
	}
	_ = table.Flush()
	if r.Picture != "" {
		fmt.Fprintln(w, "Wrote", r.Picture)
	}
}
