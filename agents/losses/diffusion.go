package losses

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural"
	"github.com/nrm/nrm/neural/archive"
)

// Denoiser is a [belief.Awareness] by masked diffusion, after NeSyDM (van Krieken et al., 2025). An episode's
// symbols start out masked, and are unmasked one at a time, each drawn given all those before.
//
// It sees a frame through the grounder, whose outputs it treats as unlabelled clusters, and the unmasked
// frames as the set of their pairs of cluster and symbol. The logit of a symbol for a cluster is a bias,
// plus a weight for each pair in that set. It is never shown the audit.
type Denoiser struct {
	symbols int
	weights neural.Weights
	// table holds a row of logits for each cluster, first for the bias and then for each pair.
	table *neural.Param
}

// pair numbers a cluster and the symbol that a frame with it was unmasked to, from 1.
type pair int

const (
	// mostDenoiserSymbols bounds the weights, which grow as the fourth power of the alphabet.
	mostDenoiserSymbols = 32
	// diffusionSamples is the number of sequences drawn for each episode that is played.
	diffusionSamples = 16
)

// NewDenoiser returns an untrained denoiser for k symbols.
func NewDenoiser(k int) (*Denoiser, error) {
	if k > mostDenoiserSymbols {
		return nil, fmt.Errorf("diffusion takes at most %d symbols, not %d: the mixture takes more (%w)", mostDenoiserSymbols, k, automaton.ErrLimit)
	}
	d := &Denoiser{symbols: k}
	d.table = d.weights.Param(0, 1+k*k, k, k)
	d.weights.Init(nil)
	return d, nil
}

// with returns a set of pairs and one more. It never changes the old set.
func (d *Denoiser) with(seen []pair, cluster, symbol int) []pair {
	if p := pair(1 + cluster*d.symbols + symbol); !slices.Contains(seen, p) {
		return append(slices.Clip(seen), p)
	}
	return seen
}

// logits returns the part of the weights, or of their gradient, that one pair adds for one cluster. Pair 0 is the bias.
func (d *Denoiser) logits(weights []float32, p pair, cluster int) []float32 {
	return vec.Row(weights, int(p)*d.symbols+cluster, d.symbols)
}

// predict writes the probability of each symbol for a masked frame of some cluster.
func (d *Denoiser) predict(probabilities []float64, seen []pair, cluster int) {
	var room [mostDenoiserSymbols]float32
	logits := append(room[:0], d.logits(d.table.Values(), 0, cluster)...)
	for _, p := range seen {
		for symbol, x := range d.logits(d.table.Values(), p, cluster) {
			logits[symbol] += x
		}
	}
	vec.Softmax(probabilities, logits, 1)
}

// Hypotheses unmask in the order of time, the one order open to an agent in the midst of an episode.
func (d *Denoiser) Hypotheses(rng *rand.Rand) (all []belief.Hypothesis) {
	for range diffusionSamples {
		var seen []pair
		all = append(all, func(probabilities []float64, readings [][]float64) {
			cluster := vec.Sample(readings[0], rng)
			d.predict(probabilities, seen, cluster)
			symbol := vec.Sample(probabilities, rng)
			clear(probabilities)
			probabilities[symbol], seen = 1, d.with(seen, cluster, symbol)
		})
	}
	return all
}

// Marginal implements [belief.Awareness].
func (d *Denoiser) Marginal(probabilities []float64, readings [][]float64) {
	clear(probabilities)
	given := make([]float64, d.symbols)
	for cluster, probability := range readings[0] {
		d.predict(given, nil, cluster)
		floats.AddScaled(probabilities, probability, given)
	}
}

// Checkpoint implements [belief.Awareness].
func (d *Denoiser) Checkpoint(a *archive.Archive, name string) {
	d.weights.Checkpoint(a, name+"/denoiser")
}

// unmasking trains a denoiser. It leaves the grounder's gradient alone, so clusters stay sharp where names are in doubt.
type unmasking struct {
	*Denoiser
	adam   *neural.Adam
	spread float64
}

const (
	// unmaskedFrames is the number of an episode's frames that a batch unmasks.
	unmaskedFrames = 8
	// spreadWeight rewards the entropy of each prediction: of all the ways to fit the rewards, none should be dropped.
	spreadWeight = 0.05
	denoiserRate = 0.2
)

// Loss is the [grounding.NewLoss] that trains the denoiser.
func (d *Denoiser) Loss(setup grounding.Setup) grounding.Loss {
	return &unmasking{d, neural.NewAdam(&d.weights, setup.Shards, grounding.MaxGradient), spreadWeight * setup.Weight}
}

func (u *unmasking) Score(b *grounding.Batch) (loss float64) {
	clear(u.adam.Shards[b.Shard])
	for _, e := range b.Episodes {
		if clusters := b.Abduce(e); clusters != nil {
			loss += u.unmask(b, e, clusters)
		}
	}
	return loss
}

// unmask draws some of an episode's symbols, each from among those that can still fit its rewards.
// The loss is −log of the probability that a free draw would have been among them. It is 0 when every sample
// fits, and it favours no grounding that does, unlike the likelihood of independent draws.
func (u *unmasking) unmask(b *grounding.Batch, e *grounding.Sequence, clusters []int) (loss float64) {
	var seen []pair
	open, probabilities := slices.Repeat([]float64{1 / float64(u.symbols)}, len(e.Probabilities)), make([]float64, u.symbols)
	for _, t := range unmaskingOrder(clusters, b.Rand)[:min(len(clusters), unmaskedFrames)] {
		b.Trellis.LogLikelihood(e.Machine, open, e.Signals, automaton.Posterior{Symbols: e.Scratch})
		u.predict(probabilities, seen, clusters[t])
		fitting := vec.Row(e.Scratch, t, u.symbols)
		for symbol, probability := range probabilities {
			if fitting[symbol] > 0 {
				fitting[symbol] = probability
			}
		}
		fit := floats.Sum(fitting)
		floats.Scale(1/fit, fitting)
		loss -= math.Log(fit) + u.spread*stat.Entropy(probabilities)
		u.addGradient(u.adam.Shards[b.Shard], seen, clusters[t], probabilities, fitting)

		symbol := vec.Sample(fitting, b.Rand)
		if fitting[symbol] == 0 {
			break // Rounding let the draw run past the last symbol that fits.
		}
		clear(vec.Row(open, t, u.symbols))
		vec.Row(open, t, u.symbols)[symbol], seen = 1, u.with(seen, clusters[t], symbol)
	}
	return loss
}

// unmaskingOrder shuffles an episode's frames so that each cluster is as likely to come early, however rare it is.
func unmaskingOrder(clusters []int, rng *rand.Rand) []int {
	counts := map[int]float64{}
	for _, cluster := range clusters {
		counts[cluster]++
	}
	times, order := make([]float64, len(clusters)), make([]int, len(clusters))
	for t, cluster := range clusters {
		times[t] = rng.ExpFloat64() * counts[cluster]
	}
	floats.Argsort(times, order)
	return order
}

// addGradient adds the gradient of one draw's loss, given its probabilities before and after they were cut to those that fit.
func (u *unmasking) addGradient(gradient []float32, seen []pair, cluster int, probabilities, fitting []float64) {
	entropy := stat.Entropy(probabilities)
	for _, p := range append([]pair{0}, seen...) {
		atLogits := u.logits(gradient, p, cluster)
		for symbol, probability := range probabilities {
			if x := probability - fitting[symbol] + u.spread*probability*(math.Log(probability)+entropy); math.Abs(x) > vec.Negligible*vec.Negligible {
				atLogits[symbol] += float32(x)
			}
		}
	}
}

func (u *unmasking) Update() { u.adam.Step(denoiserRate) }

func (u *unmasking) Checkpoint(a *archive.Archive, name string) { u.adam.Checkpoint(a, name+"/adam") }
