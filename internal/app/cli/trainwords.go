package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/agents/diagnose"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/app/run"
	"github.com/nrm/nrm/internal/words"
	"github.com/nrm/nrm/neural"
	"github.com/nrm/nrm/rscheck"
)

func warnWithoutSIMD(w io.Writer) {
	if !neural.SIMD {
		field(w, "Warning", "This binary was built without SIMD, and trains several times slower. Rebuild it with",
			"`make build`, or with GOTOOLCHAIN=go1.27.3 GOEXPERIMENT=simd set.")
	}
}

// describeAids names the aids that are off, if any.
func describeAids(s agents.Settings) string {
	if s.Preset == agents.Plain {
		return ", with no training aid"
	} else if len(s.Without) > 0 {
		return ", without " + words.List(s.Without, "and")
	}
	return ""
}

// describeLearner names the algorithm, unless the kind of agent has its own, and any reward beside the task's.
func describeLearner(w io.Writer, s agents.Settings) {
	if s.HasOwnLearner() {
		return
	}
	text := s.Algo
	if s.EnvReward > 0 {
		text += fmt.Sprintf(", also paid %g × the environment's reward", s.EnvReward)
	}
	field(w, "Learner", text)
}

// describeFit names the form of some rewards, which hand-written machines lack, and says how they follow from it. The model is nil for exact ones.
func describeFit(form automaton.Reward, m *automaton.RewardModel) string {
	switch {
	case form == "":
		return m.String()
	case m == nil:
		return fmt.Sprintf("the %s reward", form)
	}
	return fmt.Sprintf("the %s reward: %v", form, m)
}

// describeRewards says how an environment's own rewards were found to follow from the machine's.
func describeRewards(form automaton.Reward, m *automaton.RewardModel, impossible int) []string {
	text := "the environment pays " + describeFit(form, m)
	if impossible == 0 {
		return []string{text}
	}
	return []string{text, fmt.Sprintf("%s of training did not fit the model of the time", counted(impossible, "episode"))}
}

// printOpening says what is about to be trained, and what its rewards cannot teach.
func printOpening(ctx context.Context, w io.Writer, r *run.Run) {
	warnWithoutSIMD(w)
	listed := r.Tasks
	if r.Settings.Sample != "" {
		listed = nil
		field(w, "Tasks", "a new one each episode, from the sampler "+r.Settings.Sample+", such as", r.Tasks[0].Text, r.Tasks[1].Text,
			fmt.Sprintf("Evaluations and audits are of %d such tasks.", len(r.Tasks)))
	}
	for i, task := range listed {
		text := task.Text
		if task.Name != text && !strings.ContainsAny(task.Name, " (&|") {
			text = task.Name + ": " + text
		}
		field(w, "Task", append([]string{fmt.Sprintf("%s  (%d states)", text, r.Machines[i].States())}, task.Notes...)...)
	}
	symbols := strings.Join(r.Symbols(), ", ")
	if r.Props {
		symbols = "every set of " + words.List(automaton.AtomsOf(r.Symbols()), "and")
	}
	field(w, "Symbols", symbols)
	world, warnings := run.PublicName(r.WorldArg()), []string(nil)
	if r.World != nil { // an outside environment's observations are its own
		world += fmt.Sprintf(", seen as %s", r.Obs)
		if r.Obs == envs.Pixels {
			warnings = r.World.Warnings()
		}
	}
	if r.FitsForm() {
		world += fmt.Sprintf(", with its own rewards, taken for the %s reward unless they fit another", r.Reward)
	} else if r.Reward != "" {
		world += fmt.Sprintf(", with the %s reward", r.Reward)
	}
	if end := r.Machines[0].End; end != "" {
		world += fmt.Sprintf(" and the end %s", end)
	}
	field(w, "World", append([]string{world}, warnings...)...)
	field(w, "Agent", fmt.Sprintf("%s, seed %d", r.Settings.Agent, r.Settings.Seed)+describeAids(r.Settings))
	describeLearner(w, r.Settings)
	printAudit(ctx, w, r)
	field(w, "Run", r.Dir)
	fmt.Fprintln(w)
}

// printClosing says how training went, and what to try next.
func printClosing(w io.Writer, r *run.Run, result run.Result) {
	label := "Solved"
	if !r.Settings.HasGoal() {
		label = "Trained"
	} else if !result.Solved {
		label = "Unsolved"
	}
	spent := fmt.Sprintf("after %s steps and %.1f s", thousands(result.Steps), result.Seconds)
	if result.EnvSteps > 0 {
		spent += fmt.Sprintf("; with evaluation, the environment took %s", thousands(result.EnvSteps))
	}
	field(w, label, spent)
	if result.Rewards != nil {
		field(w, "Rewards", describeRewards(r.Reward, result.Rewards, result.Impossible)...)
	}
	printEvaluation(w, r, result.Evaluation)
	if result.Diagnosis != nil {
		printVerdict(w, r, result.Diagnosis)
	}
	if r.Settings.LearnsMachine() {
		printLearned(w, r, result.Learned)
	}
	if result.Diagnosis != nil && result.HasCause(diagnose.Unreadable) {
		field(w, "Next", unreadableAdvice(r, result.Cause)...)
	} else if label == "Unsolved" {
		field(w, "Next", fmt.Sprintf("%s --until %g --steps %d", r.ResumeCommand(), r.Settings.Goal(), 2*max(r.Settings.Cap(), result.Steps)))
	} else if result.Diagnosis != nil && (result.Kind == diagnose.Context || result.Verdict == rscheck.Unlearned && result.HasCause(diagnose.Unchecked)) {
		field(w, "Next", repairCommand(r, true))
	} else {
		field(w, "Next", "nrm watch "+r.Args())
	}
}
