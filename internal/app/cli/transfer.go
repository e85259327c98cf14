package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/nrm/nrm/internal/app/run"
	"github.com/nrm/nrm/internal/words"
)

// printTransfer says whether the tasks that taught a run's given grounder leave maps that break the run's own,
// and gives any warning about context.
func printTransfer(ctx context.Context, w io.Writer, r *run.Run, byContext []string) {
	given, err := r.Given()
	if err != nil || given.Grounder == nil {
		return // Training reports the error, if it needs the file.
	}
	use := "frozen"
	if r.Settings.FineTune {
		use = "to be fine-tuned"
	}
	field(w, "Grounder", fmt.Sprintf("from %s, %s", r.Grounder, use))
	breakage, symbols, err := given.Grounder.Transfer(ctx, r.Machines, r.World)
	switch {
	case err != nil:
		field(w, "Transfer", "Not audited ("+err.Error()+"): run `nrm audit --transfer` for it.")
	case breakage.Example == nil && breakage.Breaking.Sign() > 0:
		field(w, "Transfer", fmt.Sprintf("Undecided: up to %s of its training may break this task.", words.Count(breakage.Breaking, "map")))
	case breakage.Example == nil && byContext != nil:
		field(w, "Transfer", byContext...)
		return
	case breakage.Example == nil:
		field(w, "Transfer", fmt.Sprintf("Safe: its training admits %s, and none breaks this task.", words.Count(breakage.Maps, "map")))
	default:
		var misreads []string
		for s, as := range breakage.Example {
			if s != as {
				misreads = append(misreads, symbols[s]+" as "+symbols[as])
			}
		}
		field(w, "Transfer",
			fmt.Sprintf("At risk: its training admits %s, of which %s would break this task.", words.Count(breakage.Maps, "map"), words.Number(breakage.Breaking)),
			"It may read "+words.List(misreads, "and")+".",
			fmt.Sprintf("`nrm repair %s` settles that with a few labels.", shellWord(r.Grounder)))
	}
	if err == nil && !given.Grounder.AuditsWorld() {
		field(w, "", "That is of its task alone: the environment that it learned in may admit more maps.")
	}
	if byContext != nil {
		field(w, "", byContext...)
	}
}
