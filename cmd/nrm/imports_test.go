package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/nrm/nrm/"

// layers is the table of docs/architecture.md. A package belongs to the layer of its folder or of one above it.
var layers = []string{
	"automaton", "ltlf", "tasks", "export", "monitor", "rscheck", "envs/internal/limit", "envs/dataset", "envs/grid", "envs", "neural", "rl", "agents", "replays",
	"internal/app/run", "internal/app/audit", "internal/app/sweep", "internal/app/report", "internal/app/cli", "cmd/nrm",
}

// layerOf returns −1 for a leaf helper, or a package of another module.
func layerOf(path string) int {
	return slices.IndexFunc(layers, func(layer string) bool { return strings.HasPrefix(path+"/", module+layer+"/") })
}

// Dependencies count, and not only imports, so that a helper cannot carry one upwards.
func TestImportsRunOneWay(t *testing.T) {
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	seen := map[int]bool{}
	for line := range strings.Lines(string(listing)) {
		paths := strings.Fields(line)
		layer := layerOf(paths[0])
		if layer < 0 {
			continue
		}
		seen[layer] = true
		hasWindow := paths[0] == module+"replays/window" || layer >= slices.Index(layers, "internal/app/cli")
		for _, dependency := range paths[1:] {
			if layerOf(dependency) > layer ||
				strings.HasPrefix(dependency, "github.com/gomlx/") && layer < slices.Index(layers, "neural") ||
				strings.HasPrefix(dependency, "github.com/hajimehoshi/ebiten") && !hasWindow ||
				layers[layer] == "rl" && dependency == module+"automaton" {
				t.Errorf("%s depends on %s", paths[0], dependency)
			}
		}
	}
	if len(seen) != len(layers) {
		t.Errorf("found %d of the %d layers", len(seen), len(layers))
	}
}
