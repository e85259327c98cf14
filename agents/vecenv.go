package agents

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/vec"
)

// vecEnv is a batch of episodes and the Observer that follows them, in training and after it.
type vecEnv struct {
	*Observer
	batch envs.Batch
	// truth is for metrics and the declared baselines.
	truth envs.Inspector

	// starts and moves are the requests for the next call of step, and controls holds the moves' own.
	starts   []envs.Start
	moves    []envs.Move
	controls []float32
}

// openVecEnvs opens a number of batches of a source.
func openVecEnvs(a *Agent, source envs.Source, count, slots int, training bool) (all []*vecEnv, err error) {
	if err := checkSpec(a.Spec, source.Spec()); err != nil {
		return nil, err
	}
	var truths []envs.Inspector
	for range count {
		batch, truth, err := source.Open(slots)
		if err != nil {
			return nil, errors.Join(err, closeAll(all))
		}
		all, truths = append(all, &vecEnv{batch: batch, truth: truth, controls: make([]float32, slots*a.Spec.ControlSize())}), append(truths, truth)
	}
	for i, observer := range newObservers(a, truths, slots, training) {
		all[i].Observer = observer
	}
	return all, nil
}

// closeAll closes all at once, since each program is given time to end by itself.
func closeAll(all []*vecEnv) error {
	errs := make([]error, len(all))
	var wait sync.WaitGroup
	for i, v := range all {
		wait.Go(func() { errs[i] = v.batch.Close() })
	}
	wait.Wait()
	return errors.Join(errs...)
}

// start asks for a new episode in a slot.
func (v *vecEnv) start(slot, task int, seed uint64) {
	v.starts = append(v.starts, envs.Start{Slot: slot, Task: task, Seed: seed, Obs: v.frames[slot], Mask: v.Mask(slot)})
	v.reset(slot, task)
}

// move asks for a step in a slot, by an action as the policy's distribution draws it.
func (v *vecEnv) move(slot int, drawn []float32) {
	action := newAction(&v.agent.Spec, drawn, vec.Row(v.controls, slot, v.agent.Spec.ControlSize()))
	v.moves = append(v.moves, envs.Move{Slot: slot, Action: action.Index, Control: action.Control, Obs: v.frames[slot], Mask: v.Mask(slot)})
}

// step carries out the requests and perceives the results. The moves that it returns last until the next request.
func (v *vecEnv) step() ([]envs.Move, error) {
	starts, moves := v.starts, v.moves
	v.starts, v.moves = starts[:0], moves[:0]
	if len(starts) > 0 {
		if err := v.batch.Reset(starts); err != nil {
			return nil, err
		}
	}
	if len(moves) > 0 {
		if err := v.batch.Step(moves); err != nil {
			return nil, err
		}
	}
	for _, start := range starts {
		v.show(0, envs.Move{Slot: start.Slot, Obs: start.Obs})
	}
	for _, move := range moves {
		v.show(1, move)
	}
	return moves, v.update()
}

// signalOf returns what a step tells of the machine. An episode that its environment stopped says nothing of a terminal state.
func signalOf(move envs.Move) automaton.Signal {
	return automaton.Signal{Reward: move.Reward, Terminated: move.Terminated && !move.Stopped}
}

// playAtRandom runs [envs.RandomPlay] in the first slot of a batch.
func playAtRandom(ctx context.Context, a *Agent, batch envs.Batch, rng *rand.Rand, seed func(*rand.Rand) uint64, visit func(*envs.RandomStep) bool) error {
	return envs.RandomPlay(ctx, batch, a.Spec, 1, randomEpisodes(a, rng, seed), visit)
}

// randomEpisodes draws the tasks, the seeds and the actions of random play from one generator.
func randomEpisodes(a *Agent, rng *rand.Rand, seed func(*rand.Rand) uint64) func(int) (envs.RandomEpisode, bool) {
	return func(int) (envs.RandomEpisode, bool) {
		return envs.RandomEpisode{Task: rng.IntN(len(a.Machines)), Seed: seed(rng), Actions: rng}, true
	}
}
