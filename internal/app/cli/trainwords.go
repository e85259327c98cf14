package cli

import (
	"context"
	"fmt"
	"io"
	"math/big"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/app/run"
	"github.com/nrm/nrm/internal/words"
	"github.com/nrm/nrm/neural"
	"github.com/nrm/nrm/rscheck"
)

// field prints lines under a label, in the layout of train, eval and diagnose.
func field(w io.Writer, label string, lines ...string) {
	for _, line := range lines {
		fmt.Fprintf(w, "%-10s%s\n", label, line)
		label = ""
	}
}

// thousands writes a count with commas.
func thousands(n int) string { return words.Number(big.NewInt(int64(n))) }

// shellWord quotes a path for a command that the user may paste.
func shellWord(word string) string { return shellescape.Quote(word) }

func warnWithoutSIMD(w io.Writer) {
	if !neural.SIMD {
		field(w, "Warning", "This binary was built without SIMD, and trains several times slower. Rebuild it with",
			"`make build`, or with GOTOOLCHAIN=go1.27.3 GOEXPERIMENT=simd set.")
	}
}

// openingAudit is how long train waits for its audit. `nrm audit` waits longer.
const openingAudit = 2 * time.Second

// printOpening says what is about to be trained, and what its rewards cannot teach.
func printOpening(ctx context.Context, w io.Writer, r *run.Run) {
	warnWithoutSIMD(w)
	for i, task := range r.Tasks {
		text := task.Text
		if task.Name != text && !strings.ContainsAny(task.Name, " (&|") {
			text = task.Name + ": " + text
		}
		field(w, "Task", append([]string{fmt.Sprintf("%s  (%d states)", text, r.Machines[i].States())}, task.Notes...)...)
	}
	field(w, "Symbols", strings.Join(r.Symbols(), ", "))
	world, warnings := run.PublicName(r.WorldArg()), []string(nil)
	if r.World != nil { // an outside environment's observations are its own
		world += fmt.Sprintf(", seen as %s", r.Obs)
		if r.Obs == envs.Pixels {
			warnings = r.World.Warnings()
		}
	}
	if r.Reward != "" {
		world += fmt.Sprintf(", with the %s reward", r.Reward)
	}
	field(w, "World", append([]string{world}, warnings...)...)
	field(w, "Agent", fmt.Sprintf("%s, seed %d", r.Settings.Agent, r.Settings.Seed))
	ctx, cancel := context.WithTimeout(ctx, openingAudit)
	defer cancel()
	if summary, err := rscheck.Summarize(ctx, rscheck.Problem{Machines: r.Machines}); err != nil {
		field(w, "Audit", "Not finished ("+err.Error()+"): run `nrm audit` for it.")
	} else {
		field(w, "Audit", summary.Lines()...)
	}
	printTransfer(ctx, w, r)
	field(w, "Run", r.Dir)
	fmt.Fprintln(w)
}

// printClosing says how training went, and what to try next.
func printClosing(w io.Writer, r *run.Run, result run.Result) {
	label := "Solved"
	if !r.Settings.HasGoal() {
		label = "Trained"
	} else if !result.Solved {
		label = "Unsolved"
	}
	field(w, label, fmt.Sprintf("after %s steps and %.1f s", thousands(result.Steps), result.Seconds))
	printEvaluation(w, r, result.Evaluation)
	if result.Diagnosis != nil {
		printVerdict(w, r.Symbols(), result.Diagnosis)
	}
	if r.Settings.LearnsMachine() {
		printLearned(w, r, result.Learned)
	}
	if label == "Unsolved" {
		field(w, "Next", fmt.Sprintf("%s --until %g --steps %d", r.ResumeCommand(), r.Settings.Goal(), 2*r.Settings.Cap()))
	} else {
		field(w, "Next", "nrm watch "+r.Args())
	}
}
