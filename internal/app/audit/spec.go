// Package audit turns what a user asks of `nrm audit` into calls on rscheck, and the answers into a report.
package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/spell"
	"github.com/nrm/nrm/ltlf"
	"github.com/nrm/nrm/rscheck"
	"github.com/nrm/nrm/tasks"
)

// parse reads tasks of the audit, more strictly if it is one of a suite.
func (s Spec) parse(args []string) (parsed []*tasks.Task, err error) {
	dialect, err := ltlf.ParseDialect(cmp.Or(s.Dialect, ltlf.Default.String()))
	if err != nil {
		return nil, err
	}
	read := tasks.ParseAll
	if s.Name != "" {
		read = tasks.ParseListed
	}
	for _, arg := range args {
		some, err := read(arg, dialect)
		if err != nil {
			return nil, err
		}
		parsed = append(parsed, some...)
	}
	return parsed, nil
}

// Spec is one audit.
type Spec struct {
	// Name is set in a suite.
	Name  string
	Tasks []*tasks.Task
	// Sample names a sampler whose draws from Seed are the Tasks.
	Sample string
	Seed   uint64
	Settings
	// Map holds the changes, each as "symbol=reading", of a map to test. Nil tests none.
	Map    []string
	List   int
	Repair bool
	// Checked asks for the whole table of checked steps.
	Checked bool
	// Steps, if not 0, replaces PlaySteps. Policy, if not nil, plays too.
	Steps  int
	Policy Policy
}

// job is a Spec with its names looked up and its files read.
type job struct {
	Spec
	symbols         []string
	targets         []*tasks.Task
	train, transfer rscheck.Problem
	// support describes the traces of train.
	support string
	notes   []string
	// env is a world whose episodes must be played, and play what they showed.
	env    envs.Environment
	play   *Play
	routes []rscheck.Routes
	// image is the map to test, and allowed holds the accepted misreadings.
	image   []int
	allowed map[rscheck.Reading]bool
}

// prepare does all that can find fault with the input, short of compiling.
func (s Spec) prepare(ctx context.Context) (*job, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	j := &job{Spec: s, train: rscheck.Problem{All: s.Support == All, Injective: s.Injective != nil && *s.Injective}}
	var err error
	if j.targets, err = s.parse(s.Transfer); err != nil {
		return nil, fmt.Errorf("--transfer: %w", err)
	}
	if err := j.readSupport(ctx); err != nil {
		return nil, err
	}
	if s.Sample != "" {
		if err := j.drawTasks(); err != nil {
			return nil, err
		}
	}
	for _, name := range s.Pin {
		pin, err := j.symbol(name)
		if err != nil {
			return nil, fmt.Errorf("--pin: %w", err)
		}
		j.train.Pins = append(j.train.Pins, pin)
	}
	if err := j.readMap(); err != nil {
		return nil, fmt.Errorf("--map: %w", err)
	}
	if err := j.readAllowed(); err != nil {
		return nil, fmt.Errorf("--allow: %w", err)
	}
	return j, nil
}

// readSupport settles the alphabet and the traces. Another task is walked in
// the same world, but is not held to the episodes recorded for this one.
func (j *job) readSupport(ctx context.Context) (err error) {
	var world *envs.World
	var legend []string
	if j.World != "" {
		if world, legend, err = j.loadWorld(ctx); err != nil {
			return err
		}
	}
	if j.env == nil && (j.Steps != 0 || j.Policy != nil) {
		return errors.New("--steps and --policy are for a --world that is no grid, whose episodes must be played")
	}
	given := slices.Clone(j.Symbols)
	for i := range given {
		given[i] = strings.TrimSpace(given[i])
	}
	alphabet := tasks.Alphabet
	if j.Props != nil && *j.Props {
		alphabet = tasks.Subsets
	}
	if j.symbols, err = alphabet(given, legend, slices.Concat(j.Tasks, j.targets)...); err != nil {
		return err
	}
	if err := rscheck.CheckAlphabet(j.symbols); err != nil {
		return err
	}
	j.transfer.All = j.train.All
	switch {
	case j.env != nil:
		j.support = "episodes of play"
	case world != nil:
		j.train.World, j.transfer.World = world, world
		j.support = fmt.Sprintf("episodes of up to %d steps that can be walked in %s", world.Horizon(), world.Name())
		if world.Random() {
			j.support += ", over all its random layouts"
		}
	case j.Traces != "":
		episodes, err := readEpisodes(j.Traces, j.symbols)
		j.train.Support, j.support = rscheck.Recorded(episodes), fmt.Sprintf("the episodes recorded in %s (%d)", j.Traces, len(episodes))
		if len(episodes) > 1 && !slices.ContainsFunc(episodes, func(e []int) bool { return len(e) > 1 }) {
			j.notes = append(j.notes, "Each recorded episode has just one step: an episode's steps go on one line, not one to a line.")
		}
		if _, unread := errors.AsType[*fs.PathError](err); err != nil && !unread && len(given) == 0 {
			err = fmt.Errorf("%w (traces are read over the task's symbols, unless --symbols gives others)", err)
		}
		return err
	case j.train.All:
		j.support = "all (every trace, even past the end of an episode)"
	default:
		j.support = "episodes (every trace, up to the step that ends the task)"
		if j.End == automaton.EndHorizon || j.End == automaton.EndRepeat {
			j.support = "episodes (every trace, up to a step that fails the task)"
		}
	}
	return nil
}

func (j *job) symbol(name string) (int, error) {
	s := automaton.IndexOf(j.symbols, strings.TrimSpace(name))
	if s < 0 {
		return 0, spell.Unknown("symbol", name, j.symbols)
	}
	return s, nil
}

// equation returns the symbols in "a=b", or in "a=b=c".
func (j *job) equation(text string) (symbols []int, err error) {
	if !strings.Contains(text, "=") {
		return nil, fmt.Errorf("%q has no =: write it as in pickaxe=gem", text)
	}
	for name := range strings.SplitSeq(text, "=") {
		s, err := j.symbol(name)
		if err != nil {
			return nil, err
		}
		symbols = append(symbols, s)
	}
	return symbols, nil
}

func (j *job) readMap() error {
	if j.Map == nil {
		return nil
	}
	for s := range j.symbols {
		j.image = append(j.image, s)
	}
	given := map[int]int{}
	for _, change := range j.Map {
		if change == identityName {
			continue
		}
		sides, err := j.equation(change)
		if err != nil {
			return err
		}
		s, t := sides[0], sides[1]
		if len(sides) > 2 {
			return fmt.Errorf("%q has more than one =: set the changes apart by commas", change)
		}
		if before, ok := given[s]; ok && before != t {
			return fmt.Errorf("%s is read as both %s and %s", j.symbols[s], j.symbols[before], j.symbols[t])
		}
		given[s], j.image[s] = t, t
	}
	return nil
}

func (j *job) readAllowed() error {
	j.allowed = map[rscheck.Reading]bool{}
	for _, text := range j.Allow {
		group, err := j.equation(text)
		if err != nil {
			return err
		}
		for _, s := range group {
			for _, t := range group {
				j.allowed[rscheck.Reading{Symbol: s, As: t}] = true
			}
		}
	}
	return nil
}

// compile returns the tasks' machines, or gives up waiting for them when ctx ends.
func (j *job) compile(ctx context.Context, all []*tasks.Task) ([]*automaton.Machine, error) {
	machines := make([]*automaton.Machine, len(all))
	done := make(chan error, 1)
	go func() {
		var err error
		for i := 0; i < len(all) && err == nil && ctx.Err() == nil; i++ {
			machines[i], err = all[i].WithEnd(j.End).Machine(j.symbols, j.Reward)
		}
		done <- cmp.Or(err, ctx.Err())
	}()
	select {
	case err := <-done:
		return machines, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
