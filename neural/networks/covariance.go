package networks

import (
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	. "github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/nn"
	"gonum.org/v1/gonum/mat"

	"github.com/nrm/nrm/internal/parallel"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural"
)

// covariance multiplies by the covariance of a sample of rows of bytes, and never forms that matrix.
type covariance struct {
	mean []float64
	rows int
	// parts each hold some of the rows. Zeros fill the last, and add nothing to its sums.
	parts []*neural.Call
}

// partBytes of a sample fit a core's cache even as floats.
const partBytes = 128 << 10

// newCovariance takes a sample of rows of one size, and the number of vectors in each product.
func newCovariance(sample []byte, size, vectors int) *covariance {
	c := &covariance{mean: make([]float64, size), rows: len(sample) / size}
	rows := min(c.rows, max(partBytes/size, 4*vectors))
	program := neural.Compile(func(b *neural.Builder) []*Node {
		x := ConvertDType(b.Bytes(rows, size), dtypes.Float32)
		scores := nn.Dense(b.Floats(vectors, size), x, nil, compute.DenseLayoutOutputsInput)
		return []*Node{nn.Dense(scores, x, nil, compute.DenseLayoutInputOutputs), ReduceSum(x, 0)}
	})
	parts := slices.Collect(slices.Chunk(sample, rows*size))
	c.parts = make([]*neural.Call, len(parts))
	parallel.For(len(parts), func(i int) {
		c.parts[i] = program.NewCall()
		copy(c.parts[i].Bytes, parts[i])
	})
	return c
}

// times returns V (XᵀX/n − mean meanᵀ) for the row vectors V and the sample X. It also sets mean.
func (c *covariance) times(vectors *mat.Dense) *mat.Dense {
	parallel.For(len(c.parts), func(i int) {
		vec.Narrow(c.parts[i].In[0], vectors.RawMatrix().Data)
		c.parts[i].Run()
	})
	count, size := vectors.Dims()
	product := mat.NewDense(count, size, nil)
	clear(c.mean)
	for _, part := range c.parts {
		for output, sums := range [][]float64{product.RawMatrix().Data, c.mean} {
			for i, x := range part.Out[output] {
				sums[i] += float64(x) / float64(c.rows)
			}
		}
	}
	var scores mat.VecDense
	mean := mat.NewVecDense(size, c.mean)
	scores.MulVec(vectors, mean)
	product.RankOne(product, -1, &scores, mean)
	return product
}
