package automaton

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// refit returns the model that best gives the observed rewards from the decoded ones.
func (d decoding) refit() RewardModel {
	// A decay must cut the squared error by this many variances, which noise alone does once in 16,000 fits.
	const significance = 16
	plain, decaying := d.regress(false), d.regress(true)
	// A decay that reaches 0 within an episode would explain any later step that pays nothing.
	reachesZero := slices.ContainsFunc(d.steps, func(s decodedStep) bool { return decaying.Decay*float64(s.step) > 1 })
	if decaying.Decay > 0 && !reachesZero && d.squaredError(plain, decaying)-d.squaredError(decaying, decaying) > significance {
		return decaying
	}
	return plain
}

// regress fits the mean by least squares, with each step weighed as the old model has it, and then the deviations.
func (d decoding) regress(decays bool) RewardModel {
	// A faint pull to the old model settles whatever the steps leave open.
	const pull = 1e-6
	m := d.model
	x, y := mat.NewDense(len(d.steps)+3, 3, nil), mat.NewVecDense(len(d.steps)+3, nil)
	for i, s := range d.steps {
		weight, time := 1/math.Sqrt(m.variance(m.Scale*s.reward)), 0.0
		if decays {
			time = float64(s.step)
		}
		x.SetRow(i, []float64{weight * m.Scale * s.reward, -weight * m.Scale * s.reward * time, -weight * m.Scale * s.largest})
		y.SetVec(i, weight*(s.observed+m.Cost-m.Scale*s.reward))
	}
	for j := range 3 {
		x.Set(len(d.steps)+j, j, pull*max(mat.Norm(x.ColView(j), 2), 1))
	}
	var change mat.VecDense
	if err := change.SolveVec(x, y); err != nil || len(d.steps) == 0 || !(change.AtVec(0) > -1) {
		return m
	}
	m.Cost += change.AtVec(2) * m.Scale * d.steps[0].largest
	m.Scale, m.Decay = m.Scale*(1+change.AtVec(0)), change.AtVec(1)/(1+change.AtVec(0))

	var usual []float64
	var events, excess, size float64
	for _, s := range d.steps {
		if scaled := m.scaled(s.reward, s.step); s.usual {
			usual = append(usual, s.observed+m.Cost-scaled)
		} else {
			events, excess, size = events+1, excess+square(s.observed+m.Cost-scaled), size+scaled*scaled
		}
	}
	if len(usual) > 1 {
		m.Noise = math.Sqrt(stat.MomentAbout(2, usual, 0, nil))
	}
	// Only what is well beyond the noise counts as spread.
	m.Spread = math.Sqrt(max(excess-(events+3*math.Sqrt(2*events))*m.Noise*m.Noise, 0) / max(size, math.SmallestNonzeroFloat64))
	return m
}

func square(x float64) float64 { return x * x }

// squaredError returns that of one model's means, in the variances of another.
func (d decoding) squaredError(means, variances RewardModel) (sum float64) {
	for _, s := range d.steps {
		scaled := means.scaled(s.reward, s.step)
		sum += square(s.observed+means.Cost-scaled) / variances.variance(variances.scaled(s.reward, s.step))
	}
	return sum
}
