// Package words writes lists and counts as sentences do.
package words

import (
	"fmt"
	"math/big"
	"strings"
)

// List joins names with a conjunction: "a, b and c".
func List(names []string, conjunction string) string {
	if len(names) < 2 {
		return strings.Join(names, "")
	}
	return strings.Join(names[:len(names)-1], ", ") + " " + conjunction + " " + names[len(names)-1]
}

// mostDigits is the longest number that is written out; more would not fit on a line.
const mostDigits = 60

// Number writes a count: "1,296", or "about 1.23e100" if it is too long to read.
func Number(n *big.Int) string {
	digits := n.String()
	if len(digits) > mostDigits {
		return fmt.Sprintf("about %s.%se%d", digits[:1], digits[1:3], len(digits)-1)
	}
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Count returns a number with its noun: "1 map", "1,296 maps".
func Count(n *big.Int, noun string) string {
	if n.IsInt64() && n.Int64() == 1 {
		return "1 " + noun
	}
	return Number(n) + " " + noun + "s"
}

// Some is List for up to five names, and gives the first four and a count of any more.
func Some(names []string, conjunction string) string {
	const shown = 4
	if len(names) > shown+1 {
		names = append(names[:shown:shown], fmt.Sprint(len(names)-shown, " more"))
	}
	return List(names, conjunction)
}
