package automaton

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// ErrRewardsUnfit is wrapped by the error for rewards that no sequence of symbols could have earned.
var ErrRewardsUnfit = errors.New("the environment's rewards fit no reading of the task")

// UnfitError is the error of FitRewards. It holds the episodes, which other machines may fit.
type UnfitError struct {
	Traces []Trace
	error
}

func (e *UnfitError) Unwrap() error { return e.error }

// Trace is the signals of one episode of a task.
type Trace struct {
	Task    int      `json:"task"`
	Signals []Signal `json:"signals"`
}

const (
	// searchSpread is wide, so that a candidate scale is not ruled out before a decay has been fitted.
	searchSpread = 0.25
	// The best few candidates are refined, each for a few rounds of hard EM. More of either changed no fit in the tests.
	refinedCandidates, refinements = 3, 4
	// eventDeviations from the commonest reward, a step is taken to have paid something.
	eventDeviations = 5
	// Rewards are refused once leastEvidence episodes or events show that over mostUnexplained of the episodes
	// with an event fit nothing, that payments are off by over mostSpread, or that the noise is no noise.
	leastEvidence                                = 5
	mostUnexplained, mostSpread, mostCorrelation = 0.25, 0.15, 0.6
)

// FitRewards finds how the rewards of some episodes follow from those of their tasks' machines. It needs no symbols.
// Until some step has paid, the scale is a guess. With an error, the model is the best that was found.
func FitRewards(machines []*Probabilistic, traces []Trace) (RewardModel, error) {
	f := rewardFit{traces: traces}
	for _, p := range machines {
		f.chains = append(f.chains, p.signalChain())
	}
	for _, trace := range traces {
		for _, s := range trace.Signals {
			f.leastNoise = max(f.leastNoise, leastNoise*math.Abs(s.Reward))
		}
	}
	best := f.search(RewardModel{})
	failure, canBeFlat := f.commonestFailure()
	if canBeFlat {
		flat := f.search(RewardModel{FlatFailure: true, Failure: failure})
		if f.displaces(flat, best) {
			best = flat
		}
	}
	if err := f.judge(best); err != nil {
		return best.model, &UnfitError{traces, err}
	}
	return best.model, nil
}

// search returns the best decoding among the models that pay failures as a given one does.
func (f *rewardFit) search(like RewardModel) decoding {
	decode := func(model RewardModel) decoding {
		model.FlatFailure, model.Failure = like.FlatFailure, like.Failure
		return f.decode(model)
	}
	if exact := decode(RewardModel{Scale: 1}); len(exact.unexplained) == 0 {
		return exact
	}
	var candidates []decoding
	for _, model := range f.candidates() {
		candidates = append(candidates, decode(model))
	}
	slices.SortStableFunc(candidates, betterFirst)
	candidates = candidates[:min(len(candidates), refinedCandidates)]
	for i := range candidates {
		for range refinements {
			candidates[i] = decode(candidates[i].refit())
		}
	}
	return slices.MinFunc(candidates, betterFirst)
}

// commonestFailure returns the median reward of the last steps that ended an episode and paid no more than a usual step.
// It returns false if there is no such step, or if no task charges for a failure.
func (f *rewardFit) commonestFailure() (reward float64, found bool) {
	all, ends := f.sortedRewards()
	if len(ends) == 0 {
		return 0, false
	}
	mode, noise := densest(all)
	ends = slices.DeleteFunc(ends, func(r float64) bool { return r > mode+eventDeviations*noise })
	canFail := func(p *Probabilistic) bool { return slices.ContainsFunc(p.Signals, p.chargesFailure) }
	if len(ends) == 0 || !slices.ContainsFunc(f.chains, canFail) {
		return 0, false
	}
	return ends[len(ends)/2], true
}

// displaces reports whether a decoding with a flat payment for failure is clearly better than one without.
func (f *rewardFit) displaces(flat, scaled decoding) bool {
	switch {
	case f.judge(flat) != nil || flat.stopped > scaled.stopped:
		return false
	case f.judge(scaled) != nil:
		return true
	case len(flat.unexplained) != len(scaled.unexplained):
		return len(flat.unexplained) < len(scaled.unexplained)
	}
	return flat.logLikelihood > scaled.logLikelihood+formMargin
}

// signalChain returns the machine that reads its own signals in place of symbols, and mostly stays where it is.
func (p *Probabilistic) signalChain() *Probabilistic {
	var arcs []Arc
	for q := range p.States {
		first := len(arcs)
		for _, arc := range p.Leaving(q) {
			arc.Symbol, arc.Weight = arc.Signal, p.priorOf(arc)
			if !slices.Contains(arcs[first:], arc) {
				arcs = append(arcs, arc)
			}
		}
	}
	chain := NewProbabilistic(p.States, len(p.Signals), p.Signals, arcs)
	chain.usual, chain.Model = p.usual, p.Model
	return chain
}

type rewardFit struct {
	chains  []*Probabilistic
	traces  []Trace
	trellis Trellis
	// leastNoise is the same for every model, or the one with the least would win on steps that pay exactly.
	leastNoise float64
}

// decoding is the likeliest machine rewards behind all the traces, under one model.
type decoding struct {
	model         RewardModel
	steps         []decodedStep
	logLikelihood float64
	// unexplained lists the traces that the model cannot give, and eventful counts the others in which something paid.
	unexplained []Trace
	eventful    int
	// stopped counts the traces that terminated just as a subgoal paid, which the model must take for chance.
	stopped int
}

type decodedStep struct {
	observed, reward, largest float64
	step                      int
	usual                     bool
}

func betterFirst(a, b decoding) int {
	return cmp.Or(cmp.Compare(len(a.unexplained), len(b.unexplained)), cmp.Compare(b.logLikelihood, a.logLikelihood))
}

func (f *rewardFit) decode(model RewardModel) decoding {
	model.Noise = max(model.Noise, f.leastNoise)
	d := decoding{model: model}
	var ones []float64
	for _, trace := range f.traces {
		chain := f.chains[trace.Task]
		chain.Model = &model
		for len(ones) < len(trace.Signals)*chain.Symbols {
			ones = append(ones, 1)
		}
		numbers, ok := f.trellis.Likeliest(chain, ones, trace.Signals)
		if !ok {
			d.unexplained = append(d.unexplained, trace)
			continue
		}
		d.logLikelihood += f.trellis.logDensity
		eventful := false
		for t, number := range numbers {
			if chain.paysFlat(chain.Signals[number]) {
				continue // It says nothing of the scale.
			}
			reward := chain.Signals[number].Reward
			d.steps = append(d.steps, decodedStep{trace.Signals[t].Reward, reward, chain.largest, t, reward == chain.usual})
			eventful = eventful || reward != chain.usual
		}
		if eventful {
			d.eventful++
		}
		last := len(numbers) - 1
		if last >= 0 && trace.Signals[last].Terminated && chain.paysSubgoal(chain.Signals[numbers[last]]) {
			d.stopped++
		}
	}
	return d
}

// sortedRewards returns the rewards of all steps, and those of the steps that terminated.
func (f *rewardFit) sortedRewards() (all, ends []float64) {
	for _, trace := range f.traces {
		for _, s := range trace.Signals {
			all = append(all, s.Reward)
			if s.Terminated {
				ends = append(ends, s.Reward)
			}
		}
	}
	slices.Sort(all)
	slices.Sort(ends)
	return all, ends
}

// candidates pairs a few of the rewards that stand out with each that the machines can pay.
func (f *rewardFit) candidates() (models []RewardModel) {
	all, ends := f.sortedRewards()
	mode, noise := densest(all)
	add := func(scale, level, usual float64) {
		m := RewardModel{Scale: scale, Cost: scale*usual - level, Noise: noise, Spread: searchSpread}
		if scale > 0 && !slices.ContainsFunc(models, func(o RewardModel) bool {
			return math.Abs(o.Scale/scale-1) < searchSpread/4 && math.Abs(o.Cost-m.Cost) <= noise
		}) {
			models = append(models, m)
		}
	}
	// In very short episodes the commonest reward may not be that of the usual step.
	for _, level := range slices.Compact([]float64{mode, all[len(all)/8], all[len(all)/2], 0}) {
		events := slices.DeleteFunc(slices.Clone(all), func(r float64) bool { return math.Abs(r-level) <= eventDeviations*noise })
		for _, chain := range f.chains {
			add(max(1, 4*farthest*noise/chain.smallestGap()), level, chain.usual) // Nothing has paid yet.
			for _, event := range slices.Concat(spaced(events), spaced(ends)) {
				for _, s := range chain.Signals {
					if s.Reward != chain.usual && math.Abs(event-level) > 2*noise {
						add((event-level)/(s.Reward-chain.usual), level, chain.usual)
					}
				}
			}
		}
		if noise > 0 && len(events) < len(all)/4 {
			break
		}
	}
	return models
}

// densest returns the middle of the shortest range that holds a third of some sorted values, and the deviation of a normal that is as dense.
func densest(sorted []float64) (mode, deviation float64) {
	const widthOfNormalThird = 0.861
	n, best := len(sorted)/3, 0
	for i := range len(sorted) - n {
		if sorted[i+n]-sorted[i] < sorted[best+n]-sorted[best] {
			best = i
		}
	}
	return sorted[best+n/2], (sorted[best+n] - sorted[best]) / widthOfNormalThird
}

// spaced returns a few evenly spaced entries of a list.
func spaced(values []float64) (some []float64) {
	const count = 5
	for i := 0; i < count && len(values) > 0; i++ {
		some = append(some, values[i*(len(values)-1)/(count-1)])
	}
	return slices.Compact(some)
}

// judge returns an error if the best model is no fair account of the rewards.
func (f *rewardFit) judge(d decoding) error {
	if n := len(d.unexplained); n >= leastEvidence && float64(n) > mostUnexplained*float64(n+d.eventful) {
		trace := slices.MinFunc(d.unexplained, func(a, b Trace) int { return len(a.Signals) - len(b.Signals) })
		return fmt.Errorf("%w, at any scale, step cost or noise: %d of %d episodes are impossible, such as one that %v",
			ErrRewardsUnfit, n, len(f.traces), trace)
	}
	if d.eventful >= leastEvidence && d.model.Spread > mostSpread {
		return fmt.Errorf("%w: at the best scale, %.3g, its payments are off by %.0f%%", ErrRewardsUnfit, d.model.Scale, 100*d.model.Spread)
	}
	var before, after []float64
	for i, s := range d.steps {
		if s.step > 0 && s.usual && d.steps[i-1].usual {
			before, after = append(before, d.steps[i-1].observed-d.model.scaled(d.steps[i-1].reward, s.step-1)), append(after, s.observed-d.model.scaled(s.reward, s.step))
		}
	}
	const leastPairs = 200
	if noisy := d.model.Noise > 2*f.leastNoise; noisy && len(before) >= leastPairs && stat.Correlation(before, after, nil) > mostCorrelation {
		return fmt.Errorf("%w: they drift from step to step as a dense reward of its own does, and not as noise", ErrRewardsUnfit)
	}
	return nil
}

// String tells the last few rewards of the episode.
func (t Trace) String() string {
	const most = 8
	signals := t.Signals
	text := fmt.Sprintf("paid %d rewards, the last of them", len(signals))
	if len(signals) <= most {
		text = "paid"
	}
	for _, s := range signals[max(len(signals)-most, 0):] {
		text += fmt.Sprintf(" %.4g", s.Reward)
	}
	if len(signals) > 0 && signals[len(signals)-1].Terminated {
		return text + " and terminated"
	}
	return text + " and did not terminate"
}
