package audit

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAStaticReportWritesLargeSizesInFull(t *testing.T) {
	for _, c := range []struct{ task, words, fields string }{
		{
			"concepts = ['a', 'b', 'c', 'd', 'e', 'f', 'g']\nvalues = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]\nlabel = 'a + b + c + d + e + f + g'",
			"10,000,000 of 10,000,000 combinations", `g","combinations":10000000,"seen":10000000,"extractor":"shared","complete":true,"maps":"1"`,
		},
		{"concepts = ['a', 'b']\nvalues = [0, 1]\nlabel = 'a + b'", "complexity: 2.5 of at most 3", `"knowledge_complexity":2.5`},
	} {
		path := filepath.Join(t.TempDir(), "t.toml")
		if err := os.WriteFile(path, []byte(c.task), 0o600); err != nil {
			t.Fatal(err)
		}
		report, err := RunStatic(t.Context(), StaticSpec{Path: path})
		if err != nil {
			t.Fatal(err)
		}
		var words strings.Builder
		if err := report.Write(&words); err != nil || !strings.Contains(words.String(), c.words) {
			t.Errorf("%v: no %q in\n%s", err, c.words, &words)
		}
		if fields, err := json.Marshal(report); err != nil || !strings.Contains(string(fields), c.fields) {
			t.Errorf("%v: no %s in %s", err, c.fields, fields)
		}
	}
	if got := rounded(2097152) + " " + rounded(-0.001); got != "2097152 0" {
		t.Errorf("got %s", got)
	}
}
