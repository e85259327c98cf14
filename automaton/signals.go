package automaton

import (
	"fmt"
	"math"
	"slices"
)

// RewardModel says how an environment's own rewards follow from a machine's. On step t, counted
// from 0, a machine's reward r is paid as Scale × r × (1 − Decay × t) − Cost, plus normal noise.
type RewardModel struct {
	Scale float64 `json:"scale"`
	Cost  float64 `json:"cost"`
	Decay float64 `json:"decay"`
	// Noise is the deviation on every step, and Spread a further one, as a share of the scaled reward.
	Noise  float64 `json:"noise"`
	Spread float64 `json:"spread"`
	// FlatFailure says that a step which fails the task is paid Failure, whatever the machine charges. Many environments charge nothing.
	FlatFailure bool    `json:"flat_failure,omitempty"`
	Failure     float64 `json:"failure,omitempty"`
}

const (
	// rewardSlack is the share by which exact rewards may differ: differences of potentials that should be equal are a few bits apart.
	rewardSlack = 1e-9
	// These least deviations, as shares of a reward and of the largest one observed, allow for 33.33 and for float32.
	leastSpread, leastNoise = 2e-4, 2e-7
	leastVariance           = 1e-60
	// farthest is the number of deviations beyond which a reward is taken for impossible, which keeps the trellis sparse.
	farthest = 8
	// stopProbability is that of an environment ending an episode for its own reasons, on any one step.
	stopProbability = 0.01
	// usualShare is the prior probability of a step on which nothing happens.
	usualShare = 0.9
)

// String says it in words.
func (m *RewardModel) String() string {
	text := fmt.Sprintf("%.3g × the machine's", m.Scale)
	if m.Decay > 0 {
		text += fmt.Sprintf(" × (1 − %.3g × steps)", m.Decay)
	}
	// Less is rounding.
	least := 1e-5 * m.Scale
	if noticeable := max(least, m.Noise/10); m.Cost > noticeable {
		text += fmt.Sprintf(", less %.3g a step", m.Cost)
	} else if m.Cost < -noticeable {
		text += fmt.Sprintf(", plus %.3g a step", -m.Cost)
	}
	if m.Noise > 10*least {
		text += fmt.Sprintf(", with noise of %.3g", m.Noise)
	}
	if m.FlatFailure {
		text += fmt.Sprintf("; a failure pays %.3g", m.Failure)
	}
	return text
}

func (m *RewardModel) scaled(reward float64, step int) float64 {
	return m.Scale * reward * max(1-m.Decay*float64(step), 0)
}

// variance returns that of the payment for a scaled reward.
func (m *RewardModel) variance(scaled float64) float64 {
	spread := max(m.Spread, leastSpread) * scaled
	return max(m.Noise*m.Noise+spread*spread, leastVariance)
}

// Fits writes how well each of p.Signals explains the signal observed on a step, as a share of the best. With no Model that is 1
// or 0. It returns the logarithm of the best one's density, up to a constant, or −Inf if none explains it.
func (p *Probabilistic) Fits(fits []float64, observed Signal, step int) (logBest float64) {
	logBest = math.Inf(-1)
	if p.Model == nil {
		slack := rewardSlack * math.Abs(observed.Reward)
		for i, s := range p.Signals {
			if fits[i] = 0; s.Terminated == observed.Terminated && math.Abs(s.Reward-observed.Reward) <= slack {
				fits[i], logBest = 1, 0
			}
		}
		return logBest
	}
	for i, s := range p.Signals {
		scaled := p.Model.scaled(s.Reward, step)
		if p.paysFlat(s) {
			scaled = p.Model.Failure + p.Model.Cost
		}
		residual, variance := observed.Reward+p.Model.Cost-scaled, p.Model.variance(scaled)
		fits[i] = math.Inf(-1)
		if z2 := residual * residual / variance; z2 <= farthest*farthest && (observed.Terminated || !s.Terminated) {
			if fits[i] = -(z2 + math.Log(variance)) / 2; s.Terminated != observed.Terminated {
				fits[i] += math.Log(stopProbability)
			}
		}
		logBest = max(logBest, fits[i])
	}
	for i := range p.Signals {
		if math.IsInf(fits[i], -1) {
			fits[i] = 0
		} else {
			fits[i] = math.Exp(fits[i] - logBest)
		}
	}
	return logBest
}

// chargesFailure reports whether one of the machine's signals ends an episode at a loss.
func (p *Probabilistic) chargesFailure(s Signal) bool { return s.Terminated && s.Reward < p.usual }

// paysFlat reports whether the Model has its flat payment in place of one of the machine's signals.
func (p *Probabilistic) paysFlat(s Signal) bool { return p.Model.FlatFailure && p.chargesFailure(s) }

// Decode returns the machine's signal that an observed one likeliest stands for, and the expected reward of
// the machine. It may use fits as [Probabilistic.Fits] does. A signal that nothing explains is taken for the usual one.
func (p *Probabilistic) Decode(fits []float64, observed Signal, step int) (likeliest Signal, expected float64) {
	if p.Model == nil {
		return observed, observed.Reward
	}
	p.Fits(fits, observed, step)
	likeliest = Signal{Reward: p.usual}
	var best, total float64
	for i, s := range p.Signals {
		weight := fits[i] * (1 - usualShare) / float64(len(p.Signals))
		if s == (Signal{Reward: p.usual}) {
			weight = fits[i] * usualShare
		}
		if expected, total = expected+weight*s.Reward, total+weight; weight > best {
			likeliest, best = s, weight
		}
	}
	if total == 0 {
		return likeliest, p.usual
	}
	return likeliest, expected / total
}

// Gains reports whether one of the machine's signals pays more than a step on which nothing happens.
func (p *Probabilistic) Gains(s Signal) bool { return s.Reward > p.usual }

// Pays reports whether it pays anything but what such a step does.
func (p *Probabilistic) Pays(s Signal) bool { return s.Reward != p.usual }

// Outcome returns how one of the machine's signals leaves an episode. Where that does not
// follow from the machine, as in one that is being learned, an end that gains is taken for success.
func (p *Probabilistic) Outcome(s Signal) Outcome {
	if !s.Terminated {
		return Running
	}
	if outcome := p.outcomes[s]; outcome != Running {
		return outcome
	}
	if p.Gains(s) {
		return Success
	}
	return Failure
}

// Sharp reports whether the noise of the Model, if there is one, leaves no doubt which reward was paid.
func (p *Probabilistic) Sharp() bool {
	return p.Model == nil || p.Model.Spread < 1.0/(4*farthest) && farthest*p.Model.Noise <= p.Model.Scale*p.smallestGap()
}

// smallestGap returns the least difference between two of the machine's rewards.
func (p *Probabilistic) smallestGap() float64 {
	gap := p.largest
	for _, a := range p.Signals {
		for _, b := range p.Signals {
			if d := a.Reward - b.Reward; d > rewardSlack*p.largest {
				gap = min(gap, d)
			}
		}
	}
	return gap
}

// leastFit is the share of the best fit from which a transition counts as giving a signal: about four deviations.
const leastFit = 3e-4

// Reproduces reports whether a known machine gives the signals when it reads the symbols.
func (p *Probabilistic) Reproduces(symbols []int, signals []Signal) bool {
	fits, q := make([]float64, len(p.Signals)), 0
	for t, signal := range signals {
		p.Fits(fits, signal, t)
		i := slices.IndexFunc(p.Leaving(q), func(a Arc) bool { return int(a.Symbol) == symbols[t] && fits[a.Signal] >= leastFit })
		if i < 0 {
			return false
		}
		q = int(p.Leaving(q)[i].To)
	}
	return true
}

// describe notes what a known machine's signals mean.
func (p *Probabilistic) describe(m *Machine) {
	stays := map[float64]int{}
	p.outcomes = map[Signal]Outcome{}
	for _, arc := range p.Arcs {
		signal, outcome := p.Signals[arc.Signal], m.Outcomes[arc.To]
		if m.Terminal(int(arc.From)) {
			continue
		}
		if known, seen := p.outcomes[signal]; seen && known != outcome {
			outcome = Running
		}
		p.outcomes[signal] = outcome
		// In a formula's machine a step that stays pays 0. It may also count a lap, which is no usual step.
		if arc.From == arc.To && m.HandWritten() {
			if stays[signal.Reward]++; m.Symbols[arc.Symbol] == Empty {
				stays[signal.Reward] += len(m.Symbols)
			}
			if stays[signal.Reward] > stays[p.usual] {
				p.usual = signal.Reward
			}
		}
	}
}
