package cli

import (
	"flag"
	"fmt"
	"math/big"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
)

var writeReference = flag.Bool("write-reference", false, "write docs/reference.md and python/nrm/_types.py")

// reference returns the help of every command, as one page.
func reference() string {
	var page strings.Builder
	page.WriteString("# Command reference\n\n`make reference` writes this page from the commands' own help. Each also takes `--json` and `--help`.\n" +
		"[Concepts](concepts.md#what-the-commands-share) has the arguments and exit codes that they share.\n")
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
	page.WriteString("\n## JSON fields\n\nThese are the fields that `--json` can print. `[]` is a list, and `{}` an object with names for keys. " +
		"[Formats](formats.md#what-the-json-fields-mean) says what they mean.\n")
	for _, result := range pythonResults {
		var lines []string
		for _, output := range result.outputs {
			lines = appendFields(lines, reflect.TypeOf(output))
		}
		fmt.Fprintf(&page, "\n### %s in JSON\n\n```text\n%s\n```\n", result.command, strings.Join(lines, "\n"))
	}
	return page.String()
}

// appendFields adds a line for each new field of a struct: its name, and the fields of any object that it holds.
func appendFields(lines []string, t reflect.Type) []string {
	for _, field := range jsonFields(t) {
		if !slices.Contains(lines, field) {
			lines = append(lines, field)
		}
	}
	return lines
}

// jsonFields describes each field that a struct has in JSON.
func jsonFields(t reflect.Type) (all []string) {
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		inner, containers := withinContainers(field.Type)
		switch {
		case field.Anonymous && name == "":
			all = append(all, jsonFields(inner)...)
		case !field.IsExported() || name == "-":
		case inner.Kind() == reflect.Struct && inner != reflect.TypeFor[big.Int]():
			all = append(all, name+containers+" ("+strings.Join(jsonFields(inner), ", ")+")")
		default:
			all = append(all, name+containers)
		}
	}
	return all
}

// withinContainers returns the type inside any pointers, lists and maps, and the marks of the lists and maps.
func withinContainers(t reflect.Type) (inner reflect.Type, marks string) {
	for {
		switch t.Kind() {
		case reflect.Slice, reflect.Array:
			marks += "[]"
		case reflect.Map:
			marks += "{}"
		case reflect.Pointer:
		default:
			return t, marks
		}
		t = t.Elem()
	}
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
