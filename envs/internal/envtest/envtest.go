// Package envtest holds what the tests of every kind of world share.
package envtest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/splitmix"
	"github.com/nrm/nrm/ltlf"
	"github.com/nrm/nrm/tasks"
)

// Must panics on an error.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// WantError fails the test unless the error holds some text.
func WantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

// Machines returns the reward machine of one task.
func Machines(task string, symbols []string) []*automaton.Machine {
	return []*automaton.Machine{Must(Must(tasks.Parse(task, ltlf.Default)).Machine(symbols, ""))}
}

// Story plays an episode to its end, and tells its rewards and its ending or its error.
func Story(source envs.Source) string {
	batch, inspector, err := source.Open(1)
	if err != nil {
		return err.Error()
	}
	defer func() { _ = batch.Close() }()
	var rewards []float64
	moves := []envs.Move{{Obs: make([]byte, source.Spec().Size()), Control: make([]float32, source.Spec().ControlSize())}}
	for err = batch.Reset([]envs.Start{{}}); err == nil && !moves[0].Terminated && !moves[0].Truncated; {
		err = batch.Step(moves)
		rewards = append(rewards, moves[0].Reward)
	}
	last, frame := moves[0], slices.Clone(moves[0].Obs)
	switch {
	case err != nil:
		return err.Error()
	case batch.Step(moves) != nil || moves[0].Reward != 0 || moves[0].Terminated != last.Terminated || !slices.Equal(moves[0].Obs, frame):
		return "the episode did not stay ended"
	case last.Terminated == last.Truncated:
		return "both terminated and truncated"
	case inspector.Truth(0).Success:
		return fmt.Sprint(rewards, " success")
	case last.Terminated && last.Stopped && last.Failed:
		return fmt.Sprint(rewards, " failed")
	case last.Terminated && last.Stopped:
		return fmt.Sprint(rewards, " stopped")
	case last.Terminated:
		return fmt.Sprint(rewards, " terminated")
	}
	return fmt.Sprint(rewards, " truncated")
}

// Benchmark times the steps of random play with discrete actions, with or without frames.
func Benchmark(b *testing.B, source envs.Source, slots int, frames bool) {
	batch, _, _ := source.Open(slots)
	defer func() { _ = batch.Close() }()
	moves, starts, stream := make([]envs.Move, slots), []envs.Start{}, splitmix.Stream(0)
	for slot := range moves {
		if moves[slot] = (envs.Move{Slot: slot, Truncated: true}); frames {
			moves[slot].Obs = make([]byte, source.Spec().Size())
		}
	}
	actions := source.Spec().Actions
	round := func() {
		starts = starts[:0]
		for slot := range moves {
			if moves[slot].Action = stream.Below(actions); moves[slot].Terminated || moves[slot].Truncated {
				starts = append(starts, envs.Start{Slot: slot, Seed: stream.Next(), Obs: moves[slot].Obs})
			}
		}
		if first, second := batch.Reset(starts), batch.Step(moves); first != nil || second != nil {
			b.Fatal(first, second)
		}
	}
	round()
	for b.Loop() {
		round()
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*slots), "ns/step")
}
