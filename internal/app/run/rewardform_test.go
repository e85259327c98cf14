package run

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
)

// hall has a key at one end and a door at the other. It shows the agent's cell and whether the key is held, and tells no symbols.
type hall struct {
	cell, steps int
	hasKey      bool
	// pay returns the reward for the key or, if done, for the door.
	pay func(done bool, steps int) float64
}

const hallCells, hallHorizon = 7, 30

func (h *hall) Reset(_ int, seed uint64, obs []byte) error {
	h.cell, h.steps, h.hasKey = hallCells/2+int(seed%2), 0, false
	clear(obs)
	obs[h.cell] = 255
	return nil
}

func (h *hall) Step(action int, obs []byte) (result envs.Result, err error) {
	h.cell = min(max(h.cell+2*action-1, 0), hallCells-1)
	h.steps++
	clear(obs)
	obs[h.cell] = 255
	result.Terminated = h.hasKey && h.cell == hallCells-1
	if result.Terminated || h.cell == 0 && !h.hasKey {
		h.hasKey, result.Reward = true, h.pay(result.Terminated, h.steps)
	}
	if h.hasKey {
		obs[hallCells] = 255
	}
	return result, nil
}

func atGoal(reward func(steps int) float64) func(bool, int) float64 {
	return func(done bool, steps int) float64 {
		if !done {
			return 0
		}
		return reward(steps)
	}
}

var hallPayments = map[string]func(bool, int) float64{
	"subgoals": func(bool, int) float64 { return 0.5 },
	"one":      atGoal(func(int) float64 { return 1 }),
	// The progress reward pays just this for the key.
	"fifty":    atGoal(func(int) float64 { return 50 }),
	"minigrid": atGoal(func(steps int) float64 { return 1 - 0.9*float64(steps)/hallHorizon }),
}

func newHall(name string, pay func(bool, int) float64) (envs.Environment, error) {
	spec := envs.Spec{Height: 1, Width: 1, Channels: hallCells + 1, Actions: 2, Horizon: hallHorizon}
	return envs.NewCustom("hall-"+name, spec, nil, func() (envs.Env, error) { return &hall{pay: pay}, nil })
}

func init() {
	envs.Register("hall-never", func(context.Context, envs.Options) (envs.Environment, error) {
		return newHall("never", func(bool, int) float64 { return 0 })
	})
	for name := range hallPayments {
		envs.Register("hall-"+name, func(context.Context, envs.Options) (envs.Environment, error) {
			return newHall(name, hallPayments[name])
		})
	}
}

const hallTask = `"task": "F(key & F door)", `

// interrupted returns a run whose first process was stopped at once.
func interrupted(t *testing.T, keys string) *Run {
	r := prepared(keys)
	check(t, r.Create(filepath.Join(t.TempDir(), "run")))
	ctx, stop := context.WithCancel(t.Context())
	stop()
	if _, err := r.Train(ctx, time.Hour, func(Sample) {}); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	check(t, r.Unlock())
	return r
}

func TestTrainingFitsTheFormOfTheRewards(t *testing.T) {
	for _, c := range []struct {
		keys string
		want automaton.Reward
	}{
		{`"world": "hall-subgoals"`, automaton.Progress},
		{`"world": "hall-one"`, automaton.Sparse},
		{`"world": "hall-fifty"`, automaton.Sparse},
		{`"world": "hall-minigrid"`, automaton.Sparse},
		{`"world": "hall-minigrid", "symbols": ["key", "door+key", "empty"]`, automaton.Sparse},
	} {
		r := interrupted(t, hallTask+`"steps": 40000, "until": 0.9, `+c.keys)
		result := must(trainIn(r.Dir, 0))
		if got := must(Open(r.Dir)).Reward; got != c.want || !result.Solved {
			t.Errorf("%s: the reward is %s, and the success %v", c.keys, got, result.Success)
		}
	}
}

func TestARunThatIsPaidNothingGuessesTheSparseFormEarly(t *testing.T) {
	for world, want := range map[string]automaton.Reward{"hall-never": automaton.Sparse, "hall-subgoals": automaton.Progress} {
		r := interrupted(t, hallTask+`"steps": 9000, "world": "`+world+`"`)
		must(trainIn(r.Dir, 0))
		if got := must(Open(r.Dir)).Reward; got != want {
			t.Errorf("%s has the %s reward", world, got)
		}
	}
}

func TestALateChangeOfFormResumesExactly(t *testing.T) {
	// A success takes 9 steps, so the first process ends before any.
	const keys = hallTask + `"world": "hall-minigrid", "steps": 1500, "rollout": 4`
	whole, pieces, named := interrupted(t, keys), interrupted(t, keys), interrupted(t, keys+`, "reward": "sparse"`)
	must(trainIn(whole.Dir, 0))
	must(trainIn(named.Dir, 0))
	var rewards []automaton.Reward
	for err := context.Canceled; err != nil; {
		if _, err = trainIn(pieces.Dir, 2); err != nil && !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
		rewards = append(rewards, must(Open(pieces.Dir)).Reward)
	}
	if !slices.Equal(slices.Compact(slices.Clone(rewards)), []automaton.Reward{automaton.Progress, automaton.Sparse}) {
		t.Fatalf("the form must change after a resume, and was %v", rewards)
	}
	assertSame(t, pieces, whole)
	assertSame(t, named, whole)
	if _, err := os.Stat(filepath.Join(pieces.Dir, "checkpoint-1-progress.zip")); err != nil {
		t.Error(err)
	}
	if spent, least := must(ReadResult(whole.Dir)).EnvSteps, must(ReadResult(named.Dir)).EnvSteps; spent == least {
		t.Errorf("%d steps leave out those before the change", spent)
	}
}

func TestANamedFormIsKeptWithANote(t *testing.T) {
	r := prepared(hallTask + `"world": "hall-one", "reward": "distance"`)
	check(t, r.Create(filepath.Join(t.TempDir(), "run")))
	var notes string
	r.Notify = func(note string) { notes += note }
	must(r.Train(t.Context(), time.Hour, func(Sample) {}))
	check(t, r.Unlock())
	if r.Reward != automaton.Distance || strings.Count(notes, "--reward sparse") != 1 {
		t.Errorf("the reward is %s, with the notes %q", r.Reward, notes)
	}
}

func TestASearchForTheFormEnds(t *testing.T) {
	history := formHistory{automaton.Progress, automaton.Sparse, automaton.Progress}
	if open := history[:2].open(); !slices.Equal(open, []automaton.Reward{automaton.Distance, automaton.Progress}) {
		t.Errorf("after one change %v are open", open)
	}
	if open := history.open(); !slices.Equal(open, []automaton.Reward{automaton.Distance}) {
		t.Errorf("after a return %v are open", open)
	}
}

func TestCheckFitsTheFormOfTheRewards(t *testing.T) {
	request := must(Keys{"task": []byte(`"F(key & F door)"`)}.Request())
	forms := must(automaton.Forms(automaton.FormOrder(automaton.Progress), func(reward automaton.Reward) ([]*automaton.Machine, error) {
		return request.compile([]string{"key", "door", "empty"}, reward)
	}))
	successes := map[int]bool{}
	for name := range hallPayments {
		env, want := must(newHall(name, hallPayments[name])), automaton.Sparse
		if name == "subgoals" {
			want = automaton.Progress
		}
		r := must(envs.CheckForms(t.Context(), env, forms, false, 3000))
		if r.Reward != want || !r.Deterministic || r.Violation != "" || r.Warnings != nil || r.Undecided != nil || r.Successes == 0 {
			t.Errorf("%s: %+v", name, r)
		}
		successes[r.Successes] = true
		if r := must(envs.CheckForms(t.Context(), env, forms, true, 3000)); want == automaton.Sparse && !strings.Contains(strings.Join(r.Warnings, ""), "name sparse") {
			t.Errorf("%s with the progress reward named: %+v", name, r)
		}
	}
	if len(successes) != 1 {
		t.Errorf("the same walks have %v successes", successes)
	}
}
