package losses

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/agents/internal/seeds"
)

const (
	// contrastiveWeight parts collapsed symbols in the mitigations table without costing task accuracy.
	contrastiveWeight = 0.1
	// contrastedFrames and their views fill one call of the grounder.
	contrastedFrames = grounding.ChunkFrames / 2
	// viewNoise is the deviation of what a second view adds to each feature.
	viewNoise = 0.1
)

// Contrastive is the InfoNCE loss (van den Oord et al., 2018) on readings: a frame should be
// read like a noisy view of itself, and unlike the views of the others. Noise is the only change made,
// since in a grid a shift or a crop changes the symbol.
func Contrastive(setup grounding.Setup) grounding.Loss {
	weight, size := contrastiveWeight*setup.Weight, setup.Features
	// Each view takes a stretch of this at random, which is far cheaper than fresh draws.
	noise, rng := make([]float32, 16*size), seeds.Noise.Rand(setup.Seed, 0)
	for i := range noise {
		noise[i] = float32(viewNoise * rng.NormFloat64())
	}
	return grounding.LossFunc(func(b *grounding.Batch) float64 {
		frames := make([][]float32, 2*contrastedFrames)
		views := frames[contrastedFrames:]
		for i := range views {
			frame := b.Buffer.DrawFrame(b.Rand)
			frames[i], views[i] = frame, slices.Clone(noise[b.Rand.IntN(len(noise)-size):][:size])
			for j, x := range frame {
				views[i][j] += x
			}
		}
		both := b.Extra(frames)
		return infoNCE(both.Slice(0, contrastedFrames), both.Slice(contrastedFrames, len(frames)), weight)
	})
}

// infoNCE is the cross-entropy of picking out each anchor's own view, in proportion to the probability that the two are read as one symbol.
func infoNCE(anchors, views grounding.Frames, weight float64) (loss float64) {
	k := anchors.Symbols()
	all, atAll := make([]float64, k), make([]float64, k)
	for view := range slices.Chunk(views.Probabilities, k) {
		floats.Add(all, view)
	}
	for i := range anchors.Len() {
		anchor, _, atAnchor := anchors.Frame(i)
		view, _, atView := views.Frame(i)
		own, total := floats.Dot(anchor, view), floats.Dot(anchor, all)
		loss += weight * math.Log(total/own)
		floats.AddScaled(floats.ScaleTo(atAnchor, weight/total, all), -weight/own, view)
		floats.ScaleTo(atView, -weight/own, anchor)
		floats.AddScaled(atAll, weight/total, anchor)
	}
	for atView := range slices.Chunk(views.Scratch, k) {
		floats.Add(atView, atAll)
	}
	anchors.ThroughSoftmax()
	views.ThroughSoftmax()
	return loss
}
