package grounding

import (
	"context"
	"runtime"
	"slices"

	"github.com/nrm/nrm/internal/parallel"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural/networks"
)

// Observations is a numbered list of frames, which need not all be in memory.
type Observations struct {
	Count int
	// At returns a frame, and may write it to spare, which has its size. It may be called from several goroutines.
	At func(i int, spare []byte) []byte
	// Spans, if not nil, holds the only symbols that each frame can show.
	Spans []Span
}

// Listed returns the Observations of some frames.
func Listed(frames ...[]byte) Observations {
	return Observations{Count: len(frames), At: func(i int, _ []byte) []byte { return frames[i] }}
}

// FrameEncoder turns frames into the features that a grounder reads. It is for one goroutine.
type FrameEncoder struct {
	encode networks.Encode
	// size is the number of features that it writes, and read the number of those that a grounder reads.
	size, read int
	// spare has a row for each frame of one call of encode.
	spare, frames [][]byte
	memory        []float32
}

// NewFrameEncoders returns encoders that may run at the same time.
func (m *Model) NewFrameEncoders(count int) []*FrameEncoder {
	return m.newFrameEncoders(count, ChunkFrames)
}

func (m *Model) newFrameEncoders(count, rows int) (all []*FrameEncoder) {
	encoder := networks.GrounderEncoder(m.Encoder())
	for _, encode := range encoder.Compile(count, rows) {
		spare := slices.Collect(slices.Chunk(make([]byte, rows*m.Spec.Size()), m.Spec.Size()))
		all = append(all, &FrameEncoder{encode: encode, size: encoder.Size(), read: networks.GrounderSize(encoder), spare: spare})
	}
	return all
}

// Features returns a row for each frame. The rows last until the next call.
func (e *FrameEncoder) Features(o Observations) [][]float32 { return e.features(o, 0, o.Count) }

// features is Features for the frames from start up to end.
func (e *FrameEncoder) features(o Observations, start, end int) [][]float32 {
	e.memory = vec.Resize(e.memory, (end-start)*e.size)
	rows := slices.Collect(slices.Chunk(e.memory, e.size))
	for chunk := range slices.Chunk(rows, len(e.spare)) {
		e.frames = e.frames[:0]
		for slot := range chunk {
			e.frames = append(e.frames, o.At(start+slot, e.spare[slot]))
		}
		e.encode(chunk, e.frames)
		start += len(chunk)
	}
	for i := range rows {
		rows[i] = rows[i][:e.read]
	}
	return rows
}

// FrameReader runs an encoder and some grounders on any number of frames, on several cores. It is for one goroutine at a time.
type FrameReader struct {
	encoders           []*FrameEncoder
	readers            []*Reader
	grounders, symbols int
}

// NewFrameReader returns a reader for some of the model's grounders.
func (m *Model) NewFrameReader(grounders ...*Grounder) *FrameReader {
	const mostCores = 8
	return m.newFrameReader(min(runtime.GOMAXPROCS(0), mostCores), ChunkFrames, grounders)
}

func (m *Model) newFrameReader(cores, rows int, grounders []*Grounder) *FrameReader {
	return &FrameReader{m.newFrameEncoders(cores, rows), NewReaders(cores, rows, grounders...), len(grounders), len(m.Symbols())}
}

// Read returns, for each grounder, its probabilities of the symbols, with a row for each frame.
func (r *FrameReader) Read(ctx context.Context, o Observations) ([][]float64, error) {
	readings := vec.Matrix(r.grounders, o.Count*r.symbols)
	return readings, parallel.Try(len(r.readers), func(core int) error {
		reader := r.readers[core]
		for start := core * reader.rows; start < o.Count; start += len(r.readers) * reader.rows {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			rows := r.encoders[core].features(o, start, min(start+reader.rows, o.Count))
			for row, features := range rows {
				copy(vec.Row(reader.Features(), row, len(features)), features)
			}
			if err := reader.Run(); err != nil {
				return err
			}
			for row := range rows {
				span := Span{End: r.symbols}
				if o.Spans != nil {
					span = o.Spans[start+row]
				}
				for g := range readings {
					span.Softmax(vec.Row(readings[g], start+row, r.symbols), reader.Logits(g, row))
				}
			}
		}
		return nil
	})
}

// ReadAll returns the first grounder's probabilities of the symbols in each of some frames.
func (m *Model) ReadAll(ctx context.Context, o Observations) ([][]float64, error) {
	readings, err := m.NewFrameReader(m.Grounders[0]).Read(ctx, o)
	return slices.Collect(slices.Chunk(readings[0], len(m.Symbols()))), err
}
