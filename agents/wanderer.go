package agents

import (
	"math/rand/v2"

	"github.com/nrm/nrm/envs"
)

// wanderer plays episode after episode at random, in the first slot of a batch.
type wanderer struct {
	batch          envs.Batch
	tasks, actions int
	rng            *rand.Rand
	seed           func(*rand.Rand) uint64

	// task is that of the episode, steps its length so far, and move its latest step.
	task, steps int
	move        [1]envs.Move
}

// newWanderer returns one that draws its episodes' seeds by trainingSeed or by evaluationSeed.
func (a *Agent) newWanderer(batch envs.Batch, rng *rand.Rand, seed func(*rand.Rand) uint64) *wanderer {
	w := &wanderer{batch: batch, tasks: len(a.Machines), actions: a.Spec.Actions, rng: rng, seed: seed}
	w.move[0] = envs.Move{Obs: make([]byte, a.Spec.Size()), Terminated: true}
	return w
}

func (w *wanderer) ended() bool { return w.move[0].Terminated || w.move[0].Truncated }

// next takes a step or, after an episode's end, begins another. The move's Obs lasts until the next call.
func (w *wanderer) next() (envs.Move, error) {
	var err error
	if obs := w.move[0].Obs; w.ended() {
		w.task, w.steps, w.move[0] = w.rng.IntN(w.tasks), 0, envs.Move{Obs: obs}
		err = w.batch.Reset([]envs.Start{{Task: w.task, Seed: w.seed(w.rng), Obs: obs}})
	} else {
		w.steps, w.move[0] = w.steps+1, envs.Move{Action: w.rng.IntN(w.actions), Obs: obs}
		err = w.batch.Step(w.move[:])
	}
	return w.move[0], err
}
