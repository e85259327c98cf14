package audit

import (
	"context"
	"errors"
	"math/big"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/rscheck"
)

// Counts is the count that every report holds.
type Counts struct {
	// Complete is false if the audit stopped early, and Stopped then says why.
	Complete bool   `json:"complete"`
	Stopped  string `json:"stopped,omitempty"`
	// Maps and Shortcuts are exact. If counting did not finish they are left out, and MapsAtLeast is a lower bound.
	Maps        string `json:"maps,omitempty"`
	Shortcuts   string `json:"shortcuts,omitempty"`
	MapsAtLeast string `json:"maps_at_least,omitempty"`
	// MapsAtMost is given with MapsAtLeast where a world has too many layouts to count exactly.
	MapsAtMost string `json:"maps_at_most,omitempty"`

	// count is the exact count, or else the upper bound, or else the lower.
	count, atLeast *big.Int
}

func (t *Counts) setCount(maps *big.Int) {
	t.count, t.Maps, t.Shortcuts = maps, maps.String(), new(big.Int).Sub(maps, big.NewInt(1)).String()
}

func (t *Counts) setBounds(atLeast, atMost *big.Int) {
	if atLeast.Cmp(atMost) == 0 {
		t.setCount(atMost)
		return
	}
	t.count, t.atLeast, t.MapsAtLeast, t.MapsAtMost = atMost, atLeast, atLeast.String(), atMost.String()
}

// finish records how an audit ended. It returns false if that was by bad input, which leaves nothing to report.
func (t *Counts) finish(err error) bool {
	t.Complete = err == nil
	switch {
	case err == nil:
		return true
	case errors.Is(err, context.DeadlineExceeded):
		t.Stopped = "time ran out"
	case errors.Is(err, context.Canceled):
		t.Stopped = "interrupted"
	case errors.Is(err, automaton.ErrLimit):
		t.Stopped = "a size limit was reached"
	default:
		return false
	}
	if t.count == nil {
		t.count = big.NewInt(1)
		if incomplete, ok := errors.AsType[*rscheck.Incomplete](err); ok {
			t.count = incomplete.AtLeast
		}
		t.MapsAtLeast = t.count.String()
	}
	return true
}
