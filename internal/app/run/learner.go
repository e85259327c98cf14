package run

import (
	"bytes"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/envs/exec"
	"github.com/nrm/nrm/rl"
)

const algoKey = "algo"

// isProgram reports whether a world's name is that of a program, whose steps cost far more than those of a world in Go.
func isProgram(world string) bool { return strings.HasPrefix(world, exec.Prefix) }

// settingsFor returns the request's settings. If it names no algorithm, they are the defaults of the one that suits its world,
// changed by the keys that it names. PPO stays where those keys, or the kind of agent, do not go with that algorithm.
func (r Request) settingsFor(env envs.Environment) agents.Settings {
	custom, isCustom := env.(*envs.Custom)
	if r.Named == nil || slices.Contains(r.Named, algoKey) || !isCustom || !isProgram(r.World) || r.Settings.Sample != "" {
		return r.Settings
	}
	suited := agents.DefaultSettings(r.Settings.Agent, agents.AlgoForSimulator(custom.Spec()))
	named := maps.Collect(fields(reflect.ValueOf(r.Settings)))
	for key, field := range fields(reflect.ValueOf(&suited).Elem()) {
		if slices.Contains(r.Named, key) {
			field.Set(named[key])
		}
	}
	if suited.Check() != nil {
		return r.Settings
	}
	return suited
}

// LeaveAlgoOpen takes from complete keys the algorithm and each default that depends on it, if
// the given keys leave the algorithm to a world that is a program. The run then settles them.
func (k Keys) LeaveAlgoOpen(given Keys) {
	if given[algoKey] != nil || !isProgram(k.Text("world")) {
		return
	}
	usual := k.defaults().keys()
	for _, algo := range rl.Algorithms {
		other := Keys{"agent": k["agent"], "sample": k["sample"], algoKey: get(reflect.ValueOf(algo))}
		for key, value := range other.defaults().keys() {
			if given[key] == nil && !bytes.Equal(value, usual[key]) {
				delete(k, key)
			}
		}
	}
}
