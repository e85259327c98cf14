package envs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs/internal/limit"
)

// Report is what [Check] saw of an environment.
type Report struct {
	Spec Spec `json:"spec"`
	// Violation is the first breach of the contract, or "" if there was none.
	Violation string `json:"violation,omitempty"`
	// Deterministic says that each episode came out the same when played again.
	Deterministic bool `json:"deterministic"`
	// Notes name what training copes with, at some cost.
	Notes []string `json:"notes,omitempty"`
	// Warnings name what keeps to the contract, but would hinder learning.
	Warnings  []string `json:"warnings,omitempty"`
	Episodes  int      `json:"episodes"`
	Steps     int      `json:"steps"`
	Successes int      `json:"successes"`
	// Symbols counts the steps that read each symbol, if the environment tells them.
	Symbols map[string]int `json:"symbols,omitempty"`
	// Rewards lists the different rewards that were paid, lowest first. Of very many, it holds the extremes.
	Rewards []float64 `json:"rewards"`
	// Reward is the form of the environment's own rewards, and Undecided lists the others that random play does not rule out.
	Reward    automaton.Reward   `json:"reward,omitempty"`
	Undecided []automaton.Reward `json:"undecided_rewards,omitempty"`
	// RewardModel says how the environment's own rewards follow from the tasks'. It is nil where the machines pay.
	RewardModel    *automaton.RewardModel `json:"reward_model,omitempty"`
	StepsPerSecond float64                `json:"steps_per_second"`
}

const (
	checkSlots = 8
	// maxCheckSteps keeps the record of both plays under a gigabyte.
	maxCheckSteps = 5_000_000
)

// Check tests an environment against the contract, with about that many steps of
// random play. Then it plays the same episodes in a second batch, in other slots
// and in the opposite order, to see if they come out the same. The error is for a check that could not be made.
func Check(ctx context.Context, env Environment, machines []*automaton.Machine, steps int) (Report, error) {
	return CheckForms(ctx, env, []automaton.Form{{Machines: machines}}, false, steps)
}

// CheckForms is Check for tasks that an environment's own rewards may pay in any of some forms. The check is of the form that
// fits them best. If named is set, it is of the first form, and warns if another fits better.
func CheckForms(ctx context.Context, env Environment, forms []automaton.Form, named bool, steps int) (Report, error) {
	if err := limit.Count("the number of steps", steps, maxCheckSteps); err != nil {
		return Report{}, err
	}
	c := check{env: env, forms: forms, named: named, steps: steps, hasTask: len(forms[0].Machines) > 0}
	if !c.hasTask {
		alphabet := env.Symbols()
		if alphabet == nil {
			alphabet = []string{automaton.Empty}
		}
		c.forms = []automaton.Form{{Machines: []*automaton.Machine{automaton.Blank(alphabet)}}}
		if custom, ok := env.(*Custom); ok {
			c.env = custom.WithCompiler(func(symbols []string) ([]*automaton.Machine, error) {
				return []*automaton.Machine{automaton.Blank(symbols)}, nil
			})
		}
	}
	source, err := c.env.Source(c.forms[0].Machines, Pixels)
	if err != nil {
		return Report{}, err
	}
	report := Report{Spec: source.Spec(), Rewards: []float64{}}
	err = c.run(ctx, source, &report)
	if ctx.Err() != nil || errors.Is(err, context.Canceled) {
		return report, cmp.Or(ctx.Err(), err)
	}
	if err != nil {
		report.Violation = err.Error()
	}
	return report, nil
}

// check is what CheckForms was asked.
type check struct {
	env            Environment
	forms          []automaton.Form
	named, hasTask bool
	steps          int
}

// play returns the check's episodes, and the time that their steps took.
func (c *check) play(ctx context.Context, source Source) ([]*trial, time.Duration, error) {
	begun, timed := 0, &timedSource{Source: source}
	trials, err := playTrials(ctx, timed, checkSlots, func(played int) *trial {
		if played >= c.steps {
			return nil
		}
		begun++
		return &trial{task: (begun - 1) % len(c.forms[0].Machines), seed: uint64(begun - 1)}
	})
	return trials, timed.stepping, err
}

// run fills in a report, given the source of the first form. Its error is a breach of the contract.
func (c *check) run(ctx context.Context, source Source, r *Report) error {
	trials, stepping, err := c.play(ctx, source)
	if err != nil {
		return err
	}
	var fit automaton.FormFit
	var unfit error
	fits := c.hasTask && r.Spec.OwnRewards
	if fits {
		fit, unfit = fitForm(trials, c.forms)
	}
	switch better := fit.Reward; {
	case !fits || better == c.forms[0].Reward:
	case c.named:
		fit, unfit = fitForm(trials, c.forms[:1])
		r.Warnings = append(r.Warnings, fmt.Sprintf("its rewards fit the %s reward better than the %s reward: name no reward, or name %[1]s", better, fit.Reward))
	default:
		// The machines have a say in how episodes end and in which succeed, so the episodes are played again under the right ones.
		source, err = c.env.Source(fit.Machines, Pixels)
		if err == nil {
			trials, stepping, err = c.play(ctx, source)
		}
		if err != nil {
			return err
		}
	}
	if c.named {
		fit.Undecided = nil
	}

	difference, err := replay(ctx, source, checkSlots, trials)
	r.Deterministic = err == nil && difference == ""
	if difference != "" {
		r.Notes = append(r.Notes, "it is not deterministic: "+difference+". Training then keeps frames in memory, and does not repeat or resume exactly; "+
			"to avoid that, draw all randomness from the seed of the reset, and keep nothing between episodes or across slots")
	}
	if fits && unfit == nil {
		r.judgeByRewards(trials, fit)
	}
	r.summarize(trials, c.env.Symbols(), c.forms[0].Machines[0].Symbols, c.hasTask)
	r.StepsPerSecond = float64(r.Steps) / max(stepping, 1).Seconds()
	return cmp.Or(unfit, err)
}

// timedSource adds up the time that one batch's steps take, which leaves out the start of a program.
type timedSource struct {
	Source
	Batch
	stepping time.Duration
}

func (t *timedSource) Open(slots int) (_ Batch, inspector Inspector, err error) {
	t.Batch, inspector, err = t.Source.Open(slots)
	return t, inspector, err
}

func (t *timedSource) Step(moves []Move) error {
	defer func(began time.Time) { t.stepping += time.Since(began) }(time.Now())
	return t.Batch.Step(moves)
}

func (r *Report) summarize(trials []*trial, shown, alphabet []string, hasTask bool) {
	rewards, frames := map[float64]bool{}, map[uint64]bool{}
	var told []ToldStep
	r.Episodes, r.Symbols = len(trials), map[string]int{}
	for _, t := range trials {
		r.Steps += len(t.moments) - 1
		for _, m := range t.moments[1:] {
			rewards[m.reward] = true
			if m.truth.Success {
				r.Successes++
			}
			frames[m.sight.Frame] = true
			if symbol := m.truth.Symbol; symbol != Unknown {
				told = append(told, ToldStep{m.sight, symbol})
				r.Symbols[alphabet[symbol]]++
			}
		}
	}
	r.Rewards = append(r.Rewards, slices.Sorted(maps.Keys(rewards))...)

	const mostRewards = 32
	if n := len(r.Rewards); n > mostRewards {
		r.Rewards = slices.Delete(r.Rewards, mostRewards/2, n-mostRewards/2)
	}

	warn := func(when bool, warning string) {
		if when {
			r.Warnings = append(r.Warnings, warning)
		}
	}
	warn(len(frames) == 1, "every step gave the same observation")
	for _, a := range Ambiguities(alphabet, told) {
		remedy := "a grounder cannot read what the observations do not show, so add to them what decides it"
		if a.TransitionsHelp() {
			remedy = "the frame before and the action do show it, so the grounder must read transitions"
		}
		warn(true, fmt.Sprintf("one observation came both with %s and without it: %s", a.Atom, remedy))
	}
	met := automaton.AtomsOf(slices.Collect(maps.Keys(r.Symbols)))
	for _, atom := range automaton.AtomsOf(shown) {
		warn(!slices.Contains(met, atom), fmt.Sprintf("random play never met %s, so its grounding will be hard to learn and to measure", atom))
	}
	warn((hasTask || shown == nil) && len(rewards) == 1 && rewards[0], "random play never earned a reward, which is all that a grounder learns from")
	warn(!hasTask && shown == nil, "no task was given, so the rewards were not checked against one")
}
