package offline

import (
	"context"
	"runtime"
	"slices"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/internal/parallel"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural/networks"
)

// encoder turns frames into the features that a grounder reads. It is for one goroutine.
type encoder struct {
	encode networks.Encode
	// size is the number of features that it writes, and read the number of those that a grounder reads.
	size, read          int
	spare, observations [][]byte
	memory              []float32
}

func newEncoders(a *agents.Agent, count int) (all []*encoder) {
	e := networks.GrounderEncoder(a.Encoder())
	for _, encode := range e.Compile(count, grounding.ChunkFrames) {
		spare := slices.Collect(slices.Chunk(make([]byte, grounding.ChunkFrames*a.Spec.Size()), a.Spec.Size()))
		all = append(all, &encoder{encode: encode, size: e.Size(), read: networks.GrounderSize(e), spare: spare})
	}
	return all
}

// features returns those of some frames. They last until the next call.
func (e *encoder) features(d *Data, frames []int) [][]float32 {
	e.memory = vec.Resize(e.memory, len(frames)*e.size)
	rows := slices.Collect(slices.Chunk(e.memory, e.size))
	for first := 0; first < len(frames); first += grounding.ChunkFrames {
		e.observations = e.observations[:0]
		for slot, frame := range frames[first:min(first+grounding.ChunkFrames, len(frames))] {
			e.observations = append(e.observations, d.frames.observation(frame, e.spare[slot]))
		}
		e.encode(rows[first:][:len(e.observations)], e.observations)
	}
	for i := range rows {
		rows[i] = rows[i][:e.read]
	}
	return rows
}

// steps returns the frame that each step of some examples reads, and the symbols that it can show.
func (d *Data) steps(examples []int, symbols int) (frames []int, spans []grounding.Span) {
	for _, example := range examples {
		for step := range d.length(example) {
			frames, spans = append(frames, d.frame(example, step)), append(spans, d.span(step, symbols))
		}
	}
	return frames, spans
}

// reader runs some grounders on data, on all cores.
type reader struct {
	encoders           []*encoder
	readers            []*grounding.Reader
	grounders, symbols int
}

func newReader(a *agents.Agent, grounders ...*grounding.Grounder) *reader {
	const mostCores = 8
	cores := min(runtime.GOMAXPROCS(0), mostCores)
	return &reader{newEncoders(a, cores), grounding.NewReaders(cores, grounding.ChunkFrames, grounders...), len(grounders), len(a.Symbols())}
}

// each calls take with some examples in turn, and each grounder's probabilities of the symbols on their steps.
func (r *reader) each(ctx context.Context, d *Data, examples []int, take func(example int, readings [][]float64)) error {
	const blockFrames = 32 * grounding.ChunkFrames
	for len(examples) > 0 {
		block := d.first(examples, blockFrames)
		readings, err := r.read(d, block)
		if err != nil {
			return err
		} else if ctx.Err() != nil {
			return ctx.Err()
		}
		for _, example := range block {
			own, size := make([][]float64, r.grounders), d.length(example)*r.symbols
			for g := range own {
				own[g], readings[g] = readings[g][:size], readings[g][size:]
			}
			take(example, own)
		}
		examples = examples[len(block):]
	}
	return nil
}

func (r *reader) read(d *Data, examples []int) ([][]float64, error) {
	frames, spans := d.steps(examples, r.symbols)
	readings := vec.Matrix(r.grounders, len(frames)*r.symbols)
	return readings, parallel.Try(len(r.readers), func(core int) error {
		reader, encoder := r.readers[core], r.encoders[core]
		for first := core * grounding.ChunkFrames; first < len(frames); first += len(r.readers) * grounding.ChunkFrames {
			rows := encoder.features(d, frames[first:min(first+grounding.ChunkFrames, len(frames))])
			for row, features := range rows {
				copy(vec.Row(reader.Features(), row, len(features)), features)
			}
			if err := reader.Run(); err != nil {
				return err
			}
			for g := range readings {
				for row := range rows {
					spans[first+row].Softmax(vec.Row(readings[g], first+row, r.symbols), reader.Logits(g, row))
				}
			}
		}
		return nil
	})
}

func likeliest(probabilities []float64, symbols int) (all []int) {
	for row := range slices.Chunk(probabilities, symbols) {
		all = append(all, vec.Argmax(row))
	}
	return all
}
