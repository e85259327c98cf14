package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/agents/offline"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/app/run"
	"github.com/nrm/nrm/rscheck/static"
)

func init() { register(newGround) }

type groundFlags struct {
	tasks       taskFlags
	request     run.Request
	out, resume string
	interval    time.Duration
}

func newGround() *cobra.Command {
	f := groundFlags{request: run.Request{Settings: offline.DefaultSettings()}}
	cmd := &cobra.Command{
		Use:     "ground TASK... --data FILE",
		GroupID: groupAgents,
		Short:   "Learn symbols from recorded episodes or labelled examples",
		Long: `Train a grounder alone, from an .npz file, and keep it in a run's folder.

Episodes are the arrays next_observations, terminals or timeouts, and either
rewards, or accepted with one verdict for each episode. A static task's file
takes inputs, as (examples, concepts, ...), and labels. Any true symbols, in
symbols or concepts, serve the audit, the score and a budget of labels alone.

Ctrl-C saves a checkpoint. The exit code is 1 if --until was not reached.`,
		Example: `  nrm ground figure13 --data episodes.npz --out runs/reader
  nrm ground 'G(a -> F b)' --symbols a,b --data verdicts.npz --test held-out.npz
  nrm ground examples/static/mnist-half.toml --data half.npz --mitigate mixture
  nrm ground --resume runs/reader --data episodes.npz`,
		RunE: f.ground,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.request.Data, "data", "", "the .npz `FILE` to learn from")
	bindTest(cmd, &f.request.Test)
	flags.StringVar(&f.out, "out", "", "the `RUN`'s folder, new or empty (default: a new one under runs)")
	flags.StringVar(&f.resume, "resume", "", "go on training a `RUN`, in place")
	flags.DurationVar(&f.interval, "checkpoint-every", run.CheckpointInterval, "the `TIME` between checkpoints")
	flags.StringVar(&f.request.LabelDir, "label-dir", "", "with --mitigate labels, a `FOLDER` of images laid out as SYMBOL/NAME.png")
	f.tasks.bind(cmd)
	bindProps(cmd, &f.request.Props)
	bindEpisodeReward(cmd, &f.request.Reward)
	bindEnd(cmd, &f.request.End)
	bindBackend(cmd)
	all := settingsFlags(&f.request.Settings)
	for _, name := range []string{"seed", "steps", "until", "loss", "mitigate", "mitigation-weight", "labels", "preset", "without", "reads", "network", "encoder", "features", "shards", "grounder-learning-rate", "callback"} {
		flags.AddFlag(all.Lookup(name))
	}
	all.Lookup("steps").Usage = "learn from at most `N` frames, counted each time that they are used (default: by the data's size)"
	all.Lookup("until").Usage = "stop once a share `P` of the labels is predicted, on a part of --data that is held out"
	all.Lookup("labels").Usage = "with --mitigate labels, take the true symbols of `N` frames from the data (default: one of each symbol)"
	all.Lookup("without").Usage = "the `AIDS` to turn off: annealing, restarts, strata, empty-bias, jitter"
	completeFrom(cmd, "callback", agents.Callbacks())
	completeFrom(cmd, "loss", agents.Losses())
	completeFrom(cmd, "mitigate", agents.Mitigations())
	cobra.CheckErr(errors.Join(cmd.MarkFlagFilename("data", "npz"), cmd.MarkFlagDirname("out"), cmd.MarkFlagDirname("resume"), cmd.MarkFlagDirname("label-dir")))
	return cmd
}

func bindTest(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVar(path, "test", "", "score a grounder that learns from data on this .npz `FILE`, and not on its own")
	cobra.CheckErr(cmd.MarkFlagFilename("test", "npz"))
}

// groundOutput is what ground prints under --json.
type groundOutput struct {
	Run string `json:"run"`
	// Reward is the form of the data's rewards.
	Reward automaton.Reward `json:"reward,omitempty"`
	run.GroundResult
}

func (f *groundFlags) ground(cmd *cobra.Command, args []string) (err error) {
	ctx, stop := interruptible(cmd)
	defer stop()
	if err := checkStop(cmd); err != nil {
		return err
	}
	open := f.create
	if f.resume != "" {
		open = f.reopen
	}
	r, err := open(ctx, cmd, args)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.Unlock()) }()

	progress := newProgress(cmd.ErrOrStderr())
	result, err := r.TrainGround(ctx, f.interval, func(a offline.Audit) { printGroundOpening(cmd.ErrOrStderr(), r, a) }, progress.show)
	progress.end()
	if err != nil {
		return resumable(r, err)
	}
	err = emit(cmd, groundOutput{r.Dir, r.Reward, result}, func(w io.Writer) { printGroundClosing(w, r, result) })
	if err == nil && r.Settings.Until > 0 && !result.Solved {
		return errFinding
	}
	return err
}

func (f *groundFlags) create(ctx context.Context, _ *cobra.Command, args []string) (r *run.Run, err error) {
	if f.request.Data == "" {
		return nil, errors.New("give --data, the .npz file to learn from")
	} else if f.out != "" {
		if err := run.CheckNew(f.out); err != nil {
			return nil, err
		}
	}
	if given := slices.Concat(f.tasks.files, args); slices.ContainsFunc(given, static.IsFile) && len(given) > 1 {
		return nil, errors.New("a static task comes alone: for several labels, list them in its file")
	} else if slices.ContainsFunc(given, static.IsFile) {
		f.request.Static = given[0]
	} else if f.request.Tasks, err = f.tasks.read(args); err != nil {
		return nil, err
	}
	f.request.Symbols = f.tasks.symbols
	if r, err = run.PrepareGround(ctx, f.request); err != nil {
		return nil, err
	} else if f.out == "" {
		return r, r.CreateUnder("runs")
	}
	return r, r.Create(f.out)
}

func (f *groundFlags) reopen(ctx context.Context, cmd *cobra.Command, args []string) (*run.Run, error) {
	if err := checkResume(cmd, args, "test"); err != nil {
		return nil, err
	}
	r, err := run.Open(f.resume)
	if err != nil {
		return nil, err
	} else if err := r.UseOwnData(ctx, f.request.Data); err != nil {
		return nil, err
	} else if r.Ground.Test != "" && f.request.Test == "" {
		return nil, fmt.Errorf("%s is scored on test data, which a run does not store: give --test again (it was %s)", r.Dir, r.Ground.Test)
	} else if err := r.UseTest(ctx, f.request.Test); err != nil {
		return nil, err
	} else if err := r.Lock(); err != nil {
		return nil, err
	}
	if s := f.request.Settings; s.Steps != 0 || s.Until != 0 {
		if err := r.SetStop(ctx, cmp.Or(s.Steps, r.Settings.Steps), s.Until, ""); err != nil {
			return nil, errors.Join(err, r.Unlock())
		}
	}
	return r, nil
}
