package agents

import (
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
	envs.PutFloats(obs, c.rng.Float32(), c.x, c.velocity, c.rng.Float32())
	return nil
}

func (c *cart) Step(action int, obs []byte) (result envs.Result, _ error) {
	c.velocity = float32(2*action-1) * (0.2 + 0.2*c.rng.Float32())
	c.x = min(max(c.x+c.velocity, -2.5), 2.5)
	envs.PutFloats(obs, c.rng.Float32(), c.x, c.velocity, c.rng.Float32())
	if c.x > 1 {
		result.Symbol = "east"
	} else if c.x < -1 {
		result.Symbol = "west"
	}
	return result, nil
}

func TestRepairCarriesARegionPastItsEdge(t *testing.T) {
	if testing.Short() {
		t.Skip("trains and repairs")
	}
	world := orPanic(envs.NewCustom("cart", envs.Spec{Floats: 4, Actions: 2, Horizon: 60}, []string{"east", "west"}, func() (envs.Env, error) { return &cart{}, nil }))
	machines := []*automaton.Machine{orPanic(orPanic(tasks.Parse("F(east & F west)", ltlf.Default)).Machine(world.Symbols(), ""))}
	source, s := orPanic(world.Source(machines, envs.Pixels)), DefaultSettings("", "")
	s.Steps = 30_000
	trainer := orPanic(NewTrainer(source, machines, s))
	orPanic(trainer.Train(t.Context(), nil))
	a := trainer.Agent()
	before := orPanic(a.Diagnose(t.Context(), source, DiagnoseOptions{Frames: DiagnosisFrames}))
	orPanic(a.Repair(t.Context(), source, diagnose.RepairOptions{Budget: 10, Context: true}))
	after := orPanic(a.Diagnose(t.Context(), source, DiagnoseOptions{Frames: DiagnosisFrames}))
	if before.Verdict == rscheck.Grounded || after.Verdict != rscheck.Grounded || after.Accuracy < 0.98 {
		t.Errorf("10 labels took it from %v to %v", before.Atoms, after.Atoms)
	}
	// Play never shows such values of the other floats, and the regions do not depend on them.
	rng, obs, wrong := rand.New(rand.NewPCG(1, 1)), make([]byte, 16), 0
	for range 200 {
		for i, want := range []string{"west", automaton.Empty, "east"} {
			envs.PutFloats(obs, 3*rng.Float32()-1, 1.5*float32(i-1), 2*rng.Float32()-1, 3*rng.Float32()-1)
			if a.Symbols()[vec.Argmax(orPanic(a.Read(obs)))] != want {
				wrong++
			}
		}
	}
	if wrong > 30 {
		t.Errorf("it misreads %d of 600 frames outside those of play", wrong)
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
