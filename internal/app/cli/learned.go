package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/internal/app/run"
	"github.com/nrm/nrm/internal/words"
	"github.com/nrm/nrm/rscheck"
)

// diagnoseMachines is diagnose for an agent that has learned its machines.
func (f *diagnoseFlags) diagnoseMachines(cmd *cobra.Command, r *run.Run, agent *agents.Agent) error {
	if f.out.path != "" {
		return errors.New("--out draws a confusion matrix, and learned symbols have no true names for one: `nrm record` draws the learned machine")
	}
	c, _, err := r.DiagnoseMachines(cmd.Context(), agent, f.frames, f.seed)
	if err != nil {
		return err
	}
	return emit(cmd, c, func(w io.Writer) { printMachineDiagnosis(w, r, c) })
}

// printLearned says what machines a finished run has learned, and where they are.
func printLearned(w io.Writer, r *run.Run, c *run.MachineDiagnosis) {
	if c != nil {
		printMachineDiagnosis(w, r, c)
	}
	var paths []string
	for task := range r.Tasks {
		file, named := r.LearnedFiles(task)
		if c != nil {
			file = named
		}
		paths = append(paths, r.Path(file))
	}
	field(w, "Saved", paths...)
}

func printMachineDiagnosis(w io.Writer, r *run.Run, c *run.MachineDiagnosis) {
	meaning := "its machine and its symbols do not explain the rewards"
	switch {
	case c.Verdict == rscheck.Grounded:
		meaning = "it has learned the true task, up to a renaming of symbols"
	case c.Verdict == rscheck.Shortcut:
		meaning = "a joint shortcut, which fits its own episodes and is not the true task"
	case c.Equivalent:
		meaning = "its machine is the true task, but it misreads symbols that matter"
	}
	printTaskGrounded(w, r, c.ByAtom)
	field(w, "Verdict", append([]string{c.Verdict + ": " + meaning, fmt.Sprintf("accuracy %.1f%% after renaming", 100*c.Accuracy)}, unmetLines(c.Unmet)...)...)
	printAtoms(w, c.Atoms)
	var sizes []string
	for _, states := range c.States {
		sizes = append(sizes, strconv.Itoa(states))
	}
	field(w, "Learned", fmt.Sprintf("states: %s; symbols: %d", words.List(sizes, "and"), len(c.Symbols)))
	var lines []string
	for _, learned := range c.Symbols {
		read := slices.DeleteFunc(slices.Clone(r.Symbols()), func(symbol string) bool { return c.Mapping[symbol] != learned })
		if len(read) == 0 {
			read = []string{"no true symbol"}
		}
		lines = append(lines, words.List(read, "and")+" as "+learned)
	}
	field(w, "Reads", lines...)
	if d := c.Difference; d != nil {
		does := func(last run.LastStep) string {
			ends := map[string]string{"running": "goes on", "success": "succeeds", "failure": "fails"}
			return fmt.Sprintf("pays %.6g and %s", last.Reward, ends[last.Outcome])
		}
		field(w, "Differs", "on the trace: "+strings.Join(d.Trace, " "),
			fmt.Sprintf("On its last step %s %s; the learned machine %s.", d.Task, does(d.True), does(d.Learned)))
	}
	field(w, "Rewards",
		fmt.Sprintf("right on %d of its own %d episodes, by the symbols that it reads", c.Fit.Agreed, c.Fit.Episodes),
		fmt.Sprintf("right on %d of %d successes and %d of %d failed random walks, by the true symbols",
			c.Successes.Agreed, c.Successes.Episodes, c.Failures.Agreed, c.Failures.Episodes))
}
