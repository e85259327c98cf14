// Package spell words the error for a name that is not on a list.
package spell

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// listed is the most names that an error spells out.
const listed = 24

// quoted is the most characters of a name that an error repeats. A wrong file can make a name of megabytes.
const quoted = 200

// Nearest returns the known name closest to name, if one is close enough to be a slip.
func Nearest(name string, known []string) (nearest string, ok bool) {
	length := utf8.RuneCountInString(name)
	best := max(length/3, 1) + 2
	for _, candidate := range known {
		d := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate))
		if d < best && d < length {
			best, nearest, ok = d, candidate, true
		}
	}
	return nearest, ok
}

// Unknown returns the error for a name of some kind ("symbol", "key") that is not among the known ones.
func Unknown(kind, name string, known []string) error {
	if utf8.RuneCountInString(name) > quoted {
		name = fmt.Sprintf("%.*s...", quoted, name)
	}
	if nearest, ok := Nearest(name, known); ok {
		return fmt.Errorf("unknown %s %q: did you mean %q?", kind, name, nearest)
	}
	if len(known) > listed {
		known = append(known[:listed:listed], "...")
	}
	return fmt.Errorf("unknown %s %q: choose from %s", kind, name, strings.Join(known, ", "))
}
