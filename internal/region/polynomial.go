package region

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const (
	// A fit costs the square of its terms for each example, so no shape with more than mostTriedTerms is tried.
	mostTriedTerms = 100
	// A term is kept if the loss would rise by more than termNats without it. That is about what the Bayesian information criterion asks.
	termNats = 3
	// Without ridge, the weights of a polynomial that makes no mistake would grow without end.
	ridge = 1e-7
	// Newton's method takes at most newtonSteps, and stops when a step promises to gain less than newtonGain nats.
	newtonSteps, newtonGain = 40, 0.01
	// edgeLogit is about the logit of the examples that are nearest to the edge.
	edgeLogit = 4
)

// shape is the terms from which a polynomial is chosen.
type shape struct {
	terms []Term
	// usualSize is that of the simplest region in a plane that needs the shape: a half-plane, a disc or a slanted ellipse.
	usualSize int
}

// polynomialShapes returns the shapes to try for a number of axes: the linear terms, those and the squares, and then all products.
func polynomialShapes(axes int) []shape {
	linear := []Term{{1, [2]int{One, One}}}
	var squares, products []Term
	for i := range min(axes, mostTriedTerms) {
		linear = append(linear, Term{1, [2]int{i, One}})
		squares = append(squares, Term{1, [2]int{i, i}})
		for j := range i {
			products = append(products, Term{1, [2]int{j, i}})
		}
	}
	shapes := []shape{{linear, 2}, {slices.Concat(linear, squares), 4}, {slices.Concat(linear, squares, products), 5}}
	return slices.DeleteFunc(shapes, func(s shape) bool { return len(s.terms) > mostTriedTerms })
}

// fitPolynomial fits a logistic regression on some terms, and then removes those that it can do without.
// It returns nil if all the terms together make more than a number of mistakes, or if too many are left.
func fitPolynomial(e Examples, terms []Term, tolerance int) *Region {
	r := newRegression(e, terms, make([]float64, len(terms)))
	if !r.solve() || e.mistakes(r.region()).count() > tolerance {
		return nil
	}
	for len(r.terms) > 2 {
		fewer := r.withoutWeakestTerm(e)
		if fewer == nil || !fewer.solve() || fewer.loss(fewer.weights) > r.loss(r.weights)+termNats {
			break
		}
		r = fewer
	}
	if len(r.terms) > MaxTerms {
		return nil
	}
	return r.region()
}

// regression is a logistic regression on the values of some terms.
type regression struct {
	terms   []Term
	weights []float64
	// rows holds the values for each example, negated for one outside. So the weights should give every row a positive sum.
	rows [][]float64
	// hessian is that of the loss, at the latest step of solve.
	hessian mat.Cholesky
}

func newRegression(e Examples, terms []Term, weights []float64) *regression {
	values := make([]float64, 0, e.count()*len(terms))
	for i, point := range slices.Concat(e.Inside, e.Outside) {
		sign := 1.0
		if i >= len(e.Inside) {
			sign = -1
		}
		for _, term := range terms {
			values = append(values, sign*term.at(point))
		}
	}
	return &regression{terms: terms, weights: weights, rows: slices.Collect(slices.Chunk(values, len(terms)))}
}

// sureLogit is a logit past which an example adds nothing that counts to the loss or to its derivatives.
const sureLogit = 20

func (r *regression) loss(weights []float64) float64 {
	loss := ridge / 2 * floats.Dot(weights, weights)
	for _, row := range r.rows {
		logit := floats.Dot(row, weights)
		if logit < sureLogit {
			loss += max(-logit, 0) + math.Log1p(math.Exp(-math.Abs(logit)))
		}
	}
	return loss
}

// derivatives returns the gradient and the Hessian of the loss.
func (r *regression) derivatives() (gradient []float64, hessian *mat.SymDense) {
	n := len(r.weights)
	gradient, upper := make([]float64, n), make([]float64, n*n)
	for i, weight := range r.weights {
		gradient[i], upper[i*n+i] = ridge*weight, ridge
	}
	for _, row := range r.rows {
		logit := floats.Dot(row, r.weights)
		if logit >= sureLogit {
			continue
		}
		wrong := 1 / (1 + math.Exp(logit))
		floats.AddScaled(gradient, -wrong, row)
		for i, x := range row {
			floats.AddScaled(upper[i*n+i:(i+1)*n], wrong*(1-wrong)*x, row[i:])
		}
	}
	return gradient, mat.NewSymDense(n, upper)
}

// solve minimises the loss by Newton's method. It reports whether the arithmetic held up.
func (r *regression) solve() bool {
	n, loss := len(r.weights), r.loss(r.weights)
	step, tried := make([]float64, n), make([]float64, n)
	for range newtonSteps {
		gradient, hessian := r.derivatives()
		if !r.hessian.Factorize(hessian) {
			return false
		}
		if r.hessian.SolveVecTo(mat.NewVecDense(n, step), mat.NewVecDense(n, gradient)) != nil {
			return false
		}
		promised, before := floats.Dot(gradient, step)/2, loss
		// The step is halved until it lowers the loss.
		for share := 1.0; loss == before && share*promised >= newtonGain; share /= 2 {
			floats.AddScaledTo(tried, r.weights, -share, step)
			loss = min(loss, r.loss(tried))
		}
		if loss == before {
			break
		}
		copy(r.weights, tried)
	}
	return true
}

// withoutWeakestTerm returns an unsolved regression that lacks the term whose removal costs least, as in Optimal Brain Surgeon (Hassibi and Stork, 1993).
// The first term, which is the constant, is always kept. It returns nil if the Hessian has no inverse.
func (r *regression) withoutWeakestTerm(e Examples) *regression {
	var inverse mat.SymDense
	if r.hessian.InverseTo(&inverse) != nil {
		return nil
	}
	costs := make([]float64, len(r.weights))
	for i, weight := range r.weights {
		costs[i] = weight * weight / inverse.At(i, i)
	}
	weakest := 1 + floats.MinIdx(costs[1:])
	weights := slices.Clone(r.weights)
	floats.AddScaled(weights, -weights[weakest]/inverse.At(weakest, weakest), mat.Col(nil, weakest, &inverse))
	// Newton's method is slow to mend a mistake that has a large logit, so the weights start smaller.
	const shrink = 0.1
	floats.Scale(shrink, weights)
	return newRegression(e, slices.Delete(slices.Clone(r.terms), weakest, weakest+1), slices.Delete(weights, weakest, weakest+1))
}

func (r *regression) region() *Region {
	terms := slices.Clone(r.terms)
	for i, weight := range r.weights {
		terms[i].Weight = weight / edgeLogit
	}
	return &Region{Terms: terms}
}
