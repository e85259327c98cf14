package agents

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/nrm/nrm/agents/diagnose"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/ltlf"
	"github.com/nrm/nrm/rscheck"
	"github.com/nrm/nrm/tasks"
)

func copyOf(a *Agent) *Agent { return orPanic(Load(bytes.NewReader(saved(a.Save)))) }

// figure13 returns a copy of the trained's agent that reads pickaxe and gem swapped, or rightly.
func figure13(t *testing.T, swapped bool) *Agent {
	c := swapping(t)
	a := copyOf(c.trainer.Agent())
	if isSwapped := c.diagnose(a).Mapping[gem] == pickaxe; isSwapped != swapped {
		from := []int{gem, lava, door, pickaxe, empty}
		if err := keepPolicyStates(context.Background(), a, from, nil); err != nil {
			panic(err)
		}
		a.model.Grounders[0].Adopt(a.model.Grounders[0], from)
	}
	return a
}

func TestRepairUndoesASwapAndTheAgentActsAsBefore(t *testing.T) {
	c, ctx := swapping(t), context.Background()
	want := orPanic(c.trainer.Agent().Evaluate(ctx, c.game, 100, 0))
	for _, swapped := range []bool{true, false} {
		a := figure13(t, swapped)
		repair := orPanic(a.Repair(ctx, c.game, diagnose.RepairOptions{Budget: 3}))
		a = copyOf(a)
		if d := c.diagnose(a); d.Verdict != rscheck.Grounded || d.Labels != 1 || !repair.Complete() || (len(repair.Renamed) == 2) != swapped {
			t.Errorf("swapped %v: %+v after %v", swapped, d.Grounding, repair.Renamed)
		}
		if got := orPanic(a.Evaluate(ctx, c.game, 100, 0)); got.Success != want.Success || *got.MeanSteps != *want.MeanSteps {
			t.Errorf("swapped %v: success %g in %g steps, and before %g in %g", swapped, got.Success, *got.MeanSteps, want.Success, *want.MeanSteps)
		}
		if err := a.Mix(t.Context(), nil, 0); err != nil || c.diagnose(a).Reported.Entropy()[gem] > 0.2 {
			t.Errorf("the mixture still doubts a symbol that a label has settled (%v)", err)
		}
	}
}

func TestRepairAsksALabellerAndNotTheWorld(t *testing.T) {
	c := swapping(t)
	for answers, want := range map[string]string{
		"":        "0 labels, unsure of [pickaxe gem], contradicted false",
		",,gem":   "1 labels, unsure of [], contradicted false",
		"lava":    "1 labels, unsure of [], contradicted true",
		"emerald": `unknown symbol "emerald"`,
	} {
		left := strings.Split(answers, ",")
		repair, err := figure13(t, true).Repair(context.Background(), lying(c.game), diagnose.RepairOptions{Budget: 3, Labeller: func([]byte) (answer string, _ error) {
			if len(left) == 0 {
				return "", io.EOF
			}
			answer, left = left[0], left[1:]
			return answer, nil
		}})
		if got := fmt.Sprintf("%d labels, unsure of %v, contradicted %v: %v", len(repair.Labels), repair.Unsure, repair.Contradicted, err); !strings.Contains(got, want) {
			t.Errorf("answers %q gave %s, want %s", answers, got, want)
		}
	}
}

func TestRepairSaysWhenACollapseNeedsMore(t *testing.T) {
	c := collapsing(t)
	// The likelihood wavers between door and gem, and abduction settles on one. Contrastive learning parts them.
	for method, want := range map[string][][]string{"likelihood": {{"door", "gem"}}, "abduction": {{"door", "gem"}}, "contrastive": {}} {
		a := c.retrain(method).after(fittingSteps).agent
		repair := orPanic(a.Repair(context.Background(), c.game, diagnose.RepairOptions{Budget: 20}))
		if grounded := c.diagnose(a).Verdict == rscheck.Grounded; !reflect.DeepEqual(repair.Collapsed, want) || grounded != repair.Complete() {
			t.Errorf("%s: collapsed %v with %d labels, and grounded is %v", method, repair.Collapsed, len(repair.Labels), grounded)
		}
	}
}

func transfer(a *Agent, to setup) rscheck.Breakage {
	breakage, _, err := orPanic(a.Grounder()).Transfer(context.Background(), to.machines, to.World())
	return orPanic(breakage, err)
}

func TestTransferMatchesSymbolsByNameAndIsAudited(t *testing.T) {
	ctx, donor := context.Background(), figure13(t, false)
	world := orPanic(envs.LoadWorld("wilds"))
	move := func(formula string, fineTune bool, symbols ...string) (*Trainer, setup, error) {
		machines := []*automaton.Machine{orPanic(orPanic(tasks.Parse(formula, ltlf.Default)).Machine(symbols, ""))}
		game, s := setup{orPanic(envs.NewGame(world, machines, envs.Pixels)), machines}, small("nrm")
		s.Seed, s.FineTune = 5, fineTune
		trainer, err := NewTrainerWith(t.Context(), game, machines, s, orPanic(LoadGiven(saved(Given{Grounder: orPanic(donor.Grounder())}.Save))))
		return trainer, game, err
	}
	for _, fineTune := range []bool{false, true} {
		symbols := []string{"empty", "gem", "door", "pickaxe", "lava", "key"}
		if _, _, err := move("F gem", false, symbols...); err == nil || !strings.Contains(err.Error(), "never learned the symbol key") {
			t.Errorf("a frozen grounder with a new symbol: %v", err)
		}
		if !fineTune {
			symbols = symbols[:5]
		}
		trainer, game, err := move("F(pickaxe & F gem)", fineTune, symbols...)
		if err != nil {
			t.Fatal(err)
		}
		a := trainer.Agent()
		if d := (trained{game: game}).diagnose(a); d.Verdict != rscheck.Grounded {
			t.Errorf("fine-tuned %v: %+v", fineTune, d.Grounding)
		}
		before := a.model.Grounders[0].Weights.Vector()
		if playRounds(trainer, 8); slices.Equal(before, a.model.Grounders[0].Weights.Vector()) == fineTune || copyOf(a).Frozen() == fineTune {
			t.Errorf("fine-tuned %v, but the grounder says otherwise", fineTune)
		}
		if b := transfer(donor, game); b.Example == nil || b.Example[1] != 3 {
			t.Errorf("the audit missed the swap: %+v", b)
		}
	}
	target := setUp("wilds", envs.Pixels, "", "F(pickaxe & F gem)")
	orPanic(donor.Repair(ctx, swapping(t).game, diagnose.RepairOptions{Budget: 3}))
	if b := transfer(donor, target); b.Example != nil {
		t.Errorf("a repaired grounder is said to break by %v", b.Example)
	}
}

func TestAFrozenSwapShowsItsHarmAndCanBeRepaired(t *testing.T) {
	ctx, game, s := context.Background(), setUp("wilds", envs.Pixels, "", "F(pickaxe & F gem) & G !lava"), DefaultSettings("", "")
	s.Steps = 10_000
	trainer := orPanic(NewTrainerWith(t.Context(), game, game.machines, s, Given{Grounder: orPanic(figure13(t, true).Grounder())}))
	harmed := orPanic(trainer.Train(ctx, nil))
	orPanic(trainer.Agent().Repair(ctx, game, diagnose.RepairOptions{Budget: 3}))
	if repaired := orPanic(trainer.Agent().Evaluate(ctx, game, 200, 0)); harmed.Success > 0.7 || repaired.Success < 0.85 {
		t.Errorf("success %g when swapped, and %g when repaired", harmed.Success, repaired.Success)
	}
}

func TestCompareFindsASwapWithNoLabels(t *testing.T) {
	right, source := figure13(t, false), lying(swapping(t).game)
	if c := orPanic(Compare(context.Background(), source, 0, right, orPanic(figure13(t, true).Grounder()))); !slices.Equal(c.Disputed, []string{"gem", "pickaxe"}) {
		t.Errorf("disputed %v", c.Disputed)
	}
	if c := orPanic(Compare(context.Background(), source, 0, right, orPanic(right.Grounder()))); len(c.Disputed) > 0 || c.Agreement != 1 {
		t.Errorf("an agent disputes %v with itself", c.Disputed)
	}
}
