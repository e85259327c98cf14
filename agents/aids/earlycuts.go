package aids

import (
	"errors"
	"math"
	"slices"

	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/neural/archive"
)

// EarlyCuts truncates a training episode that has gained nothing for a while.
// A policy that is lost for a thousand steps would hardly ever train on the first ten.
const EarlyCuts = "early-cuts"

const (
	// leastPatience is the horizon of the paper's world. One episode in patienceOdds waits at least twice as long, and so on.
	leastPatience, patienceOdds = 50, 3
	// An off-policy learner replays the first steps anyway, and cuts only to save those of an agent that is stuck, such as one that has fallen.
	leastReplayedPatience = 100
	// Where states are continuous, a step can be of any size, and only the horizon tells how many a subgoal takes. It holds at most horizonPatiences.
	horizonPatiences = 5
	// noticeableGain is the least reward, as a share of a full one, that renews the patience.
	noticeableGain = 0.01
)

var earlyCutsAid = Aid{
	Name: EarlyCuts,
	Applies: func(a *Agent) bool {
		// Where only success pays, no episode shows a gain, and a cut would only take away the long walks that find the first successes.
		return a.Tasks == nil || a.Sampled || a.LearnsMachine || slices.ContainsFunc(a.Tasks, paysOnTheWay)
	},
	New: func(a *Agent) Hooks {
		c, patience := make(cuts, a.Envs), leastPatience
		if a.OffPolicy() {
			patience = leastReplayedPatience
		}
		if a.Continuous {
			patience = max(patience, a.Spec.Horizon/horizonPatiences)
		}
		return Hooks{BeginEpisode: func(s *Start) { c.begin(s, patience) }, AfterStep: c.step, Checkpoint: c.checkpoint}
	},
}

// paysOnTheWay reports whether a task pays for any step that does not end its episode.
func paysOnTheWay(task *belief.Task) bool {
	p := task.Probabilistic
	return slices.ContainsFunc(p.Signals, func(signal automaton.Signal) bool { return !signal.Terminated && p.Gains(signal) })
}

// cuts holds the state of each slot's episode.
type cuts []cut

type cut struct {
	// Patience is the number of steps without a gain after which the episode is cut, and Idle the number so far.
	Patience int `json:"patience"`
	Idle     int `json:"idle"`
}

// begin draws a patience that is short on most episodes, and of any length on some.
func (c cuts) begin(s *Start, patience int) {
	for s.Rand.IntN(patienceOdds) == 0 && patience < math.MaxInt32/2 {
		patience *= 2
	}
	c[s.Slot] = cut{Patience: patience}
}

func (c cuts) step(s *Step) {
	episode := &c[s.Slot]
	episode.Idle++
	if s.Reward > noticeableGain {
		episode.Idle = 0
	}
	if episode.Idle >= episode.Patience {
		s.Truncated = true
	}
}

func (c cuts) checkpoint(file *archive.Archive) {
	const name = "aids/" + EarlyCuts
	stored := []cut(c)
	if file.Holds(name) {
		archive.Value(file, name, &stored)
	} else {
		stored = cutsOfVersion2(file)
	}
	if len(stored) != 0 && len(stored) != len(c) {
		file.Fail(errors.New("the early cuts do not fit the number of episodes"))
	}
	copy(c, stored)
}

// cutsOfVersion2 reads the cuts of a checkpoint that kept them with its live episodes, if it kept any.
func cutsOfVersion2(file *archive.Archive) (all []cut) {
	const name = "training/episodes"
	var episodes struct {
		Shards []struct {
			Cuts []cut `json:"standings"`
		} `json:"shards"`
	}
	if file.Holds(name) {
		archive.Value(file, name, &episodes)
	}
	for _, shard := range episodes.Shards {
		all = append(all, shard.Cuts...)
	}
	return all
}
