package offline

import (
	"iter"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/neural/networks"
)

// shuffled yields the frames of the examples in a random order: of each, at most some number from its start.
func (d *Data) shuffled(seed uint64, most int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		spare := make([]byte, d.inputSpec().Size())
		for _, example := range seeds.Survey.Rand(seed, 0).Perm(d.Examples()) {
			for step := range min(d.length(example), most) {
				if !yield(d.input(d.frame(example, step), spare)) {
					return
				}
			}
		}
	}
}

// Survey looks at the data's pictures. It notes any tiles that they are made of, and returns the settings with the encoder that suits them, unless they name one.
func (d *Data) Survey(s agents.Settings) agents.Settings {
	const surveyedSteps = 8
	oneLabel := d.episodes == nil || d.episodes.rewards == nil
	transitions := d.transitions
	d.transitions = nil // A survey is of single frames.
	defer func() { d.transitions = transitions }()
	if d.Spec.Height*d.Spec.Width == 1 || s.Encoder == networks.Whole || s.Network != agents.Networks()[0] {
		return s
	}
	if d.Spec.Patch == 1 && d.episodes != nil && !d.Spec.FloatArray {
		d.Spec.Patch = max(networks.FindPatch(d.Spec, d.shuffled(s.Seed, surveyedSteps)), 1)
	}
	if s.Encoder != "" {
		return s
	} else if d.Spec.Patch == 1 && oneLabel {
		s.Encoder = networks.Whole // Each picture shows one thing, and no agent for an attention to find.
	} else if d.Spec.Patch == 1 {
		s.Encoder = networks.Convolutions
	} else if found := networks.NewSurvey(d.Spec, d.shuffled(s.Seed, surveyedSteps)); found.Encoder != networks.Frozen && (found.Encoder != networks.Cells || transitions == nil) {
		s.Encoder = found.Encoder
	}
	return s
}
