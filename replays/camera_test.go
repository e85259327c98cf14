package replays_test

import (
	"bytes"
	"errors"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/replays"
	"github.com/nrm/nrm/replays/internal/staged"
)

// outside hides that a source is a grid world, and counts how often it is started.
type outside struct {
	envs.Source
	opened int
}

func (o *outside) Open(slots int) (envs.Batch, envs.Inspector, error) {
	o.opened++
	return o.Source.Open(slots)
}

func TestCameraStartsAnOutsideEnvironmentOnce(t *testing.T) {
	grid, game := staged.Game(t, "paper5", "paper", envs.Pixels)
	trainer, err := agents.NewTrainer(game, []*automaton.Machine{grid.Tasks[0].Machine}, agents.DefaultSettings("nrm", "ppo"))
	if err != nil {
		t.Fatal(err)
	}
	agent, source := trainer.Agent(), &outside{Source: game}
	camera := replays.NewCamera(source)
	r, err := replays.Collect(replays.NewSetting("nrm", grid.Tasks, source), func(n int) (*replays.Episode, error) {
		return camera.Record(t.Context(), agent, agent.EvaluationEpisode(0, n))
	}, 0, 3)
	if err := errors.Join(err, camera.Close(), trainer.Close()); err != nil {
		t.Fatal(err)
	}
	if err := r.Write(new(bytes.Buffer)); err != nil || source.opened != 1 || r.Map != nil || r.Actions[3] != "action 3" {
		t.Errorf("started %d times; map %v, actions %v (%v)", source.opened, r.Map, r.Actions, err)
	}
}

func TestReplaysLinkNoNetwork(t *testing.T) {
	listing, err := exec.Command("go", "list", "-deps", "./...").Output()
	if err != nil || !strings.Contains(string(listing), "/nrm/envs\n") || strings.Contains(string(listing), "gomlx") || strings.Contains(string(listing), "/nrm/agents\n") {
		t.Errorf("%v\n%s", err, listing)
	}
}

func TestCollectStopsOnceAFileWouldBeTooLong(t *testing.T) {
	e, asked := &replays.Episode{Frames: [][]byte{make([]byte, 1<<20)}}, 0
	_, err := replays.Collect(&replays.Setting{}, func(int) (*replays.Episode, error) { asked++; return e, nil }, 0, 1e9)
	if !errors.Is(err, automaton.ErrLimit) || asked != replays.MaxBytes>>20+1 {
		t.Errorf("%v after %d episodes", err, asked)
	}
}

func TestSamplesOpen(t *testing.T) {
	paths, _ := filepath.Glob("*.replay")
	if len(paths) < 3 {
		t.Errorf("only %v", paths)
	}
	for _, path := range paths {
		if _, err := replays.ReadFile(path); err != nil {
			t.Error(err)
		}
	}
}
