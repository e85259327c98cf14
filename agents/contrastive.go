package agents

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	contrastiveWeight = 0.1
	// contrastedFrames and their views fill one call of the grounder.
	contrastedFrames = chunkFrames / 2
	// viewNoise is the deviation of what a second view adds to each feature.
	viewNoise = 0.1
)

// newContrastive returns the InfoNCE loss (van den Oord et al., 2018) on readings: a frame should be
// read like a noisy view of itself, and unlike the views of the others. Noise is the only change made,
// since in a grid a shift or a crop changes the symbol.
func newContrastive(p *pupil) term {
	weight, size := p.weigh(contrastiveWeight), p.agent.encoder.size()
	// Each view takes a stretch of this at random, which is far cheaper than fresh draws.
	noise, rng := make([]float32, 16*size), random(p.agent.Settings.Seed, noiseStream, 0)
	for i := range noise {
		noise[i] = float32(viewNoise * rng.NormFloat64())
	}
	return stateless(func(l *lesson) float64 {
		frames := make([][]float32, 2*contrastedFrames)
		views := frames[contrastedFrames:]
		for i := range views {
			frame := l.library.drawFrame(l.rng)
			frames[i], views[i] = frame, slices.Clone(noise[l.rng.IntN(len(noise)-size):][:size])
			for j, x := range frame {
				views[i][j] += x
			}
		}
		both := l.extra(frames)
		return infoNCE(both.part(0, contrastedFrames), both.part(contrastedFrames, len(frames)), weight)
	})
}

// infoNCE is the cross-entropy of picking out each anchor's own view, in proportion to the chance that the two are read as one symbol.
func infoNCE(anchors, views sheet, weight float64) (loss float64) {
	k := anchors.symbols()
	all, atAll := make([]float64, k), make([]float64, k)
	for view := range slices.Chunk(views.prior, k) {
		floats.Add(all, view)
	}
	for i := range anchors.frames {
		anchor, _, atAnchor := anchors.frame(i)
		view, _, atView := views.frame(i)
		own, total := floats.Dot(anchor, view), floats.Dot(anchor, all)
		loss += weight * math.Log(total/own)
		floats.AddScaled(floats.ScaleTo(atAnchor, weight/total, all), -weight/own, view)
		floats.ScaleTo(atView, -weight/own, anchor)
		floats.AddScaled(atAll, weight/total, anchor)
	}
	for atView := range slices.Chunk(views.target, k) {
		floats.Add(atView, atAll)
	}
	anchors.throughSoftmax()
	views.throughSoftmax()
	return loss
}
