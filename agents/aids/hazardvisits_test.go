package aids

import (
	"fmt"
	"math"
	"testing"

	"github.com/nrm/nrm/rl"
)

func TestOnlyAnEpisodeOffItsTaskSeeksAHazardAndIsPaidForIt(t *testing.T) {
	hooks := hazardVisitsAid.New(&Agent{Settings: rl.Settings{Shards: 1}})
	start := []float64{1, 0, 0, 0}
	for _, c := range []struct {
		step   Step
		off    bool
		hints  string
		reward float64
	}{
		{Step{Reward: -1, Failed: true}, false, "[1 0 0 0] [0 0 1 0]", -1},
		{Step{Reward: -1, Failed: true}, true, "[0 0 1 0] [0 0 0 0]", 0.5},
		// Progress in the task is not what the policy was told to seek, and nor is a fall.
		{Step{Reward: 0.5}, true, "[0 0 1 0] [0 0 0 0]", 0},
		{Step{Reward: -1, Failed: true, EnvFailed: true}, true, "[0 0 1 0] [0 0 0 0]", -1},
	} {
		step, seek, avoid := c.step, make([]float32, 4), make([]float32, 4)
		step.Episode, step.Before = &Episode{Task: toyTasks[0], OffTask: c.off}, start
		hintHelpAndHarm(step.Episode, start, seek, avoid)
		hooks.Hint(step.Episode, start, seek, avoid)
		hooks.Pay(&step)
		if hints := fmt.Sprint(seek, avoid); hints != c.hints || step.Reward != c.reward {
			t.Errorf("%+v: the hints are %s, and the reward is %g", c, hints, step.Reward)
		}
	}
}

func TestHazardsAreVisitedWhileThePolicySucceedsAndTheGrounderMissesThem(t *testing.T) {
	for _, c := range []struct{ success, lava, want float64 }{{1, 0.5, 0.3}, {0.5, 0.5, 0.15}, {0, 0.5, 0}, {1, 0.875, 0.15}, {1, 0.96, 0}} {
		v := &hazardVisits{misses: make([][]float64, 1), meanMiss: 1}
		episode := &Episode{Task: toyTasks[0], Symbols: []float64{0, 0, c.lava, 1 - c.lava}}
		for range 500 {
			v.noteFailure(&Step{Episode: episode, Before: []float64{1, 0, 0, 0}, Failed: true})
		}
		v.learn(&Round{Success: c.success})
		if math.Abs(v.share-c.want) > 1e-4 {
			t.Errorf("%+v: the share is %g", c, v.share)
		}
	}
}
