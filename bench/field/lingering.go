package main

import (
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/agents/aids"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/app/run"
	"github.com/nrm/nrm/internal/vec"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// printLingering measures the beliefs of runs in digits as they play, and as they are made to linger.
func printLingering(t training) {
	header("Returns to each cell", "Belief", "Calibration error", "Steps on which the true state has under 1%, in 1,000")
	for _, returns := range []int{0, 1, 3} {
		for _, belief := range []struct {
			name    string
			without []string
		}{{"independent readings", []string{aids.Repeats}}, {"`repeats`", nil}} {
			var all []result
			for _, dir := range t.dirs {
				all = append(all, linger(dir, returns, belief.without...))
			}
			row(fmt.Sprint(returns), belief.name, interval(all, 3, func(r result) float64 { return r.Calibration }), interval(all, 1, func(r result) float64 { return 1000 * r.ruledOut }))
		}
	}
	fmt.Println()
}

// linger plays held-out episodes in which each of the policy's steps is taken back and repeated a number of times.
func linger(dir string, returns int, without ...string) result {
	const episodes = 500
	r := must(run.Open(dir))
	agent := must(r.Agent())
	agent.Settings.Without = without
	game := must(envs.NewGame(must(envs.WithData(r.World, *data)).(*envs.World), r.Machines, envs.Pixels))
	var calibration vec.Calibration
	var ruledOut vec.Mean
	rng, obs := rand.New(rand.NewPCG(0, 0)), make([]byte, game.Spec().Size())
	for range episodes {
		seed := rng.Uint64() | envs.HeldOut
		episode := game.Start(0, seed)
		must(0, agent.Reset(0, seed))
		var chosen agents.Action
		for step := 0; ; step++ {
			episode.Observe(obs)
			action, phase := must(agent.Act(obs)), step%(1+2*returns)
			if believed := vec.Argmax(agent.Belief()); step > 0 {
				calibration.Add(agent.Belief()[believed], believed == episode.Truth().State)
				ruledOut.Count(agent.Belief()[episode.Truth().State] < 0.01)
			}
			if episode.Ended() {
				break
			} else if phase == 0 {
				chosen = action
			}
			episode.Step((chosen.Index + 2*(phase%2)) % game.Spec().Actions) // Opposite moves are two apart.
		}
	}
	gap := calibration.Gap()
	return result{Calibration: gap.Value(), ruledOut: ruledOut.Value()}
}
