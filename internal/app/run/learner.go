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

// leavesAlgoOpen reports whether the request's world is to choose its algorithm.
func (r Request) leavesAlgoOpen() bool {
	return r.Named != nil && !slices.Contains(r.Named, algoKey) && isProgram(r.World) && r.Settings.Sample == ""
}

// withAlgo returns the request with the defaults of an algorithm, changed by the keys that it names.
func (r Request) withAlgo(algo string) Request {
	named := maps.Collect(fields(reflect.ValueOf(r.Settings)))
	r.Settings = agents.DefaultSettings(r.Settings.Agent, algo)
	for key, field := range fields(reflect.ValueOf(&r.Settings).Elem()) {
		if slices.Contains(r.Named, key) {
			field.Set(named[key])
		}
	}
	return r
}

// checkBeforeWorld is Check, but lets through settings that suit an algorithm which the world may yet choose.
func (r Request) checkBeforeWorld() error {
	if r.leavesAlgoOpen() && r.withAlgo(rl.SAC).Check() == nil {
		return nil
	}
	return r.Check()
}

// settingsFor returns the request's settings, with the algorithm that suits its world if it names none.
// PPO stays where the keys that it names, or its kind of agent, do not go with that algorithm.
func (r Request) settingsFor(env envs.Environment) agents.Settings {
	custom, isCustom := env.(*envs.Custom)
	if !isCustom || !r.leavesAlgoOpen() {
		return r.Settings
	}
	suited := r.withAlgo(agents.AlgoForSimulator(custom.Spec()))
	if suited.Check() != nil {
		return r.Settings
	}
	return suited.Settings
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
