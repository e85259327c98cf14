package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/words"
	"github.com/nrm/nrm/python"
	"github.com/nrm/nrm/tasks"
)

func init() { register(newCheckEnv) }

type checkEnvOptions struct {
	tasks   taskFlags
	world   worldFlag
	reward  automaton.Reward
	end     automaton.End
	steps   int
	adapter bool
}

type checkEnvResult struct {
	OK    bool   `json:"ok"`
	World string `json:"world"`
	// Gives is "symbols", "rewards" or "rewards and symbols".
	Gives string `json:"gives"`
	envs.Report
	symbols []string
	hasTask bool
}

func newCheckEnv() *cobra.Command {
	var o checkEnvOptions
	cmd := &cobra.Command{
		Use:     "check-env WORLD [TASK...]",
		GroupID: groupTasks,
		Short:   "Test your own environment before training in it",
		Long: `Check-env plays an environment at random, twice, and tests that it keeps to the
protocol. It finds out whether a seed and the actions decide an episode, and
warns of what would hinder learning. If the environment pays its own rewards,
it fits their form and their scale to the tasks.

WORLD is exec:COMMAND or any other world, and may be given as --world instead.
The exit code is 1 if the environment breaks the contract.`,
		Example: `  nrm check-env --adapter > nrm_gym.py
  nrm check-env 'exec:python3 nrm_gym.py my_env.py:MyEnv'
  nrm check-env 'exec:./my-simulator' 'F(key & F door)'`,
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
			if len(args) == 0 && o.world.arg == "" {
				return completeWorld(cmd, args, typed)
			}
			return completeTasks(cmd, args, typed)
		},
		RunE: o.run,
	}
	o.tasks.bind(cmd)
	o.world.bind(cmd, "the `WORLD` to test, in place of the first argument")
	flags := cmd.Flags()
	bindEpisodeReward(cmd, &o.reward)
	bindEnd(cmd, &o.end)
	flags.IntVar(&o.steps, "steps", 5000, "about how many steps to play, each time")
	flags.BoolVar(&o.adapter, "adapter", false, "print the Python adapter for Gymnasium environments, and test nothing")
	return cmd
}

func (o *checkEnvOptions) run(cmd *cobra.Command, args []string) error {
	if o.adapter {
		return emit(cmd, map[string]string{"adapter": python.Adapter}, func(w io.Writer) { fmt.Fprint(w, python.Adapter) })
	}
	if o.world.arg == "" && len(args) > 0 {
		o.world.arg, args = args[0], args[1:]
	}
	if o.world.arg == "" {
		return errors.New("no environment: give one such as 'exec:python3 nrm_gym.py my_env.py:MyEnv'")
	}
	var all []*tasks.Task
	if len(args)+len(o.tasks.files) > 0 {
		var err error
		if all, err = o.tasks.read(args); err != nil {
			return err
		}
	}
	env, err := envs.Load(cmd.Context(), o.world.arg)
	if err == nil {
		env, err = envs.WithData(env, o.world.data)
	}
	if err != nil {
		return err
	}
	alphabet, err := tasks.Alphabet(o.tasks.symbols, env.Symbols(), all...)
	if err != nil {
		return err
	}
	assumed := cmp.Or(o.reward, automaton.Progress)
	rewards := automaton.FormOrder(assumed)
	if !slices.ContainsFunc(all, func(task *tasks.Task) bool { return task.Formula != nil }) {
		rewards = []automaton.Reward{o.reward}
	}
	forms, err := automaton.Forms(rewards, func(reward automaton.Reward) ([]*automaton.Machine, error) { return o.compile(all, alphabet, reward) })
	if err != nil {
		return err
	}
	if custom, ok := env.(*envs.Custom); ok {
		env = custom.WithCompiler(func(symbols []string) ([]*automaton.Machine, error) { return o.compile(all, symbols, assumed) })
	}
	report, err := envs.CheckForms(cmd.Context(), env, forms, o.reward != "", o.steps)
	if err != nil {
		return err
	}
	result := checkEnvResult{OK: report.Violation == "", World: env.Name(), Gives: "symbols", Report: report, symbols: env.Symbols(), hasTask: len(all) > 0}
	if result.symbols == nil {
		result.Gives = "rewards"
	} else if report.Spec.OwnRewards {
		result.Gives = "rewards and symbols"
	}
	if err := emit(cmd, result, result.print); err != nil || result.OK {
		return err
	}
	return errFinding
}

// compile returns the machines of some tasks, with a reward for those that are formulas.
func (o *checkEnvOptions) compile(all []*tasks.Task, symbols []string, reward automaton.Reward) (machines []*automaton.Machine, err error) {
	for _, task := range all {
		own := reward
		if task.Formula == nil {
			own = o.reward
		}
		machine, err := task.WithEnd(o.end).Machine(symbols, own)
		if err != nil {
			return nil, err
		}
		machines = append(machines, machine)
	}
	return machines, nil
}

func (r checkEnvResult) print(w io.Writer) {
	const rewardsListed, symbolsListed = 12, 40
	fmt.Fprintf(w, "Observations  %s\nActions       %s\n", r.Spec.DescribeObservations(), r.Spec.DescribeActions())
	fmt.Fprintf(w, "Horizon       %d\nGives         %s\n", r.Spec.Horizon, r.Gives)
	if r.Steps > 0 {
		fmt.Fprintf(w, "Random play   %d steps in %d episodes", r.Steps, r.Episodes)
		if r.hasTask {
			fmt.Fprintf(w, ", %d of them successes", r.Successes)
		}
		fmt.Fprintf(w, "; %.0f steps a second\n", r.StepsPerSecond)
		var counts []string
		for _, symbol := range r.symbols[:min(len(r.symbols), symbolsListed)] {
			counts = append(counts, fmt.Sprintf("%s %d", symbol, r.Symbols[symbol]))
		}
		if more := len(r.symbols) - symbolsListed; more > 0 {
			counts = append(counts, fmt.Sprintf("and %d more", more))
		}
		if counts != nil {
			fmt.Fprintf(w, "Symbols met   %s\n", strings.Join(counts, ", "))
		}
		if n := len(r.Rewards); n > rewardsListed {
			fmt.Fprintf(w, "Rewards       many different ones, from %.6g to %.6g\n", r.Rewards[0], r.Rewards[n-1])
		} else if r.hasTask || r.Spec.OwnRewards {
			fmt.Fprintf(w, "Rewards       %s\n", strings.Trim(fmt.Sprintf("%.6g", r.Rewards), "[]"))
		}
		if r.RewardModel != nil {
			fmt.Fprintf(w, "They fit      %s\n", describeFit(r.Reward, r.RewardModel))
		}
		if r.Undecided != nil {
			fmt.Fprintf(w, "              Random play does not rule out the %s reward, so training goes on fitting the form.\n", words.List(automaton.RewardNames(r.Undecided), "or"))
		}
	}
	for _, warning := range r.Warnings {
		fmt.Fprintf(w, "Warning: %s.\n", warning)
	}
	for _, note := range r.Notes {
		fmt.Fprintf(w, "Note: %s.\n", note)
	}
	switch {
	case r.OK && r.Deterministic:
		fmt.Fprintln(w, "Passed: it keeps to the contract, and each episode came out the same when played again.")
	case r.OK:
		fmt.Fprintln(w, "Passed: it keeps to the contract.")
	default:
		fmt.Fprintln(w, "Failed:", r.Violation)
	}
}
