package tasks

import (
	"strings"
	"testing"

	"github.com/nrm/nrm/ltlf"
)

func TestACutFileIsNamedAsSuch(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"suite.toml", "# Audits for CI\n", "suite.toml is empty, or holds only comments"},
		{"a.dot", "digraph {\n init -> 1", "a.dot:2:11: the file ends before the graph does: was it cut short?"},
		{"a.dot", "digraph { ] }", `a.dot:1:11: this is not DOT: expected one of "{", "}", graph, node`},
	} {
		if _, err := ParseText(c.name, c.text, ltlf.Default); err == nil || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %s", c.text, err, c.want)
		}
	}
}
