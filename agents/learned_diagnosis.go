package agents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/rl"
	"github.com/nrm/nrm/rscheck"
)

// MachineDiagnosis says how the machines that an agent has learned stand to the true ones.
type MachineDiagnosis struct {
	// Verdict is rscheck.Grounded if they are the true ones up to a renaming of symbols, which the grounder
	// reads well. It is rscheck.Shortcut for a joint shortcut: other machines, which fit the agent's own episodes.
	Verdict string
	// Mapping holds the symbol of Agent.Learned that each true one is most often read as, or rscheck.Unshown.
	Mapping []int
	// Accuracy is the balanced accuracy under a one-to-one renaming, with true symbols that the tasks treat alike counted as one.
	Accuracy float64
	// Renamed holds the learned machines over the true alphabet, by Mapping. A symbol never shown does nothing.
	Renamed []*automaton.Machine
	// Trace is a shortest one of shown symbols on which Renamed[Task] and the truth differ, or nil if no task has one.
	Trace []int
	Task  int
	// Fit counts the agent's own episodes whose rewards its machines give, on the symbols that it reads.
	Fit Agreement
	// Successes counts the agent's successful episodes whose rewards Renamed gives, on
	// the true symbols, and Failures does the same for unsuccessful random walks.
	Successes, Failures Agreement
}

// Agreement counts episodes, and those on which a machine gave the signal of every step.
type Agreement struct {
	Agreed   int `json:"agreed"`
	Episodes int `json:"episodes"`
}

func (a *Agreement) add(run hardRun) {
	if a.Episodes++; !run.strayed {
		a.Agreed++
	}
}

// comparedEpisodes is the number of episodes of each sort that a comparison plays.
const comparedEpisodes = 500

// DiagnoseMachines judges the learned machines of an agent against those that a source
// pays by, on a number of fresh frames of each symbol and on fresh episodes.
func (a *Agent) DiagnoseMachines(ctx context.Context, source envs.Source, truth []*automaton.Machine, frames int, seed uint64) (c MachineDiagnosis, err error) {
	if !a.kind.induces || len(truth) != len(a.Machines) {
		return c, fmt.Errorf("this %s agent has not learned machines for %d tasks", a.Settings.Agent, len(truth))
	}
	if err := rl.CheckRange("frames", frames, 1, 100_000); err != nil {
		return c, err
	}
	readings, _, err := a.probe(source, len(truth[0].Symbols), frames, seed)
	if err != nil {
		return c, err
	}
	learned := a.Learned()
	shares := matrix(len(readings), len(learned[0].Symbols))
	for symbol, shown := range readings {
		for _, chances := range shown {
			shares[symbol][argmax(a.merge(chances))] += 1 / float64(len(shown))
		}
	}
	c.compareMachines(learned, truth, shares, readings.shown())
	if err := c.compareOwnEpisodes(ctx, a, source, seed); err != nil {
		return c, err
	}
	if err := c.compareWalks(ctx, a, source, seed); err != nil {
		return c, err
	}
	switch {
	case c.Trace == nil && c.Accuracy >= rscheck.Threshold:
		c.Verdict = rscheck.Grounded
	case c.Trace != nil && c.Successes.Episodes > 0 && float64(c.Fit.Agreed) >= rscheck.Threshold*float64(c.Fit.Episodes):
		c.Verdict = rscheck.Shortcut
	default:
		c.Verdict = rscheck.Unlearned
	}
	return c, nil
}

// compareMachines fills in what follows from the share of each true symbol's frames that is read as each learned symbol.
func (c *MachineDiagnosis) compareMachines(learned, truth []*automaton.Machine, shares [][]float64, shown []int) {
	symbols := truth[0].Symbols
	c.Mapping = slices.Repeat([]int{rscheck.Unshown}, len(symbols))
	columns := slices.Repeat([]int{automaton.Idle}, len(symbols))
	classes, count := automaton.Alike(truth...)
	byClass := matrix(count, len(learned[0].Symbols))
	var names []string
	for _, s := range shown {
		c.Mapping[s], columns[s], names = argmax(shares[s]), argmax(shares[s]), append(names, symbols[s])
		floats.Add(byClass[classes[s]], shares[s])
	}
	c.Accuracy = min(matchGreedily(byClass)/float64(max(len(shown), 1)), 1)
	for task, m := range learned {
		renamed := m.Rename(symbols, columns).Minimize()
		c.Renamed = append(c.Renamed, renamed)
		if len(shown) == 0 {
			continue
		}
		letters := automaton.Separate(truth[task].Rename(names, shown).Graph(), renamed.Rename(names, shown).Graph())
		if letters != nil && (c.Trace == nil || len(letters) < len(c.Trace)) {
			c.Task, c.Trace = task, nil
			for _, letter := range letters {
				c.Trace = append(c.Trace, shown[letter[0]])
			}
		}
	}
}

// matchGreedily returns the sum of some entries, no two in one row or column, taking the largest first. It clears the rows.
func matchGreedily(rows [][]float64) (sum float64) {
	for range rows {
		best := slices.MaxFunc(rows, func(a, b []float64) int { return cmp.Compare(floats.Max(a), floats.Max(b)) })
		column := argmax(best)
		sum += best[column]
		clear(best)
		for _, other := range rows {
			other[column] = 0
		}
	}
	return sum
}

func (c *MachineDiagnosis) compareOwnEpisodes(ctx context.Context, a *Agent, source envs.Source, seed uint64) error {
	x, err := a.newExaminer(source, a.cores(), examSlots)
	if err != nil {
		return err
	}
	learned := a.Learned()
	var read, told [comparedEpisodes]hardRun
	var succeeded [comparedEpisodes]bool
	err = x.play(ctx, comparedEpisodes, seed, func(m *Moment) {
		read, told := &read[m.Index], &told[m.Index]
		if m.Step == 0 {
			read.machine, told.machine = learned[m.Task], c.Renamed[m.Task]
			return
		}
		read.step(argmax(m.Symbols), signalOf(m.Move))
		told.step(m.Truth.Symbol, signalOf(m.Move))
		succeeded[m.Index] = m.Truth.Success
	})
	for i, success := range succeeded {
		if c.Fit.add(read[i]); success {
			c.Successes.add(told[i])
		}
	}
	return errors.Join(err, x.close())
}

// compareWalks plays at random, and so meets what the agent has learned to avoid.
func (c *MachineDiagnosis) compareWalks(ctx context.Context, a *Agent, source envs.Source, seed uint64) (err error) {
	// mostWalks ends the search for failures in a task that nearly any walk solves.
	const mostWalks = 20 * comparedEpisodes
	batch, truth, err := source.Open(1)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, batch.Close()) }()
	w := a.newWanderer(batch, random(seed, comparisonStream, 0), evaluationSeed)
	var run hardRun
	for walks := 0; walks < mostWalks && c.Failures.Episodes < comparedEpisodes; {
		move, err := w.next()
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if w.steps == 0 {
			run = hardRun{machine: c.Renamed[w.task]}
			continue
		}
		if run.step(truth.Truth(0).Symbol, signalOf(move)); w.ended() {
			if walks++; !truth.Truth(0).Success {
				c.Failures.add(run)
			}
		}
	}
	return nil
}
