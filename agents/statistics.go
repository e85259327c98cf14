package agents

import (
	"math"
	"slices"

	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/rl"
)

// Progress is the state of training after a round. Its means are over the latest episodes.
//
// Success here proves nothing, since rewards correct the belief in training. Only an [Evaluation] does.
type Progress struct {
	Steps, Episodes int
	// Success is the lowest of the tasks' rates.
	Success, Return, Length float64
	rl.Losses
	// GrounderLoss is the loss of an episode that the grounder learns from,
	// and FreshNLL the negative log-likelihood of one that it has not yet learned from.
	GrounderLoss, FreshNLL float64
	// Impossible counts the episodes so far whose rewards the reward model of their time could not give.
	Impossible int
	// Curve is nil but on the rounds that have a small evaluation, which is of the weights that they collected with.
	Curve *CurvePoint
}

// outcome sums up a training episode.
type outcome struct {
	Task    int  `json:"task"`
	Success bool `json:"success"`
	// Achieved is success as far as the rewards tell: the nearest thing to it that a learner may know.
	Achieved bool    `json:"gained"`
	Return   float64 `json:"return"`
	Length   int     `json:"length"`
	NLL      float64 `json:"surprise"`
	Laps     int     `json:"laps,omitempty"`
}

// statistics keeps what the metrics, the schedules and the stopping rule need.
type statistics struct {
	// KL is that of the policy's latest update.
	KL       float64   `json:"kl,omitempty"`
	Episodes int       `json:"episodes"`
	Recent   []outcome `json:"recent"`
	// NextConfirm and NextCurve are the steps before which no evaluation of that sort is made.
	NextConfirm int `json:"next_exam"`
	NextCurve   int `json:"next_curve"`
	// ConfirmSteps counts the steps of the confirmations that failed, and LeastConfirming is the fewest episodes for the next.
	ConfirmSteps    int `json:"confirm_steps,omitempty"`
	LeastConfirming int `json:"least_confirming,omitempty"`
	// BestLapRate is the most laps a step so far, to within lapGain, and BestLapStep is when it was reached.
	BestLapRate float64 `json:"best_lap_rate,omitempty"`
	BestLapStep int     `json:"best_lap_step,omitempty"`
	// Paths adds up the lengths of all achieved episodes, and Surprise the negative log-likelihoods of all episodes.
	// PathsAt holds what they were each time that the steps had grown by pathSpacing.
	Paths    vec.Mean  `json:"paths"`
	Surprise vec.Mean  `json:"surprise,omitzero"`
	PathsAt  []pathsAt `json:"paths_at,omitempty"`
}

type pathsAt struct {
	Steps    int      `json:"steps"`
	Paths    vec.Mean `json:"paths"`
	Surprise vec.Mean `json:"surprise,omitzero"`
}

const (
	// recentEpisodes is the number of episodes that Progress averages.
	recentEpisodes = 200
	// lapGain is about the noise of the rate of laps over that many episodes.
	lapGain = 0.02
	// Paths have settled when those of the last half of training are less than pathGain shorter than those of the quarter before.
	pathGain, pathSpacing = 0.06, 0.05
	// That half must hold leastPathSteps of them. A policy that learned early gains little in a shorter time, and is not yet at its best.
	leastPathSteps = 55_000
	// An off-policy learner gets as far in a quarter of the steps or fewer.
	leastReplayedPathSteps = leastPathSteps / 4
	// A grounder has stopped learning when its surprise falls by less than surpriseGain in the same way. An episode counts for at most mostSurprise nats.
	surpriseGain, mostSurprise = 0.2, 10
)

func (s *statistics) add(outcomes []outcome) {
	s.Episodes += len(outcomes)
	for _, o := range outcomes {
		s.Surprise.Add(min(o.NLL, mostSurprise))
		if o.Achieved {
			s.Paths.Add(float64(o.Length))
		}
	}
	s.Recent = append(s.Recent, outcomes...)
	s.Recent = slices.Delete(s.Recent, 0, max(len(s.Recent)-recentEpisodes, 0))
}

// achieved returns the share of the recent episodes whose rewards tell of success.
func (s *statistics) achieved() float64 {
	var share vec.Mean
	for _, o := range s.Recent {
		share.Count(o.Achieved)
	}
	return share.Value()
}

// latest returns the recent episodes that are among the last quarter of all. A learner
// that needs few episodes would otherwise be judged by those that it played untrained.
func (s *statistics) latest() []outcome {
	count := max(s.Episodes/4, fewestEpisodes)
	return s.Recent[max(len(s.Recent)-count, 0):]
}

func meanLength(episodes []outcome) float64 {
	var length vec.Mean
	for _, o := range episodes {
		length.Add(float64(o.Length))
	}
	return length.Value()
}

// lowestSuccess returns the lowest rate of success of a number of tasks.
func lowestSuccess(episodes []outcome, tasks int) float64 {
	rates := make([]vec.Mean, tasks)
	for _, o := range episodes {
		rates[o.Task].Count(o.Success)
	}
	return slices.Min(vec.Values(rates))
}

const (
	// successRate moves the average a tenth of the way each round, since the first episodes to end are no fair sample.
	successRate = 0.1
	// successPower keeps the average under a half until five episodes in six succeed.
	successPower = 4
)

// movedSuccessAverage returns the average of successᵖ after a round.
func movedSuccessAverage(average, success float64) float64 {
	return average + successRate*(math.Pow(success, successPower)-average)
}

// endRound notes the laps and the paths so far, for the stopping rule.
func (s *statistics) endRound(steps int) {
	var laps vec.Mean
	for _, o := range s.Recent {
		laps.Sum += float64(o.Laps)
		laps.N += float64(o.Length)
	}
	if laps.Value() > (1+lapGain)*s.BestLapRate {
		s.BestLapRate, s.BestLapStep = laps.Value(), steps
	}
	if n := len(s.PathsAt); n == 0 || float64(steps) > (1+pathSpacing)*float64(s.PathsAt[n-1].Steps) {
		s.PathsAt = append(s.PathsAt, pathsAt{steps, s.Paths, s.Surprise})
	}
}

// lately returns the totals of the last half of a number of steps, and those of the quarter before.
func (s *statistics) lately(steps int) (earlier, later pathsAt) {
	var quarter, half pathsAt
	for _, at := range s.PathsAt {
		if at.Steps <= steps/4 {
			quarter = at
		}
		if at.Steps <= steps/2 {
			half = at
		}
	}
	return half.since(quarter), pathsAt{steps, s.Paths, s.Surprise}.since(half)
}

func (p pathsAt) since(start pathsAt) pathsAt {
	minus := func(a, b vec.Mean) vec.Mean { return vec.Mean{Sum: a.Sum - b.Sum, N: a.N - b.N} }
	return pathsAt{p.Steps - start.Steps, minus(p.Paths, start.Paths), minus(p.Surprise, start.Surprise)}
}

// pathsSettled reports whether episodes have all but stopped growing shorter, after a number of steps. The later ones must hold leastSteps.
func (s *statistics) pathsSettled(steps int, leastSteps float64) bool {
	earlier, later := s.lately(steps)
	gain := math.Abs(earlier.Paths.Value() - later.Paths.Value())
	return earlier.Paths.N > 0 && later.Paths.Sum >= leastSteps && gain < pathGain*earlier.Paths.Value()
}

// surpriseSettled reports whether the grounder has all but stopped getting better at new episodes, after a number of steps.
func (s *statistics) surpriseSettled(steps int) bool {
	earlier, later := s.lately(steps)
	return earlier.Surprise.N > 0 && later.Surprise.Value() >= (1-surpriseGain)*earlier.Surprise.Value()
}

func (t *Trainer) progress(losses rl.Losses, curve *CurvePoint) Progress {
	p := Progress{Steps: t.agent.Steps, Episodes: t.statistics.Episodes, Losses: losses, Curve: curve}
	var total, nll vec.Mean
	for _, o := range t.statistics.Recent {
		total.Add(o.Return)
		if t.rewards == nil || o.NLL < -math.Log(math.SmallestNonzeroFloat64) { // Impossible counts the others.
			nll.Add(o.NLL)
		}
	}
	p.Success, p.Return = lowestSuccess(t.statistics.Recent, t.agent.groups()), total.Value()
	p.Length, p.FreshNLL = meanLength(t.statistics.Recent), nll.Value()
	if t.grounding != nil {
		p.GrounderLoss = t.grounding.Loss(0)
	}
	if t.rewards != nil {
		p.Impossible = t.rewards.Impossible
	}
	return p
}
