package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/big"

	"github.com/spf13/cobra"

	"github.com/nrm/nrm/internal/app/interview"
	"github.com/nrm/nrm/internal/app/run"
	"github.com/nrm/nrm/internal/heatmap"
	"github.com/nrm/nrm/internal/words"
)

// This file holds diagnose and repair for a run that learns from data.

// openGrounded returns the run in a folder if it is such a one, and otherwise nil.
func openGrounded(dir string) *run.Run {
	if r, err := run.Open(dir); err == nil && r.Ground != nil {
		return r
	}
	return nil // Opening it as an agent's reports any error.
}

func refuseWorldFlags(cmd *cobra.Command, r *run.Run, names ...string) error {
	for _, name := range names {
		if cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s is for a run that was trained in a world, and %s learned from data", name, r.Dir)
		}
	}
	return nil
}

// scoreOutput is what diagnose prints of such a run under --json.
type scoreOutput struct {
	run.Score
	Next []string `json:"next"`
}

func (f *diagnoseFlags) diagnoseGrounded(cmd *cobra.Command, r *run.Run) error {
	if err := refuseWorldFlags(cmd, r, "world", "examples", "maps", "frames", "file", "sample", "end"); err != nil {
		return err
	} else if len(f.other.args) > 0 {
		return fmt.Errorf("%s learned from data, and is judged on its own task alone", r.Dir)
	}
	score, own, err := f.score(cmd, r)
	if err != nil {
		return err
	}
	if f.out.path != "" && score.Diagnosis == nil {
		return errors.New("the data does not hold its true symbols, so there is no confusion matrix to draw")
	} else if f.out.path != "" {
		if err := f.out.writePNG(heatmap.Draw(r.Tasks[0].Name+": "+score.Verdict, accuracies(score.Diagnosis), score.Symbols, score.Confusion)); err != nil {
			return err
		}
	}
	output := scoreOutput{score, adviseOnData(r, score)}
	return emit(cmd, output, func(w io.Writer) {
		printDetector(w, score.DetectorCheck, score.Diagnosis)
		if printScore(w, r, score, own); score.Diagnosis != nil {
			field(w, "Audit", fmt.Sprintf("Of %s that the labels admit, %s.", countMaps(score.Maps), map[bool]string{true: "this is one", false: "this is none"}[score.Admitted]))
			printConfusion(w, score.Diagnosis, score.Symbols, score.Confusion)
		}
		if f.out.path != "" {
			field(w, "Picture", f.out.path)
		}
		field(w, "Next", output.Next...)
	})
}

func countMaps(count string) string {
	n, ok := new(big.Int).SetString(count, 10)
	if !ok {
		return "the maps"
	}
	return "the " + words.Count(n, "map")
}

// score judges the run on --data or, without that, returns the score with which it ended. Own says that it is of the data that it learned from.
func (f *diagnoseFlags) score(cmd *cobra.Command, r *run.Run) (s run.Score, own bool, err error) {
	if f.world.data == "" {
		result, err := r.GroundResult()
		if errors.Is(err, fs.ErrNotExist) || f.mixture {
			err = fmt.Errorf("%s learns from data, which a run does not store: give --data, a file to judge it on", r.Dir)
		}
		return result.Score, result.ScoredOn == "data", err
	}
	model, err := r.Model(cmd.Context())
	if err != nil {
		return s, false, err
	} else if f.mixture {
		model.Mix()
	}
	data, err := r.ReadData(cmd.Context(), f.world.data)
	if err != nil {
		return s, false, err
	}
	s, err = r.Score(cmd.Context(), model, data)
	return s, data.Digest == r.Ground.Digest, err
}

// groundedRepairOutput is what repair prints of such a run under --json.
type groundedRepairOutput struct {
	repairSummary
	run.GroundResult
}

func (f *repairFlags) repairGrounded(cmd *cobra.Command, r *run.Run) (err error) {
	ctx, stop := cmd.Context(), func() {}
	if !f.ask { // Ctrl-C must end a wait for an answer.
		ctx, stop = interruptible(cmd)
	}
	defer stop()
	if err := refuseWorldFlags(cmd, r, "world"); err != nil {
		return err
	} else if err := f.chooseFolder(r.Dir); err != nil {
		return err
	} else if err := r.UseOwnData(ctx, f.world.data); err != nil {
		return err
	} else if err := r.UseTest(ctx, f.test); err != nil {
		return err
	}
	o, err := f.options(cmd, r, r.Ground.Spec)
	if err != nil {
		return err
	}
	if data, _ := r.DataInUse(); f.ask {
		person := interview.OfData(cmd.InOrStdin(), cmd.ErrOrStderr(), r.Ground.Spec, r.Symbols())
		if r.ReadsTransitions() {
			person.AskOfTransitions()
		}
		defer func() { err = errors.Join(err, person.Close()) }()
		o.Labeller = person.Label
	} else if !data.HasTruth() && o.Budget > 0 {
		return fmt.Errorf("%s does not hold its true symbols, so it cannot label frames: add --ask or --label-dir", f.world.data)
	}
	progress := newProgress(cmd.ErrOrStderr())
	repaired, repair, result, err := r.RepairGround(ctx, f.out, o, progress.show)
	if progress.erase(); err != nil {
		return err
	}
	output := groundedRepairOutput{summariseRepair(repaired, o, repair, result.Diagnosis), result}
	if err := emit(cmd, output, func(w io.Writer) { printGroundedRepair(w, repaired, output) }); err != nil || output.Complete {
		return err
	}
	return errFinding
}

func printGroundedRepair(w io.Writer, r *run.Run, o groundedRepairOutput) {
	printRepairSummary(w, o.repairSummary)
	printScore(w, r, o.Score, o.ScoredOn == "data")
	field(w, "Run", r.Dir)
	if o.Spent && (len(o.Unsure) > 0 || o.Doubtful) {
		field(w, "Next", "nrm repair "+r.Args())
	} else {
		field(w, "Next", adviseOnData(r, o.Score)...)
	}
}
