package agents

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/neural"
	"github.com/nrm/nrm/rl"
)

// denoiser is awareness by masked diffusion, after NeSyDM (van Krieken et al., 2025). An episode's
// symbols start out masked, and are unmasked one at a time, each drawn given all those before.
//
// It sees a frame through the grounder, whose classes it takes for nameless looks, and the unmasked
// frames as the set of their pairs of look and symbol. The logit of a symbol for a look is a bias,
// plus a weight for each pair in that set. It is never shown the audit.
type denoiser struct {
	symbols int
	weights neural.Weights
	// table holds a row of logits for each look, first for the bias and then for each pair.
	table *neural.Param
}

// pair numbers a look and the symbol that a frame with it was unmasked to, from 1.
type pair int

const (
	// mostDenoiserSymbols bounds the weights, which grow as the fourth power of the alphabet.
	mostDenoiserSymbols = 32
	// diffusionSamples is the number of sequences drawn for each episode that is played.
	diffusionSamples = 16
)

func newDenoiser(a *Agent, _ architecture) (awareness, error) {
	k := len(a.Symbols())
	if k > mostDenoiserSymbols {
		return nil, fmt.Errorf("diffusion takes at most %d symbols, not %d: use --mitigate mixture (%w)", mostDenoiserSymbols, k, automaton.ErrLimit)
	}
	d := &denoiser{symbols: k}
	d.table = d.weights.Param(0, 1+k*k, k, k)
	d.weights.Init(nil)
	return d, nil
}

// with returns a set of pairs and one more. It never changes the old set.
func (d *denoiser) with(seen []pair, look, symbol int) []pair {
	if p := pair(1 + look*d.symbols + symbol); !slices.Contains(seen, p) {
		return append(slices.Clip(seen), p)
	}
	return seen
}

// logits returns the part of the weights, or of their gradient, that one pair adds for one look. Pair 0 is the bias.
func (d *denoiser) logits(weights []float32, p pair, look int) []float32 {
	return row(weights, int(p)*d.symbols+look, d.symbols)
}

// predict writes the chance of each symbol for a masked frame with some look.
func (d *denoiser) predict(chances []float64, seen []pair, look int) {
	var room [mostDenoiserSymbols]float32
	logits := append(room[:0], d.logits(d.table.Values(), 0, look)...)
	for _, p := range seen {
		for symbol, x := range d.logits(d.table.Values(), p, look) {
			logits[symbol] += x
		}
	}
	rl.Chances(chances, logits, 1)
}

// voices unmask in the order of time, the one order open to an agent in the midst of an episode.
func (d *denoiser) voices(rng *rand.Rand) (all []voice) {
	for range diffusionSamples {
		var seen []pair
		all = append(all, func(chances []float64, networks [][]float64) {
			look := rl.Sample(networks[0], rng)
			d.predict(chances, seen, look)
			symbol := rl.Sample(chances, rng)
			clear(chances)
			chances[symbol], seen = 1, d.with(seen, look, symbol)
		})
	}
	return all
}

func (d *denoiser) marginal(chances []float64, networks [][]float64) {
	clear(chances)
	given := make([]float64, d.symbols)
	for look, chance := range networks[0] {
		d.predict(given, nil, look)
		floats.AddScaled(chances, chance, given)
	}
}

func (d *denoiser) keep(archive *neural.Archive, name string) {
	d.weights.Keep(archive, name+"/denoiser")
}

// unmasking trains a denoiser. It leaves the grounder's slopes alone, so looks stay sharp where names are in doubt.
type unmasking struct {
	*denoiser
	adam   *neural.Adam
	spread float64
}

const (
	// unmaskedFrames is the number of an episode's frames that a lesson unmasks.
	unmaskedFrames = 8
	// spreadWeight rewards the entropy of each prediction: of all the ways to fit the rewards, none should be dropped.
	spreadWeight = 0.05
	denoiserRate = 0.2
)

func newUnmasking(p *pupil) term {
	d := p.agent.awareness.(*denoiser)
	return &unmasking{d, neural.NewAdam(&d.weights, len(p.lessons), maxGrounderGradient), p.weigh(spreadWeight)}
}

func (u *unmasking) score(l *lesson) (loss float64) {
	clear(u.adam.Shards[l.shard])
	for _, e := range l.episodes {
		if looks := l.abduce(e); looks != nil {
			loss += u.unmask(l, e, looks)
		}
	}
	return loss
}

// unmask draws some of an episode's symbols, each from among those that can still fit its rewards.
// The loss is the surprise that a free draw would have been among them. It is 0 when every sample
// fits, and it favours no grounding that does, unlike the likelihood of independent draws.
func (u *unmasking) unmask(l *lesson, e exercise, looks []int) (loss float64) {
	var seen []pair
	open, chances := slices.Repeat([]float64{1 / float64(u.symbols)}, len(e.prior)), make([]float64, u.symbols)
	for _, t := range unmaskingOrder(looks, l.rng)[:min(len(looks), unmaskedFrames)] {
		l.trellis.LogLikelihood(l.machine(e), open, e.signals, automaton.Posterior{Symbols: e.target})
		u.predict(chances, seen, looks[t])
		fitting := row(e.target, t, u.symbols)
		for symbol, chance := range chances {
			if fitting[symbol] > 0 {
				fitting[symbol] = chance
			}
		}
		fit := floats.Sum(fitting)
		floats.Scale(1/fit, fitting)
		loss -= math.Log(fit) + u.spread*stat.Entropy(chances)
		u.teach(u.adam.Shards[l.shard], seen, looks[t], chances, fitting)

		symbol := rl.Sample(fitting, l.rng)
		if fitting[symbol] == 0 {
			break // Rounding let the draw run past the last symbol that fits.
		}
		clear(row(open, t, u.symbols))
		row(open, t, u.symbols)[symbol], seen = 1, u.with(seen, looks[t], symbol)
	}
	return loss
}

// unmaskingOrder shuffles an episode's frames so that each look is as likely to come early, however rare it is.
func unmaskingOrder(looks []int, rng *rand.Rand) []int {
	counts := map[int]float64{}
	for _, look := range looks {
		counts[look]++
	}
	times, order := make([]float64, len(looks)), make([]int, len(looks))
	for t, look := range looks {
		times[t] = rng.ExpFloat64() * counts[look]
	}
	floats.Argsort(times, order)
	return order
}

// teach adds the gradient of one draw's loss, given its chances before and after they were cut to those that fit.
func (u *unmasking) teach(gradient []float32, seen []pair, look int, chances, fitting []float64) {
	entropy := stat.Entropy(chances)
	for _, p := range append([]pair{0}, seen...) {
		slope := u.logits(gradient, p, look)
		for symbol, chance := range chances {
			if x := chance - fitting[symbol] + u.spread*chance*(math.Log(chance)+entropy); math.Abs(x) > negligible*negligible {
				slope[symbol] += float32(x)
			}
		}
	}
}

func (u *unmasking) update() { u.adam.Step(denoiserRate) }

func (u *unmasking) keep(archive *neural.Archive, name string) { u.adam.Keep(archive, name+"/adam") }
