package cli

import (
	"cmp"
	"fmt"
	"io"
	"math/big"

	"github.com/nrm/nrm/agents/offline"
	"github.com/nrm/nrm/internal/app/run"
	"github.com/nrm/nrm/internal/words"
	"github.com/nrm/nrm/neural/networks"
)

// labelNoun says what the examples of a run that learns from data are, and what their labels are.
func labelNoun(r *run.Run) (example, labels string) {
	if r.Ground.Static != nil {
		return "example", "labels"
	} else if r.Ground.Verdicts {
		return "episode", "verdicts"
	}
	return "episode", "rewards"
}

func printGroundOpening(w io.Writer, r *run.Run, audit offline.Audit) {
	const longest = 100
	for _, task := range r.Tasks {
		if text := []rune(task.Text); len(text) > longest {
			task.Text = string(text[:longest]) + "…"
		}
		field(w, "Task", task.Text)
	}
	data, _ := r.DataInUse()
	example, labels := labelNoun(r)
	field(w, "Data", fmt.Sprintf("%s with %s: %s frames of %d×%d×%d, for the %s encoder%s", counted(data.Examples(), example), labels,
		thousands(data.Frames()), data.Spec.Height, data.Spec.Width, data.Spec.Channels, cmp.Or(r.Ground.Encoder, networks.Frozen), describeAids(r.Settings)))
	if r.Reward != "" || r.Ground.Rewards != nil {
		field(w, "Rewards", "the data pays "+describeFit(r.Reward, r.Ground.Rewards))
	}
	if better := r.Ground.FitsBetter; better != "" {
		field(w, "Warning", fmt.Sprintf("The rewards fit the %s reward better: leave out --reward, or give --reward %[1]s.", better))
	}
	line := "No shortcuts: only the true reading gives the " + labels + "."
	if audit.Count().Cmp(big.NewInt(1)) > 0 {
		line = fmt.Sprintf("The %s fit %s, and only one is the truth.", labels, words.Count(audit.Count(), "map"))
	}
	if field(w, "Audit", line); audit.OfData {
		field(w, "", "This is for the symbols that the data shows.")
	} else {
		field(w, "", "This is for all that the task allows. Data that shows less may admit more.")
	}
	warnWithoutSIMD(w)
}

func printGroundClosing(w io.Writer, r *run.Run, result run.GroundResult) {
	outcome := map[bool]string{true: "Solved", false: "Stopped"}[result.Solved]
	field(w, outcome, fmt.Sprintf("after %s frames, in %.1f s", thousands(result.Steps), result.Seconds))
	printScore(w, r, result.Score, result.ScoredOn == "data")
	field(w, "Run", r.Dir)
	field(w, "Next", adviseOnData(r, result.Score)...)
}

func printScore(w io.Writer, r *run.Run, s run.Score, own bool) {
	example, labels := labelNoun(r)
	line := fmt.Sprintf("its likeliest symbols give the %s of %.1f%% of %s", labels, 100*s.LabelAccuracy, counted(s.Episodes, example))
	if field(w, "Labels", line); own {
		field(w, "", "These are the ones that it learned from. Held-out data gives a fairer figure.")
	}
	if s.Diagnosis == nil {
		field(w, "Verdict", "none: the data does not hold its true symbols")
	} else {
		printVerdict(w, r, s.Diagnosis)
	}
}
