package networks

import (
	"iter"
	"math"
	"math/rand/v2"
	"slices"

	. "github.com/gomlx/gomlx/core/graph"

	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural"
)

// convolutional is the network for any picture, and its own Encoder. Its features are the pixels, which the
// grounder reads, and then a summary for the policy, which a copy of the grounder's layers makes of them.
// The policy's gradient never reaches those layers, so a frame passes through them once however often the policy learns from it.
type convolutional struct {
	attentionHead
	palette palette
	hints   Hints
	// copied holds the weights of attentionHead.
	copied  neural.Weights
	weights *neural.Weights
}

func newConvolutional(p picture, o Options) *convolutional {
	var fitted neural.Weights
	grid, c := newPlaces(p), &convolutional{hints: o.Hints}
	mean, gain := fitted.Param(0, grid.placeSize(), 1), fitted.Param(0, 1, 1)
	c.palette = newPalette(&fitted, grid)
	next := declareOn(&c.copied)
	c.attentionHead = newAttentionHead(next, newStem(next, grid, mean, gain), o.Symbols)
	fitted.Init(nil)
	c.copied.Init(rand.New(rand.NewPCG(0, 0)))
	c.weights = neural.Join(&fitted, &c.copied)
	return c
}

func (c *convolutional) Encoder() Encoder { return c }

func (c *convolutional) Size() int { return c.pixels() + c.summarySize() }

func (c *convolutional) Weights() *neural.Weights { return c.weights }

// Policy reads the maps through filters that it learns. With hints, it also reads the maps of what to seek and of what to avoid.
// What it learns of heading for one symbol then serves the next as soon as that has a map.
func (c *convolutional) Policy(w *neural.Weights, contextSize int) (PolicyLayers, int) {
	const symbolTerms = mapsOfSymbol * mapTerms
	filter, size := c.maps().filtered(w, contextSize)
	mapsEnd := c.pixels() + c.maps().size()
	size += c.Size() - mapsEnd
	if c.hints != nil {
		size += 2 * symbolTerms
	}
	return func(b *neural.Builder, features, context *Node) *Node {
		parts := []*Node{filter(b, neural.Columns(features, c.pixels(), mapsEnd), context), neural.Columns(features, mapsEnd, c.Size())}
		if c.hints != nil {
			seek, avoid := c.hints(context)
			bySymbol := Reshape(neural.Columns(features, mapsEnd-c.symbols*symbolTerms, mapsEnd), -1, c.symbols, symbolTerms)
			hinted := Einsum("nhs,nst->nht", Stack([]*Node{seek, avoid}, 1), bySymbol)
			parts = append(parts, Reshape(hinted, -1, 2*symbolTerms))
		}
		return Concatenate(parts, 1)
	}, size
}

func (c *convolutional) Grounder(w *neural.Weights, symbols int) Classifier {
	head := c.newHead(declareOn(w), symbols)
	head.placeScores.Start = c.centralScores()
	return func(b *neural.Builder, features *Node) *Node {
		return head.logits(b, head.look(b, c.pixelsOf(features)))
	}
}

// newHead returns the layers of a grounder, which standardise pixels as the encoder does.
func (c *convolutional) newHead(next declare, symbols int) attentionHead {
	return newAttentionHead(next, newStem(next, c.places, c.mean, c.gain), symbols)
}

// pixelsOf returns the first columns of rows of features, which may have no others.
func (c *convolutional) pixelsOf(features *Node) *Node {
	if features.Shape().Dim(1) == c.pixels() {
		return features
	}
	return neural.Columns(features, 0, c.pixels())
}

// Follow implements Follower.
func (c *convolutional) Follow(grounder *neural.Weights) { copyGrounder(&c.copied, grounder) }

// Fit finds the palette, the mean of each channel, and one deviation for all of them.
func (c *convolutional) Fit(frames iter.Seq[[]byte], _ *rand.Rand) {
	// A standardised pixel has a deviation of pixelDeviation, unless the picture is plainer than leastDeviation.
	const pixelDeviation, leastDeviation = 0.7, 1.0 / 255
	means, squares := make([]vec.Mean, c.Channels), make([]vec.Mean, c.Channels)
	sample := c.collect(frames)
	c.palette.fit(sample)
	for _, frame := range sample {
		for pixel := range slices.Chunk(frame, c.Channels) {
			for channel, x := range pixel {
				value := float64(x) / 255
				means[channel].Add(value)
				squares[channel].Add(value * value)
			}
		}
	}
	var variance vec.Mean
	for channel, mean := range means {
		variance.Add(max(squares[channel].Value()-mean.Value()*mean.Value(), 0))
	}
	for i := range c.mean.Values() {
		c.mean.Values()[i] = float32(means[i%c.Channels].Value())
	}
	c.gain.Values()[0] = float32(pixelDeviation / max(math.Sqrt(variance.Value()), leastDeviation))
}

// summaryRows is the most frames that are summarised in one call. More would leave the cache, and cost as much when few slots are live.
const summaryRows = 4

func (c *convolutional) Compile(count, slots int) (all []Encode) {
	for _, encode := range c.compile(count, slots, nil) {
		all = append(all, func(features [][]float32, observations [][]byte) { encode(features, nil, observations) })
	}
	return all
}

// compile is Compile with further layers on each frame's Look, or with none if read is nil.
func (c *convolutional) compile(count, slots int, read LookLayers) (all []EncodeAndRead) {
	rows := min(slots, summaryRows)
	program := neural.Compile(func(b *neural.Builder) []*Node {
		look := c.look(b, b.Floats(rows, c.pixels()))
		outputs := []*Node{c.summary(b, look)}
		if read != nil {
			outputs = append(outputs, read(b, look))
		}
		return outputs
	})
	for range count {
		call, arrange := program.NewCall(), c.arranger()
		all = append(all, func(features, readings [][]float32, observations [][]byte) {
			call.RunRows(rows, len(observations), func(i, row int) {
				arrange(features[i], observations[i])
				copy(vec.Row(call.In[0], row, c.pixels()), features[i])
			}, func(i, row int) {
				copy(features[i][c.pixels():], vec.Row(call.Out[0], row, c.summarySize()))
				if read != nil {
					copy(readings[i], vec.Row(call.Out[1], row, len(readings[i])))
				}
			})
		})
	}
	return all
}

// Features implements GraphEncoder.
func (c *convolutional) Features(b *neural.Builder, values *Node) *Node {
	pixels := c.arranged(values)
	return Concatenate([]*Node{pixels, c.summary(b, c.look(b, pixels))}, 1)
}

// pixelsAlone gives only the features that the grounder reads.
type pixelsAlone struct{ *convolutional }

func (e pixelsAlone) Size() int { return e.pixels() }

func (e pixelsAlone) Compile(count, _ int) (all []Encode) {
	for range count {
		arrange := e.arranger()
		all = append(all, func(features [][]float32, observations [][]byte) {
			for i, observation := range observations {
				arrange(features[i], observation)
			}
		})
	}
	return all
}
