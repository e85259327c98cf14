package exec

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/nrm/nrm/envs"
)

// This file finds out whether two copies of an environment share state. It plays the same episodes in one copy, first alone and
// then with another copy stepping in between. Copies that share nothing go the same way both times, or differ only by chance.

const (
	// An environment that repeats itself is tested on a few episodes, long enough to pick something up.
	exactEpisodes, exactSteps = 3, 30
	// Any other is tested on many short ones. It shares state if, by some measure, the disturbed episode is the odder one in
	// leastLead more of them than it is not. By chance, that happens to one measure 3 times in 1,000 at most.
	chanceEpisodes, chanceSteps, leastLead = 16, 6, 12
	// The other copy has this many episodes during each, since a reset may be what touches the shared state.
	otherEpisodes = 3
)

// sharing is the evidence that copies share state.
type sharing struct {
	// how says what was seen. It is "" if nothing was.
	how string
	// certain is false where it rests on statistics.
	certain bool
}

// glimpse is what a copy shows after a reset or a step.
type glimpse struct {
	frame []byte
	// said holds the action that led to it, and all else that the step told.
	said string
}

// experiment plays episodes in slot 0 of a simulator, and disturbs them from its slot 1, or from slot 0 of another.
type experiment struct {
	simulator envs.Simulator
	// openOther gives the other copy's place. It is called only once the undisturbed episodes are over.
	openOther func() (other envs.Simulator, slot int, err error)
	other     envs.Simulator
	otherSlot int
	spec      envs.Spec
	steps     int
	// disturbed says that there is a second copy, so that a failure may be of its making.
	disturbed bool
}

// run returns an error only if the environment fails before it has a second copy.
func (x *experiment) run() (sharing, error) {
	found, err := x.compare()
	if err != nil && x.disturbed && !errors.Is(err, context.Canceled) {
		return sharing{fmt.Sprintf("it failed beside a second copy: %v", err), true}, nil
	}
	return found, err
}

// compare plays all the undisturbed episodes first, since merely making a second copy may spoil the first for good.
func (x *experiment) compare() (sharing, error) {
	alone, err := x.playAll(exactEpisodes, exactSteps, false)
	if err != nil {
		return sharing{}, err
	}
	repeats, err := x.repeats(alone, false)
	if err != nil {
		return sharing{}, err
	} else if !repeats {
		return x.compareByChance()
	}
	// A second try keeps a rare random event from being taken for the other copy's doing.
	for range 2 {
		repeats, err = x.repeats(alone, true)
		if err != nil || repeats {
			return sharing{}, err
		}
	}
	return sharing{"the same seed and actions gave another episode once a second copy was stepped", true}, nil
}

// repeats plays some episodes again, and reports whether they all go the same way.
func (x *experiment) repeats(episodes [][]glimpse, disturb bool) (bool, error) {
	for seed, episode := range episodes {
		again, err := x.play(uint64(seed), exactSteps, disturb)
		same := slices.EqualFunc(episode, again, func(a, b glimpse) bool { return a.said == b.said && bytes.Equal(a.frame, b.frame) })
		if err != nil || !same {
			return false, err
		}
	}
	return true, nil
}

// compareByChance is a sign test of disturbed episodes against undisturbed ones, each measured against a third set.
func (x *experiment) compareByChance() (sharing, error) {
	var sets [3][][]glimpse
	for i := range sets {
		var err error
		sets[i], err = x.playAll(chanceEpisodes, chanceSteps, i == 2)
		if err != nil {
			return sharing{}, err
		}
	}
	usual, alone, disturbed := sets[0], sets[1], sets[2]
	known := map[uint64]bool{}
	for _, episode := range usual {
		for step := 1; step < len(episode); step++ {
			known[transition(episode, step)] = true
		}
	}
	// Each measure suits a kind of randomness: noise on a seeded episode, a random start among continuous states, and one among few.
	measures := []func(seed int, episode []glimpse, step int) float64{
		func(seed int, episode []glimpse, step int) float64 {
			return x.distance(episode[step], usual[seed][min(step, len(usual[seed])-1)])
		},
		func(_ int, episode []glimpse, step int) float64 { return x.distance(episode[step], episode[step-1]) },
		func(_ int, episode []glimpse, step int) float64 {
			if known[transition(episode, step)] {
				return 0
			}
			return 1
		},
	}
	for _, measure := range measures {
		mean := func(seed int, episode []glimpse) (total float64) {
			for step := 1; step < len(episode); step++ {
				total += measure(seed, episode, step)
			}
			return total / float64(len(episode)-1)
		}
		lead := 0
		for seed := range chanceEpisodes {
			lead += cmp.Compare(mean(seed, disturbed[seed]), mean(seed, alone[seed]))
		}
		if lead >= leastLead {
			return sharing{how: "its episodes jumped about once a second copy was stepped"}, nil
		}
	}
	return sharing{}, nil
}

var transitionSeed = maphash.MakeSeed()

// transition returns a hash of a step, with the frames on both sides of it.
func transition(episode []glimpse, step int) uint64 {
	return maphash.Bytes(transitionSeed, slices.Concat(episode[step-1].frame, episode[step].frame, []byte(episode[step].said)))
}

// distance sums the squared differences of two frames' values, with the range of a byte as 1.
func (x *experiment) distance(a, b glimpse) (total float64) {
	for i := 0; i < x.spec.ArrayBytes() && !x.spec.FloatArray; i++ {
		total += square((float64(a.frame[i]) - float64(b.frame[i])) / math.MaxUint8)
	}
	theirs := x.spec.Values(b.frame)
	for i, value := range x.spec.Values(a.frame) {
		total += square(float64(value) - float64(theirs[i]))
	}
	return total
}

func square(x float64) float64 { return x * x }

func (x *experiment) playAll(episodes, steps int, disturb bool) (all [][]glimpse, err error) {
	all = make([][]glimpse, episodes)
	for seed := 0; seed < episodes && err == nil; seed++ {
		all[seed], err = x.play(uint64(seed), steps, disturb)
	}
	return all, err
}

// play runs the start of an episode, whose actions follow from its seed. It takes at least one step.
func (x *experiment) play(seed uint64, steps int, disturb bool) ([]glimpse, error) {
	mask := x.spec.NewMask()
	if err := x.simulator.Reset([]envs.Start{{Seed: seed, Mask: mask}}); err != nil {
		return nil, err
	}
	episode := []glimpse{x.look("")}
	own, other := rand.New(rand.NewPCG(seed, 0)), &bystander{rng: rand.New(rand.NewPCG(seed, 1)), steps: steps / otherEpisodes, mask: x.spec.NewMask()}
	for range min(steps, x.spec.Horizon) {
		if disturb {
			if err := x.stepOther(other); err != nil {
				return nil, err
			}
		}
		said, ended, err := x.step(x.simulator, 0, mask, own)
		if err != nil {
			return nil, err
		}
		episode = append(episode, x.look(said))
		if ended {
			break
		}
	}
	return episode, nil
}

// bystander is the state of the other copy.
type bystander struct {
	rng *rand.Rand
	// steps is the length of its episodes, and left is what remains of this one.
	steps, left int
	mask        []bool
}

func (x *experiment) stepOther(other *bystander) (err error) {
	if !x.disturbed {
		x.disturbed = true
		x.other, x.otherSlot, err = x.openOther()
	}
	if err != nil {
		return err
	}
	if other.left == 0 {
		other.left = min(other.steps, x.spec.Horizon)
		if err := x.other.Reset([]envs.Start{{Slot: x.otherSlot, Seed: other.rng.Uint64(), Mask: other.mask}}); err != nil {
			return err
		}
	}
	_, ended, err := x.step(x.other, x.otherSlot, other.mask, other.rng)
	other.left--
	if ended {
		other.left = 0
	}
	return err
}

// step takes a random action in a slot, within its mask, and updates the mask.
func (x *experiment) step(simulator envs.Simulator, slot int, mask []bool, rng *rand.Rand) (said string, ended bool, err error) {
	move := envs.Move{Slot: slot, Mask: mask, Action: rng.IntN(max(x.spec.Actions, 1))}
	for _, values := range x.spec.Choices {
		move.Control = append(move.Control, float32(rng.IntN(values)))
	}
	for range x.spec.Controls {
		move.Control = append(move.Control, 2*rng.Float32()-1)
	}
	x.spec.RedrawForbidden(&move, rng)
	results := make([]envs.Result, 1)
	err = simulator.Step([]envs.Move{move}, results)
	x.steps++
	result := results[0]
	result.Detected = nil // A detector may draw its own random numbers.
	return fmt.Sprint(move, result), result.Terminated || result.Truncated || result.Failed, err
}

func (x *experiment) look(said string) glimpse {
	frame := make([]byte, x.spec.Size())
	x.simulator.Observe(0, frame)
	return glimpse{frame, said}
}
