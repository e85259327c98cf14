package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/export"
	"github.com/nrm/nrm/internal/app/run"
	"github.com/nrm/nrm/internal/spell"
	"github.com/nrm/nrm/ltlf"
	"github.com/nrm/nrm/tasks"
)

func init() { register(newCompile) }

func compileFormats() []string {
	return []string{"text", "dot", "mermaid", "hoa", "json", "svg", "toml"}
}

type compileCommand struct {
	alphabetFlags
	reward automaton.Reward
	format string
	stats  bool
}

type compileResult struct {
	Version   int            `json:"version"`
	Task      string         `json:"task"`
	Props     bool           `json:"props"`
	Symbols   []string       `json:"symbols"`
	States    int            `json:"states"`
	Accepting int            `json:"accepting"`
	Notes     []string       `json:"notes,omitempty"`
	Automaton []export.State `json:"automaton,omitempty"`
	// Output holds what --format would have printed without --json.
	Output string `json:"output,omitempty"`
}

func newCompile() *cobra.Command {
	var c compileCommand
	cmd := &cobra.Command{
		Use:     "compile TASK",
		GroupID: groupTasks,
		Short:   "Compile a task to its minimal automaton, and print or draw it",
		Long: `Compile a task to its minimal automaton, and print or draw it.

TASK is a built-in name, an LTLf formula, or a file: formulas, a machine,
an automaton in HOA or DOT, or a Declare model. The operators, tightest first,
are ! X WX F G Y WY O H, then U R W M S, then &, then |, then -> and <->.
X and Y are strong, and WX and WY are weak.`,
		Example: `  nrm compile figure13
  nrm compile 'F(key & F door) & G !lava' --format svg > task.svg
  nrm compile 'G(request -> F grant)' --props --format hoa
  nrm compile -f spec.ltlf --dialect spot --props --stats`,
		RunE: c.run,
	}
	c.bind(cmd)
	bindTaskReward(cmd, &c.reward)
	cmd.Flags().StringVar(&c.format, "format", "text", "the `FORMAT` to write: "+strings.Join(compileFormats(), ", "))
	cmd.Flags().BoolVar(&c.stats, "stats", false, "print only the counts")
	completeFrom(cmd, "format", compileFormats())
	return cmd
}

func (c *compileCommand) run(cmd *cobra.Command, args []string) error {
	if !slices.Contains(compileFormats(), c.format) {
		return spell.Unknown("format", c.format, compileFormats())
	}
	if c.format == "json" {
		c.format = "text"
		_ = cmd.Flags().Set("json", "true")
	}
	if c.stats && c.format != "text" {
		return fmt.Errorf("--stats prints only the counts, so it does not go with --format %s", c.format)
	}
	if got := len(c.files) + len(args); got > 1 {
		return fmt.Errorf("expected one task, got %d: put each formula in quotes", got)
	}
	all, symbols, err := c.readAll(args)
	if err != nil {
		return err
	}
	if len(all) > 1 && !slices.Contains([]string{"text", "dot", "hoa"}, c.format) {
		return fmt.Errorf("--format %s holds one task, and the file has %d: choose one by its line, as FILE:LINE", c.format, len(all))
	}
	results := make([]compileResult, len(all))
	for i, task := range all {
		if i > 0 && c.format == "text" && !wantsJSON(cmd) {
			fmt.Fprintln(cmd.OutOrStdout())
		}
		results[i] = compileResult{Version: 1, Task: task.String(), Props: c.props, Symbols: symbols}
		if err := c.compile(cmd, task, &results[i], len(all) > 1); err != nil {
			return err
		}
	}
	switch {
	case !wantsJSON(cmd):
		return nil
	case len(all) > 1:
		return emit(cmd, map[string][]compileResult{"tasks": results}, nil)
	}
	return emit(cmd, results[0], nil)
}

// compile fills in a task's result, and prints it unless JSON is wanted.
func (c *compileCommand) compile(cmd *cobra.Command, task *tasks.Task, result *compileResult, several bool) (err error) {
	if c.stats {
		if result.States, result.Accepting, err = task.Count(result.Symbols, c.props, c.reward); err != nil || wantsJSON(cmd) {
			return err
		}
		return emit(cmd, result, func(w io.Writer) {
			if several {
				fmt.Fprintf(w, "task: %s\n", task.Name)
			}
			fmt.Fprintf(w, "states: %d\naccepting: %d\nsymbols: %d\n", result.States, result.Accepting, len(result.Symbols))
		})
	}
	g, err := task.Graph(result.Symbols, c.props, c.reward)
	if errors.Is(err, ltlf.ErrGuards) {
		return fmt.Errorf("%w; --stats counts states without them", err)
	} else if err != nil {
		return err
	}
	result.States, result.Accepting = g.Count()
	if result.Notes = task.Assumed; !c.props {
		result.Notes = run.Notes(task, g.Machine())
	}
	if !wantsJSON(cmd) {
		return c.write(cmd.OutOrStdout(), g, result)
	}
	if c.format != "text" {
		var output strings.Builder
		if err := c.write(&output, g, result); err != nil {
			return err
		}
		result.Output = output.String()
	}
	result.Automaton = export.JSON(g)
	return nil
}

func (c *compileCommand) write(w io.Writer, g *automaton.Graph, result *compileResult) error {
	switch c.format {
	case "dot":
		return export.DOT(w, g)
	case "mermaid":
		return export.Mermaid(w, g)
	case "hoa":
		return export.HOA(w, g)
	case "svg":
		return export.SVG(w, g)
	case "toml":
		text, err := tasks.EncodeTOML(g)
		if err == nil {
			_, err = w.Write(text)
		}
		return err
	}
	fmt.Fprintf(w, "task     %s\n", result.Task)
	c.printAlphabet(w, result.Symbols)
	fmt.Fprintf(w, "states   %d (%d accepting)\n", result.States, result.Accepting)
	for _, note := range result.Notes {
		fmt.Fprintf(w, "note     %s\n", note)
	}
	fmt.Fprintln(w)
	return export.Text(w, g)
}
