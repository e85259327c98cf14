package grounding

// review watches for a grounder stuck on a reading that fits some rewards and
// not others, such as one that takes the floor for a key. No gradient leads out,
// but the buffer has kept the evidence, and new weights learn from it quickly.
type review struct {
	// Due is the step of the next review, and NLL the negative log-likelihood at the last.
	Due      int     `json:"due"`
	NLL      float64 `json:"loss"`
	Restarts int     `json:"restarts"`
}

const (
	// reviewSteps pass between reviews, and twice as many after each restart, in case no grounder could fit.
	reviewSteps = 128
	// A grounder is stuck if its negative log-likelihood is above stuckNLL, and above stuckShare of what it was.
	// That is the same test under every loss.
	stuckNLL   = 0.3
	stuckShare = 0.75
)

func (m *member) restartIfStuck() {
	r := &m.review
	if m.adam.Steps < r.Due {
		return
	}
	stuck := r.NLL > 0 && m.nll > max(stuckNLL, stuckShare*r.NLL) && !m.fitted()
	r.NLL = m.nll
	if stuck {
		r.NLL, r.Restarts = 0, r.Restarts+1
		m.trainer.Restart(m.index, -r.Restarts)
	}
	r.Due = m.adam.Steps + reviewSteps<<r.Restarts
}
