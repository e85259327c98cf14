// Package diagnose judges what a grounding model has learned, and repairs it with a few labels.
// It runs no environment: its callers bring the frames and the episodes, from play or from a file.
package diagnose

import (
	"context"
	"slices"
	"sync"

	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/agents/playback"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/rscheck"
)

// The kinds of shortcut.
const (
	// Map is a shortcut that an admitted map of symbols describes.
	Map = "map"
	// Context is one that none does: the readings earn the right rewards, and are wrong on steps that no reward checks.
	Context = "context"
)

// Diagnosis says what a grounder has learned.
type Diagnosis struct {
	// Detector holds the figures of the user's detector, if the grounder learned from one.
	Detector []rscheck.AtomScore
	rscheck.Grounding
	// Kind is Map or Context if the verdict is rscheck.Shortcut, and otherwise "".
	Kind string
	// Cause is nil if the verdict is rscheck.Grounded.
	Cause *Cause
	// Unmet lists the symbols that had no frame, of which the verdict says nothing.
	Unmet []int
	// Unknown lists the atoms that no reward and no label has constrained.
	Unknown []string
	// Regions lists the atoms that are read as regions of floats.
	Regions []string
	// Groups says how often the readings reproduce the rewards. It is nil where the accuracies settle the verdict.
	Groups []Group
	// States splits the confusion of fresh episodes by state. It is nil if none were played.
	States []StateReadings
	// Played says that the admitted maps are those of these episodes, which stand for a world that is no grid.
	Played bool
	// Examples is nil unless it was asked for.
	Examples *playback.Examples
	// Readings are the grounder's own, which the policy follows and the verdict judges.
	// Reported are the same or, from an aware agent, the mean of its hypotheses.
	Readings, Reported Readings
	Risk               Risk
	// Samples is nil unless the agent is aware.
	Samples *Samples
	// Labels is the number of labelled frames that the agent has been given.
	Labels int
}

// Episode is a fresh episode, as it was and as it was read.
type Episode struct {
	automaton.Trace
	// Random says that its actions were drawn at random, and not by the policy. Recorded says that it comes from a file.
	Random, Recorded bool
	Success          bool
	// True holds each step's symbol, and Read the grounder's likeliest. Hypotheses holds the same for each hypothesis of an aware agent.
	True, Read []int
	Hypotheses [][]int
	// Sights identifies what the reset and each step showed. It may be nil.
	Sights []envs.Sight
	// State is the true one after the steps so far. It is for whoever fills the episode in.
	State int
}

// Agreement counts episodes, and those on which a machine gave the signal of every step.
type Agreement struct {
	Agreed   int `json:"agreed"`
	Episodes int `json:"episodes"`
}

func (a *Agreement) add(agreed bool) {
	a.Episodes++
	if agreed {
		a.Agreed++
	}
}

func (a Agreement) holds() bool {
	const rounding = 1e-9
	return float64(a.Agreed) >= rscheck.Threshold*float64(a.Episodes)-rounding
}

// Group counts the episodes of one play and outcome whose rewards the likeliest symbols reproduce.
type Group struct {
	// Play is "policy", "random" or "recorded", and Outcome "success", "failure" or "timeout".
	Play    string `json:"play"`
	Outcome string `json:"outcome"`
	Agreement
}

// Evidence is what a model made of fresh frames and episodes.
type Evidence struct {
	// Own and Reported are as Readings and Reported in a Diagnosis.
	Own, Reported Readings
	Risk          Risk
	// Maps holds those that the tasks admit.
	Maps *rscheck.Maps
	// Paying holds each task's machine as it pays. Machines holds the tasks themselves, or is nil if their states mean nothing to a user.
	Paying   []*automaton.Probabilistic
	Machines []*automaton.Machine
	// Episodes is called at most once: if the frames do not settle the verdict, or if AlwaysEpisodes is set.
	Episodes       func() ([]Episode, error)
	AlwaysEpisodes bool
	// MapsOf, if not nil, returns the maps that those episodes admit, to take the place of Maps. It may return nil.
	MapsOf func([]Episode) *rscheck.Maps
	// Hypotheses returns episodes that have theirs. It is called for an aware model alone.
	Hypotheses func() ([]Episode, error)
}

// Diagnose judges a model on some evidence.
func Diagnose(ctx context.Context, model *grounding.Model, e Evidence) (Diagnosis, error) {
	var episodes []Episode
	play := sync.OnceValues(func() (_ []Episode, err error) {
		episodes, err = e.Episodes()
		return episodes, err
	})
	d, err := judge(ctx, e.Maps, e.Paying, e.Own, play)
	if err == nil && e.AlwaysEpisodes {
		_, err = play()
	}
	if err == nil && episodes != nil && e.MapsOf != nil {
		if maps := e.MapsOf(episodes); maps != nil {
			d, err = judge(ctx, maps, e.Paying, e.Own, play)
			d.Played = true
		}
	}
	if err != nil {
		return d, err
	}
	d.Reported, d.Risk, d.Labels = e.Reported, e.Risk, model.LabelsUsed()
	d.Unknown, d.Regions = model.Unknown(), model.RegionAtoms()
	if d.Verdict != rscheck.Grounded {
		d.Cause = findCause(d, e.Maps.Symbols(), e.Paying, episodes)
	}
	if e.Machines != nil {
		d.States = byState(e.Machines, episodes)
	}
	if model.Aware() {
		sampled, err := e.Hypotheses()
		if err != nil {
			return d, err
		}
		d.Samples = summarise(e.Paying, model.Symbols(), sampled)
	}
	return d, context.Cause(ctx)
}

// judge gives the verdict on some readings, against the maps that the tasks admit. It asks for episodes only if it needs them.
func judge(ctx context.Context, maps *rscheck.Maps, machines []*automaton.Probabilistic, readings Readings, play func() ([]Episode, error)) (d Diagnosis, err error) {
	d.Readings = readings
	d.Grounding, err = maps.Judge(ctx, readings.Confusion())
	if err != nil {
		return d, err
	}
	for symbol, frames := range readings {
		if len(frames) == 0 {
			d.Unmet = append(d.Unmet, symbol)
		}
	}
	switch d.Verdict {
	case rscheck.Shortcut:
		d.Kind = Map
	case rscheck.Unlearned:
		episodes, err := play()
		if err != nil {
			return d, err
		}
		d.Groups = groups(machines, episodes)
		if fitsEveryGroup(d.Groups) {
			d.Verdict, d.Kind = rscheck.Shortcut, Context
		}
	}
	return d, nil
}

func groups(machines []*automaton.Probabilistic, episodes []Episode) (all []Group) {
	for _, play := range []string{"policy", "random", "recorded"} {
		for _, outcome := range []string{"success", "failure", "timeout"} {
			g := Group{Play: play, Outcome: outcome}
			for _, e := range episodes {
				if e.play() == play && e.outcome() == outcome {
					// Rewards that never pay for the task are fitted with no scale, and then any reading reproduces them.
					m := machines[e.Task]
					g.add(m.Reproduces(e.Read, e.Signals) && (!e.Success || gains(m, e.Read) || !gains(m, e.True)))
				}
			}
			if g.Episodes > 0 {
				all = append(all, g)
			}
		}
	}
	return all
}

// gains reports whether a machine pays for progress on some symbols. It stops at one that is unknown.
func gains(m *automaton.Probabilistic, symbols []int) bool {
	q := 0
	for _, s := range symbols {
		i := slices.IndexFunc(m.Leaving(q), func(arc automaton.Arc) bool { return int(arc.Symbol) == s })
		if i < 0 {
			return false
		} else if m.Gains(m.Signals[m.Leaving(q)[i].Signal]) {
			return true
		}
		q = int(m.Leaving(q)[i].To)
	}
	return false
}

func (e Episode) play() string {
	switch {
	case e.Recorded:
		return "recorded"
	case e.Random:
		return "random"
	}
	return "policy"
}

func (e Episode) outcome() string {
	switch {
	case e.Success:
		return "success"
	case e.Signals[len(e.Signals)-1].Terminated:
		return "failure"
	}
	return "timeout"
}

// fitsEveryGroup wants a success among them, since a grounder that reads nothing at all reproduces episodes that earn nothing.
func fitsEveryGroup(groups []Group) (succeeded bool) {
	for _, g := range groups {
		if !g.holds() {
			return false
		}
		succeeded = succeeded || g.Outcome == "success"
	}
	return succeeded
}
