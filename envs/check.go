package envs

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"time"

	"github.com/nrm/nrm/automaton"
)

// Report is what [Check] saw of an environment.
type Report struct {
	Spec Spec `json:"spec"`
	// Violation is the first breach of the contract, or "" if there was none.
	Violation string `json:"violation,omitempty"`
	// Warnings name what keeps to the contract, but would hinder learning.
	Warnings  []string `json:"warnings,omitempty"`
	Episodes  int      `json:"episodes"`
	Steps     int      `json:"steps"`
	Successes int      `json:"successes"`
	// Symbols counts the steps that read each symbol, if the environment tells them.
	Symbols map[string]int `json:"symbols,omitempty"`
	// Rewards lists the different rewards that were paid, lowest first.
	Rewards        []float64 `json:"rewards"`
	StepsPerSecond float64   `json:"steps_per_second"`
}

const (
	checkSlots = 8
	// maxCheckSteps keeps the record of both plays under a gigabyte.
	maxCheckSteps = 5_000_000
)

// moment is all that can be seen of an episode after a reset or a step.
type moment struct {
	frame                 uint64 // the observation's hash
	reward                float64
	terminated, truncated bool
	truth                 Truth
}

// trial is one episode of random play.
type trial struct {
	task    int
	seed    uint64
	moments []moment
}

// Check tests an environment against the contract, with about that many steps of
// random play. Then it plays the same episodes in a second batch, in other slots
// and in the opposite order, and demands the same results. With no machines,
// rewards are not held to a task. The error is for a check that could not be made.
func Check(ctx context.Context, env Environment, machines []*automaton.Machine, steps int) (Report, error) {
	if err := checkCount("the number of steps", steps, maxCheckSteps); err != nil {
		return Report{}, err
	}
	hasTask := len(machines) > 0
	if !hasTask {
		alphabet := env.Symbols()
		if alphabet == nil {
			alphabet = []string{automaton.Empty}
		}
		machines = []*automaton.Machine{automaton.Blank(alphabet)}
	}
	source, err := env.Source(machines, Pixels)
	if err != nil {
		return Report{}, err
	}
	if paying, ok := source.(*customSource); ok {
		paying.anyRewards = !hasTask
	}
	report := Report{Spec: source.Spec(), Rewards: []float64{}}
	player := randomPlayer{source: source, hashSeed: maphash.MakeSeed()}

	var first, second []*trial
	err = player.play(ctx, func() *trial {
		if player.steps >= steps {
			return nil
		}
		first = append(first, &trial{task: len(first) % len(machines), seed: uint64(len(first))})
		return first[len(first)-1]
	})
	if err == nil {
		report.StepsPerSecond = float64(player.steps) / player.stepping.Seconds()
		report.summarize(first, env.Symbols(), machines[0].Symbols, hasTask)
		err = player.play(ctx, func() *trial {
			if len(second) == len(first) {
				return nil
			}
			original := first[len(first)-1-len(second)]
			second = append(second, &trial{task: original.task, seed: original.seed})
			return second[len(second)-1]
		})
	}
	if err == nil {
		slices.Reverse(second)
		err = firstDifference(first, second)
	}
	if ctx.Err() != nil {
		return report, ctx.Err()
	}
	if err != nil {
		report.Violation = err.Error()
	}
	return report, nil
}

// randomPlayer takes actions that follow from an episode's seed.
type randomPlayer struct {
	source   Source
	hashSeed maphash.Seed
	steps    int
	stepping time.Duration
}

// play runs trials in a new batch until next has no more.
func (p *randomPlayer) play(ctx context.Context, next func() *trial) (err error) {
	batch, inspector, err := p.source.Open(checkSlots)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, batch.Close()) }()
	spec := p.source.Spec()
	frames := slices.Collect(slices.Chunk(make([]byte, checkSlots*spec.Size()), spec.Size()))
	var running [checkSlots]*trial
	for ctx.Err() == nil {
		var starts []Start
		var moves []Move
		for slot, t := range running {
			if t == nil {
				if t = next(); t == nil {
					continue
				}
				running[slot], starts = t, append(starts, Start{Slot: slot, Task: t.task, Seed: t.seed, Obs: frames[slot]})
			}
			chance := newStream(t.seed, forProbe, len(t.moments))
			moves = append(moves, Move{Slot: slot, Action: chance.below(spec.Actions), Obs: frames[slot]})
		}
		if moves == nil {
			break
		}
		if err := batch.Reset(starts); err != nil {
			return err
		}
		for _, start := range starts {
			running[start.Slot].moments = []moment{{frame: maphash.Bytes(p.hashSeed, start.Obs), truth: inspector.Truth(start.Slot)}}
		}
		began := time.Now()
		if err := batch.Step(moves); err != nil {
			return err
		}
		p.steps, p.stepping = p.steps+len(moves), p.stepping+max(time.Since(began), 1)
		for _, move := range moves {
			t := running[move.Slot]
			t.moments = append(t.moments, moment{maphash.Bytes(p.hashSeed, move.Obs), move.Reward, move.Terminated, move.Truncated, inspector.Truth(move.Slot)})
			if move.Terminated || move.Truncated {
				running[move.Slot] = nil
			}
		}
	}
	return nil
}

func firstDifference(first, second []*trial) error {
	for i, original := range first {
		// An episode that ends sooner differs at its last step, so neither list runs out.
		for step, a := range original.moments[:min(len(original.moments), len(second[i].moments))] {
			b, what := second[i].moments[step], "ending"
			switch {
			case a == b:
				continue
			case a.frame != b.frame:
				what = "observation"
			case a.truth.Symbol != b.truth.Symbol:
				what = "symbol"
			case a.reward != b.reward:
				what = "reward"
			}
			when := fmt.Sprintf("step %d", step)
			if step == 0 {
				when = "reset"
			}
			return fmt.Errorf("not deterministic: the same seed and actions gave another %s at %s; "+
				"draw all randomness from the seed of the reset, and keep nothing between episodes or across slots", what, when)
		}
	}
	return nil
}

func (r *Report) summarize(trials []*trial, shown, alphabet []string, hasTask bool) {
	rewards, symbolOfFrame := map[float64]bool{}, map[uint64]int{}
	var twoFaced []string
	r.Episodes, r.Symbols = len(trials), map[string]int{}
	for _, t := range trials {
		r.Steps += len(t.moments) - 1
		for _, m := range t.moments[1:] {
			rewards[m.reward] = true
			if m.truth.Success {
				r.Successes++
			}
			symbol := m.truth.Symbol
			if other, seen := symbolOfFrame[m.frame]; seen && other != symbol {
				twoFaced = []string{alphabet[min(other, symbol)], alphabet[max(other, symbol)]}
			}
			if symbolOfFrame[m.frame] = symbol; symbol != Unknown {
				r.Symbols[alphabet[symbol]]++
			}
		}
	}
	r.Rewards = append(r.Rewards, slices.Sorted(maps.Keys(rewards))...)

	warn := func(when bool, warning string) {
		if when {
			r.Warnings = append(r.Warnings, warning)
		}
	}
	warn(len(symbolOfFrame) == 1, "every step gave the same observation")
	if twoFaced != nil {
		warn(true, fmt.Sprintf("one observation came with both %s and %s: a grounder reads a symbol from a single observation, so each must show it", twoFaced[0], twoFaced[1]))
	}
	for _, symbol := range shown {
		warn(r.Symbols[symbol] == 0 && symbol != automaton.Empty, fmt.Sprintf("random play never met %s, so its grounding will be hard to learn and to measure", symbol))
	}
	warn((hasTask || shown == nil) && len(rewards) == 1 && rewards[0], "random play never earned a reward, which is all that a grounder learns from")
	warn(!hasTask && shown == nil, "no task was given, so the rewards were not checked against one")
}
