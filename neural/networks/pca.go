package networks

import (
	"hash/maphash"
	"iter"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	. "github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/nn"
	"gonum.org/v1/gonum/mat"

	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural"
)

// pca projects each patch on the principal components of the patches
// seen in random play. It uses no rewards and no labels.
type pca struct {
	picture       picture
	cells         cells
	weights       neural.Weights
	basis, offset *neural.Param
}

func newPCA(p picture, c cells) *pca {
	e := &pca{picture: p, cells: c}
	e.basis, e.offset = e.weights.Param(0, c.depth, e.patchSize()), e.weights.Param(0, c.depth, 1)
	e.weights.Init(nil)
	return e
}

func (e *pca) patchSize() int { return e.picture.cellSize() }

func (e *pca) Size() int { return e.cells.size() }

func (e *pca) Weights() *neural.Weights { return &e.weights }

// arrange lays the patches end to end.
func (p picture) arrange(to, observation []byte) {
	line, stride := p.Patch*p.Channels, p.Width*p.Channels
	for band := range slices.Chunk(observation, p.Patch*stride) {
		for left := 0; left < stride; left += line {
			for at := left; at < len(band); at += stride {
				// A move of fixed size costs far less than a call of copy. The next line covers its excess.
				if from := band[at:]; line <= shortLine && len(from) >= shortLine && len(to) >= shortLine {
					moved := [shortLine]byte(from)
					*(*[shortLine]byte)(to) = moved
				} else {
					copy(to, from[:line])
				}
				to = to[line:]
			}
		}
	}
}

const shortLine = 32

// callFrames returns how many frames are encoded in one call: on the CPU, about as many as its cache holds as floats.
// A multiple of four leaves no frame to a kernel's remainder loop, so a frame's place in the call cannot change its bits.
func callFrames(slots, size int) int {
	const callBytes = 80 << 10
	if !neural.OnCPU() {
		return slots
	}
	return min(slots, max(callBytes/size/4*4, 4))
}

func (e *pca) Compile(count, slots int) (all []Encode) {
	size := e.picture.Size()
	rows := callFrames(slots, size)
	program := neural.Compile(func(b *neural.Builder) []*Node { return []*Node{e.project(b, b.Bytes(rows, size))} })
	for range count {
		call := program.NewCall()
		all = append(all, func(features [][]float32, observations [][]byte) {
			call.RunRows(rows, len(observations),
				func(i, row int) { e.picture.arrange(vec.Row(call.Bytes, row, size), observations[i]) },
				func(i, row int) { copy(features[i], vec.Row(call.Out[0], row, e.Size())) })
		})
	}
	return all
}

// components returns a column for each row of patches.
func (e *pca) components(b *neural.Builder, patches *Node) *Node {
	return Sub(nn.Dense(e.basis.Node(b), patches, nil, compute.DenseLayoutOutputsInput), e.offset.Node(b))
}

func (e *pca) project(b *neural.Builder, observations *Node) *Node {
	patches := ConvertDType(Reshape(observations, -1, e.patchSize()), dtypes.Float32)
	maps := e.components(b, patches)
	return Reshape(Transpose(Reshape(maps, e.cells.depth, -1, e.cells.count), 0, 1), -1, e.Size())
}

const (
	// The sample ends at sampleBytes of distinct patches, or after quietFrames with no new one.
	sampleBytes = 2 << 20
	quietFrames = 256
	// powerSteps of subspace iteration part what things look like from pixel noise, which is far weaker.
	powerSteps = 3
	// whiteningFloor, as a share of the largest variance, keeps whitening from amplifying noise.
	whiteningFloor = 0.1
	// featureScale is about the deviation of the strongest feature.
	featureScale = 0.75
)

func (e *pca) Fit(frames iter.Seq[[]byte], rng *rand.Rand) {
	sample := e.samplePatches(frames)
	if len(sample) == 0 {
		return
	}
	size, depth := e.patchSize(), e.cells.depth
	covariance := newCovariance(sample, size, depth)

	basis := mat.NewDense(depth, size, nil)
	basis.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, basis)
	orthonormalize(basis)
	for range powerSteps {
		// The old basis stays faintly in the new. Where the sample has too few distinct patches
		// to fill it, random directions remain, and tell apart those yet to be seen.
		image := covariance.times(basis)
		basis.Scale(1e-3*mat.Norm(image, 2)+1e-9, basis)
		basis.Add(basis, image)
		orthonormalize(basis)
	}
	var within, axes, components mat.Dense
	within.Mul(covariance.times(basis), basis.T())
	var eigen mat.EigenSym
	eigen.Factorize(mat.NewSymDense(depth, within.RawMatrix().Data), true)
	eigen.VectorsTo(&axes)
	components.Mul(axes.T(), basis)

	variances := eigen.Values(nil)
	floor := max(whiteningFloor*variances[depth-1], 1)
	for i, variance := range variances {
		gain, offset := featureScale/math.Sqrt(max(variance, 0)+floor), 0.0
		for j, x := range components.RawRowView(i) {
			e.basis.Values()[i*size+j] = float32(gain * x)
			offset += gain * x * covariance.mean[j]
		}
		e.offset.Values()[i] = float32(offset)
	}
}

// samplePatches returns distinct patches, so that in a world without noise a rare patch counts as much as the floor.
func (e *pca) samplePatches(frames iter.Seq[[]byte]) []byte {
	sample, patches := make([]byte, 0, sampleBytes+e.picture.Size()), make([]byte, e.picture.Size())
	seed, seen := maphash.MakeSeed(), map[uint64]bool{}
	quiet := 0
	for frame := range frames {
		e.picture.arrange(patches, frame)
		for patch := range slices.Chunk(patches, e.patchSize()) {
			if hash := maphash.Bytes(seed, patch); !seen[hash] {
				seen[hash], sample, quiet = true, append(sample, patch...), 0
			}
		}
		if quiet++; quiet >= quietFrames || len(sample) >= sampleBytes {
			break
		}
	}
	return sample
}

// orthonormalize makes the rows of m orthonormal, by the modified Gram-Schmidt process.
func orthonormalize(m *mat.Dense) {
	rows, _ := m.Dims()
	for i := range rows {
		v := m.RowView(i).(*mat.VecDense)
		for j := range i {
			v.AddScaledVec(v, -mat.Dot(v, m.RowView(j)), m.RowView(j))
		}
		v.ScaleVec(1/v.Norm(2), v)
	}
}
