package vec

// Mean is a running average, which is 0 until something is added.
type Mean struct{ Sum, N float64 }

// Add takes in a value.
func (m *Mean) Add(x float64) { m.Sum, m.N = m.Sum+x, m.N+1 }

// Count takes in 1 if something happened, and otherwise 0.
func (m *Mean) Count(happened bool) {
	if m.N++; happened {
		m.Sum++
	}
}

// Value returns the average.
func (m Mean) Value() float64 { return m.Sum / max(m.N, 1) }

// Known returns the average, or nil if nothing was added.
func (m Mean) Known() *float64 {
	if m.N == 0 {
		return nil
	}
	return new(m.Value())
}

// Values returns the value of each mean.
func Values(means []Mean) []float64 {
	all := make([]float64, len(means))
	for i, m := range means {
		all[i] = m.Value()
	}
	return all
}
