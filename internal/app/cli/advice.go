package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nrm/nrm/agents/diagnose"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/app/run"
	"github.com/nrm/nrm/internal/words"
	"github.com/nrm/nrm/rscheck"
	"github.com/nrm/nrm/tasks"
)

// advise says what to do about a diagnosis.
func advise(r *run.Run, d *run.Diagnosis) []string {
	switch frozen := r.Grounder != "" && !r.Settings.FineTune; {
	case d.Verdict == rscheck.Grounded:
		return []string{"Nothing to repair. To use this grounder on another task:", "nrm train TASK --grounder " + shellWord(r.Dir)}
	case d.HasCause(diagnose.Unreadable):
		return unreadableAdvice(r, d.Cause)
	case d.HasCause(diagnose.Unrewarded) && d.Verdict == rscheck.Unlearned && !frozen:
		return unrewardedAdvice(r, d)
	case d.HasCause(diagnose.Mismatch):
		return []string{mismatchAdvice}
	case d.HasCause(diagnose.Learning) && !frozen && hasRegions(r):
		return append(trainOnAdvice(r), "That sharpens the edges that rewards check. A few labels help with the rest of each region:", repairCommand(r, true))
	case d.HasCause(diagnose.Learning) && !frozen:
		return trainOnAdvice(r)
	case d.Kind == diagnose.Context || d.Verdict == rscheck.Unlearned && !frozen:
		return []string{"More training will not help, since the rewards already fit. A few labels of unchecked frames will:", repairCommand(r, true)}
	case d.Collapse > 0 && r.World == nil:
		return []string{"A few labels part symbols that have collapsed, by fine-tuning:", repairCommand(r, true)}
	case d.Collapse > 0:
		return collapseAdvice(r)
	}
	return []string{"A few labels undo a swap, with no retraining:", "nrm repair " + r.Args()}
}

const mismatchAdvice = "More training will not help. Change the task to say what the environment pays for, or let the task's machine pay in its place."

func trainOnAdvice(r *run.Run) []string {
	return []string{"It has not fitted its rewards yet, so train on:", trainOnCommand(r)}
}

// trainOnCommand returns the command that trains a run for as long again.
func trainOnCommand(r *run.Run) string {
	steps := r.Settings.Cap()
	if result, err := run.ReadResult(r.Dir); err == nil {
		steps = 2 * result.Steps
	}
	return fmt.Sprintf("%s --steps %d", r.ResumeCommand(), steps)
}

// repairCommand returns the command that repairs a run, and fine-tunes it if asked.
func repairCommand(r *run.Run, context bool) string {
	if context && r.World != nil {
		return "nrm repair " + r.Args() + " --context"
	}
	if context && hasRegions(r) {
		return fmt.Sprintf("nrm repair %s --labels %d", r.Args(), regionLabels)
	}
	return "nrm repair " + r.Args()
}

// regionLabels is the budget of labels that is advised where observations are floats.
const regionLabels = 40

func hasRegions(r *run.Run) bool {
	source, err := r.Source()
	return err == nil && r.Input(source.Spec()).FloatsAlone()
}

func unreadableAdvice(r *run.Run, c *diagnose.Cause) []string {
	if c.TransitionsHelp && !r.ReadsTransitions() {
		return []string{"The frame before and the action do show that, so train a grounder on those:", trainCommand(r, "reads") + " --reads transition"}
	}
	return []string{"Neither training nor labels will help. Add what decides " + words.Some(c.Atoms, "and") + " to the environment's observation."}
}

// unrewardedAdvice is for atoms that the tasks ignore, or whose rewards the policy has yet to find.
func unrewardedAdvice(r *run.Run, d *run.Diagnosis) []string {
	if slices.Contains(d.Unknown, d.Cause.Atoms[0]) {
		return []string{"No training on these tasks can teach that. A few labels can:", repairCommand(r, true)}
	}
	if r.Reward == automaton.Sparse && r.World != nil {
		return []string{"The policy has yet to find that reward. Pay for each subgoal:", trainCommand(r, "reward")}
	}
	return []string{"The policy has yet to find that reward. Labels teach the grounder without it, and then guide the policy:", labelledCommand(r)}
}

func collapseAdvice(r *run.Run) []string {
	return []string{"No renaming undoes a collapse. Train with labels, or with a task that `nrm audit` suggests:", labelledCommand(r)}
}

// labelledCommand returns the command that trains a run's tasks again, with labels.
func labelledCommand(r *run.Run) string {
	const labelsOfEach = 4
	return fmt.Sprintf("%s --mitigate labels --labels %d", trainCommand(r, ""), labelsOfEach*(len(r.Symbols())-len(r.Settings.UnmetSets)))
}

// trainCommand returns the command that trains a run's tasks again, with one key left to its default.
func trainCommand(r *run.Run, omitted string) string {
	keys, command := r.Keys().Essence(), "nrm train"
	listed := r.Tasks
	if r.Settings.Sample != "" {
		listed = nil // They are only examples.
	}
	for i, task := range listed {
		// A formula may have been typed in another dialect, and its text is in the default one.
		if r.Machines[i].HandWritten() || task.Source != "" || slices.Contains(tasks.Names(), task.Name) {
			command += " " + shellWord(task.Name)
		} else {
			command += " " + shellWord(task.Text)
		}
	}
	// The same world leads to the same further sets, which --symbols would pass off as met.
	if len(r.Settings.UnmetSets) == 0 && (r.World == nil || !slices.Equal(r.Symbols(), r.World.Symbols())) {
		command += " --symbols " + shellWord(strings.Join(r.Symbols(), ","))
	}
	command += " --world " + shellWord(r.WorldArg())
	for _, key := range []string{"sample", "data", "obs", "reward", "end", "network", "reads", "until"} {
		if value := keys.Text(key); value != "" && key != omitted {
			command += " --" + key + " " + shellWord(value)
		}
	}
	return command
}

// adviseOnData is advise for a run that learns from data.
func adviseOnData(r *run.Run, s run.Score) []string {
	switch d := s.Diagnosis; {
	case d == nil && s.Maps != "1":
		return []string{"It may have learned a shortcut. A few labels will tell, and undo it:", "nrm repair " + r.Args() + " --ask"}
	case d == nil || d.Verdict == rscheck.Grounded:
		return []string{"nrm predict " + shellWord(r.Dir) + " --data FILE.npz --out probabilities.npy"}
	case d.HasCause(diagnose.Unrewarded) && d.Verdict == rscheck.Unlearned:
		return []string{"Add episodes in which those atoms earn a reward, or ground it again with --mitigate labels."}
	case d.HasCause(diagnose.Mismatch):
		return []string{"More training will not help. Change the task to say what the data's rewards were paid for."}
	case d.Verdict == rscheck.Unlearned && !d.HasCause(diagnose.Unchecked):
		return trainOnAdvice(r)
	case d.Verdict == rscheck.Unlearned:
		return []string{"It fits nearly every label, so more training adds little. Ground it again with more data, or with --mitigate labels."}
	case d.Kind == diagnose.Context && r.Ground.Static == nil && !r.Ground.Verdicts:
		return []string{"More training will not help, since the rewards already fit. A few labels of unchecked frames will:", "nrm repair " + r.Args() + " --context"}
	case d.Kind == diagnose.Context:
		return []string{"More training will not help, since the labels already fit. Ground it again with --mitigate labels."}
	}
	return []string{"A few labels undo a shortcut:", "nrm repair " + r.Args()}
}
