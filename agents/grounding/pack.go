package grounding

import (
	"encoding/binary"
	"math"

	"github.com/nrm/nrm/internal/vec"
)

// packedFrames holds the features of an episode's frames in about a quarter of the memory.
type packedFrames struct {
	// A row has a byte for each of its first pixels features, and then four bytes for each other feature.
	rows   [][]byte
	pixels int
}

// AppendPacked adds the features of a frame to an episode that keeps no Features. The first
// pixels of them must be whole numbers of 255ths, from 0 to 1, and each is stored in one byte.
func (e *Episode) AppendPacked(features []float32, pixels int) {
	row := make([]byte, pixels, pixels+4*(len(features)-pixels))
	for i, x := range features[:pixels] {
		row[i] = byte(255*x + 0.5)
	}
	for _, x := range features[pixels:] {
		row = binary.LittleEndian.AppendUint32(row, math.Float32bits(x))
	}
	e.packed.rows, e.packed.pixels = append(e.packed.rows, row), pixels
}

func (p packedFrames) features() int { return p.pixels + (len(p.rows[0])-p.pixels)/4 }

// unpack writes the features of one step's frame.
func (p packedFrames) unpack(to []float32, step int) {
	row := p.rows[step]
	for i, x := range row[:p.pixels] {
		to[i] = float32(x) * (1.0 / 255)
	}
	for i := range to[p.pixels:] {
		to[p.pixels+i] = math.Float32frombits(binary.LittleEndian.Uint32(row[p.pixels+4*i:]))
	}
}

// frame returns the features of one step's frame. If they are packed, it writes them to spare, which may be nil.
func (e *Episode) frame(spare []float32, step int) []float32 {
	if e.packed.rows == nil {
		return e.Features[step]
	}
	spare = vec.Resize(spare, e.packed.features())
	e.packed.unpack(spare, step)
	return spare
}

// Unpacked returns the episode if it has Features, and otherwise a copy that has them.
func (e *Episode) Unpacked() *Episode { return e.unpackedInto(&rowPool{}) }

func (e *Episode) unpackedInto(pool *rowPool) *Episode {
	if e.packed.rows == nil {
		return e
	}
	unpacked := *e
	unpacked.packed = packedFrames{}
	for step := range e.packed.rows {
		unpacked.Features = append(unpacked.Features, e.frame(pool.take(e.packed.features()), step))
	}
	return &unpacked
}

// rowPool lends rows of floats, so that unpacking makes no garbage. Setting used to 0 takes them all back.
type rowPool struct {
	rows [][]float32
	used int
}

func (p *rowPool) take(size int) []float32 {
	if p.used == len(p.rows) {
		p.rows = append(p.rows, make([]float32, size))
	}
	p.used++
	return p.rows[p.used-1]
}
