package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/app/run"
	"github.com/nrm/nrm/internal/app/sweep"
	"github.com/nrm/nrm/tasks"
)

func init() { register(newTrain) }

type trainFlags struct {
	tasks              taskFlags
	world              worldFlag
	settings           func() (agents.Settings, error)
	reward             automaton.Reward
	end                automaton.End
	props              bool
	obs, out, resume   string
	grounder, labelDir string
	config             string
	interval           time.Duration
}

func newTrain() *cobra.Command {
	var f trainFlags
	cmd := &cobra.Command{
		Use:     "train TASK...",
		GroupID: groupAgents,
		Short:   "Train an agent on pixels and rewards",
		Long: fmt.Sprintf(`Train an agent on one or more tasks, and keep it in a run's folder.

With no --steps, --time or --until, training stops when fresh episodes confirm a
success rate of %g and the grounder and the paths have settled,
or after %s steps. Ctrl-C saves a checkpoint.
The exit code is 1 if the goal was not reached.`, agents.DefaultGoal, thousands(agents.StepCap)),
		Example: `  nrm train figure13
  nrm train 'F(gem & F door) & G !lava' --until 0.95 --out runs/gem
  nrm train paper8 --world paper --agent oracle --seed 3
  nrm train --sample mixed --world letterworld --out runs/letters
  nrm train --config settings.toml --seed 2
  nrm train --resume runs/gem`,
		RunE: f.train,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	f.world.bind(cmd, "the `WORLD`: a name, a file or exec:COMMAND (default: the task's own, else wilds)")
	flags.StringVar(&f.obs, "obs", string(envs.Pixels), "`WHAT` the agent observes: pixels or coords")
	bindEpisodeReward(cmd, &f.reward)
	bindEnd(cmd, &f.end)
	bindProps(cmd, &f.props)
	flags.StringVar(&f.grounder, "grounder", "", "take the grounder of another `RUN`: frozen, unless --fine-tune is given")
	flags.StringVar(&f.labelDir, "label-dir", "", "with --mitigate labels, a `FOLDER` of images laid out as SYMBOL/NAME.png")
	flags.StringVar(&f.out, "out", "", "the `RUN`'s folder, new or empty (default: a new one under runs)")
	flags.StringVar(&f.config, "config", "", "read the task and settings from a TOML `FILE`, with the keys of a sweep; flags win")
	flags.StringVar(&f.resume, "resume", "", "go on training a `RUN`, in place")
	flags.DurationVar(&f.interval, "checkpoint-every", run.CheckpointInterval, "the `TIME` between checkpoints")
	bindBackend(cmd)
	f.tasks.bind(cmd)
	f.settings = bindSettings(cmd)
	completeFrom(cmd, "obs", envs.Observations())
	showFlagGroups(cmd)
	cobra.CheckErr(errors.Join(cmd.MarkFlagDirname("out"), cmd.MarkFlagDirname("resume"), cmd.MarkFlagDirname("grounder"),
		cmd.MarkFlagDirname("label-dir"), cmd.MarkFlagFilename("config", "toml")))
	return cmd
}

// trainOutput is what train prints under --json.
type trainOutput struct {
	Run string `json:"run"`
	// Reward is the one that was named, or else the default, or the form that the environment's own rewards were found to have.
	Reward automaton.Reward `json:"reward,omitempty"`
	run.Result
	// Algo is the one that was named, or else the one that suits the world.
	Algo string `json:"algo"`
}

func (f *trainFlags) train(cmd *cobra.Command, args []string) (err error) {
	ctx, stop := interruptible(cmd)
	defer stop()
	if err := checkStop(cmd); err != nil {
		return err
	}
	if f.config != "" && f.resume == "" {
		if args, err = f.applyConfig(cmd, args); err != nil {
			return err
		}
	}
	settings, err := f.settings()
	if err != nil {
		return err
	}
	progress := newProgress(cmd.ErrOrStderr())
	show, quiet := progress.fillSilences(cmd)
	defer quiet()
	open := f.create
	if f.resume != "" {
		open = f.reopen
	}
	r, err := open(cmd, args, settings)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.Unlock()) }()

	printOpening(ctx, cmd.ErrOrStderr(), r)
	audited := r.Reward
	r.Notify = func(note string) {
		progress.erase()
		field(cmd.ErrOrStderr(), "Note", note)
		if r.Reward != audited {
			audited = r.Reward
			printAudit(ctx, cmd.ErrOrStderr(), r)
		}
	}
	result, err := r.Train(ctx, f.interval, show)
	progress.end()
	if err != nil {
		return resumable(r, err)
	}
	if err := emit(cmd, trainOutput{r.Dir, r.Reward, result, r.Settings.Algo}, func(w io.Writer) { printClosing(w, r, result) }); err != nil {
		return err
	}
	if r.Settings.HasGoal() && !result.Solved {
		return errFinding
	}
	return nil
}

// applyConfig sets each flag that was not given from its key in the settings file, and returns the tasks.
func (f *trainFlags) applyConfig(cmd *cobra.Command, args []string) ([]string, error) {
	keys, err := sweep.ReadSettings(f.config)
	if err != nil {
		return nil, err
	}
	if len(args)+len(f.tasks.files) == 0 {
		args = keys.Words("task")
	}
	delete(keys, "task")
	for key := range keys {
		flag := cmd.Flag(strings.ReplaceAll(key, "_", "-"))
		if flag == nil {
			return nil, fmt.Errorf("%s: %s is a key for runs that learn from data, which `nrm sweep %[1]s` trains", f.config, key)
		} else if flag.Changed {
			continue
		}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			err = list.Replace(keys.Words(key))
		} else {
			err = flag.Value.Set(strings.Join(keys.Words(key), ","))
		}
		if flag.Changed = true; err != nil {
			return nil, fmt.Errorf("%s: %s: %w", f.config, key, err)
		}
	}
	return args, nil
}

func (f *trainFlags) create(cmd *cobra.Command, args []string, settings agents.Settings) (r *run.Run, err error) {
	var all []*tasks.Task
	if settings.Sample == "" || len(args)+len(f.tasks.files) > 0 {
		if all, err = f.tasks.read(args); err != nil {
			return nil, err
		}
	}
	world, err := f.world.orHome(all)
	if err != nil {
		return nil, err
	}
	r, err = run.Prepare(cmd.Context(), run.Request{
		Tasks: all, Symbols: f.tasks.symbols, World: world, Data: f.world.data, Grounder: f.grounder, LabelDir: f.labelDir,
		Obs: envs.Observation(f.obs), Reward: f.reward, End: f.end, Props: f.props, Settings: settings, Named: namedKeys(cmd),
	})
	if err != nil {
		return nil, err
	}
	if f.out == "" {
		return r, r.CreateUnder("runs")
	}
	return r, r.Create(f.out)
}

// namedKeys lists the keys whose flags were given, or set from a settings file. The list is never nil.
func namedKeys(cmd *cobra.Command) []string {
	return slices.DeleteFunc(run.KeyNames(), func(key string) bool { return !cmd.Flags().Changed(strings.ReplaceAll(key, "_", "-")) })
}

func (f *trainFlags) reopen(cmd *cobra.Command, args []string, settings agents.Settings) (*run.Run, error) {
	if err := checkResume(cmd, args, "world"); err != nil {
		return nil, err
	}
	r, err := run.Open(f.resume)
	if err != nil {
		return nil, err
	}
	if r.World != nil && f.world.arg != "" {
		return nil, errors.New("a resumed run keeps its world: leave out --world")
	}
	if err := f.world.apply(cmd.Context(), r); err != nil {
		return nil, err
	}
	if _, err := r.Source(); err != nil {
		return nil, err
	}
	if err := r.CheckData(); err != nil {
		return nil, err
	}
	if err := r.Lock(); err != nil {
		return nil, err
	}
	if settings.Steps != 0 || settings.Until != 0 || settings.Time != "" {
		if err := r.SetStop(cmd.Context(), settings.Steps, settings.Until, settings.Time); err != nil {
			return nil, errors.Join(err, r.Unlock())
		}
	}
	return r, nil
}
