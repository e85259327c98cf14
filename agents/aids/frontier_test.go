package aids

import (
	"math"
	"testing"

	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/neural/networks"
	"github.com/nrm/nrm/rl"
)

func TestFrontierPaysForRareValuesUntilTheStateIsLeft(t *testing.T) {
	task, afterA := twoGoals(t)
	spec := envs.Spec{Floats: 1}
	hooks := frontierAid.New(&Agent{Settings: rl.Settings{Envs: 1, Shards: 1}, World: World{Spec: spec, Tasks: []*belief.Task{task}, Encoder: networks.Plain(spec)}})
	in := func(state int, value float32) *Episode {
		e := &Episode{Task: task, Belief: make([]float64, task.Machine.States()), Features: []float32{value}}
		e.Belief[state] = 1
		return e
	}
	visit := func(times, to int, value float32) {
		for range times {
			hooks.BeforeAction(in(0, value))
			hooks.AfterStep(&Step{Episode: in(to, value), Before: in(0, 0).Belief})
		}
		hooks.Learn(nil)
	}
	visit(7, 0, 0.1)
	visit(1, 0, 2.1)
	mean := (7*math.Log(8) + math.Log(2)) / 8
	for value, surprise := range map[float32]float64{0.2: mean - math.Log(8), 2.2: mean - math.Log(2), -100: mean} {
		if got := hooks.Bonus(in(0, value)); math.Abs(got-frontierBonus*surprise) > 1e-7 {
			t.Errorf("the value %g pays %g, want %g", value, got, frontierBonus*surprise)
		}
	}
	visit(frontierGains/2, afterA, 0.1)
	if got := hooks.Bonus(in(0, -100)); math.Abs(got-frontierBonus*mean/2) > 1e-7 {
		t.Errorf("after half of the gains it pays %g, want %g", got, frontierBonus*mean/2)
	}
	visit(frontierGains, afterA, 0.1)
	if hooks.Bonus(in(0, -100)) != 0 || hooks.Bonus(in(afterA, -100)) <= 0 {
		t.Error("the bonus must end in the state that has been left, and go on in the next")
	}
}

func TestFrontierIgnoresAFloatThatChangesOnEveryStep(t *testing.T) {
	task, _ := twoGoals(t)
	spec, start := envs.Spec{Floats: 2}, make([]float64, task.Machine.States())
	start[0] = 1
	hooks := frontierAid.New(&Agent{Settings: rl.Settings{Envs: 1, Shards: 1}, World: World{Spec: spec, Tasks: []*belief.Task{task}, Encoder: networks.Plain(spec)}})
	at := func(slow, fast float32) *Episode {
		return &Episode{Task: task, Belief: start, Features: []float32{slow, fast}}
	}
	for range 100 {
		hooks.BeforeAction(at(0, -1))
		hooks.AfterStep(&Step{Episode: at(0, 1), Before: start})
	}
	hooks.Learn(nil)
	slow, fast := hooks.Bonus(at(5, 1)), hooks.Bonus(at(0, 5))
	if math.Abs(slow-frontierBonus*math.Log(101)) > 1e-6 || math.Abs(fast) > 1e-6 {
		t.Errorf("a new value pays %g in the slow float and %g in the fast one", slow, fast)
	}
}
