package agents

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/nrm/nrm/agents/aids"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/ltlf"
	"github.com/nrm/nrm/tasks"
)

// sampled returns a world with the examples of the mixed sampler.
func sampled(world string) setup {
	var formulas []string
	for _, task := range orPanic(orPanic(tasks.ParseSampler("mixed")).Examples(setUp(world, envs.Pixels, "", "true").World().Symbols(), 0)) {
		formulas = append(formulas, task.Name)
	}
	return setUp(world, envs.Pixels, "", formulas...)
}

func smallSampled(agent string) Settings {
	s := small(agent)
	s.Sample = "mixed"
	return s
}

func TestOnePolicyPlaysTasksThatItNeverSaw(t *testing.T) {
	game, s := sampled("wilds"), SampledSettings("", "", "mixed")
	s.Steps, s.EvalEvery = 80_000, -1
	agent, _ := trainUntil(t, game, s)
	var conjuncts []string
	for _, order := range []string{"gem door pickaxe", "door gem door", "pickaxe gem pickaxe", "door pickaxe gem", "gem pickaxe door", "pickaxe door gem"} {
		conjuncts = append(conjuncts, "F("+strings.ReplaceAll(order+" "+order, " ", " & F(")+"))))))")
	}
	for formula, factored := range map[string]bool{
		"figure13": false, "F(gem & F(door & F(gem & F pickaxe))) & G !lava": false, strings.Join(conjuncts, " & ") + " & G !lava": true,
	} {
		m := orPanic(orPanic(tasks.Parse(formula, ltlf.Default)).Factored(agent.Symbols(), ""))
		source := orPanic(envs.NewGame(game.World(), []*automaton.Machine{m}, envs.Pixels))
		e := orPanic(orPanic(agent.WithTasks(m)).Evaluate(t.Context(), source, 200, 0))
		if e.Success < 0.85 || factored != (m.Starts != nil) {
			t.Errorf("%s, in %d parts: success %.2f", formula, len(m.Starts), e.Success)
		}
	}
	if d := orPanic(agent.Diagnose(t.Context(), game, DiagnoseOptions{Frames: 50})); d.Verdict != "grounded" {
		t.Errorf("the verdict is %s", d.Verdict)
	}
	checkRepairHelps(t, agent, game, 0.8)
}

func TestEachSampledEpisodeHasATaskOfItsOwn(t *testing.T) {
	game, s := sampled("letters"), smallSampled("")
	trainer, distinct, episodes := playRounds(orPanic(NewTrainer(game, game.machines, s)), 20), map[string]bool{}, 0
	for e := range trainer.grounding.Buffer.All() {
		if distinct[fmt.Sprint(e.Machine.Arcs)], episodes = true, episodes+1; !e.Machine.Possible(e.Signals) {
			t.Errorf("an episode was paid by another machine than its own: %v", e.Trace)
		}
	}
	if episodes < 50 || len(distinct) < episodes*9/10 {
		t.Errorf("%d episodes had %d tasks", episodes, len(distinct))
	}
}

func TestSampledTrainingResumesToTheSameBits(t *testing.T) {
	for _, agent := range []string{"nrm", "oracle"} {
		game := sampled("wilds")
		unbroken := playRounds(orPanic(NewTrainer(game, game.machines, smallSampled(agent))), 7)
		resumed := orPanic(Resume(t.Context(), bytes.NewReader(saved(unbroken.Save)), game))
		if !bytes.Equal(saved(playRounds(resumed, 4).Save), saved(playRounds(unbroken, 4).Save)) {
			t.Errorf("a resumed %s agent went another way", agent)
		}
	}
}

func TestOnlyAnAgentOfSampledTasksTakesOthers(t *testing.T) {
	game, other := setUp("wilds", envs.Pixels, "", "figure13"), setUp("wilds", envs.Pixels, "", "paper2")
	agent := orPanic(NewTrainer(game, game.machines, small(""))).Agent()
	if _, err := agent.WithTasks(other.machines...); !errors.Is(err, ErrFixedTasks) {
		t.Errorf("another task: %v", err)
	}
	if _, err := agent.WithTasks(game.machines...); err != nil {
		t.Errorf("its own task: %v", err)
	}
	for _, kind := range []string{"lstm", "reactive", "flnrm", "qrm"} {
		if err := smallSampled(kind).Check(); err == nil || !strings.Contains(err.Error(), "sampled tasks") {
			t.Errorf("%s: %v", kind, err)
		}
	}
}

func TestSubgoalsChangeWhatIsLearned(t *testing.T) {
	game := sampled("wilds")
	train := func(without ...string) []float32 {
		s := smallSampled("")
		s.Without = without
		return weightsOf(playRounds(orPanic(NewTrainer(game, game.machines, s)), 10).Agent())
	}
	if slices.Equal(train(aids.Subgoals), train()) {
		t.Error("the aid changes nothing")
	}
}

func TestAHeldOutFormulaIsNeverDrawn(t *testing.T) {
	// The sampler writes this task with X, and as an Until.
	const heldOut = "F door & (!lava U (door & F gem))"
	game, wanted := sampled("wilds"), orPanic(ltlf.Parse(heldOut, ltlf.Default))
	machine := orPanic(ltlf.Machine(wanted, game.machines[0].Symbols, ""))
	count := func(holdOut ...string) (drawn int) {
		s := smallSampled("")
		s.HoldOut = holdOut
		trainer := orPanic(NewTrainer(game, game.machines, s))
		for seed := range uint64(3000) {
			if slices.Equal(orPanic(trainer.drawTask(seed)).Machine.Next, machine.Next) {
				drawn++
			}
		}
		return drawn
	}
	if usual, held := count(), count(heldOut); usual == 0 || held > 0 {
		t.Errorf("it is drawn %d times, and %d times when it is held out", usual, held)
	}
}
