package aids

import (
	"slices"

	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural/archive"
)

// HazardVisits has the policy seek a failure in some training episodes, for as long as the grounder often fails to read one.
// A policy that has learned to avoid an atom would otherwise never show it to the grounder again.
const HazardVisits = "hazard-visits"

const (
	// At most mostVisits of the episodes seek a failure, which then pays visitReward, as a subgoal might.
	mostVisits, visitReward = 0.3, 0.5
	// The visits grow rarer as the probability that a failing step is read as safe falls below largeMiss, and stop at smallMiss.
	// That probability stays near 0.2 in Orchard and Meadow, where the edge of a hazard is hard to see.
	// It falls to 0.02 in Hall, where further visits cost the policy about four points of success.
	smallMiss, largeMiss = 0.05, 0.2
	// missRate makes the moving mean of that probability span about thirty failures.
	missRate = 1.0 / 30
)

var hazardVisitsAid = Aid{
	Name: HazardVisits,
	Applies: func(a *Agent) bool {
		// Only the policy on convolutions is shown a map of what to seek, and so can head for a hazard with little further training.
		// An off-policy learner would replay a visit with the task's usual rewards. Sampled tasks seek every atom anyway.
		canSeek := trainsAttention(a) && a.Grounds && a.Aids.Has(HelpHarm) && learnsOnPolicy(a) && !a.Sampled && !a.LearnsMachine
		canFail := func(task *belief.Task) bool { return task.Parts() == 1 && task.Progress.CanFail() }
		return canSeek && (a.Tasks == nil || slices.ContainsFunc(a.Tasks, canFail))
	},
	New: func(a *Agent) Hooks {
		v := &hazardVisits{misses: make([][]float64, a.Shards), meanMiss: 1}
		return Hooks{BeginEpisode: v.begin, Hint: hintHazards, Pay: payForHazards, AfterStep: v.noteFailure, Learn: v.learn, Checkpoint: v.checkpoint}
	},
}

type hazardVisits struct {
	// misses holds, for each shard, the probability with which each failing step of this round was read as safe.
	misses   [][]float64
	meanMiss float64
	// share is the probability that a new episode seeks a failure.
	share float64
}

func (v *hazardVisits) begin(s *Start) { s.OffTask = s.Rand.Float64() < v.share }

// hazards returns the symbols that would fail an episode in the likeliest state of a belief.
func hazards(e *Episode, belief []float64) []int32 {
	return e.Task.Progress.Failing(vec.Argmax(belief))
}

// hintHazards leaves the hints as they are in a state that cannot fail, so that the policy goes on to one that can.
func hintHazards(e *Episode, belief []float64, seek, avoid []float32) {
	if !e.OffTask {
		return
	}
	failing := hazards(e, belief)
	if len(failing) == 0 {
		return
	}
	clear(seek)
	clear(avoid)
	for _, symbol := range failing {
		seek[symbol] = 1
	}
}

func payForHazards(s *Step) {
	if !s.OffTask || s.EnvFailed || len(hazards(s.Episode, s.Before)) == 0 {
		return
	}
	s.Reward = 0
	if s.Failed {
		s.Reward = visitReward
	}
}

func (v *hazardVisits) noteFailure(s *Step) {
	if !s.Failed || s.EnvFailed {
		return
	}
	miss := 1.0
	for _, symbol := range hazards(s.Episode, s.Before) {
		miss -= s.Symbols[symbol]
	}
	v.misses[s.Shard] = append(v.misses[s.Shard], miss)
}

func (v *hazardVisits) learn(r *Round) {
	for shard, misses := range v.misses {
		for _, miss := range misses {
			v.meanMiss += missRate * (miss - v.meanMiss)
		}
		v.misses[shard] = misses[:0]
	}
	// A policy that seldom succeeds meets the hazards often enough.
	v.share = mostVisits * r.Success * min(max(v.meanMiss-smallMiss, 0)/(largeMiss-smallMiss), 1)
}

func (v *hazardVisits) checkpoint(file *archive.Archive) {
	const name = "aids/" + HazardVisits
	if file.Holds(name + "/share") {
		archive.Value(file, name+"/share", &v.share)
		archive.Value(file, name+"/miss", &v.meanMiss)
	}
}
