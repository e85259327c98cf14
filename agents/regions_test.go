package agents

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nrm/nrm/agents/aids"
	"github.com/nrm/nrm/agents/diagnose"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/ltlf"
	"github.com/nrm/nrm/rscheck"
	"github.com/nrm/nrm/tasks"
)

// cart is a point on a line, seen with its velocity and two floats of noise. A region is only ever entered while moving into it.
type cart struct {
	x, velocity float32
	rng         *rand.Rand
}

func (c *cart) Reset(_ int, seed uint64, obs []byte) error {
	c.rng = rand.New(rand.NewPCG(seed, 0))
	c.x, c.velocity = c.rng.Float32()-0.5, 0
	showCart(obs, c.rng.Float32(), c.x, c.velocity, c.rng.Float32())
	return nil
}

func (c *cart) Step(action int, obs []byte) (result envs.Result, _ error) {
	c.velocity = float32(2*action-1) * (0.2 + 0.2*c.rng.Float32())
	c.x = min(max(c.x+c.velocity, -2.5), 2.5)
	showCart(obs, c.rng.Float32(), c.x, c.velocity, c.rng.Float32())
	if c.x > 1 {
		result.Symbol = "east"
	} else if c.x < -1 {
		result.Symbol = "west"
	}
	return result, nil
}

// showCart puts the floats in the range that randomFrame has.
func showCart(obs []byte, floats ...float32) {
	for i, x := range floats {
		envs.PutFloats(obs[4*i:], 30+5*x)
	}
}

// cartTrainer returns a small trainer that has played enough rounds to enter each region a few hundred times.
func cartTrainer(without ...string) (*Trainer, envs.Source) {
	world := orPanic(envs.NewCustom("cart", envs.Spec{Floats: 4, Actions: 2, Horizon: 60}, []string{"east", "west"}, func() (envs.Env, error) { return &cart{}, nil }))
	machines := []*automaton.Machine{orPanic(orPanic(tasks.Parse("F(east & F west)", ltlf.Default)).Machine(world.Symbols(), ""))}
	source, s := orPanic(world.Source(machines, envs.Pixels)), DefaultSettings("", "")
	s.Without = without
	return playRounds(orPanic(NewTrainer(source, machines, s)), 12), source
}

// misreadFarFromPlay counts the mistakes on 600 frames. Play never shows such values of the other floats, and the atoms do not depend on them.
func misreadFarFromPlay(a *Agent) (wrong int) {
	rng, obs := rand.New(rand.NewPCG(1, 1)), make([]byte, 16)
	for range 200 {
		for i, want := range []string{"west", automaton.Empty, "east"} {
			showCart(obs, 3*rng.Float32()-1, 1.5*float32(i-1), 2*rng.Float32()-1, 3*rng.Float32()-1)
			if a.Symbols()[vec.Argmax(orPanic(a.Read(obs)))] != want {
				wrong++
			}
		}
	}
	return wrong
}

func TestRewardsAloneCarryARegionPastItsEdge(t *testing.T) {
	t.Parallel()
	trainer, source := cartTrainer()
	d := orPanic(trainer.Agent().Diagnose(t.Context(), source, DiagnoseOptions{Frames: DiagnosisFrames}))
	if d.Verdict != rscheck.Grounded || d.Accuracy < 0.98 || d.Labels != 0 || !slices.Equal(d.Regions, []string{"east", "west"}) {
		t.Errorf("it is %s, with the regions %v and the figures %v", d.Verdict, d.Regions, d.Atoms)
	}
	resumed := orPanic(Resume(t.Context(), bytes.NewReader(saved(trainer.Save)), source))
	if wrong := misreadFarFromPlay(resumed.Agent()); wrong > 0 {
		t.Errorf("once stored, it misreads %d frames far from those of play", wrong)
	}
	if !bytes.Equal(saved(playRounds(trainer, 6).Save), saved(playRounds(resumed, 6).Save)) {
		t.Error("a resumed run goes otherwise")
	}
}

func TestRepairCarriesARegionPastItsEdge(t *testing.T) {
	if testing.Short() {
		t.Skip("trains and repairs")
	}
	t.Parallel()
	trainer, source := cartTrainer(aids.Regions)
	a := trainer.Agent()
	before := orPanic(a.Diagnose(t.Context(), source, DiagnoseOptions{Frames: DiagnosisFrames}))
	orPanic(a.Repair(t.Context(), source, diagnose.RepairOptions{Budget: 10, Context: true}))
	after := orPanic(a.Diagnose(t.Context(), source, DiagnoseOptions{Frames: DiagnosisFrames}))
	if before.Verdict == rscheck.Grounded || after.Verdict != rscheck.Grounded || after.Accuracy < 0.98 {
		t.Errorf("10 labels took it from %v to %v", before.Atoms, after.Atoms)
	}
	if wrong := misreadFarFromPlay(a); wrong > 0 {
		t.Errorf("it misreads %d frames far from those of play", wrong)
	}
}

// No reward checks east once the cart has been there, so only a label can say that it ends.
func TestALabelOverrulesARegion(t *testing.T) {
	if testing.Short() {
		t.Skip("trains and repairs")
	}
	t.Parallel()
	trainer, source := cartTrainer()
	a, obs := trainer.Agent(), make([]byte, 16)
	showCart(obs, 0.5, 2.4, 0.3, 0.5)
	read := func() string { return a.Symbols()[vec.Argmax(orPanic(a.Read(obs)))] }
	before := read()
	orPanic(a.Repair(t.Context(), source, diagnose.RepairOptions{Given: []Label{{Symbol: automaton.Empty, Obs: obs}}, Context: true}))
	if before != "east" || read() != automaton.Empty {
		t.Errorf("the labelled frame was read as %s, and is now read as %s", before, read())
	}
}

func TestEachAidForAGrounderOfFloatsChangesIt(t *testing.T) {
	world := orPanic(envs.NewCustom("cart", envs.Spec{Floats: 4, Actions: 2, Horizon: 20}, []string{"east", "west"}, func() (envs.Env, error) { return &cart{}, nil }))
	machines := []*automaton.Machine{orPanic(orPanic(tasks.Parse("F east", ltlf.Default)).Machine(world.Symbols(), ""))}
	train := func(without ...string) []float32 {
		s := small("")
		s.Without = without
		trainer := orPanic(NewTrainer(orPanic(world.Source(machines, envs.Pixels)), machines, s))
		return playRounds(trainer, 6).Agent().model.Grounders[0].Weights.Vector()
	}
	for _, aid := range []string{aids.Edges, aids.Thresholds} {
		if slices.Equal(train(), train(aid)) {
			t.Errorf("%s changes nothing", aid)
		}
	}
}
