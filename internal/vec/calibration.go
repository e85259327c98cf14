package vec

import "gonum.org/v1/gonum/floats"

// Calibration gathers predictions for their expected calibration error, in ten bins of confidence.
type Calibration struct {
	// excess holds, for each bin, the sum of the confidences less the number that were right.
	excess [10]float64
	n      float64
}

// Add counts a prediction that was made with a probability.
func (c *Calibration) Add(confidence float64, right bool) {
	bin := min(int(confidence*float64(len(c.excess))), len(c.excess)-1)
	c.excess[bin] += confidence
	if c.n++; right {
		c.excess[bin]--
	}
}

// Merge counts another's predictions too.
func (c *Calibration) Merge(other *Calibration) {
	floats.Add(c.excess[:], other.excess[:])
	c.n += other.n
}

// Gap returns the error, as the mean over the predictions of their bin's gap between confidence and accuracy.
func (c *Calibration) Gap() Mean { return Mean{Sum: floats.Norm(c.excess[:], 1), N: c.n} }
