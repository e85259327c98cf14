package cli

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/nrm/nrm/internal/app/audit"
	"github.com/nrm/nrm/internal/app/run"
	"github.com/nrm/nrm/internal/words"
	"github.com/nrm/nrm/rscheck"
)

// openingAudit is how long train waits for the count of maps, which it only prints. `nrm audit` waits longer.
const openingAudit = 2 * time.Second

// taskAlone goes with each audit that could not be of the run's world.
const taskAlone = "This audit is of the task alone: the episodes that this environment can show may admit more maps."

// printAudit says what a run's rewards cannot teach, and what a given grounder may not have been taught.
func printAudit(ctx context.Context, w io.Writer, whole *run.Run) {
	r := whole.OverMetSymbols()
	problem, scope := rscheck.Problem{Machines: r.Machines}, []string{taskAlone}
	play := openingPlay(ctx, r)
	if r.World != nil {
		problem.World, scope = r.World, nil
	} else if play != nil && succeedsInEach(ctx, r, play.Support()) {
		problem.Support, scope = play.Support(), []string{fmt.Sprintf("This audit is of %s steps of random play: an upper bound on the maps.", thousands(play.Steps()))}
	}
	ctx, cancel := context.WithTimeout(ctx, openingAudit)
	defer cancel()
	var summary rscheck.Summary
	maps, err := rscheck.Solve(ctx, problem)
	if err == nil {
		summary, err = maps.Summary(ctx)
	}
	if err != nil {
		field(w, "Audit", "Not finished ("+err.Error()+"): run `nrm audit` for it.")
	} else {
		field(w, "Audit", append(summary.Lines(), scope...)...)
	}
	var warning []string
	if err == nil && play != nil {
		if checks, err := rscheck.FindChecks(ctx, problem); err == nil {
			c := audit.NewContext(checks, maps, play)
			if c.Frames.Reveal && c.Lines() != nil {
				field(w, "Context", c.Lines()...)
			}
			if c.Frames.Reveal {
				warning = describeReliance(ctx, r, play.Support())
			}
		}
	}
	printTransfer(ctx, w, whole, warning)
}

// openingPlay returns some random play in a world that is no grid and tells its symbols, or else nil. Training reports any error.
func openingPlay(ctx context.Context, r *run.Run) *audit.Play {
	if r.World != nil || !rscheck.ChecksAreQuick(r.Machines) {
		return nil
	}
	source, err := r.Source()
	if err != nil {
		return nil
	}
	play := audit.NewPlay(source.Spec(), r.Machines)
	if play.Briefly(ctx, source) != nil {
		return nil
	}
	return play
}

// succeedsInEach reports whether a support holds a success of each task. If not, it bounds the maps too loosely to be of use.
func succeedsInEach(ctx context.Context, r *run.Run, support *rscheck.Support) bool {
	for task := range r.Machines {
		if possible, _ := (rscheck.Problem{Machines: r.Machines, Support: support}).Possible(ctx, task); !possible {
			return false
		}
	}
	return true
}

// describeReliance says where a run's tasks rely on readings that the tasks of its given grounder never checked, or is nil.
func describeReliance(ctx context.Context, r *run.Run, support *rscheck.Support) []string {
	given, err := r.Given()
	if err != nil || given.Grounder == nil {
		return nil
	}
	reliance, own, err := given.Grounder.Reliance(ctx, r.Machines, support)
	if err != nil || reliance.Freedoms == nil {
		return nil
	}
	var places []string
	for _, f := range reliance.Freedoms {
		places = append(places, r.Symbols()[f.Symbol]+" "+rscheck.NewRoutes(own[f.Task]).Where(f.State))
	}
	advice := fmt.Sprintf("`nrm repair %s` checks that with a few labels.", shellWord(r.Grounder))
	if labels := given.Grounder.LabelsUsed(); labels > 0 {
		advice = fmt.Sprintf("Its labels (%d) may have settled that: `nrm diagnose %s` tells.", labels, shellWord(r.Grounder))
	}
	return []string{"At risk by context: this task relies on " + words.Some(places, "and") + ", which the grounder's rewards never checked.", advice}
}
