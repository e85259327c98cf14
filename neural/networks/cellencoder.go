package networks

import (
	"hash/maphash"
	"iter"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/compute/dtypes"
	. "github.com/gomlx/gomlx/core/graph"

	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural"
)

// CellEncoder reads every cell of a picture as the grounder reads the agent's. Its features are the pixels of
// the agent's cell, and then maps of the cells: their principal components, and the probability of each symbol.
//
// It changes in training only in those probabilities, and a grounder reads just the pixels.
type CellEncoder struct {
	pca     *pca
	symbols int
	// own holds a 1 for the agent's cell.
	own *neural.Param
	// reader holds a copy of the grounder's first layers, and version counts the copies.
	reader  neural.Weights
	read    Classifier
	version int
	weights *neural.Weights
}

func newCellEncoder(p picture, c cells, symbols int) *CellEncoder {
	var own neural.Weights
	e := &CellEncoder{pca: newPCA(p, c), symbols: symbols, own: own.Param(0, c.count)}
	e.read = windowReader(&e.reader, e.window(), symbols)
	own.Init(nil)
	e.reader.Init(rand.New(rand.NewPCG(0, 0)))
	e.weights = neural.Join(e.pca.Weights(), &own, &e.reader)
	return e
}

// CellEncoderOf returns the CellEncoder that an encoder is or begins with, or nil.
func CellEncoderOf(encoder Encoder) *CellEncoder {
	e, _ := pictureEncoder(encoder).(*CellEncoder)
	return e
}

// Follow implements Follower.
func (e *CellEncoder) Follow(grounder *neural.Weights) {
	copyGrounder(&e.reader, grounder)
	e.version++
}

func (e *CellEncoder) window() picture {
	w := e.pca.picture
	w.Height, w.Width = w.Patch, w.Patch
	return w
}

func (e *CellEncoder) maps() cells { return cells{e.pca.cells.depth + e.symbols, e.pca.cells.count} }

// Size implements Encoder.
func (e *CellEncoder) Size() int { return e.window().Size() + e.maps().size() }

// Weights implements Encoder.
func (e *CellEncoder) Weights() *neural.Weights { return e.weights }

// Fit takes the agent's cell to be that whose mean look is most unlike the others', or the middle one if none stands out.
func (e *CellEncoder) Fit(frames iter.Seq[[]byte], rng *rand.Rand) {
	// A mark differs from the mean cell by at least this much in some pixel.
	const leastMark = 96
	p, size := e.pca.picture, e.window().Size()
	sample, arranged := p.collect(frames), make([]byte, p.Size())
	means, mean := make([]float32, p.Size()), make([]float32, size)
	for _, frame := range sample {
		p.arrange(arranged, frame)
		for i, x := range arranged {
			means[i] += float32(x) / float32(len(sample))
			mean[i%size] += float32(x) / float32(len(sample)*p.cells())
		}
	}
	own, most := p.Height/p.Patch/2*(p.Width/p.Patch)+p.Width/p.Patch/2, float32(leastMark)
	for i, x := range means {
		if difference := max(x-mean[i%size], mean[i%size]-x); difference > most {
			own, most = i/size, difference
		}
	}
	e.own.Values()[own] = 1
	e.pca.Fit(slices.Values(sample), rng)
}

// describe returns a row of maps for each row of a cell's bytes.
func (e *CellEncoder) describe(b *neural.Builder, cells *Node) *Node {
	probabilities := Exp(neural.LogProbabilities(e.read(b, DivScalar(cells, 255))))
	return Concatenate([]*Node{Transpose(e.pca.components(b, cells), 0, 1), probabilities}, 1)
}

const (
	// cellRows are read in one call. Most steps have only a few new cells.
	cellRows = 4
	// mostKnownCells bounds what one goroutine remembers, at a few megabytes.
	mostKnownCells = 1 << 14
)

// cellReading is the memory of one goroutine's encoding. Most cells of a frame were in the one before, and are not read again.
type cellReading struct {
	*CellEncoder
	call     *neural.Call
	seed     maphash.Seed
	known    map[uint64][]float32
	knownFor int // The version.
	arranged []byte
}

// Compile implements Encoder.
func (e *CellEncoder) Compile(count, slots int) (all []Encode) {
	program := neural.Compile(func(b *neural.Builder) []*Node {
		return []*Node{e.describe(b, ConvertDType(b.Bytes(cellRows, e.window().Size()), dtypes.Float32))}
	})
	for range count {
		r := &cellReading{e, program.NewCall(), maphash.MakeSeed(), map[uint64][]float32{}, 0, make([]byte, slots*e.pca.picture.Size())}
		all = append(all, r.encode)
	}
	return all
}

func (r *cellReading) encode(features [][]float32, observations [][]byte) {
	if r.knownFor != r.version || len(r.known) > mostKnownCells {
		clear(r.known)
		r.knownFor = r.version
	}
	p, size, maps := r.pca.picture, r.window().Size(), r.maps()
	rows := make([][]float32, 0, len(observations)*maps.count)
	var unread []int
	for i, observation := range observations {
		arranged := vec.Row(r.arranged, i, p.Size())
		p.arrange(arranged, observation)
		r.writeOwn(features[i], observation)
		for cell := range slices.Chunk(arranged, size) {
			hash := maphash.Bytes(r.seed, cell)
			row := r.known[hash]
			if row == nil {
				row, unread = make([]float32, maps.depth), append(unread, len(rows))
				r.known[hash] = row
			}
			rows = append(rows, row)
		}
	}
	r.call.RunRows(cellRows, len(unread),
		func(i, row int) { copy(vec.Row(r.call.Bytes, row, size), vec.Row(r.arranged, unread[i], size)) },
		func(i, row int) { copy(rows[unread[i]], vec.Row(r.call.Out[0], row, maps.depth)) })
	for i, row := range rows {
		to := features[i/maps.count][size+i%maps.count:]
		for depth, x := range row {
			to[depth*maps.count] = x
		}
	}
}

// GrounderEncoder returns an encoder for when no policy acts. Its features begin with those that a grounder reads, and may end there.
func GrounderEncoder(encoder Encoder) Encoder {
	switch e := encoder.(type) {
	case *CellEncoder:
		return ownCell{e}
	case *convolutional:
		return pixelsAlone{e}
	}
	return encoder
}

// ownCell gives only the pixels of the agent's cell.
type ownCell struct{ *CellEncoder }

func (e ownCell) Size() int { return e.window().Size() }

func (e ownCell) Compile(count, _ int) []Encode {
	return slices.Repeat([]Encode{func(features [][]float32, observations [][]byte) {
		for i, observation := range observations {
			e.writeOwn(features[i], observation)
		}
	}}, count)
}

// writeOwn writes the pixels of the agent's cell.
func (e *CellEncoder) writeOwn(features []float32, observation []byte) {
	p, own := e.pca.picture, max(slices.Index(e.own.Values(), 1), 0)
	line, stride, columns := p.Patch*p.Channels, p.Width*p.Channels, p.Width/p.Patch
	for row := range p.Patch {
		scaleBytes(vec.Row(features, row, line), observation[(own/columns*p.Patch+row)*stride+own%columns*line:][:line])
	}
}

// Features implements GraphEncoder.
func (e *CellEncoder) Features(b *neural.Builder, values *Node) *Node {
	n, maps, size := values.Shape().Dim(0), e.maps(), e.window().Size()
	cells := Reshape(e.pca.arranged(values), n, maps.count, size)
	window := DivScalar(ReduceSum(Mul(cells, Reshape(e.own.Node(b), 1, -1, 1)), 1), 255)
	described := Reshape(e.describe(b, Reshape(cells, -1, size)), n, maps.count, maps.depth)
	return Concatenate([]*Node{window, Reshape(Transpose(described, 1, 2), n, -1)}, 1)
}
