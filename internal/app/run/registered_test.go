package run

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/ltlf"
	"github.com/nrm/nrm/tasks"
)

// lever is an environment in which the second action shows a gem.
type lever struct{}

func (lever) Reset(_ int, _ uint64, obs []byte) error {
	obs[0] = 0
	return nil
}

func (lever) Step(action int, obs []byte) (envs.Result, error) {
	obs[0] = byte(255 * action)
	return envs.Result{Symbol: [2]string{1: "gem"}[action]}, nil
}

func init() {
	envs.Register("lever", func(context.Context, envs.Options) (envs.Environment, error) {
		spec := envs.Spec{Height: 1, Width: 1, Channels: 1, Actions: 2, Horizon: 5}
		return envs.NewCustom("any name", spec, []string{"gem"}, func() (envs.Env, error) { return lever{}, nil })
	})
}

func TestRunInARegisteredWorldReopensByName(t *testing.T) {
	task := must(tasks.Parse("F gem", ltlf.Default))
	r := must(Prepare(t.Context(), Request{Tasks: []*tasks.Task{task}, World: "lever", Settings: agents.DefaultSettings("", "")}))
	check(t, errors.Join(r.Create(t.TempDir()), r.Unlock()))
	reopened := must(Open(r.Dir))
	if spec := must(reopened.Source()).Spec(); spec.Horizon != 5 {
		t.Errorf("it reopens in %+v", spec)
	}
	// What a stored run names is never run, nor read as a file.
	for _, name := range []string{"exec:true", "../../../envs/worlds/paper.toml", "unregistered"} {
		stored := &Run{Manifest: reopened.Manifest}
		stored.WorldName = name
		if _, err := stored.Source(); err == nil || !strings.Contains(err.Error(), "give --world again") {
			t.Errorf("%s: %v", name, err)
		}
	}
}
