package induce_test

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/nrm/nrm/agents/induce"
	"github.com/nrm/nrm/automaton"
)

// This learns "a key, and then a door" from what the frames look like and from one reward at the end.
func ExampleRevise() {
	const floor, key, door = 0, 1, 2
	rng := rand.New(rand.NewPCG(1, 1))
	episodes := make([]induce.Episode, 200)
	for i := range episodes {
		for hasKey, done := false, false; !done; {
			place := rng.IntN(3)
			step := induce.Step{Embedding: make([]float32, 3)}
			step.Embedding[place] = 1
			hasKey, done = hasKey || place == key, hasKey && place == door
			if done {
				step.Signal = automaton.Signal{Reward: 100, Terminated: true}
			}
			episodes[i].Steps = append(episodes[i].Steps, step)
		}
	}
	blank := []*automaton.Machine{automaton.Blank([]string{"s0", "s1", "s2", "s3"})}
	r := induce.Revise(blank, induce.Emissions{}, episodes, 8, rng)

	var symbolOf [3]int
	for i, e := range episodes {
		for t, step := range e.Steps {
			symbolOf[slices.Index(step.Embedding, 1)] = r.Symbols[i][t]
		}
	}
	m, state := r.Machines[0], 0
	var rewards []float64
	for _, place := range []int{door, key, floor, door} {
		rewards, state = append(rewards, m.Reward(state, symbolOf[place])), m.Step(state, symbolOf[place])
	}
	fmt.Println(m.States(), "states pay", rewards)
	// Output: 3 states pay [0 0 0 100]
}
