package plane

import (
	"context"

	"github.com/nrm/nrm/envs"
)

func init() {
	envs.Register("flatworld", func(context.Context, envs.Options) (envs.Environment, error) { return FlatWorld() })
}

// FlatWorld returns the world of that name in DeepLTL (Jackermeier and Abate, ICLR 2025).
func FlatWorld() (*World, error) {
	return newWorld(rules{name: "flatworld", description: "A square of overlapping discs, seen as x and y; leaving it is a failure", horizon: 500, discs: layout{
		{"red", -1.4, 0.55, 0.4},
		{"magenta", -1.1, 1.1, 0.5},
		{"yellow", -1.0, -1.2, 0.3},
		{"orange", -1.53, -0.5, 0.32},
		{"blue", 0.1, 0.0, 0.8},
		{"red", 0.5, -1.3, 0.35},
		{"green", 0.7, 0.7, 0.5},
		{"green", 1.5, -0.75, 0.4},
		{"aqua", 0.8, 0.2, 0.3},
	}})
}
