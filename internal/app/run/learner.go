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

// isSimulator reports whether a world's name is that of a program, or of a world in Go that is no grid.
func isSimulator(world string) bool {
	return isProgram(world) || slices.Contains(envs.WorldNames(), world) && !slices.Contains(envs.GridNames(), world)
}

// leavesAlgoOpen reports whether the request's world is to choose its algorithm.
func (r Request) leavesAlgoOpen() bool {
	return r.Named != nil && !slices.Contains(r.Named, algoKey) && isSimulator(r.World)
}

// withDefaults returns the request with some other defaults, changed by the keys that it names.
func (r Request) withDefaults(defaults agents.Settings) Request {
	named := maps.Collect(fields(reflect.ValueOf(r.Settings)))
	r.Settings = defaults
	for key, field := range fields(reflect.ValueOf(&r.Settings).Elem()) {
		if slices.Contains(r.Named, key) {
			field.Set(named[key])
		}
	}
	return r
}

// checkBeforeWorld is Check, but lets through settings that suit an algorithm which the world may yet choose.
func (r Request) checkBeforeWorld() error {
	if r.leavesAlgoOpen() && r.withDefaults(agents.SampledSettings(r.Settings.Agent, rl.SAC, r.Settings.Sample)).Check() == nil {
		return nil
	}
	return r.Check()
}

// settingsFor returns the request's settings, with the defaults that suit its world for the keys that it does not name.
// PPO stays where those keys, or its kind of agent, do not go with the algorithm that suits the world.
func (r Request) settingsFor(env envs.Environment) agents.Settings {
	world, hasSpec := env.(interface{ Spec() envs.Spec })
	if !hasSpec || r.Named == nil || !isSimulator(r.World) {
		return r.Settings
	}
	with := func(algo string) Request {
		return r.withDefaults(agents.SampledSettings(r.Settings.Agent, algo, r.Settings.Sample).ForSimulator(world.Spec()))
	}
	suited := with(agents.AlgoForSimulator(world.Spec(), isProgram(r.World)))
	if !r.leavesAlgoOpen() || suited.Check() != nil {
		return with(r.Settings.Algo).Settings
	}
	return suited.Settings
}

// LeaveToWorld takes from complete keys each default that a simulator may change, unless it is among the given keys. The run then settles them.
func (k Keys) LeaveToWorld(given Keys) {
	world := k.Text("world")
	if !isSimulator(world) {
		return
	}
	algos := []string{k.Text(algoKey)}
	if given[algoKey] == nil {
		algos = rl.Algorithms
	}
	usual, agent, sampler := k.defaults().keys(), k.Text("agent"), k.Text("sample")
	for _, algo := range algos {
		for _, spec := range []envs.Spec{{Actions: 1}, {Controls: 1}} {
			other := k.defaults()
			other.Settings = agents.SampledSettings(agent, algo, sampler).ForSimulator(spec)
			for key, value := range other.keys() {
				if given[key] == nil && !bytes.Equal(value, usual[key]) {
					delete(k, key)
				}
			}
		}
	}
}
