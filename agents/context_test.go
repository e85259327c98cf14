package agents

import (
	"context"
	"io"
	"slices"
	"sync"
	"testing"

	"github.com/nrm/nrm/agents/diagnose"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/ltlf"
	"github.com/nrm/nrm/rscheck"
	"github.com/nrm/nrm/tasks"
)

// boots is a walk of six cells. The boots in the first look different on the step that finds them, and the last is the summit.
type boots struct{ x, worn int }

func (b *boots) Reset(_ int, seed uint64, obs []byte) error {
	*b = boots{x: 1 + int(seed%4)}
	b.look(obs)
	return nil
}

func (b *boots) Step(action int, obs []byte) (envs.Result, error) {
	if b.x = min(max(b.x+2*action-1, 0), 5); b.worn > 0 || b.x == 0 {
		b.worn++
	}
	b.look(obs)
	return envs.Result{Symbol: bootsSymbol(obs)}, nil
}

func (b *boots) look(obs []byte) {
	clear(obs)
	if obs[b.x] = 255; b.worn > 0 {
		obs[5+min(b.worn, 2)] = 255
	}
}

func bootsSymbol(obs []byte) string {
	if obs[5] > 0 {
		return "summit"
	} else if obs[6] > 0 || obs[7] > 0 {
		return "shod"
	}
	return automaton.Empty
}

func bootsTask(formula string) (envs.Source, []*automaton.Machine) {
	spec := envs.Spec{Height: 1, Width: 1, Channels: 8, Actions: 2, Horizon: 30}
	env := orPanic(envs.NewCustom("boots", spec, []string{"shod", "summit"}, func() (envs.Env, error) { return new(boots), nil }))
	machines := []*automaton.Machine{orPanic(orPanic(tasks.Parse(formula, ltlf.Default)).Machine(env.Symbols(), automaton.Distance))}
	return orPanic(env.Source(machines, envs.Pixels)), machines
}

var inBoots = sync.OnceValues(func() (envs.Source, *Agent) {
	source, machines := bootsTask("F(shod & F summit)")
	s := DefaultSettings("", "")
	s.Until = 0.95
	trainer := orPanic(NewTrainer(source, machines, s))
	orPanic(trainer.Train(context.Background(), nil))
	return source, trainer.Agent()
})

func TestDiagnoseNamesTheStateAndShowsTheFrames(t *testing.T) {
	const shod, empty = 0, 2
	source, a := inBoots()
	d := orPanic(a.Diagnose(t.Context(), source, DiagnoseOptions{Frames: 50, Examples: true}))
	at := slices.IndexFunc(d.States, func(r diagnose.StateReadings) bool { return r.Place == rscheck.Place{State: 1, Symbol: shod} })
	if d.Kind != diagnose.Context || !d.Played || len(d.States[at].Misreadings) != 1 || d.States[at].Misreadings[0].Checked {
		t.Fatalf("%s %s, by state %+v", d.Verdict, d.Kind, d.States)
	}
	mistakes := d.Examples.Mistakes(shod, 4)
	for _, f := range mistakes {
		if f.State != 1 || f.Read != empty || f.Obs[7] == 0 {
			t.Errorf("a mistake is %+v", f)
		}
	}
	if surest := d.Examples.Surest(shod); len(mistakes) == 0 || surest[0].Obs[6] == 0 {
		t.Errorf("%d mistakes, and the surest frame is %+v", len(mistakes), surest[0])
	}
}

func TestRepairOfContextTakesLabelsFromAnywhere(t *testing.T) {
	source, trained := inBoots()
	var given []Label
	for _, b := range []boots{{1, 2}, {2, 2}, {3, 2}, {4, 2}, {5, 0}, {4, 0}} {
		obs := make([]byte, 8)
		b.look(obs)
		given = append(given, Label{Symbol: bootsSymbol(obs), Obs: obs})
	}
	person := func(obs []byte) (string, error) { return bootsSymbol(obs), nil }
	for name, c := range map[string]struct {
		options  diagnose.RepairOptions
		grounded bool
	}{
		"the world":    {diagnose.RepairOptions{Budget: 20, Context: true}, true},
		"a person":     {diagnose.RepairOptions{Budget: 20, Context: true, Labeller: person}, true},
		"a folder":     {diagnose.RepairOptions{Given: given, Context: true}, true},
		"nobody":       {diagnose.RepairOptions{Budget: 20, Context: true, Labeller: func([]byte) (string, error) { return "", io.EOF }}, false},
		"passes":       {diagnose.RepairOptions{Budget: 20, Context: true, Labeller: func([]byte) (string, error) { return "", nil }}, false},
		"renaming too": {diagnose.RepairOptions{Budget: 20}, false},
	} {
		a := copyOf(trained)
		repair := orPanic(a.Repair(t.Context(), source, c.options))
		a = copyOf(a)
		d, success := orPanic(a.Diagnose(t.Context(), source, DiagnoseOptions{Frames: 200})), orPanic(a.Evaluate(t.Context(), source, 100, 0)).Success
		if (d.Verdict == rscheck.Grounded) != c.grounded || repair.Tuned != c.grounded || success < 0.95 || !repair.Complete() ||
			d.Labels != len(repair.Labels)+len(c.options.Given) || d.Labels > 12 {
			t.Errorf("%s: %s at %.2f, with success %g and %d labels: %+v", name, d.Verdict, d.Accuracy, success, d.Labels, repair)
		}
	}
}

// corridor has a, b and c in its cells, and moves on by one whatever the action.
type corridor struct{ x int }

func (c *corridor) Reset(_ int, _ uint64, obs []byte) error {
	c.x = 0
	clear(obs)
	return nil
}

func (c *corridor) Step(_ int, obs []byte) (envs.Result, error) {
	clear(obs)
	obs[c.x], c.x = 255, c.x+1
	return envs.Result{Symbol: "abc"[c.x-1 : c.x], Terminated: c.x == 3}, nil
}

// No c comes straight after a, so under this task its world lets a be read as empty. The task alone does not.
func TestPlayStandsForAWorldThatIsNoGrid(t *testing.T) {
	const a, empty = 0, 3
	spec := envs.Spec{Height: 1, Width: 1, Channels: 3, Actions: 2, Horizon: 5}
	env := orPanic(envs.NewCustom("corridor", spec, []string{"a", "b", "c"}, func() (envs.Env, error) { return new(corridor), nil }))
	machines := []*automaton.Machine{orPanic(orPanic(tasks.Parse("F(b & F c) & G(c -> !Y a)", ltlf.Default)).Machine(env.Symbols(), automaton.Sparse))}
	source := orPanic(env.Source(machines, envs.Pixels))
	agent := orPanic(NewTrainer(source, machines, small(""))).Agent()
	p := orPanic(renamingProblem(t.Context(), agent, source, 0))
	played, alone := orPanic(rscheck.Solve(t.Context(), p)).Shares(), orPanic(rscheck.Solve(t.Context(), rscheck.Problem{Machines: machines})).Shares()
	if played[a][empty] == 0 || alone[a][empty] > 0 {
		t.Errorf("a is read as %v in a repair's maps, and as %v in the task's", played[a], alone[a])
	}
}

func TestRepairOfContextSaysWhatIsLeft(t *testing.T) {
	source, trained := inBoots()
	stopped := orPanic(copyOf(trained).Repair(t.Context(), source, diagnose.RepairOptions{Budget: 3, Context: true}))
	if len(stopped.Labels) != 3 || stopped.Corrected == 0 || !stopped.Doubtful || !stopped.Spent {
		t.Errorf("with three labels: %+v", stopped)
	}
	obs := make([]byte, 8)
	(&boots{3, 2}).look(obs)
	if r := orPanic(copyOf(trained).Repair(t.Context(), source, diagnose.RepairOptions{Context: true, Given: []Label{{Symbol: "shod", Obs: obs}, {Symbol: "empty", Obs: obs}}})); !r.Contradicted {
		t.Errorf("with two labels of one frame: %+v", r)
	}
}

func TestAFrozenShortcutBreaksATransferAndCanBeRepairedThere(t *testing.T) {
	_, donor := inBoots()
	source, machines := bootsTask("F(shod & X(shod U summit))")
	s := DefaultSettings("", "")
	s.Steps = 6000
	trainer := orPanic(NewTrainerWith(t.Context(), source, machines, s, Given{Grounder: orPanic(donor.Grounder())}))
	broken := orPanic(trainer.Train(t.Context(), nil))
	orPanic(trainer.Agent().Repair(t.Context(), source, diagnose.RepairOptions{Budget: 20, Context: true}))
	if repaired := orPanic(trainer.Agent().Evaluate(t.Context(), source, 100, 0)); *broken.RewardAccuracy > 0.9 || *repaired.RewardAccuracy < 0.99 || repaired.Success < 0.95 {
		t.Errorf("before the repair %+v, and after %+v", broken, repaired)
	}
}

func TestRelianceIsOfTheGroundersOwnTasks(t *testing.T) {
	_, a := inBoots()
	for formula, want := range map[string]int{"F(shod & X(shod U summit))": 2, "F shod": 0} {
		_, machines := bootsTask(formula)
		if r, _, err := orPanic(a.Grounder()).Reliance(t.Context(), machines, nil); err != nil || len(r.Freedoms) != want {
			t.Errorf("%s relies on %v (%v)", formula, r.Freedoms, err)
		}
	}
}
