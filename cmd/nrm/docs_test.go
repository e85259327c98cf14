package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/nrm/nrm/internal/pytest"
)

// prelude stands in for what a test cannot do. A command that opens a window must
// get as far as finding no display, and make may be asked only for the targets that it has. An exit code of 1 from equiv or audit is a finding.
const prelude = `set -eu
unset DISPLAY
nrm() {
	case $1 in
	watch | play) command nrm "$@" 2>&1 | grep 'no display' ;;
	equiv | audit) command nrm "$@" || [ $? = 1 ] ;;
	*) command nrm "$@" ;;
	esac
}
make() { grep "^$1:" "$ROOT/Makefile"; }
ln -s "$ROOT/replays" "$ROOT/examples" "$ROOT/python" .
`

func TestCommandsInTheDocsRun(t *testing.T) {
	if runtime.GOOS != "linux" || testing.Short() {
		t.Skip("trains to the end, and needs a system on which a window can fail to open")
	}
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	for _, page := range manual(t) {
		blocks := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(readPage(t, page), -1)
		if blocks == nil {
			continue
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			script := prelude
			for _, block := range blocks {
				script += block[1]
			}
			if strings.Contains(script, "exec:python3") {
				script = strings.ReplaceAll(script, "exec:python3", "exec:"+pytest.Python(t)+" -B")
			}
			cmd := exec.Command("bash", "-xc", script)
			cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), "ROOT="+root)
			if output, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, output)
			}
		})
	}
}

// manual lists the README and the pages under docs.
func manual(t *testing.T) []string {
	pages, err := filepath.Glob("../../docs/*.md")
	if err != nil || len(pages) == 0 {
		t.Fatalf("no pages were found (%v)", err)
	}
	return append(pages, "../../README.md")
}

func readPage(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// withoutApostrophes drops them as GitHub does from a heading's anchor.
func withoutApostrophes(text string) string { return strings.ReplaceAll(text, "'", "") }

func TestTheArchitectureQuotesTheCodeAsItIs(t *testing.T) {
	quotes := regexp.MustCompile("(?s)```go (\\S+)\n(.*?)```").FindAllStringSubmatch(readPage(t, "../../docs/architecture.md"), -1)
	if len(quotes) != 2 {
		t.Fatalf("the page has %d quotes, and should have Round and takeStep", len(quotes))
	}
	for _, quote := range quotes {
		if !strings.Contains(readPage(t, "../..", quote[1]), quote[2]) {
			t.Errorf("%s has changed since the page quoted it", quote[1])
		}
	}
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	tables := []string{"../../experiments/paper.md", "../../experiments/mitigations.md", "../../bench/ground/README.md", "../../bench/context/README.md", "../../CHANGELOG.md"}
	for _, page := range append(manual(t), tables...) {
		for _, link := range regexp.MustCompile(`\]\(([\w./-]+)(?:#([\w-]+))?\)`).FindAllStringSubmatch(readPage(t, page), -1) {
			target := filepath.Join(filepath.Dir(page), link[1])
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if heading := "(?mi)^#+ " + strings.ReplaceAll(link[2], "-", `\W+`) + "$"; link[2] != "" && !regexp.MustCompile(heading).MatchString(withoutApostrophes(readPage(t, target))) {
				t.Errorf("%s: %s has no heading for #%s", page, link[1], link[2])
			}
		}
	}
}
