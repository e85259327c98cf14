package cli

import (
	"fmt"
	"io"
	"math/big"
	"strings"
	"text/tabwriter"

	"al.essio.dev/pkg/shellescape"

	"github.com/nrm/nrm/internal/words"
)

// field prints lines under a label, in the layout of train, eval and diagnose.
func field(w io.Writer, label string, lines ...string) {
	for _, line := range lines {
		fmt.Fprintf(w, "%-10s%s\n", label, line)
		label = ""
	}
}

// thousands writes a count with commas.
func thousands(n int) string { return words.Number(big.NewInt(int64(n))) }

// counted writes a count with its noun.
func counted(n int, noun string) string { return words.Count(big.NewInt(int64(n)), noun) }

// shellWord quotes a path for a command that the user may paste.
func shellWord(word string) string { return shellescape.Quote(word) }

// aligned lays out rows of cells as lines, with the columns flush right or left.
func aligned(rows [][]string, flags uint) []string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', flags)
	for _, cells := range rows {
		fmt.Fprintln(table, strings.Join(cells, "\t")+"\t")
	}
	_ = table.Flush() // A Builder takes any write.
	var lines []string
	for line := range strings.Lines(text.String()) {
		if flags == tabwriter.AlignRight {
			line = strings.TrimPrefix(line, "  ")
		}
		lines = append(lines, strings.TrimRight(line, " \n"))
	}
	return lines
}
