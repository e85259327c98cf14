package envs_test

import (
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/envs/internal/envtest"
)

// dice shows a number below 1,000 on each step, and tells what atoms makes of it.
type dice struct {
	rng   *rand.Rand
	atoms func(n int) []string
}

func (d *dice) Reset(_ int, seed uint64, obs []byte) error {
	d.rng = rand.New(rand.NewPCG(seed, 0))
	clear(obs)
	return nil
}

func (d *dice) Step(_ int, obs []byte) (envs.Result, error) {
	n := d.rng.IntN(1000)
	obs[0], obs[1] = byte(n), byte(n>>8)
	return envs.Result{Atoms: d.atoms(n)}, nil
}

func diceSource(t *testing.T, task string, atoms func(n int) []string) envs.Source {
	spec := envs.Spec{Height: 1, Width: 1, Channels: 2, Actions: 2, Horizon: 30}
	env := envtest.Must(envs.NewCustom("dice", spec, []string{"a", "b"}, func() (envs.Env, error) { return &dice{atoms: atoms}, nil }))
	env = envtest.Must(env.FindSets(t.Context()))
	return envtest.Must(env.Source(envtest.Machines(task, env.Symbols()), envs.Pixels))
}

// below returns atoms that hold for the numbers below their bounds.
func below(a, b int) func(int) []string {
	return func(n int) []string {
		return slices.DeleteFunc([]string{"a", "b"}, func(atom string) bool { return atom == "a" && n >= a || atom == "b" && n >= b })
	}
}

func TestRecordedPlayFollowsTheTaskAndTakesNoStep(t *testing.T) {
	source := diceSource(t, "F b", below(300, 100))
	before, shown := envs.StepsTaken(source), 0
	played := envtest.Must(envs.RecordedPlay(t.Context(), source, func(s *envs.RandomStep, truth envs.Truth) bool {
		n := int(s.Move.Obs[0]) + int(s.Move.Obs[1])<<8
		if s.Step > 0 && (truth.Success != (n < 100) || s.Ended() != (n < 100 || s.Step == 30)) {
			t.Fatalf("step %d shows %d: %+v, %+v", s.Step, n, s.Move, truth)
		}
		shown += min(s.Step, 1)
		return true
	}))
	// An episode of 30 steps lasts 10 × (1 − 0.9³⁰) = 9.6 under the task.
	if share := float64(shown) / float64(played); played < 5000 || share < 0.28 || share > 0.36 || envs.StepsTaken(source) != before {
		t.Errorf("%d of %d steps were shown, and %d taken", shown, played, envs.StepsTaken(source)-before)
	}
}

func TestProbesPlayOnOnlyForSymbolsThatLackFrames(t *testing.T) {
	for name, c := range map[string]struct {
		atoms       func(int) []string
		least, most int
	}{
		"common symbols, and b never alone": {below(300, 100), 5000, 5100},
		"a rare symbol with one frame":      {below(300, 1), 5000, 16_000},
		"a symbol that never holds":         {below(300, 0), 5000, 5100},
		"a symbol with some 75 frames":      {below(300, 15), 5000, 5100},
		// 36 meetings take about 9,000 steps, and 8 in a row that bring no new frame about 4,000.
		"a rare symbol with a few frames": {below(300, 4), 5000, 10_000},
	} {
		source := diceSource(t, "F b", c.atoms)
		if err := envs.ProbeError(source.(envs.Prober)); err != nil {
			t.Fatal(err)
		}
		if steps := envs.StepsTaken(source); steps < c.least || steps > c.most {
			t.Errorf("%s: %d steps", name, steps)
		}
	}
}

// rareSource tells b on the one step in every so many that its slots take together, and shows that count.
func rareSource(every int64) envs.Source {
	steps := new(atomic.Int64)
	spec := envs.Spec{Floats: 1, Actions: 2, Horizon: 30}
	env := envtest.Must(envs.NewCustom("rare", spec, []string{"b"}, func() (envs.Env, error) { return counter{steps, every}, nil }))
	return envtest.Must(env.Source(envtest.Machines("F b", env.Symbols()), envs.Pixels))
}

type counter struct {
	steps *atomic.Int64
	every int64
}

func (counter) Reset(int, uint64, []byte) error { return nil }

func (c counter) Step(_ int, obs []byte) (result envs.Result, _ error) {
	n := c.steps.Add(1)
	if envs.PutFloats(obs, float32(n)); n%c.every == 0 {
		result.Symbol = "b"
	}
	return result, nil
}

func TestARareAndVariedSymbolGetsThreeDozenFrames(t *testing.T) {
	source, frames, obs := rareSource(200), map[float32]bool{}, make([]byte, 4)
	for seed := range uint64(1000) {
		source.(envs.Prober).Probe(0, seed|envs.HeldOut, obs)
		frames[envs.Float(obs, 0)] = true
	}
	if steps := envs.StepsTaken(source); len(frames) != 36 || steps > 36*200+16 {
		t.Errorf("%d frames in %d steps", len(frames), steps)
	}
}

func TestOnlyALabelSearchesForAnUnmetSymbol(t *testing.T) {
	source, obs := rareSource(20_000), make([]byte, 4)
	prober := source.(envs.Prober)
	if prober.Probe(0, envs.HeldOut, obs) || envs.StepsTaken(source) > 5004 {
		t.Errorf("a measurement took %d steps", envs.StepsTaken(source))
	}
	if !prober.Probe(0, 0, obs) || envs.Float(obs, 0) != 20_000 || envs.ProbeError(prober) != nil {
		t.Error("the search did not find the symbol")
	}
	if prober.Probe(0, envs.HeldOut, obs) {
		t.Error("a label changed what is measured")
	}
}

func TestThePlayOfProbesIsShownAgainWithNoStep(t *testing.T) {
	source, shown, rare := rareSource(200), 0, 0
	if err := envs.ProbeError(source.(envs.Prober)); err != nil {
		t.Fatal(err)
	}
	before := envs.StepsTaken(source)
	played := envtest.Must(envs.ProbedPlay(t.Context(), source, func(s *envs.RandomStep, truth envs.Truth) bool {
		if s.Step > 0 && truth.Success != (int(envs.Float(s.Move.Obs, 0))%200 == 0) {
			t.Fatalf("step %d shows %g: %+v", s.Step, envs.Float(s.Move.Obs, 0), truth)
		} else if shown++; truth.Success {
			rare++
		}
		return true
	}))
	if played < before-16 || shown <= envs.RecordedSteps || rare < 30 || envs.StepsTaken(source) != before {
		t.Errorf("%d of %d steps were shown, with %d successes, and %d taken", shown, played, rare, envs.StepsTaken(source)-before)
	}
}
