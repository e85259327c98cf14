package run

import (
	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/envs/spaces"
	"github.com/nrm/nrm/neural/networks"
)

// recoverConversion gives an early run, which stored only its spaces, the conversion that the adapter took from them.
func (m *Manifest) recoverConversion() {
	if m.Conversion == nil && m.Spaces != "" {
		m.Conversion, _, _ = spaces.Parse(m.Spaces) // Another program than the adapter may have stored any text.
	}
}

// worldConversion returns the one that the world in use follows, which the manifest's may no longer be.
func (r *Run) worldConversion() *spaces.Conversion {
	if custom, ok := r.env.(*envs.Custom); ok {
		return custom.Spec().Conversion
	}
	return nil
}

// decideConversion settles that of a new run. One that takes another's grounder must show it observations as that one did.
func (r *Run) decideConversion(donor *agents.Grounder) {
	custom, ok := r.env.(*envs.Custom)
	if ok && donor != nil {
		trained := donor.Spec.OwnConversion()
		if donor.Spec.Conversion == nil && donor.Spec.Layout().Reads(custom.Spec().Layout()) {
			trained = custom.Spec().OwnConversion() // An early grounder, which may have learned from this world's recordings.
		}
		if donor.Settings.Encoder != networks.Whole {
			r.Patch = donor.Spec.Patch
		}
		r.env = custom.ConvertedFor(trained, r.Patch)
	}
	r.Conversion = r.worldConversion()
}

// followConversion has the world in use convert its observations as the run's own did.
func (r *Run) followConversion() {
	custom, ok := r.env.(*envs.Custom)
	if ok && r.Conversion != nil {
		r.env = custom.ConvertedFor(r.Conversion, r.Patch)
	} else if ok && r.Patch != 0 {
		r.env = custom.ConvertedFor(custom.Spec().OwnConversion(), r.Patch)
	}
}
