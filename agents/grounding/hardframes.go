package grounding

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/nrm/nrm/internal/vec"
)

// With Settings.HardFrames, an episode remembers the latest reading of each frame. A batch takes many episodes with those readings,
// which needs no network, and then reads again only a few frames. Each frame's chance is in proportion to its gradient.
// These constants were tuned on the suite's pictures.
const (
	// A batch remembers at least rememberedFrames, and reads pickedFrames of them again.
	rememberedFrames, pickedFrames = 512, 8
	// evenShare of the picks is spread evenly, since a frame that was once read well may no longer be.
	evenShare = 0.1
	// pickWeight is the weight of a frame that had the mean chance to be picked.
	pickWeight = 16
	// A step is so much cheaper that a round takes hardSpeedup times as many.
	hardSpeedup = 4
)

// A remembered probability p takes one byte, which holds −readingScale × ln p.
const readingScale = 12

var rememberedProbabilities = func() (all [256]float64) {
	for i := range all {
		all[i] = math.Exp(-float64(i) / readingScale)
	}
	return all
}()

// AppendReading adds the grounder's probabilities for the latest frame to the episode's Readings.
func (e *Episode) AppendReading(probabilities []float64) {
	e.Readings = appendReading(e.Readings, probabilities)
}

func appendReading(readings []byte, probabilities []float64) []byte {
	for _, p := range probabilities {
		readings = append(readings, byte(min(math.Round(-readingScale*math.Log(p)), math.MaxUint8)))
	}
	return readings
}

// fitReadings gives the episode one reading for each step. A reading that it lacks is uniform, so that frame is soon read again.
func (e *Episode) fitReadings(symbols int) {
	fitted := make([]byte, len(e.Signals)*symbols)
	copy(fitted, e.Readings)
	e.Readings = fitted
}

// remembered is the source of a Buffer's episodes with their Readings, and with no frame to read.
type remembered struct{ *Buffer }

func (r remembered) drawBatch(rng *rand.Rand) (frames int, load func(*Batch)) {
	return pickedFrames, func(b *Batch) {
		b.Buffer = r.Buffer
		for b.Len() < rememberedFrames {
			b.takeRemembered(r.Draw(rng))
		}
		b.divide()
	}
}

// takeRemembered adds an episode to the batch as it was last read.
func (b *Batch) takeRemembered(e *Episode) {
	b.addSequence(e)
	for reading := range slices.Chunk(e.Readings, len(e.Readings)/len(e.Signals)) {
		total := 0.0
		for _, code := range reading {
			total += rememberedProbabilities[code]
		}
		for _, code := range reading {
			b.Probabilities = append(b.Probabilities, rememberedProbabilities[code]/total)
		}
		b.Features = append(b.Features, nil)
	}
}

// pickHardFrames chooses the frames that the batch reads, given the gradient of the remembered readings.
// It samples systematically: the picks lie one apart along the running sum of the frames' expected counts.
func (b *Batch) pickHardFrames(features int) {
	// leastHardness makes the picks even where no frame has a gradient.
	const leastHardness = 1e-6
	hardness := func(frame int) float64 { return slices.Max(vec.Row(b.Gradient, frame, b.Symbols())) + leastHardness }
	total := 0.0
	for frame := range b.Len() {
		total += hardness(frame)
	}
	meanCount := pickedFrames / float64(b.Len())
	frame, sum := 0, b.Rand.Float64()
	for _, s := range b.Episodes {
		for step := range s.Signals {
			expected := (1-evenShare)*pickedFrames*hardness(frame)/total + evenShare*meanCount
			count := math.Floor(sum+expected) - math.Floor(sum)
			sum += expected
			if count > 0 {
				// The full ratio would make the sum unbiased. With its root, a grounder learned the rare symbols sooner.
				weight := pickWeight * count * math.Sqrt(meanCount/expected)
				b.links = append(b.links, link{frame: frame, input: b.inputs.Len(), weight: weight})
				b.inputs.Features = append(b.inputs.Features, s.Episode.frame(b.unpacked.take(features), step))
			}
			frame++
		}
	}
}

// rememberReadings has the episodes keep the readings of the frames that were picked. Batches may share an episode, so they must take turns.
func (b *Batch) rememberReadings() {
	k, first, links := b.Symbols(), 0, b.links
	for _, s := range b.Episodes {
		for len(links) > 0 && links[0].frame < first+s.Len() {
			step := links[0].frame - first
			appendReading(s.Episode.Readings[:step*k], vec.Row(s.Probabilities, step, k))
			links = links[1:]
		}
		first += s.Len()
	}
}
