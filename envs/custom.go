package envs

import (
	"errors"
	"fmt"
	"io"
)

// Env is a user's own environment with Spec.Actions, one episode at a time. It is closed if it is an [io.Closer].
// If the seed and the actions decide everything in an episode, training takes less memory and resumes exactly.
type Env interface {
	// Reset begins an episode and fills obs with its first observation.
	// Only an environment that pays rewards needs to know the task's number.
	Reset(task int, seed uint64, obs []byte) error
	// Step takes an action and fills obs with the observation after it.
	Step(action int, obs []byte) (Result, error)
}

// ControlEnv is an [Env] with Spec.Choices or Spec.Controls.
type ControlEnv interface {
	Reset(task int, seed uint64, obs []byte) error
	// Step takes a Move's Control, which it must neither change nor keep.
	Step(control []float32, obs []byte) (Result, error)
}

// NewCustom returns the environment of the Envs that newEnv makes, one for each slot
// of each batch. Give nil symbols for one that pays rewards. A Patch of 0 is chosen to fit.
func NewCustom(name string, spec Spec, symbols []string, newEnv func() (Env, error)) (*Custom, error) {
	if spec.ControlSize() > 0 {
		return nil, fmt.Errorf("environment %q has choices or controls, so it needs NewControlled", name)
	}
	return defineEach(name, spec, symbols, newEnv, func(env Env, move *Move, obs []byte) (Result, error) { return env.Step(move.Action, obs) })
}

// NewControlled is [NewCustom] for a [ControlEnv].
func NewControlled(name string, spec Spec, symbols []string, newEnv func() (ControlEnv, error)) (*Custom, error) {
	if spec.ControlSize() == 0 {
		return nil, fmt.Errorf("environment %q has no choices or controls, so it needs NewCustom", name)
	}
	return defineEach(name, spec, symbols, newEnv, func(env ControlEnv, move *Move, obs []byte) (Result, error) { return env.Step(move.Control, obs) })
}

type resetter interface {
	Reset(task int, seed uint64, obs []byte) error
}

func defineEach[E resetter](name string, spec Spec, symbols []string, newEnv func() (E, error), step func(E, *Move, []byte) (Result, error)) (*Custom, error) {
	return Define(Definition{Name: name, Spec: spec, Symbols: symbols, EnvRewards: true, Open: func(slots int) (Simulator, error) {
		all := &envList[E]{step: step}
		for range slots {
			env, err := newEnv()
			if err != nil {
				return nil, errors.Join(err, all.Close())
			}
			all.envs, all.frames = append(all.envs, env), append(all.frames, make([]byte, spec.Size()))
		}
		return all, nil
	}})
}

// envList is the Simulator of one environment for each slot.
type envList[E resetter] struct {
	envs   []E
	frames [][]byte // each slot's latest observation: an environment draws it, wanted or not
	step   func(E, *Move, []byte) (Result, error)
}

func (all *envList[E]) Reset(starts []Start) error {
	for _, start := range starts {
		if err := all.envs[start.Slot].Reset(start.Task, start.Seed, all.frames[start.Slot]); err != nil {
			return err
		}
	}
	return nil
}

func (all *envList[E]) Step(moves []Move, results []Result) (err error) {
	for i := range moves {
		slot := moves[i].Slot
		if results[i], err = all.step(all.envs[slot], &moves[i], all.frames[slot]); err != nil {
			return err
		}
	}
	return nil
}

func (all *envList[E]) Observe(slot int, obs []byte) { copy(obs, all.frames[slot]) }

func (all *envList[E]) Close() (err error) {
	for _, env := range all.envs {
		if closer, ok := resetter(env).(io.Closer); ok {
			err = errors.Join(err, closer.Close())
		}
	}
	return err
}
