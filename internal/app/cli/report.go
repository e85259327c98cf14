package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nrm/nrm/internal/app/report"
	"github.com/nrm/nrm/internal/app/sweep"
)

func init() { register(newReport) }

func newReport() *cobra.Command {
	var out string
	var o report.Options
	var evaluate bool
	var worlds []string
	cmd := &cobra.Command{
		Use:     "report DIR",
		GroupID: groupExperiments,
		Short:   "Make a page, figures and tables of a sweep's runs",
		Long: `Sum up a sweep, or all the runs below any folder. The report is one HTML page that
needs no other file, figures as SVG and PDF, and tables as CSV, LaTeX and Markdown.
It lists the runs that are missing or failed.

With --evaluate it first evaluates each run that was stopped before its end. This
report and later ones then count that run, and mark it as stopped.`,
		Example: `  nrm report runs/paper
  nrm report runs/grid --with other-tool.csv
  nrm report runs/grid --pool task,world --statistic mean
  nrm report runs/grid --columns success,accuracy,seconds --out paper/figures`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(worlds) > 0 && !evaluate {
				return errors.New("--world is for --evaluate")
			}
			if evaluate {
				if err := evaluateStopped(cmd, args[0], worlds); err != nil {
					return err
				}
			}
			r, err := report.New(args[0], o)
			if err != nil {
				return err
			}
			out = cmp.Or(out, filepath.Join(args[0], "report"))
			if err := r.Write(out); err != nil {
				return err
			}
			output := reportOutput{filepath.Join(out, report.PageFile), r.Data()}
			return emit(cmd, output, func(w io.Writer) {
				fmt.Fprintln(w, r.Table())
				output.print(w)
			})
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&out, "out", "", "the report's `FOLDER` (default: report, in DIR)")
	flags.StringSliceVar(&o.Pool, "pool", []string{"task"}, "the `KEYS` whose values the summary takes together: "+strings.Join(report.CaseKeys(), ", "))
	flags.StringSliceVar(&o.Columns, "columns", nil, "the tables' `COLUMNS`: solved, task_grounded, verdicts, steps_over_fewest or any number in a run's result.json")
	flags.StringVar((*string)(&o.Statistic), "statistic", string(report.IQM), "`HOW` runs are summed up: iqm (the interquartile mean) or mean")
	flags.StringArrayVar(&o.External, "with", nil, "add another tool's results from a CSV `FILE` with the columns task, seed, steps and success")
	flags.BoolVar(&evaluate, "evaluate", false, "evaluate the checkpoints of the runs that were stopped, and count those runs")
	flags.StringArrayVar(&worlds, "world", nil, "for --evaluate, an exec:COMMAND `WORLD` as it was given to train (may be repeated)")
	completeFrom(cmd, "pool", report.CaseKeys())
	completeFrom(cmd, "columns", report.Columns())
	completeFrom(cmd, "statistic", []string{string(report.IQM), string(report.Mean)})
	cobra.CheckErr(errors.Join(cmd.MarkFlagDirname("out"), cmd.MarkFlagFilename("with", "csv")))
	return cmd
}

func evaluateStopped(cmd *cobra.Command, dir string, worlds []string) error {
	ctx, stop := interruptible(cmd)
	defer stop()
	return report.EvaluateStopped(ctx, dir, worlds, func(name string, err error) {
		if err == nil {
			field(cmd.ErrOrStderr(), "Evaluate", name)
		} else {
			field(cmd.ErrOrStderr(), "Warning", fmt.Sprintf("%s is not evaluated: %v", name, err))
		}
	})
}

// reportOutput is what report prints under --json.
type reportOutput struct {
	Page string `json:"page"`
	report.Data
}

func (o reportOutput) print(w io.Writer) {
	const listed = 10
	var lines []string
	for _, left := range o.LeftOut[:min(len(o.LeftOut), listed)] {
		reason, _, _ := strings.Cut(left.Reason, "\n")
		lines = append(lines, strings.TrimSuffix(fmt.Sprintf("%s: %s: %s", left.Run, left.State, reason), ": "))
	}
	if len(o.LeftOut) > listed {
		lines = append(lines, fmt.Sprintf("and %d more, which the page lists", len(o.LeftOut)-listed))
	}
	field(w, "Runs", fmt.Sprintf("%d of %d, summed up by their %s", o.Finished, o.Runs, map[report.Statistic]string{report.IQM: "interquartile mean", report.Mean: "mean"}[o.Statistic]))
	if len(o.Stopped) > 0 {
		field(w, "Stopped", fmt.Sprintf("%d of those, counted as they then stood", len(o.Stopped)))
	}
	if slices.ContainsFunc(o.LeftOut, func(left report.LeftOut) bool { return left.State == sweep.Unfinished }) {
		lines = append(lines, "Add --evaluate to count the unfinished runs as they stand.")
	}
	field(w, "Left out", lines...)
	field(w, "Page", o.Page)
}
