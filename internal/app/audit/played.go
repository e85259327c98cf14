package audit

import (
	"cmp"
	"context"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/words"
)

// Policy plays episodes of its own. It calls begin for each, and what that returns for each step.
type Policy func(ctx context.Context, begin func() (step func(symbol string, obs []byte) error)) error

// UpperBound goes with each audit of play.
const UpperBound = "Play shows only some episodes, so this is an upper bound: others may rule out maps, and check more."

// loadWorld sets the environment, if its episodes must be played, or else returns the grid.
func (j *job) loadWorld(ctx context.Context) (grid *envs.World, symbols []string, err error) {
	env, err := envs.Load(ctx, j.World)
	if err != nil {
		return nil, nil, err
	}
	if grid, ok := env.(*envs.World); ok {
		return grid, grid.Symbols(), nil
	}
	if j.env = env; env.Symbols() == nil {
		return nil, nil, fmt.Errorf("%w: leave out --world to audit the task alone", errOnlyRewards)
	}
	return nil, env.Symbols(), nil
}

// gather plays in the environment, and makes what it meets the support of every task.
func (j *job) gather(ctx context.Context, r *Report) error {
	machines := slices.Concat(j.train.Machines, j.transfer.Machines)
	source, err := j.env.Source(machines, envs.Pixels)
	if err != nil {
		return err
	}
	tasks := len(machines)
	if source.Spec().OwnRewards { // It was written for its own tasks.
		tasks = len(j.train.Machines)
	}
	j.play = NewPlay(source.Spec(), j.train.Machines)
	if err := j.play.AtRandom(ctx, source, tasks, cmp.Or(j.Steps, PlaySteps)); err != nil {
		return err
	}
	r.Support = fmt.Sprintf("%s of random play", words.Count(big.NewInt(int64(j.play.steps)), "step"))
	if random := j.play.steps; j.Policy != nil {
		if err := j.Policy(ctx, j.beginNamed); err != nil {
			return fmt.Errorf("--policy: %w", err)
		}
		r.Support += fmt.Sprintf(" and %s of the policy's", words.Number(big.NewInt(int64(j.play.steps-random))))
	}
	r.Support += fmt.Sprintf(", in %s", words.Count(big.NewInt(int64(len(j.play.traces))), "episode"))
	r.UpperBound, r.Notes = true, append(r.Notes, UpperBound)
	if unmet := j.names(j.play.unmet()); len(unmet) > 0 {
		r.Notes = append(r.Notes, "Play never met "+words.Some(unmet, "or")+": try more --steps, or --policy RUN.")
	}
	j.train.Support = j.play.Support()
	j.transfer.Support = j.train.Support
	return nil
}

// beginNamed is Play.Begin for a policy, whose alphabet may be in another order.
func (j *job) beginNamed() func(string, []byte) error {
	step := j.play.Begin()
	return func(name string, obs []byte) error {
		symbol, err := j.symbol(name)
		if err == nil {
			step(symbol, obs)
		}
		return err
	}
}

// runsCommand reports whether a world is named with an argument, as exec:COMMAND is, and so may come only from the user's own hand.
func runsCommand(world string) bool {
	name, _, found := strings.Cut(world, ":")
	return found && len(name) > 1 && !strings.ContainsAny(name, `./\`)
}
