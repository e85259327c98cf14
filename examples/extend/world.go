package main

import (
	"context"

	"github.com/nrm/nrm/envs"
)

const places = 7

func init() {
	envs.Register("hall", func(context.Context, envs.Options) (envs.Environment, error) {
		spec := envs.Spec{Height: 1, Width: 1, Channels: places, Actions: 2, Horizon: 20}
		return envs.NewCustom("hall", spec, []string{"key", "door"}, func() (envs.Env, error) { return new(hall), nil })
	})
}

// hall is a row of places, with a key in the first and a door in the last.
type hall struct{ at int }

func (h *hall) Reset(_ int, seed uint64, obs []byte) error {
	h.at = 1 + int(seed%(places-2))
	h.show(obs)
	return nil
}

func (h *hall) Step(action int, obs []byte) (envs.Result, error) {
	h.at = min(max(h.at+2*action-1, 0), places-1)
	h.show(obs)
	return envs.Result{Symbol: [places]string{0: "key", places - 1: "door"}[h.at]}, nil
}

func (h *hall) show(obs []byte) {
	clear(obs)
	obs[h.at] = 255
}
