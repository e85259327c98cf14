// Package limit holds the bounds that every kind of world keeps to.
package limit

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/nrm/nrm/automaton"
)

// Horizon is a thousand times the longest built-in one; learners keep whole episodes in memory.
const Horizon = 1_000_000

// Count returns an error unless a value is from 1 to most.
func Count(what string, value, most int) error {
	if value < 1 {
		return fmt.Errorf("%s is %d, and must be at least 1", what, value)
	}
	if value > most {
		return fmt.Errorf("%s is %d, over %d: %w", what, value, most, automaton.ErrLimit)
	}
	return nil
}

// CanNameSymbol reports whether a name can be typed and printed.
func CanNameSymbol(name string) bool {
	return name != "" && name == strings.TrimSpace(name) && !strings.ContainsFunc(name, unicode.IsControl)
}
