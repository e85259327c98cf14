package textfile

import (
	"strings"
	"testing"
)

func TestKeysThatDifferOnlyInCase(t *testing.T) {
	type settings struct {
		FailOn string `toml:"fail_on"`
	}
	type file struct {
		settings
		Legend map[string]string `toml:"legend"`
		Audits []settings        `toml:"audit"`
	}
	for text, want := range map[string]string{
		"Fail_On = 'a'\nlegend = {a = 'x', A = 'y'}":               "",
		"[[audit]]\nfail_on = 'a'\n[[audit]]\nFAIL_ON = 'b'":       "",
		"fail_on = 'a'\nFail_on = 'b'":                             "f:2: the keys Fail_on and fail_on",
		"[[audit]]\n[[audit]]\nfail_on = 'a'\n\"FAIL_ON\" = 'b'\n": "f:4: the keys FAIL_ON and fail_on",
		"[[audit]]\n[[Audit]]":                                     "f:2: the keys Audit and audit",
		"[legend]\na = 'x'\n[Legend]\nb = 'y'":                     "f:3: the keys Legend and legend",
	} {
		if err := DecodeTOML("f", text, new(file)); (err == nil) != (want == "") || err != nil && !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: error %v, want %q", text, err, want)
		}
	}
}
