package agents

// review watches for a grounder stuck on a reading that fits some rewards and
// not others, such as one that takes the floor for a key. No gradient leads out,
// but the library has kept the evidence, and new weights learn from it quickly.
type review struct {
	// Due is the step of the next review, and Loss the loss at the last.
	Due      int     `json:"due"`
	Loss     float64 `json:"loss"`
	Restarts int     `json:"restarts"`
}

const (
	// reviewSteps pass between reviews, and twice as many after each restart, in case no grounder could fit.
	reviewSteps = 128
	// A grounder is stuck if its loss is above stuckLoss, and above stuckShare of what it was.
	stuckLoss  = 0.3
	stuckShare = 0.75
)

// restartIfStuck leaves alone a grounder that was given, or whose loss is not meant to vanish.
// With a learned machine the fault may be the machine's, and its revisions are the way out.
func (p *pupil) restartIfStuck() {
	r, a := &p.review, p.agent
	if p.adam.Steps < r.Due || p.soft || a.Frozen() || a.kind.induces || a.Settings.FineTune || a.Settings.Loss != Losses()[0] {
		return
	}
	stuck := r.Loss > 0 && p.loss > max(stuckLoss, stuckShare*r.Loss)
	if r.Loss = p.loss; stuck {
		r.Loss, r.Restarts = 0, r.Restarts+1
		a.grounder.weights.SetVector(newGrounder(a, a.grounder.arch, -r.Restarts).weights.Vector())
		clear(p.adam.Mean)
	}
	r.Due = p.adam.Steps + reviewSteps<<r.Restarts
}
