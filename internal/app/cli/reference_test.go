package cli

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

var writeReference = flag.Bool("write-reference", false, "write docs/reference.md and python/nrm/_types.py")

// reference returns the help of every command, as one page.
func reference() string {
	var page strings.Builder
	page.WriteString("# Command reference\n\n`make reference` writes this page from the commands' own help. Each also takes `--json` and `--help`.\n" +
		"[Commands](commands.md) has the arguments and exit codes that they share.\n")
	for _, cmd := range newRoot().Commands() {
		if cmd.Hidden {
			continue
		}
		parts := []string{cmd.UseLine(), cmd.Long, cmd.Example, groupedFlags(cmd)}
		if cmd.Long == "" {
			parts[1] = cmd.Short + "."
		}
		var text string
		for _, part := range parts {
			if part != "" {
				text += strings.TrimRight(part, "\n") + "\n\n"
			}
		}
		fmt.Fprintf(&page, "\n## %s\n\n```text\n%s\n```\n", cmd.Name(), strings.TrimSpace(text))
	}
	return page.String()
}

// checkGenerated compares one of the project's files with what it should hold, after writing that if asked to.
func checkGenerated(t *testing.T, name, text string) {
	t.Helper()
	path := "../../../" + name
	if *writeReference {
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	stored, err := os.ReadFile(path)
	if err != nil || strings.ReplaceAll(string(stored), "\r\n", "\n") != text {
		t.Errorf("%s is behind the commands (%v): run `make reference`", name, err)
	}
}

func TestTheReferenceIsCurrent(t *testing.T) { checkGenerated(t, "docs/reference.md", reference()) }
