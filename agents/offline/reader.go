package offline

import (
	"context"
	"slices"

	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/internal/vec"
)

// observations returns the frames that the steps of some examples read, end to end.
func (d *Data) observations(examples []int) grounding.Observations {
	var frames []int
	var spans []grounding.Span
	for _, example := range examples {
		for step := range d.length(example) {
			frames = append(frames, d.frame(example, step))
		}
		spans = append(spans, d.spans...)
	}
	at := func(i int, spare []byte) []byte { return d.input(frames[i], spare) }
	return grounding.Observations{Count: len(frames), At: at, Spans: spans}
}

// readEach calls take with some examples in turn, and each of a reader's grounders' probabilities of the symbols on their steps.
func (d *Data) readEach(ctx context.Context, reader *grounding.FrameReader, examples []int, take func(example int, readings [][]float64)) error {
	const blockFrames = 32 * grounding.ChunkFrames
	for len(examples) > 0 {
		block := d.first(examples, blockFrames)
		examples = examples[len(block):]
		frames := d.observations(block)
		readings, err := reader.Read(ctx, frames)
		if err != nil {
			return err
		}
		symbols := len(readings[0]) / frames.Count
		for _, example := range block {
			own, size := make([][]float64, len(readings)), d.length(example)*symbols
			for g := range own {
				own[g], readings[g] = readings[g][:size], readings[g][size:]
			}
			take(example, own)
		}
	}
	return nil
}

func likeliest(probabilities []float64, symbols int) (all []int) {
	for row := range slices.Chunk(probabilities, symbols) {
		all = append(all, vec.Argmax(row))
	}
	return all
}
