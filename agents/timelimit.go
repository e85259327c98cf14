package agents

import (
	"fmt"
	"math"
	"time"
)

func (s Settings) checkTime() error {
	limit, err := time.ParseDuration(s.Time)
	if s.Time != "" && (err != nil || limit <= 0) {
		return fmt.Errorf("time is %q, and must be above 0 and have a unit, as in 90s, 10m or 1h30m", s.Time)
	}
	return nil
}

// OutOfTime reports whether training that has taken so many seconds has used up its Time.
func (s Settings) OutOfTime(seconds float64) bool {
	limit, err := time.ParseDuration(s.Time)
	return err == nil && seconds >= limit.Seconds()
}

// stepLimit is Cap, except that a Time lifts the default one.
func (s Settings) stepLimit() int {
	if s.Time != "" && s.Steps == 0 {
		return math.MaxInt
	}
	return s.Cap()
}

// SetTime replaces the setting Time, which each call of Train counts from its own start.
func (t *Trainer) SetTime(limit string) error {
	s := t.agent.Settings
	s.Time = limit
	if err := s.checkTime(); err != nil {
		return err
	}
	t.agent.Settings = s
	return nil
}
