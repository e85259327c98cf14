package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/nrm/nrm/internal/app/run"
	"github.com/nrm/nrm/internal/app/sweep"
)

func init() {
	register(newSweep)
	register(newSweepWorker)
}

type sweepFlags struct {
	out, shard   string
	jobs, slurm  int
	drop, dryRun bool
	interval     time.Duration
}

func newSweep() *cobra.Command {
	var f sweepFlags
	cmd := &cobra.Command{
		Use:     "sweep FILE",
		GroupID: groupExperiments,
		Short:   "Train a grid of tasks, worlds, agents, settings and seeds",
		Long: `Train every run that a TOML file describes, on all cores. Run it again to skip
what is finished and resume the rest. The exit code is 1 if a run failed.

The keys are the flags of nrm train, with _ for -. A list gives choices, and
every combination of choices is trained:

  task  = ["paper1", "paper8"]
  world = "paper"
  agent = ["oracle", "nrm"]
  steps = 50_000
  seeds = 5

Tables [[case]] and [[method]] hold keys that go together. Each case is trained
with each method.`,
		Example: `  nrm sweep experiments/paper.toml && nrm report runs/paper
  nrm sweep grid.toml --out /shared/grid --shard 2/8
  nrm sweep grid.toml --slurm 8 | sbatch --time 30`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.FixedCompletions([]string{"toml"}, cobra.ShellCompDirectiveFilterFileExt),
		RunE:              f.sweep,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.out, "out", "", "the sweep's `FOLDER` (default: runs/ and the file's name)")
	flags.IntVarP(&f.jobs, "jobs", "j", 0, "train `N` runs at once (default: one for each core)")
	flags.StringVar(&f.shard, "shard", "", "train only part `i/n`; i counts from 1 or from 0")
	flags.IntVar(&f.slurm, "slurm", 0, "train nothing, and print a Slurm job array of `N` shards")
	flags.BoolVar(&f.dryRun, "dry-run", false, "train and write nothing, and list the runs")
	flags.BoolVar(&f.drop, "drop", false, "go on though the file no longer gives some runs, or their inputs have changed; nothing is deleted")
	flags.DurationVar(&f.interval, "checkpoint-every", run.CheckpointInterval, "the `TIME` between a run's checkpoints")
	cmd.MarkFlagsMutuallyExclusive("slurm", "shard")
	cmd.MarkFlagsMutuallyExclusive("slurm", "dry-run")
	cobra.CheckErr(cmd.MarkFlagDirname("out"))
	return cmd
}

const sweepWorker = "sweep-worker"

func newSweepWorker() *cobra.Command {
	return &cobra.Command{
		Use: sweepWorker, Short: "Train one run for nrm sweep", Hidden: true, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// A worker whose sweep was killed has a checkpoint to save before it ends.
			signal.Ignore(syscall.SIGPIPE)
			ctx, stop := interruptible(cmd)
			defer stop()
			return sweep.Work(ctx, cmd.InOrStdin(), cmd.OutOrStdout())
		},
	}
}

// sweepOutput is what sweep prints under --json.
type sweepOutput struct {
	Dir string `json:"dir"`
	sweep.Counts
	Seconds float64 `json:"seconds"`
}

func (f *sweepFlags) sweep(cmd *cobra.Command, args []string) (err error) {
	if cmd.Flags().Changed("jobs") && f.jobs < 1 || cmd.Flags().Changed("slurm") && f.slurm < 1 {
		return errors.New("--jobs and --slurm must be at least 1")
	}
	if f.slurm > sweep.MaxSlurmShards {
		return fmt.Errorf("--slurm %d is over the %d tasks that Slurm allows an array by default: a shard trains many runs, so ask for fewer, with more --jobs", f.slurm, sweep.MaxSlurmShards)
	}
	var shard sweep.Shard
	if cmd.Flags().Changed("shard") {
		if shard, err = sweep.ParseShard(f.shard); err != nil {
			return err
		}
	}
	s, err := sweep.Expand(args[0])
	if err != nil {
		return err
	}
	if err := s.LookIn(cmp.Or(f.out, filepath.Join("runs", sweep.Stem(args[0])))); err != nil {
		return err
	}
	if f.dryRun {
		return listRuns(cmd, s, shard.Select(s.Runs))
	}
	ctx, stop := interruptible(cmd)
	defer stop()
	program, err := os.Executable()
	if err != nil {
		return err
	}
	if err := s.UseFolder(ctx, s.Dir, f.drop); err != nil {
		return err
	}
	if f.slurm > 0 {
		workdir, err := os.Getwd()
		if err != nil {
			return err
		}
		script := s.SlurmScript(program, workdir, f.slurm, cmp.Or(f.jobs, 1))
		return emit(cmd, map[string]string{"script": script}, func(w io.Writer) { fmt.Fprint(w, script) })
	}

	warnWithoutSIMD(cmd.ErrOrStderr())
	progress := sweepProgress{newProgress(cmd.ErrOrStderr()), time.Now()}
	counts, err := s.Train(ctx, sweep.Options{
		Worker: []string{program, sweepWorker}, Shard: shard, Jobs: cmp.Or(f.jobs, runtime.GOMAXPROCS(0)),
		Interval: f.interval, Report: progress.show,
	})
	progress.erase()
	if err != nil {
		return stoppedError(fmt.Sprintf("stopped and saved with %d of %d runs left; the same command goes on", counts.Left(), counts.Runs))
	}
	output := sweepOutput{s.Dir, counts, time.Since(progress.began).Seconds()}
	if err := emit(cmd, output, output.print); err != nil || counts.Failed == 0 {
		return err
	}
	return errFinding
}

func (o sweepOutput) print(w io.Writer) {
	line := fmt.Sprintf("%d of %d runs, in %.1f s", o.Finished, o.Runs, o.Seconds)
	if o.Skipped > 0 {
		line += fmt.Sprintf(" (%d finished before)", o.Skipped)
	}
	field(w, "Finished", line)
	if o.Failed > 0 {
		field(w, "Failed", fmt.Sprintf("%d; the same command tries them again", o.Failed))
	}
	field(w, "Next", "nrm report "+shellWord(o.Dir))
}

func listRuns(cmd *cobra.Command, s *sweep.Sweep, runs []sweep.Run) error {
	type listed struct {
		sweep.Run
		State sweep.State `json:"state"`
	}
	all := make([]listed, len(runs))
	for i, r := range runs {
		state, _ := s.State(r)
		if s.ChangedInput(r) != "" {
			state = sweep.Outdated
		}
		all[i] = listed{r.Public(), state}
	}
	return emit(cmd, map[string][]listed{"runs": all}, func(w io.Writer) {
		table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
		for _, r := range all {
			fmt.Fprintf(table, "%s\t%s\t%s\n", r.Name, r.State, r.Keys.Essence())
		}
		_ = table.Flush()
		fmt.Fprintf(w, "%d runs in %s\n", len(all), s.Dir)
	})
}

// sweepProgress prints a line for each run that ends, and under them how far the sweep has come.
type sweepProgress struct {
	*progress
	began time.Time
}

func (p sweepProgress) show(t sweep.Counts, ended *sweep.Ended) {
	done := t.Runs - t.Left()
	if ended != nil {
		outcome := fmt.Sprintf("success %5.1f%% after %s steps", 100*ended.Success, thousands(ended.Steps))
		if ended.Problem != "" {
			outcome, _, _ = strings.Cut("FAILED: "+ended.Problem, "\n")
		}
		p.erase()
		fmt.Fprintf(p.w, "[%d/%d] %s  %s\n", done, t.Runs, ended.Run.Name, outcome)
		if !p.live {
			p.shown = time.Now()
		}
	}
	if t.Steps == 0 && !p.live {
		return
	}
	line := fmt.Sprintf("[%d/%d] training %d, %s steps in", done, t.Runs, t.Active, thousands(t.Steps))
	if trained := t.Finished - t.Skipped; trained > 0 {
		left := time.Since(p.began) / time.Duration(trained) * time.Duration(t.Left())
		line += fmt.Sprintf("; about %s left", left.Round(time.Second))
	}
	p.status(line)
}
