package networks

import (
	"math"

	. "github.com/gomlx/gomlx/core/graph"

	"github.com/nrm/nrm/neural"
)

// attentionHead reads symbols from the stem's map of features. Each place has a score and a logit for each
// symbol, all linear in its features. The attention is the softmax of the scores, and the grounder's logits are
// the places' logits under the attention. So the head learns where the agent is, and what each place shows.
type attentionHead struct {
	stem
	symbols int
	key     *neural.Param
	// placeScores and placeLogits let a symbol depend on where a thing is, and not only on its look.
	placeScores, placeLogits *neural.Param
	// foresee and foreseeBias give a second set of logits: what the grounder will read at a place once the agent is there.
	foresee, foreseeBias *neural.Param
	// sceneKey and sceneClassify are a second attention, which only the rewards train. It reads what shows away from the agent, such as an inventory.
	sceneKey, sceneClassify *neural.Param
	classify, bias          *neural.Param
}

// headRate is the share of a grounder's learning rate that suits the head, and headDeviation starts it near uniform.
const headRate, headDeviation = 0.5, 0.05

func newAttentionHead(next declare, s stem, symbols int) attentionHead {
	param := func(deviation float64, dims ...int) *neural.Param { return next(headRate, deviation, dims...) }
	return attentionHead{
		stem: s, symbols: symbols,
		key: param(headDeviation, 1, stemWidth), placeScores: param(0, 1, s.count()),
		placeLogits: param(0, s.count(), symbols), foresee: param(0, stemWidth, symbols), foreseeBias: param(0, 1, symbols),
		sceneKey: next(stemRate, headDeviation, 1, stemWidth), sceneClassify: next(stemRate, 0, stemWidth, symbols),
		classify: param(headDeviation, stemWidth, symbols), bias: next(1, 0, 1, symbols),
	}
}

// centralScores returns the scores that the places start with, which give the middle of the picture about half of the attention.
// A camera that follows the agent keeps it there, and nothing else would show where it is: such an agent does not move in the picture.
// In a fixed view, the attention soon leaves for the agent all the same.
func (p places) centralScores() []float32 {
	// The score is peak in the middle, and falls by a factor of e at a distance of radius. The longer side runs from −1 to 1.
	const peak, radius = 4, 0.25
	at, scores := p.coordinates(), make([]float32, p.count())
	for i := range scores {
		distance := math.Hypot(float64(at[0][i]), float64(at[1][i])) / radius
		scores[i] = float32(peak * math.Exp(-distance*distance))
	}
	return scores
}

// Look is what a network with attention makes of some frames.
type Look struct {
	// Pixels is [frames, places, values], and Features is [frames, places, features].
	Pixels, Features *Node
	// Attention is [frames, places], and each of its rows sums to 1.
	Attention *Node
}

func (h attentionHead) look(b *neural.Builder, pixels *Node) Look {
	features := h.features(b, pixels)
	scores := Add(h.scores(b, features, h.key), h.placeScores.Node(b))
	return Look{Reshape(pixels, -1, h.count(), h.placeSize()), features, Exp(neural.LogProbabilities(scores))}
}

// lookParams lists the learned arrays that look reads.
func (h attentionHead) lookParams() []*neural.Param {
	return []*neural.Param{h.patch, h.stem.bias, h.first, h.firstBias, h.second, h.key, h.placeScores}
}

// scores returns [frames, places]: how well the features of each place match a key.
func (h attentionHead) scores(b *neural.Builder, features *Node, key *neural.Param) *Node {
	return Reshape(Einsum("xd,kd->xk", Reshape(features, -1, stemWidth), key.Node(b)), -1, h.count())
}

// attended returns the features under the attention.
func (l Look) attended() *Node {
	n := l.Attention.Shape().Dim(0)
	return Reshape(Einsum("nkp,npd->nkd", Reshape(l.Attention, n, 1, -1), l.Features), n, -1)
}

// attentionShare is the share of the logits' gradient that reaches the attention. With all of it, a grounder
// in zones learned to look away from the agent on a yellow disc, and not to tell yellow from red.
const attentionShare = 0.15

// logits is the grounder.
func (h attentionHead) logits(b *neural.Builder, l Look) *Node {
	l.Attention = Add(MulScalar(l.Attention, attentionShare), MulScalar(StopGradient(l.Attention), 1-attentionShare))
	scene := Look{Features: l.Features, Attention: Exp(neural.LogProbabilities(h.scores(b, l.Features, h.sceneKey)))}
	byLook := Einsum("nd,ds->ns", l.attended(), h.classify.Node(b))
	byPlace := Einsum("np,ps->ns", l.Attention, h.placeLogits.Node(b))
	byScene := Einsum("nd,ds->ns", scene.attended(), h.sceneClassify.Node(b))
	return Add(Add(Add(byLook, byPlace), byScene), h.bias.Node(b))
}

// logitsOfPlaces returns [frames, places, symbols]: the grounder's logits if it attended to each place alone.
func (h attentionHead) logitsOfPlaces(b *neural.Builder, l Look) *Node {
	byLook := Einsum("xd,ds->xs", Reshape(l.Features, -1, stemWidth), h.classify.Node(b))
	byPlace := Add(h.placeLogits.Node(b), h.bias.Node(b))
	return Add(Reshape(byLook, -1, h.count(), h.symbols), Reshape(byPlace, 1, h.count(), h.symbols))
}

// forecasts returns a row of the second set of logits for each row of features.
func (h attentionHead) forecasts(b *neural.Builder, features *Node) *Node {
	return Add(Einsum("xd,ds->xs", features, h.foresee.Node(b)), h.foreseeBias.Node(b))
}

// forecastsOfPlaces returns [frames, places, symbols]: the second set of logits at each place.
func (h attentionHead) forecastsOfPlaces(b *neural.Builder, l Look) *Node {
	return Reshape(h.forecasts(b, Reshape(l.Features, -1, stemWidth)), -1, h.count(), h.symbols)
}

// symbolMaps turns logits of [frames, places, symbols] into probabilities of [frames, symbols, places].
func symbolMaps(logits *Node) *Node {
	// The places become the last axis, which is the one that the backend's loops run along.
	logits = Transpose(logits, 1, 2)
	weights := Exp(Sub(logits, ReduceAndKeep(logits, ReduceMax, 1)))
	return Div(weights, ReduceAndKeep(weights, ReduceSum, 1))
}
