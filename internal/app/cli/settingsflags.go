package cli

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/neural/networks"
	"github.com/nrm/nrm/rl"
	"github.com/nrm/nrm/tasks"
)

// settingsFlags returns a flag for each setting, which writes to s and defaults to what s holds.
func settingsFlags(s *agents.Settings) *pflag.FlagSet {
	f := pflag.NewFlagSet("settings", pflag.ContinueOnError)
	f.SortFlags = false
	f.StringVar(&s.Sample, "sample", s.Sample, "draw a new task for each episode, from a `SAMPLER`: "+sampleHelp())
	f.StringArrayVar(&s.HoldOut, "hold-out", s.HoldOut, "with --sample, draw no task that is equivalent to this `FORMULA`; it may be repeated")
	f.StringVar(&s.Agent, "agent", s.Agent, "the `KIND` of agent: "+strings.Join(agents.Kinds(), ", "))
	f.StringVar(&s.Algo, "algo", s.Algo, "the `ALGORITHM` that trains the policy: "+strings.Join(rl.Algorithms, ", ")+" (default: what suits the world)")
	f.Lookup("algo").DefValue = ""
	f.StringVar(&s.Network, "network", s.Network, "the `NETWORK` that reads pixels: "+strings.Join(agents.Networks(), ", "))
	f.StringVar(&s.Encoder, "encoder", s.Encoder, "the `ENCODER` of the patches network: "+strings.Join(networks.Encoders(), ", ")+" (default: what suits the frames)")
	f.StringVar(&s.Reads, "reads", s.Reads, "`WHAT` the grounder is shown: frame, or transition for the frame before, the action and the frame after (default: frame, unless training finds that too little)")
	f.StringVar(&s.Loss, "loss", s.Loss, "the `LOSS` by which the grounder learns from rewards: "+strings.Join(agents.Losses(), ", "))
	f.StringSliceVar(&s.Mitigate, "mitigate", s.Mitigate, "the `NAMES` of mitigations, which combine: "+strings.Join(agents.Mitigations(), ", "))
	f.StringVar(&s.Preset, "preset", s.Preset, "the `PRESET` of training aids: default has all, and plain none")
	f.StringSliceVar(&s.Without, "without", s.Without, "the `AIDS` to turn off: "+strings.Join(agents.Aids(), ", "))
	f.Float64Var(&s.EnvReward, "env-reward", s.EnvReward, "also pay the policy `W` times the environment's own reward, where the task's success pays 1")
	f.IntVar(&s.Labels, "labels", s.Labels, "with --mitigate labels, have the world label `N` frames in all (default: one of each symbol)")
	f.BoolVar(&s.FineTune, "fine-tune", s.FineTune, "let the grounder from --grounder go on learning")
	f.Uint64Var(&s.Seed, "seed", s.Seed, "the seed: it gives the same weights on any number of cores")
	f.IntVar(&s.Steps, "steps", s.Steps, "learn from at most `N` steps; without --until, train until they are used")
	f.Float64Var(&s.Until, "until", s.Until, "stop once fresh episodes confirm a success rate of `P`")
	f.StringVar(&s.Time, "time", s.Time, "stop as --steps does once the run has taken this `TIME`, such as 10m, and then evaluate")
	f.IntVar(&s.EvalEvery, "eval-every", s.EvalEvery, "`STEPS` between the points of the evaluation curves (default: by their cost; -1 for none)")
	f.StringSliceVar(&s.Callbacks, "callback", s.Callbacks, "the `NAMES` of training callbacks that this program has registered: "+strings.Join(agents.Callbacks(), ", "))
	f.Lookup("callback").Hidden = len(agents.Callbacks()) == 0

	f.IntVar(&s.Envs, "envs", s.Envs, "episodes played side by side")
	f.IntVar(&s.Shards, "shards", s.Shards, "parts that the work is cut into: the most cores that each learner uses")
	f.IntVar(&s.Rollout, "rollout", s.Rollout, "steps of each episode between updates")
	f.IntVar(&s.Epochs, "epochs", s.Epochs, "passes over each rollout")
	f.IntVar(&s.Minibatches, "minibatches", s.Minibatches, "gradient steps in each pass")
	f.Float64Var(&s.LearningRate, "learning-rate", s.LearningRate, "the policy's learning rate")
	f.Float64Var(&s.Gamma, "gamma", s.Gamma, "the discount")
	f.Float64Var(&s.Lambda, "lambda", s.Lambda, "the decay of generalised advantage estimation")
	f.Float64Var(&s.Clip, "clip", s.Clip, "PPO's clipping range")
	f.Float64Var(&s.EntropyBonus, "entropy-bonus", s.EntropyBonus, "weight of the policy's entropy")
	f.Float64Var(&s.ValueWeight, "value-weight", s.ValueWeight, "weight of the value loss")
	f.IntVar(&s.BatchSize, "batch-size", s.BatchSize, "transitions in a gradient step of sac and dqn")
	f.Float64Var(&s.UpdateRatio, "update-ratio", s.UpdateRatio, "gradient steps of sac and dqn for each step played")
	f.IntVar(&s.ReturnSteps, "return-steps", s.ReturnSteps, "rewards that a target of sac and dqn adds up before it bootstraps")
	f.IntVar(&s.ReplaySteps, "replay-steps", s.ReplaySteps, "the most steps that sac and dqn keep to replay")
	f.IntVar(&s.ReplayMiB, "replay-mib", s.ReplayMiB, "the most MiB of memory that those steps take")
	f.IntVar(&s.Features, "features", s.Features, "numbers kept of each patch (0 suits it to the alphabet)")
	f.IntVar(&s.Hidden, "hidden", s.Hidden, "width of the policy's hidden layers")
	f.Float64Var(&s.Temperature, "temperature", s.Temperature, "divides the action logits outside training")
	f.Float64Var(&s.FailureWeight, "failure-weight", s.FailureWeight, "scales what the policy is charged for failing, until it masters the task")
	f.Float64Var(&s.Advice, "advice", s.Advice, "weight of imitating the teacher, where frames recur exactly")
	f.IntVar(&s.GrounderSteps, "grounder-steps", s.GrounderSteps, "the grounder's gradient steps after each rollout, until it fits")
	f.Float64Var(&s.GrounderLearningRate, "grounder-learning-rate", s.GrounderLearningRate, "the grounder's learning rate")
	f.Float64Var(&s.MitigationWeight, "mitigation-weight", s.MitigationWeight, "scales the terms that mitigations add to the grounder's loss")
	f.IntVar(&s.MaxStates, "max-states", s.MaxStates, "the most states of a machine that flnrm learns")
	f.IntVar(&s.MaxSymbols, "max-symbols", s.MaxSymbols, "the most symbols that flnrm learns")
	return f
}

func sampleHelp() string {
	return strings.Join(tasks.Samplers(), ", ") + "; parameters go as in order:depth=1-3,conjuncts=2"
}

// bindSettings adds the settings' flags to a command. The function that it returns
// gives the defaults for the chosen agent, algorithm and sampler, changed by the flags given.
func bindSettings(cmd *cobra.Command) func() (agents.Settings, error) {
	given := agents.DefaultSettings("", "")
	cmd.Flags().AddFlagSet(settingsFlags(&given))
	completeFrom(cmd, "sample", tasks.Samplers())
	completeFrom(cmd, "agent", agents.Kinds())
	completeFrom(cmd, "algo", rl.Algorithms)
	completeFrom(cmd, "network", agents.Networks())
	completeFrom(cmd, "encoder", networks.Encoders())
	completeFrom(cmd, "reads", agents.Readings())
	completeFrom(cmd, "preset", agents.Presets())
	completeFrom(cmd, "without", agents.Aids())
	completeFrom(cmd, "callback", agents.Callbacks())
	completeFrom(cmd, "loss", agents.Losses())
	completeFrom(cmd, "mitigate", agents.Mitigations())
	return func() (s agents.Settings, err error) {
		s = agents.SampledSettings(given.Agent, given.Algo, given.Sample)
		settingsFlags(&s).VisitAll(func(f *pflag.Flag) {
			if typed := cmd.Flags().Lookup(f.Name); typed.Changed && err == nil {
				err = f.Value.Set(typed.Value.String())
			}
		})
		s.Mitigate, s.Without, s.Callbacks, s.HoldOut = given.Mitigate, given.Without, given.Callbacks, given.HoldOut // A list's text form does not read back.
		return s, err
	}
}

func completeFrom(cmd *cobra.Command, flag string, values []string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}
