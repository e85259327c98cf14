package agents

import (
	"bytes"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/nrm/nrm/agents/diagnose"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/rscheck"
)

// The machines handed over are of another size, alphabet and reward, and the inspector lies.
func TestFLNRMLearnsNothingFromTheTrueMachine(t *testing.T) {
	game, unrelated := setUp("paper", envs.Pixels, "", "paper8"), setUp("letters", envs.Pixels, automaton.Sparse, "letters")
	train := func(source envs.Source, machines []*automaton.Machine) *Agent {
		return playRounds(orPanic(NewTrainer(source, machines, small("flnrm"))), 12).Agent()
	}
	told, misled := train(game, game.machines), train(lying(game), unrelated.machines)
	if !bytes.Equal(saved(told.Save), saved(misled.Save)) {
		t.Error("other machines gave another agent")
	}
	if told.Learned()[0].States() == 1 {
		t.Error("the agent has learned no machine, so the test shows nothing")
	}
}

func TestFLNRMResumesToTheSameBitsOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	game := setUp("paper", envs.Pixels, "", "paper8", "paper2")
	unbroken := playRounds(orPanic(NewTrainer(game, game.machines, small("flnrm"))), 12)
	checkpoint := saved(unbroken.Save)
	want := saved(playRounds(unbroken, 8).Save)
	runtime.GOMAXPROCS(5)
	if !bytes.Equal(saved(playRounds(orPanic(Resume(t.Context(), bytes.NewReader(checkpoint), game)), 8).Save), want) {
		t.Error("a resumed agent went another way")
	}
}

func TestFLNRMLearnsTheMachineOfWildsFromPixels(t *testing.T) {
	game := setUp("wilds", envs.Pixels, "", "figure13")
	s := DefaultSettings("flnrm", "")
	s.Until, s.Steps = 0.95, 60_000
	agent, result := trainUntil(t, game, s)
	loaded := orPanic(Load(bytes.NewReader(saved(agent.Save))))
	c := orPanic(loaded.DiagnoseMachines(t.Context(), game, game.machines, DiagnosisFrames, 0))
	if m := loaded.Learned()[0]; !result.Solved || c.Verdict != rscheck.Grounded || m.States() != 6 || len(m.Symbols) != 5 {
		t.Fatalf("result %+v, comparison %+v, machine %+v", result, c, m)
	}
	for _, a := range []diagnose.Agreement{c.Successes, c.Failures} {
		if a.Agreed != a.Episodes || a.Episodes < 450 {
			t.Errorf("the true machine agrees with itself on %+v", a)
		}
	}
}

// Any walk solves this task, but the rewards of a random one take three symbols to explain.
func TestFLNRMWaitsForItsMachine(t *testing.T) {
	game := setUp("horizon = 500\ngrid = \"@.K.D\"\n[legend]\nK = \"key\"\nD = \"door\"", envs.Pixels, "", "F(key & F door)")
	for _, maxSymbols := range []int{2, 3} {
		s := small("flnrm")
		s.Until, s.Steps, s.MaxStates, s.MaxSymbols = 0.5, 4000, 3, maxSymbols
		s.LearningRate, s.Temperature = 0, 1
		if _, result := trainUntil(t, game, s); !result.Solved || (result.Steps > s.Steps-s.Envs*s.Rollout) != (maxSymbols == 2) {
			t.Errorf("with %d symbols: %+v", maxSymbols, result)
		}
	}
}

// In this corridor the key lies on the way to the door, and nothing pays for it.
func TestJointShortcutFitsItsEpisodesAndNoOthers(t *testing.T) {
	game := setUp("horizon = 20\ngrid = \"@.K.D\"\n[legend]\nK = \"key\"\nD = \"door\"", envs.Pixels, automaton.Sparse, "F(key & F door)")
	s := DefaultSettings("flnrm", "")
	s.Steps = 4000
	agent, _ := trainUntil(t, game, s)
	c := orPanic(agent.DiagnoseMachines(t.Context(), game, game.machines, 10, 0))
	door := slices.Index(game.machines[0].Symbols, "door")
	if c.Verdict != rscheck.Shortcut || !slices.Equal(c.Trace, []int{door}) || c.Fit.Agreed != comparedEpisodes {
		t.Errorf("comparison %+v", c)
	}
}

func TestFLNRMRefusesWhatNeedsTheTrueSymbols(t *testing.T) {
	game := setUp("paper", envs.Coords, "", "paper1")
	agent := func(kind string) *Agent { return orPanic(NewTrainer(game, game.machines, small(kind))).Agent() }
	check := func(kind string, given Given, change func(*Settings)) error {
		s := small(kind)
		change(&s)
		return Check(game, game.machines, s, given)
	}
	_, undiagnosed := agent("flnrm").Diagnose(t.Context(), game, DiagnoseOptions{Frames: 1})
	_, ungiven := agent("flnrm").Grounder()
	_, uncompared := agent("nrm").DiagnoseMachines(t.Context(), game, game.machines, 1, 0)
	for _, c := range []struct {
		err  error
		want string
	}{
		{check("flnrm", Given{}, func(s *Settings) { s.Mitigate = []string{"labels"} }), "no mitigation"},
		{check("flnrm", Given{}, func(s *Settings) { s.Loss = "fuzzy" }), "no other loss"},
		{check("flnrm", Given{}, func(s *Settings) { s.MaxStates = 2 }), "max_states must be"},
		{check("flnrm", Given{}, func(s *Settings) { s.MaxSymbols = 1 << 30 }), "max_symbols must be"},
		{check("flnrm", Given{Grounder: orPanic(agent("nrm").Grounder())}, func(*Settings) {}), "makes up its own"},
		{ungiven, "makes up its own"},
		{undiagnosed, "makes up its own"},
		{uncompared, "has not learned machines"},
	} {
		if c.err == nil || !strings.Contains(c.err.Error(), c.want) {
			t.Errorf("error %v, want one with %q", c.err, c.want)
		}
	}
}
