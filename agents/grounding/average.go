package grounding

// averagedShare is the share of its steps so far that a grounder's averaged weights span.
const averagedShare = 0.15

// averaging runs learn on the weights that gradient steps move, and leaves the grounder a moving mean of those.
func (m *member) averaging(learn func() error) error {
	if m.lead == nil {
		return learn()
	}
	w, first := &m.grounder.Weights, m.adam.Steps
	mean, latest := w.Vector(), w.Vector()
	for i, lead := range m.lead {
		latest[i] += lead
	}
	w.SetVector(latest)
	err := learn()
	rate := float32(min(float64(m.adam.Steps-first)/max(averagedShare*float64(m.adam.Steps), 1), 1))
	for i, x := range w.Vector() {
		mean[i] += rate * (x - mean[i])
		m.lead[i] = x - mean[i]
	}
	w.SetVector(mean)
	return err
}
