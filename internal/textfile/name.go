package textfile

import (
	"strings"

	"golang.org/x/text/unicode/norm"
)

// invisible removes what web pages and word processors leave in copied text: the zero-width space,
// the word joiner, the byte-order mark, the soft hyphen and the marks of direction.
var invisible = strings.NewReplacer("\u200b", "", "\u2060", "", "\ufeff", "", "\u00ad", "", "\u200e", "", "\u200f", "")

// PlainName returns one spelling for names that look the same: words are set apart by
// single ordinary spaces, accents are composed, and invisible characters are gone.
func PlainName(name string) string {
	return norm.NFC.String(strings.Join(strings.Fields(invisible.Replace(name)), " "))
}
