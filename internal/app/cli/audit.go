package cli

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/internal/app/audit"
	"github.com/nrm/nrm/rscheck/static"
	"github.com/nrm/nrm/tasks"
)

func init() { register(newAudit) }

type auditCommand struct {
	taskFlags
	world     worldFlag
	spec      audit.Spec
	injective bool
	props     bool
	suite     string
	policy    string
	static    audit.StaticSpec
	timeout   time.Duration
}

// auditReport is what each kind of audit returns.
type auditReport interface {
	Write(w io.Writer) error
	Failed() bool
}

func newAudit() *cobra.Command {
	var c auditCommand
	cmd := &cobra.Command{
		Use:     "audit TASK...",
		GroupID: groupTasks,
		Short:   "Find the reasoning shortcuts of a task, before any training",
		Long: `Find the reasoning shortcuts of a task, before any training.

A map says what each symbol is read as. It is admitted if no supported trace
earns other rewards under it than under the truth, and every admitted map but
the truth itself is a shortcut: an agent may learn it and never be corrected.
Several tasks are audited together, as when one agent trains on all of them.

A step is checked if misreading it would change some reward. If the frames
show the state, a grounder is free on the rest: a shortcut of context.

The exit code is 1 if the gate fails or --map is refused. After --timeout or
Ctrl-C it is 3, and the figure printed is a lower bound.`,
		Example: `  nrm audit figure13
  nrm audit figure13 --repair
  nrm audit figure13 --map pickaxe=door,door=pickaxe
  nrm audit figure13 --transfer 'F(pickaxe & F gem)' --fail-on transfer
  nrm audit 'F pickaxe & F gem' --world paper --list 10
  nrm audit 'F(key & F door)' --world 'exec:python3 nrm_gym.py env.py:Env' --checked
  nrm audit --sample mixed --world letterworld
  nrm audit --suite examples/audit.toml
  nrm audit --static examples/static/digit-sum.toml`,
		RunE: c.run,
	}
	c.bind(cmd)
	bindTaskReward(cmd, &c.spec.Reward)
	bindProps(cmd, &c.props)
	bindEnd(cmd, &c.spec.End)
	c.world.bind(cmd, "support only the episodes that can be walked in a `WORLD`, or that play meets if it is no grid")
	flags := cmd.Flags()
	flags.StringVar(&c.spec.Sample, "sample", "", "audit the tasks of a `SAMPLER`: "+sampleHelp())
	flags.Uint64Var(&c.spec.Seed, "seed", 0, "the seed of the sampler's draws")
	flags.StringVar(&c.spec.Support, "support", "", "the `TRACES` that count: episodes (the default) or all")
	flags.StringVar(&c.spec.Traces, "traces", "", "support only the episodes in a `FILE`: one to a line, or a replay")
	flags.IntVar(&c.spec.Steps, "steps", 0, fmt.Sprintf("take `N` random steps in a world that is no grid (default %d)", audit.PlaySteps))
	flags.StringVar(&c.policy, "policy", "", "add the episodes of a `RUN`'s policy to that play")
	flags.BoolVar(&c.spec.Checked, "checked", false, "list the symbols that are checked in each state, with witnesses")
	flags.StringSliceVar(&c.spec.Pin, "pin", nil, "symbols that are labelled, and so read rightly, as `a,b`")
	flags.BoolVar(&c.injective, "injective", false, "admit only permutations")
	flags.IntVar(&c.spec.List, "list", 0, "list the first `N` admitted maps")
	flags.StringSliceVar(&c.spec.Map, "map", nil, "test the map that makes these changes, as `a=b,b=a`")
	flags.StringArrayVar(&c.spec.Transfer, "transfer", nil, "count the admitted maps that break another `TASK` (may be repeated)")
	flags.BoolVar(&c.spec.Repair, "repair", false, "suggest symbols to label, and extra tasks, that remove every shortcut")
	flags.StringVar(&c.spec.FailOn, "fail-on", "", "exit 1 on a `KIND` of shortcut: any, task (it moves a symbol that the task names), transfer or context")
	flags.StringSliceVar(&c.spec.Allow, "allow", nil, "symbols that the gate lets be read as each other, as `a=b,c=d=e`")
	flags.StringVar(&c.suite, "suite", "", "do each named audit in a TOML `FILE`")
	flags.StringVar(&c.static.Path, "static", "", "audit a task with no time in it, from a TOML or DIMACS `FILE`")
	flags.StringVar((*string)(&c.static.Extractor), "extractor", "", "the `KIND` of extractor for --static: shared, per-concept or joint")
	flags.DurationVar(&c.timeout, "timeout", 0, "stop after this long, as in 30s, with a lower bound")
	completeFrom(cmd, "support", []string{audit.Episodes, audit.All})
	completeFrom(cmd, "fail-on", audit.Gates())
	completeFrom(cmd, "extractor", static.Extractors())
	_ = cmd.RegisterFlagCompletionFunc("transfer", completeTasks)
	_ = cmd.RegisterFlagCompletionFunc("pin", c.completeSymbols)
	return cmd
}

func (c *auditCommand) completeSymbols(_ *cobra.Command, args []string, _ string) (symbols []cobra.Completion, _ cobra.ShellCompDirective) {
	if all, err := c.read(args); err == nil {
		symbols, _ = tasks.Alphabet(c.symbols, nil, all...)
	}
	return symbols, cobra.ShellCompDirectiveNoFileComp
}

// checkFlags refuses what would be silently ignored.
func (c *auditCommand) checkFlags(cmd *cobra.Command, args []string) (err error) {
	switch {
	case c.spec.List < 0 || c.timeout < 0:
		return errors.New("--list and --timeout cannot be negative")
	case cmd.Flags().Changed("steps") && (c.spec.Steps < 1 || c.spec.Steps > maxPlaySteps):
		return fmt.Errorf("--steps must be from 1 to %s", thousands(maxPlaySteps))
	case c.suite+c.static.Path != "" && len(args)+len(c.files) > 0:
		return errors.New("--suite and --static read their tasks from their own file: give no other")
	case c.suite != "" && c.spec.Sample != "":
		return errors.New("--sample draws the tasks of one audit, and does not go with --suite")
	case c.spec.Sample == "" && cmd.Flags().Changed("seed"):
		return errors.New("--seed is for the draws of --sample")
	case c.suite != "" && c.spec.Map != nil:
		return errors.New("--map tests a map of one audit, and does not go with --suite")
	case c.static.Path == "" && c.static.Extractor != "":
		return errors.New("--extractor is for a static task: add --static FILE")
	case c.suite == "" && c.spec.Allow != nil && c.spec.FailOn == "":
		return errors.New("--allow is for the gate: add --fail-on any, task, transfer or context")
	}
	cmd.Flags().Visit(func(f *pflag.Flag) {
		if c.static.Path != "" && !slices.Contains([]string{"static", "extractor", "list", "fail-on", "timeout", "json", "file"}, f.Name) {
			err = fmt.Errorf("--%s does not go with a static task", f.Name)
		}
	})
	return err
}

func (c *auditCommand) run(cmd *cobra.Command, args []string) error {
	if given := slices.Concat(c.files, args); len(given) == 1 && c.suite+c.static.Path == "" {
		if c.suite, c.static.Path = audit.Recognise(given[0]); c.suite+c.static.Path != "" {
			c.files, args = nil, nil
		}
	}
	if err := c.checkFlags(cmd, args); err != nil {
		return err
	}
	ctx, stop := interruptible(cmd)
	defer stop()
	if c.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.timeout)
		defer cancel()
	}
	quiet := c.announceLongAudit(cmd.ErrOrStderr())
	defer quiet()
	c.spec.Symbols, c.spec.World = c.symbols, c.world.arg
	if c.policy != "" {
		c.spec.Policy = c.playPolicy
	}
	if cmd.Flags().Changed("dialect") {
		c.spec.Dialect = c.dialect
	}
	if cmd.Flags().Changed("props") {
		c.spec.Props = &c.props
	}
	if cmd.Flags().Changed("injective") {
		c.spec.Injective = &c.injective
	}
	switch {
	case c.static.Path != "":
		c.static.List, c.static.FailOn = c.spec.List, c.spec.FailOn
		report, err := audit.RunStatic(ctx, c.static)
		return showAudit(cmd, quiet, report, err)
	case c.suite != "":
		report, err := audit.RunSuite(ctx, c.suite, c.spec)
		return showAudit(cmd, quiet, report, err)
	}
	var err error
	if c.spec.Sample == "" || len(args)+len(c.files) > 0 {
		if c.spec.Tasks, err = c.read(args); err != nil {
			return err
		}
	}
	report, err := audit.Run(ctx, c.spec)
	return showAudit(cmd, quiet, report, err)
}

const (
	// maxPlaySteps keeps the tree of played traces under 1 GiB.
	maxPlaySteps = 2_000_000
	// policyEpisodes is as many as a diagnosis plays.
	policyEpisodes = 200
)

// playPolicy is the audit.Policy of --policy.
func (c *auditCommand) playPolicy(ctx context.Context, begin func() func(symbol string, obs []byte) error) error {
	t, err := (&runFlags{world: c.world}).open(ctx, c.policy)
	if err != nil {
		return err
	}
	episodes := make([]agents.Episode, policyEpisodes)
	for i := range episodes {
		episodes[i] = t.agent.EvaluationEpisode(0, i)
	}
	var step func(string, []byte) error
	var refused error
	err = t.agent.Play(ctx, t.source, episodes, func(m *agents.Moment) {
		if m.Step == 0 {
			step = begin()
		} else if refused == nil {
			refused = step(t.Symbols()[m.Truth.Symbol], m.Move.Obs)
		}
	})
	return cmp.Or(err, refused)
}

// longAudit is when an audit says that it is still at work. Nearly all end far sooner, and the rest may take hours.
const longAudit = 3 * time.Second

// announceLongAudit says how to end an audit that is still running after longAudit, unless it is stopped first.
func (c *auditCommand) announceLongAudit(w io.Writer) (stop func() bool) {
	ending := "There is no time limit: Ctrl-C, or --timeout 30s next time, ends it with a lower bound."
	if c.timeout > 0 {
		ending = fmt.Sprintf("After %v, or on Ctrl-C, it ends with a lower bound.", c.timeout)
	}
	return time.AfterFunc(longAudit, func() { fmt.Fprintln(w, "Still auditing. "+ending) }).Stop
}

// showAudit prints a report, even one that was stopped early, and then gives the error that sets the exit code.
func showAudit[R interface {
	comparable
	auditReport
}](cmd *cobra.Command, quiet func() bool, report R, stopped error) error {
	quiet()
	var none R
	if report == none {
		return stopped
	}
	var cut error
	err := emit(cmd, report, func(w io.Writer) {
		buffered := bufio.NewWriter(w)
		cut = cmp.Or(report.Write(buffered), buffered.Flush())
	})
	if failed, ok := errors.AsType[*json.MarshalerError](err); ok {
		err = failed.Unwrap()
	}
	if err = cmp.Or(stopped, cut, err); err == nil && report.Failed() {
		return errFinding
	}
	return err
}
