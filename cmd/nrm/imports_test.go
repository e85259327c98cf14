package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/nrm/nrm"

// layers is the table of docs/architecture.md. A package belongs to the layer of its folder, or of the nearest one above it.
var layers = []string{
	"automaton", "ltlf", "tasks", "export", "monitor", "rscheck",
	"envs/internal/limit", "envs/dataset", "envs/grid", "envs/spaces", "envs", "python",
	"neural", "rl",
	"agents/internal/seeds", "agents/internal/gradtest", "agents/belief", "agents/grounding", "agents/internal/toy",
	"agents/losses", "agents/aids", "agents/induce", "agents/qrm", "agents/playback", "agents/diagnose", "agents", "agents/offline",
	"replays", "internal/app/run", "internal/app/audit", "internal/app/sweep", "internal/app/report", "internal/app", "internal/app/cli",
	".", "cmd/nrm",
}

// leaf is the layer of a helper, which may use the layers up to neural, and of a package of another module.
const leaf = -1

func layerOf(path string) int {
	folder, ours := strings.CutPrefix(path+"/", module+"/")
	for folder = filepath.Clean(folder); ours; ours = folder != "." {
		if layer := slices.Index(layers, filepath.ToSlash(folder)); layer >= 0 {
			return layer
		}
		folder = filepath.Dir(folder)
	}
	return leaf
}

// listPackages returns the words that a template gives for each package of the module.
func listPackages(t *testing.T, template string) (all [][]string) {
	listing, err := exec.Command("go", "list", "-f", template, module+"/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listing)) {
		all = append(all, strings.Split(strings.TrimSpace(line), "\t"))
	}
	return all
}

// Dependencies count, and not only imports, so that a helper cannot carry one upwards.
func TestImportsRunOneWay(t *testing.T) {
	at := func(name string) int { return slices.Index(layers, name) }
	seen := map[int]bool{}
	for _, words := range listPackages(t, `{{.Name}}{{"\t"}}{{.ImportPath}}{{"\t"}}{{join .Deps "\t"}}`) {
		paths, layer := words[1:], layerOf(words[1])
		seen[layer] = true
		if layer == leaf && words[0] == "main" {
			continue
		} else if layer == leaf && !strings.HasPrefix(paths[0], module+"/internal/") {
			t.Errorf("%s is in no layer", paths[0])
		}
		hasWindow := paths[0] == module+"/replays/window" || layer >= at("internal/app/cli")
		for _, dependency := range paths[1:] {
			switch {
			case layer == leaf && layerOf(dependency) <= at("neural"):
			case layerOf(dependency) > layer,
				strings.HasPrefix(dependency, "github.com/gomlx/") && layer < at("neural") && layer != leaf,
				strings.HasPrefix(dependency, "github.com/hajimehoshi/ebiten") && !hasWindow,
				layer == at("rl") && dependency == module+"/automaton",
				layer == at("agents/grounding") && dependency == module+"/rl":
				t.Errorf("%s depends on %s", paths[0], dependency)
			}
		}
	}
	for layer, name := range layers {
		if !seen[layer] {
			t.Errorf("the layer %s has no package", name)
		}
	}
}

// The callers of a library have no flags. The protocol's errors may name those of the adapter.
func TestLibrariesNameNoFlag(t *testing.T) {
	// The adapter's flags are the same in any program that runs it.
	namesAdapterFlags := []string{module + "/envs/exec", module + "/envs/spaces"}
	flag := regexp.MustCompile("(^|[ \"`(])--[a-z]+")
	for _, words := range listPackages(t, `{{.ImportPath}}{{"\t"}}{{.Name}}{{"\t"}}{{.Dir}}{{"\t"}}{{join .GoFiles "\t"}}`) {
		if layerOf(words[0]) >= slices.Index(layers, "internal/app/run") || words[1] == "main" || slices.Contains(namesAdapterFlags, words[0]) {
			continue
		}
		for _, name := range words[3:] {
			files := token.NewFileSet()
			file, err := parser.ParseFile(files, filepath.Join(words[2], name), nil, parser.SkipObjectResolution)
			if err != nil {
				t.Fatal(err)
			}
			for node := range ast.Preorder(file) {
				if text, ok := node.(*ast.BasicLit); ok && flag.MatchString(text.Value) {
					t.Errorf("%s: %s", files.Position(text.Pos()), text.Value)
				}
			}
		}
	}
}

func TestEachPublicPackageHasAnExample(t *testing.T) {
	for _, words := range listPackages(t, `{{.ImportPath}}{{"\t"}}{{.Name}}{{"\t"}}{{.Dir}}`) {
		if strings.Contains(words[0]+"/", "/internal/") || words[1] == "main" {
			continue
		}
		tests, _ := filepath.Glob(filepath.Join(words[2], "*_test.go"))
		if !slices.ContainsFunc(tests, func(path string) bool { return strings.Contains(readPage(t, path), "\nfunc Example") }) {
			t.Errorf("%s has none", words[0])
		}
	}
}
