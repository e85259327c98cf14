package plane

import (
	"context"

	"github.com/nrm/nrm/envs"
)

func init() {
	envs.Register("zones", func(context.Context, envs.Options) (envs.Environment, error) { return Zones() })
}

// Zones returns a world of five discs that lie elsewhere in each episode, seen as a picture and walked with continuous actions.
func Zones() (*World, error) {
	r := rules{
		name: "zones", description: "A walled square with five discs, placed anew each episode, and continuous moves", horizon: 200,
		scattered: true, walled: true, continuous: true, frame: 56,
	}
	for _, colour := range []string{"red", "blue", "green", "yellow", "aqua"} {
		r.discs = append(r.discs, disc{atom: colour, radius: 0.7})
	}
	return newWorld(r)
}
