// Command licences prints the licences of Go and of every module in the nrm binary, which ask to go with it.
// Run it from the root of the repository, with the binary's GOOS and GOARCH as arguments.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var licence = regexp.MustCompile(`^(LICEN[SC]E|COPYING|NOTICE)`)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: licences GOOS GOARCH")
	}
	modules := goLines("list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}", "./cmd/nrm")
	slices.Sort(modules)
	for _, line := range append([]string{"go " + goLines("env", "GOROOT")[0]}, slices.Compact(modules)...) {
		module, dir, _ := strings.Cut(line, " ")
		for _, entry := range must(os.ReadDir(dir)) {
			if !entry.IsDir() && licence.MatchString(entry.Name()) {
				fmt.Printf("\n======== %s: %s\n\n%s", module, entry.Name(), must(os.ReadFile(filepath.Join(dir, entry.Name()))))
			}
		}
	}
}

func goLines(args ...string) []string {
	cmd := exec.Command("go", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "GOOS="+os.Args[1], "GOARCH="+os.Args[2]), os.Stderr
	return strings.FieldsFunc(string(must(cmd.Output())), func(c rune) bool { return c == '\n' })
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
