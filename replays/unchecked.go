package replays

import (
	"github.com/nrm/nrm/agents/playback"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/rscheck"
)

// checks returns which steps of an episode its rewards check, or nil unless it holds true symbols and readings of them.
func (s *Setting) checks(e *Episode) *rscheck.TraceChecks {
	var trace []int
	for _, step := range e.Steps[1:] {
		if step.Symbol == envs.Unknown || len(step.Grounding) == 0 || s.Tasks[e.Task].Learned != nil {
			return nil
		}
		trace = append(trace, step.Symbol)
	}
	return rscheck.NewTraceChecks(s.Tasks[e.Task].Machine, trace)
}

// Unchecked reports, for each step, whether it is a mismatch that alone would change none of the episode's rewards.
func (s *Setting) Unchecked(e *Episode) []bool {
	unchecked, checks := make([]bool, len(e.Steps)), s.checks(e)
	for t := 1; checks != nil && t < len(e.Steps); t++ {
		unchecked[t] = s.Mismatch(e, t) && checks.Unchecked(t-1, Likeliest(e.Steps[t].Grounding))
	}
	return unchecked
}

// Offer adds an episode's frames to some examples, or its Pictures if it has them. It returns false if it has no true symbols or no readings.
func (s *Setting) Offer(examples *playback.Examples, e *Episode) bool {
	checks, frames := s.checks(e), e.Frames
	if s.Picture != nil {
		frames = e.Pictures
	}
	for t := 1; checks != nil && t < len(e.Steps); t++ {
		step := &e.Steps[t]
		examples.Add(rscheck.Place{Task: e.Task, State: checks.State(t - 1), Symbol: step.Symbol}, frames[step.Frame], step.Grounding)
	}
	return checks != nil
}
