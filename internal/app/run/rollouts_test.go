package run

import (
	"bytes"
	"errors"
	"math"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/ltlf"
	"github.com/nrm/nrm/replays"
	"github.com/nrm/nrm/tasks"
)

// runToShow returns an untrained run of two tasks, and a function that trains it up to a step.
func runToShow(t *testing.T, agent string) (*Run, func(steps int)) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	request := Request{World: "wilds", Settings: agents.DefaultSettings(agent, "ppo")}
	for _, text := range []string{"paper5", "F(gem & F door)"} {
		task, err := tasks.Parse(text, ltlf.Default)
		must(err)
		request.Tasks = append(request.Tasks, task)
	}
	request.Settings.Steps = 1
	r, err := Prepare(t.Context(), request)
	must(err)
	must(r.Create(t.TempDir()))
	t.Cleanup(func() { _ = r.Unlock() })
	return r, func(steps int) {
		must(r.SetStop(t.Context(), steps, 0, ""))
		_, err := r.Train(t.Context(), time.Hour, func(Sample) {})
		must(err)
	}
}

func TestReplayShowsWhatTheAgentDidOnceTheRunIsGone(t *testing.T) {
	kinds := []string{"nrm", "reactive"}
	if testing.Short() {
		kinds = kinds[:1]
	}
	for _, kind := range kinds {
		r, train := runToShow(t, kind)
		train(1)
		x, err := r.Rollouts(7)
		if err != nil {
			t.Fatal(err)
		}
		var file bytes.Buffer
		recorded, err := replays.Collect(x.Setting, func(n int) (*replays.Episode, error) { return x.Episode(t.Context(), n) }, 0, 3)
		if err != nil {
			t.Fatal(err)
		}
		agent, err := r.Agent()
		if err := errors.Join(err, recorded.Write(&file), x.Close(), r.unlock(), os.RemoveAll(r.Dir)); err != nil {
			t.Fatal(err)
		}

		replay, err := replays.Read(&file)
		if err != nil {
			t.Fatal(err)
		}
		near := func(a, b float64) bool { return math.Abs(a-b) <= 0.5e-4 }
		for n, e := range replay.Episodes {
			err := agent.Play(t.Context(), r.source, []agents.Episode{agent.EvaluationEpisode(7, n)}, func(m *agents.Moment) {
				step := e.Steps[m.Step]
				same := e.Task == n%2 && step.Reward == m.Move.Reward && step.Symbol == m.Truth.Symbol && step.State == m.Truth.State &&
					slices.EqualFunc(step.Belief, m.Belief, near) && slices.EqualFunc(step.Grounding, m.Symbols, near) &&
					bytes.Equal(e.Frames[step.Frame], m.Move.Obs) && (m.Step == 0 || e.Steps[m.Step-1].Action == m.Move.Action)
				if m.Ended() {
					same = same && m.Step == e.Last() && m.Truth.Success == (e.Outcome == replays.Success)
				} else {
					same = same && slices.EqualFunc(step.Policy, m.Actions, near) && near(*step.Value, m.Value)
				}
				if !same {
					t.Fatalf("%s, episode %d, step %d: the replay has %+v", kind, n, m.Step, step)
				}
			})
			if err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestRolloutsFollowTraining(t *testing.T) {
	if testing.Short() {
		t.Skip("evaluates an untrained agent twice")
	}
	r, train := runToShow(t, "nrm")
	if _, err := r.Rollouts(0); !errors.Is(err, ErrNoCheckpoint) {
		t.Fatalf("before training: %v", err)
	}
	train(1)
	x, err := r.Rollouts(0)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = x.Close() }()
	first := x.agent
	if err := x.Refresh(); err != nil || x.agent != first {
		t.Errorf("an unchanged checkpoint was read again (%v)", err)
	}
	train(first.Steps + 1100)
	if err := x.Refresh(); err != nil || x.agent.Steps <= first.Steps {
		t.Errorf("still at step %d (%v)", x.agent.Steps, err)
	}
	if err := os.WriteFile(r.Path(CheckpointFile), []byte("damaged"), 0o666); err != nil || x.Refresh() == nil {
		t.Errorf("a damaged checkpoint was read (%v)", err)
	}
	if _, err := x.Episode(t.Context(), 0); err != nil {
		t.Errorf("the agent read before no longer plays: %v", err)
	}
}
