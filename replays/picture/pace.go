package picture

import (
	"time"

	"github.com/nrm/nrm/replays"
)

// Hold returns how long a step is shown at normal speed: longer where something happens.
func Hold(setting *replays.Setting, e *replays.Episode, t int) time.Duration {
	const plain = 300 * time.Millisecond
	step := &e.Steps[t]
	switch {
	case t == e.Last():
		return 6 * plain
	case t == 0:
		return 3 * plain
	case step.State == e.Steps[t-1].State && step.Laps == e.Steps[t-1].Laps:
		return plain
	case setting.Mismatch(e, t):
		return 7 * plain
	}
	return 3 * plain
}

// Highlight returns the step that tells most about an episode: the first mismatch that leaves the
// belief in a wrong state, else the first mismatch, else the first change of state, else the last step.
func Highlight(setting *replays.Setting, e *replays.Episode) int {
	for _, tells := range []func(t int) bool{
		func(t int) bool {
			return setting.Mismatch(e, t) && replays.Likeliest(e.Steps[t].Belief) != e.Steps[t].State
		},
		func(t int) bool { return setting.Mismatch(e, t) },
		func(t int) bool { return e.Steps[t].State != e.Steps[0].State || e.Steps[t].Laps > 0 },
	} {
		for t := range e.Steps {
			if tells(t) {
				return t
			}
		}
	}
	return e.Last()
}
