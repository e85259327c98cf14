package envs_test

import (
	"context"
	"fmt"
	"log"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/ltlf"
)

// machines returns the reward machine of one formula.
func machines(text string, symbols []string) []*automaton.Machine {
	formula, err := ltlf.Parse(text, ltlf.Default)
	if err != nil {
		log.Fatal(err)
	}
	dfa, err := ltlf.Compile(formula, symbols)
	if err != nil {
		log.Fatal(err)
	}
	machine, err := automaton.NewMachine(dfa, automaton.Distance)
	if err != nil {
		log.Fatal(err)
	}
	return []*automaton.Machine{machine}
}

func Example() {
	world, err := envs.LoadWorld("paper")
	if err != nil {
		log.Fatal(err)
	}
	game, err := envs.NewGame(world, machines("F(pickaxe & F gem)", world.Symbols()), envs.Pixels)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(game.Fewest(0, 0))

	episode := game.Start(0, 0)
	for _, action := range []int{envs.Right, envs.Down, envs.Left, envs.Down, envs.Down} {
		reward, terminated, _ := episode.Step(action)
		fmt.Println(world.Symbols()[episode.Truth().Symbol], reward, terminated)
	}
	// Output:
	// 5 true
	// empty 0 false
	// pickaxe 50 false
	// empty 0 false
	// empty 0 false
	// gem 50 true
}

// corridor has five places, with a key at one end and a door at the other.
type corridor struct{ at int }

func (c *corridor) Reset(_ int, seed uint64, obs []byte) error {
	c.at = 1 + int(seed%3)
	c.show(obs)
	return nil
}

func (c *corridor) Step(action int, obs []byte) (envs.Result, error) {
	c.at = min(max(c.at+2*action-1, 0), 4)
	c.show(obs)
	return envs.Result{Symbol: [5]string{0: "key", 4: "door"}[c.at]}, nil
}

func (c *corridor) show(obs []byte) {
	clear(obs)
	obs[c.at] = 255
}

func ExampleNewCustom() {
	spec := envs.Spec{Height: 1, Width: 1, Channels: 5, Actions: 2, Horizon: 20}
	env, err := envs.NewCustom("corridor", spec, []string{"key", "door"}, func() (envs.Env, error) { return new(corridor), nil })
	if err != nil {
		log.Fatal(err)
	}
	source, err := env.Source(machines("F(key & F door)", env.Symbols()), envs.Pixels)
	if err != nil {
		log.Fatal(err)
	}

	// An agent trains on the source. This is all that it sees of it.
	batch, _, err := source.Open(1)
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = batch.Close() }()
	if err := batch.Reset([]envs.Start{{Seed: 0}}); err != nil {
		log.Fatal(err)
	}
	for _, action := range []int{0, 1, 1, 1, 1} {
		moves := []envs.Move{{Action: action, Obs: make([]byte, spec.Size())}}
		if err := batch.Step(moves); err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%v %v %v\n", moves[0].Obs, moves[0].Reward, moves[0].Terminated)
	}
	// Output:
	// [255 0 0 0 0] 50 false
	// [0 255 0 0 0] 0 false
	// [0 0 255 0 0] 0 false
	// [0 0 0 255 0] 0 false
	// [0 0 0 0 255] 50 true
}

func init() {
	envs.Register("corridor", func(context.Context, envs.Options) (envs.Environment, error) {
		spec := envs.Spec{Height: 1, Width: 1, Channels: 5, Actions: 2, Horizon: 20}
		return envs.NewCustom("corridor", spec, []string{"key", "door"}, func() (envs.Env, error) { return new(corridor), nil })
	})
}

// The init function above has registered the corridor.
func ExampleRegister() {
	env, err := envs.Load(context.Background(), "corridor")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(env.Symbols())
	// Output: [key door empty]
}
