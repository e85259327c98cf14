package playback_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/nrm/nrm/agents/playback"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
)

// walker is an agent that always goes right.
type walker struct{}

func (walker) Play(_ context.Context, source envs.Source, episodes []playback.Episode, watch func(*playback.Moment)) error {
	batch, inspector, err := source.Open(1)
	if err != nil {
		return err
	}
	for _, episode := range episodes {
		moves := []envs.Move{{Action: envs.Right, Obs: make([]byte, source.Spec().Size())}}
		err = batch.Reset([]envs.Start{{Task: episode.Task, Seed: episode.Seed, Obs: moves[0].Obs}})
		for step := 0; err == nil; step++ {
			moment := playback.Moment{Episode: episode, Step: step, Move: moves[0], Truth: inspector.Truth(0)}
			watch(&moment)
			if moment.Ended() {
				break
			}
			err = batch.Step(moves)
		}
	}
	return errors.Join(err, batch.Close())
}

// Any type with a Play method can be watched, or recorded by a camera of package replays.
func Example() {
	world, err := envs.ParseWorld("hall", "grid = '@.K'\nhorizon = 2\nlegend = {K = 'key'}")
	if err != nil {
		log.Fatal(err)
	}
	game, err := envs.NewGame(world, []*automaton.Machine{automaton.Blank(world.Symbols())}, envs.Pixels)
	if err != nil {
		log.Fatal(err)
	}
	var agent playback.Agent = walker{}
	err = agent.Play(context.Background(), game, []playback.Episode{{Seed: 1}}, func(m *playback.Moment) {
		if m.Step > 0 {
			fmt.Println(m.Step, world.Symbols()[m.Truth.Symbol])
		}
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// 1 empty
	// 2 key
}
