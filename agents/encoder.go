package agents

import (
	"hash/maphash"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	. "github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/nn"
	"gonum.org/v1/gonum/mat"

	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/neural"
)

// encoder turns observations into the features that networks learn on. It is
// fixed before they learn, so each frame is encoded once however often it is used.
type encoder interface {
	size() int
	// arrange copies an observation into a row of the same length, in the order in which encode reads it.
	arrange(to, observation []byte)
	// encode turns such rows into rows of size floats.
	encode(b *neural.Builder, observations *Node) *Node
	// fit adapts the encoder to the observations that next gives, of which it takes as many as it needs.
	fit(next func() ([]byte, error), rng *rand.Rand) error
	// fitted returns what fit sets.
	fitted() *neural.Weights
}

// plainEncoder scales each byte to the range from 0 to 1.
type plainEncoder struct{ spec envs.Spec }

func (e plainEncoder) size() int { return e.spec.Size() }

func (plainEncoder) arrange(to, observation []byte) { copy(to, observation) }

func (plainEncoder) encode(_ *neural.Builder, observations *Node) *Node {
	return MulScalar(ConvertDType(observations, dtypes.Float32), 1.0/255)
}

func (plainEncoder) fit(func() ([]byte, error), *rand.Rand) error { return nil }

func (plainEncoder) fitted() *neural.Weights { return &neural.Weights{} }

// patchEncoder projects each patch on the principal components of the patches
// seen in random play. It uses no rewards and no labels.
type patchEncoder struct {
	spec          envs.Spec
	cells         cells
	weights       neural.Weights
	basis, offset *neural.Param
}

func newPatchEncoder(spec envs.Spec, c cells) *patchEncoder {
	e := &patchEncoder{spec: spec, cells: c}
	e.basis, e.offset = e.weights.Param(0, c.depth, e.patchSize()), e.weights.Param(0, c.depth, 1)
	e.weights.Init(nil)
	return e
}

func (e *patchEncoder) patchSize() int { return e.spec.Size() / e.cells.count }

func (e *patchEncoder) size() int { return e.cells.depth * e.cells.count }

func (e *patchEncoder) fitted() *neural.Weights { return &e.weights }

// arrange lays the patches end to end.
func (e *patchEncoder) arrange(to, observation []byte) {
	s := e.spec
	line, stride := s.Patch*s.Channels, s.Width*s.Channels
	for band := range slices.Chunk(observation, s.Patch*stride) {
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

func (e *patchEncoder) encode(b *neural.Builder, observations *Node) *Node {
	patches := ConvertDType(Reshape(observations, -1, e.patchSize()), dtypes.Float32)
	maps := Sub(nn.Dense(e.basis.Node(b), patches, nil, compute.DenseLayoutOutputsInput), e.offset.Node(b))
	return Reshape(Transpose(Reshape(maps, e.cells.depth, -1, e.cells.count), 0, 1), -1, e.size())
}

const (
	// The sample ends at sampleBytes of distinct patches, or after quietFrames with no new one.
	sampleBytes = 2 << 20
	quietFrames = 256
	// powerSteps of subspace iteration part the looks of things from pixel noise, which is far weaker.
	powerSteps = 3
	// whiteningFloor, as a share of the largest variance, keeps whitening from amplifying noise.
	whiteningFloor = 0.1
	// featureScale is about the deviation of the strongest feature.
	featureScale = 0.75
)

func (e *patchEncoder) fit(next func() ([]byte, error), rng *rand.Rand) error {
	sample, err := e.samplePatches(next)
	if err != nil {
		return err
	}
	size, depth := e.patchSize(), e.cells.depth
	spread := newCovariance(sample, size, depth)

	basis := mat.NewDense(depth, size, nil)
	basis.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, basis)
	orthonormalize(basis)
	for range powerSteps {
		// The old basis stays faintly in the new. Where the sample has too few looks
		// to fill it, random directions remain, and tell apart looks yet to be seen.
		image := spread.times(basis)
		basis.Scale(1e-3*mat.Norm(image, 2)+1e-9, basis)
		basis.Add(basis, image)
		orthonormalize(basis)
	}
	var within, axes, components mat.Dense
	within.Mul(spread.times(basis), basis.T())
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
			offset += gain * x * spread.mean[j]
		}
		e.offset.Values()[i] = float32(offset)
	}
	return nil
}

// samplePatches returns distinct patches, so that in a world without noise a rare look counts as much as the floor.
func (e *patchEncoder) samplePatches(next func() ([]byte, error)) ([]byte, error) {
	sample, patches := make([]byte, 0, sampleBytes+e.spec.Size()), make([]byte, e.spec.Size())
	seed, seen := maphash.MakeSeed(), map[uint64]bool{}
	for quiet := 0; quiet < quietFrames && len(sample) < sampleBytes; quiet++ {
		frame, err := next()
		if err != nil {
			return nil, err
		}
		e.arrange(patches, frame)
		for patch := range slices.Chunk(patches, e.patchSize()) {
			if hash := maphash.Bytes(seed, patch); !seen[hash] {
				seen[hash], sample, quiet = true, append(sample, patch...), 0
			}
		}
	}
	return sample, nil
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
