package aids

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/agents/internal/toy"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/rl"
)

// The toy task is a key and then a door, with no lava. Its symbols are key, door, lava and empty.
var toyTasks = []*belief.Task{belief.NewTask(toy.Machine)}

func TestHintsSayWhatEachSymbolWouldDo(t *testing.T) {
	laps, err := toy.Machine.WithEnd(automaton.EndRepeat)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		episode Episode
		belief  []float64
		want    string
	}{
		// With the key half believed in, the key and the door may each help.
		{Episode{Task: toyTasks[0]}, []float64{0.5, 0.5, 0, 0}, "[0.5 0.5 0 0] [0 0 1 0]"},
		// A lap helps, although it leads back to the start.
		{Episode{Task: belief.NewTask(laps)}, []float64{0, 1, 0, 0}, "[0 1 0 0] [0 0 1 0]"},
		// A subgoal replaces the hints of its own state alone.
		{Episode{Task: toyTasks[0], Subgoal: &Subgoal{State: 0, Helps: []int32{3}, Harms: []int32{0}}}, []float64{0.25, 0.75, 0, 0}, "[0 0.75 0 0.25] [0.25 0 0.75 0]"},
	} {
		seek, avoid, before := make([]float32, 4), make([]float32, 4), slices.Clone(c.belief)
		hintHelpAndHarm(&c.episode, c.belief, seek, avoid)
		if got := fmt.Sprint(seek, avoid); got != c.want || !slices.Equal(c.belief, before) {
			t.Errorf("the belief %v gave %s and became %v, want %s", before, got, c.belief, c.want)
		}
	}
}

// From the start, action 0 succeeds at once and action 1 a step later.
func TestTeacherTriesEverythingAndThenTakesTheShortestWay(t *testing.T) {
	start, detour, r := State{Frame: 1}, State{Frame: 2}, newRMax(2)
	long := []transition{{from: start, to: detour, action: 1}, {from: detour, reward: successValue, last: true}, {from: detour, to: detour, action: 1}}
	for _, learned := range [][]transition{long, {{from: start, reward: successValue, last: true}}} {
		r.learn(slices.Repeat(learned, 10))
		// The wasted step gets e^−2 of the share, and each action 0.003 more.
		if got, want := r.target(start, 1), (math.Exp(-2)+0.003)/(1.006+math.Exp(-2)); math.Abs(float64(got[1])-want) > 1e-3 {
			t.Errorf("target %v, want %g on the detour", got, want)
		}
	}
}

func TestOnlyManyLayoutsWithSeveralSuccessorsHideState(t *testing.T) {
	for _, c := range []struct {
		name               string
		starts, successors uint32
		want               bool
	}{{"a partial view", 20, 2, true}, {"a slippery maze", 1, 2, false}, {"a whole view", 20, 1, false}} {
		var steps []transition
		for i := range 10 * c.starts * c.successors {
			steps = append(steps, transition{from: State{Frame: i % c.starts}, to: State{Frame: 100 + i/c.starts%c.successors}, first: true})
		}
		r := newRMax(1)
		r.learn(steps)
		if r.table.HidesState != c.want {
			t.Errorf("%s: got %v", c.name, r.table.HidesState)
		}
	}
}

func TestATableOfManyLayoutsStaysOpenOnlyUnderAPartialView(t *testing.T) {
	var steps []transition
	for frame := range uint32(smallTable + 1) {
		steps = append(steps, transition{from: State{Frame: frame}, first: true, last: true})
	}
	for _, hidesState := range []bool{false, true} {
		r := newRMax(1)
		r.table.HidesState = hidesState
		r.learn(steps)
		if r.table.Closed == hidesState {
			t.Errorf("where hidden state is %v, closed is %v", hidesState, r.table.Closed)
		}
	}
}

func TestImitationFadesWithSuccessOnlyWhereFramesHideState(t *testing.T) {
	for _, c := range []struct {
		hidesState    bool
		success, want float64
	}{{false, 1, 1}, {true, 0, 0.25}, {true, 0.4, 0.25}, {true, 0.6, 0.125}, {true, 1, 0}} {
		teacher := &teacher{rMax: newRMax(1), transitions: [][]transition{make([]transition, 50_000)}}
		teacher.learnRollout(&Round{SuccessAverage: c.success})
		teacher.table.HidesState = c.hidesState
		got := teacher.share()
		if got != c.want {
			t.Errorf("%+v: got %g", c, got)
		}
	}
}

func TestTheLearningRateFallsWhileUpdatesAreTooLargeAndThenRecovers(t *testing.T) {
	hooks := klLimitAid.New(&Agent{})
	// Twice the limit multiplies the rate by 2^−0.2, and the rate never passes that of the settings.
	for _, c := range []struct{ kl, want float64 }{{0.01, 1}, {0.05, 0.8706}, {0.05, 0.7579}, {0.0125, 0.8706}, {1e-9, 1}} {
		hooks.Learn(&Round{KL: c.kl})
		round := Round{RateScale: 1}
		hooks.Schedule(&round)
		if math.Abs(round.RateScale-c.want) > 1e-4 {
			t.Errorf("after a divergence of %g the scale is %g, want %g", c.kl, round.RateScale, c.want)
		}
	}
}

func TestAnEpisodeIsCutOnceItHasGainedNothingForItsPatience(t *testing.T) {
	c := cuts{{Patience: 3}}
	for i, reward := range []float64{0, 0, 0.5, 0, 0, 0} {
		step := Step{Episode: &Episode{}, Reward: reward}
		c.step(&step)
		if step.Truncated != (i == 5) {
			t.Errorf("step %d: truncated is %v", i, step.Truncated)
		}
	}
}

func TestSchedulesFollowTheSuccess(t *testing.T) {
	agent := &Agent{Settings: rl.DefaultSettings(""), FailureWeight: 0.25, NeuralPolicy: true}
	set := Choose(agent, []Aid{failureScheduleAid, annealingAid, discountAid})
	set.Start(agent)
	// Episodes of 10 steps end with a γ of 1 − 2/10. Halfway, each figure is the mean of its first and its last.
	for average, want := range map[float64]string{0: "1.000 0.950 -0.250", 0.5: "0.625 0.875 -1.125", 1: "0.250 0.800 -2.000"} {
		round := Round{SuccessAverage: average, Length: 10, Gamma: agent.Gamma, RateScale: 1}
		failure := Step{Round: &round, Failed: true, Reward: -1}
		set.Schedule(&round)
		set.Pay(&failure)
		if got := fmt.Sprintf("%.3f %.3f %.3f", round.RateScale, round.Gamma, failure.Reward); got != want {
			t.Errorf("at an average of %v the rate, γ and the cost of failing are %s, want %s", average, got, want)
		}
	}
}

func TestAnEndingWithTheTaskUndoneForfeitsTheEnvironmentsBonus(t *testing.T) {
	hooks := forfeitAid.New(nil)
	for _, c := range []struct {
		step Step
		want float64
	}{
		{Step{Reward: 1, EnvReward: 1, Terminated: true}, 0},
		{Step{Reward: -1.5, EnvReward: -1, Terminated: true}, -1.5},
		{Step{Reward: 2, EnvReward: 1, Terminated: true, Succeeded: true}, 2},
		{Step{Reward: 1, EnvReward: 1, Truncated: true}, 1},
	} {
		step := c.step
		hooks.AfterStep(&step)
		if step.Reward != c.want {
			t.Errorf("%+v pays %v, want %v", c.step, step.Reward, c.want)
		}
	}
}
