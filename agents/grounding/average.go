package grounding

// average keeps a moving mean of a grounder's weights. Between rounds the grounder holds the mean.
// Within a round it holds the latest weights, which the gradient steps move.
type average struct {
	// lead is how far the latest weights are from the mean, between rounds. It is nil where weights are not averaged.
	lead []float32
	// mean is in use within a round, and is up to date as of the step called updated.
	mean    []float32
	updated int
}

// takeLatest gives the grounder its latest weights, for a round of steps.
func (m *member) takeLatest() {
	a := &m.average
	if a.lead == nil {
		return
	}
	a.updated = m.adam.Steps
	m.eachArray(func(weights, mean, lead []float32) {
		copy(mean, weights)
		for i := range weights {
			weights[i] += lead[i]
		}
	})
}

// updateMean moves the mean towards the latest weights, by as much as the steps since its last update call for.
func (m *member) updateMean() {
	a := &m.average
	if a.lead == nil || a.updated == m.adam.Steps {
		return
	}
	span := max(m.trainer.pace.averagedShare*float64(m.trialSteps()), 1)
	rate := float32(min(float64(m.adam.Steps-a.updated)/span, 1))
	a.updated = m.adam.Steps
	m.eachArray(func(weights, mean, _ []float32) {
		for i, x := range weights {
			mean[i] += rate * (x - mean[i])
		}
	})
}

// takeMean ends a round, and gives the grounder the mean.
func (m *member) takeMean() {
	if m.average.lead == nil {
		return
	}
	m.updateMean()
	m.eachArray(func(weights, mean, lead []float32) {
		for i, x := range weights {
			lead[i] = x - mean[i]
		}
		copy(weights, mean)
	})
}

// eachArray visits each array of the grounder's weights, with the matching parts of the mean and of the lead.
func (m *member) eachArray(visit func(weights, mean, lead []float32)) {
	start := 0
	for _, p := range m.grounder.Weights.Params() {
		end := start + p.Size()
		visit(p.Values(), m.average.mean[start:end], m.average.lead[start:end])
		start = end
	}
}

// setWeights replaces both the mean and the latest weights, between rounds.
func (m *member) setWeights(weights []float32) {
	m.grounder.Weights.SetVector(weights)
	clear(m.average.lead)
}
