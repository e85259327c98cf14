package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/internal/app/run"
)

func init() { register(newEval) }

func newEval() *cobra.Command {
	var f runFlags
	var episodes int
	var mixture bool
	var without []string
	cmd := &cobra.Command{
		Use:     "eval RUN [TASK...]",
		GroupID: groupAgents,
		Short:   "Measure a trained agent on fresh episodes",
		Long: `Play fresh episodes in which the agent gets observations alone: no rewards, no
symbols, and layouts from seeds that training never uses.

` + otherTasksHelp,
		Example: `  nrm eval runs/first
  nrm eval runs/letters 'F(a & (!b U c)) & F d'
  nrm eval runs/letters --sample order:conjuncts=12
  nrm eval runs/first --episodes 10000 --seed 7 --json`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			f.other.args, f.other.Factored = args[1:], true
			t, err := f.open(cmd.Context(), args[0])
			if err == nil {
				err = t.agent.DropAids(without...)
			}
			if err == nil && mixture {
				err = t.agent.Mix(cmd.Context(), t.source, f.seed)
			}
			if err != nil {
				return err
			}
			evaluation, err := t.agent.Evaluate(cmd.Context(), t.source, episodes, f.seed)
			if err != nil {
				return err
			}
			return emit(cmd, evaluation, func(w io.Writer) { printEvaluation(w, t.Run, evaluation) })
		},
	}
	f.bind(cmd)
	f.other.bind(cmd)
	cmd.Flags().IntVar(&episodes, "episodes", agents.ConfirmEpisodes, "the number of episodes of each task")
	cmd.Flags().StringSliceVar(&without, "without", nil, "play without these `AIDS`, such as shield or temperature")
	completeFrom(cmd, "without", agents.Aids())
	bindMixture(cmd, &mixture)
	return cmd
}

func printEvaluation(w io.Writer, r *run.Run, e agents.Evaluation) {
	lines := []string{fmt.Sprintf("%.1f%% of %s fresh episodes", 100*e.Success, thousands(e.Episodes))}
	if len(e.TaskSuccess) > 1 {
		lines[0] += " of the hardest task"
		for i, task := range r.Tasks {
			lines = append(lines, fmt.Sprintf("  %5.1f%%  %s", 100*e.TaskSuccess[i], task.Name))
		}
	}
	field(w, "Success", lines...)
	if e.Laps != nil {
		field(w, "Laps", fmt.Sprintf("%.1f in an episode, on average", *e.Laps))
	}
	if e.MeanSteps != nil && r.Machines[0].End == "" {
		steps := fmt.Sprintf("%.1f to succeed, on average", *e.MeanSteps)
		if e.OptimalSteps != nil {
			steps += fmt.Sprintf("; the fewest possible is %.1f", *e.OptimalSteps)
		}
		field(w, "Steps", steps)
	}
	if e.RewardAccuracy != nil {
		field(w, "Belief", fmt.Sprintf("right about the reward on %.1f%% of steps", 100**e.RewardAccuracy))
	}
}
