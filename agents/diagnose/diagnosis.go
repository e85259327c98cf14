// Package diagnose judges what a grounder has learned, from what it made of fresh frames
// and episodes. It runs no network and no environment.
package diagnose

import (
	"context"
	"slices"

	"github.com/nrm/nrm/automaton"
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
	rscheck.Grounding
	// Kind is Map or Context if the verdict is rscheck.Shortcut, and otherwise "".
	Kind string
	// Unmet lists the symbols that had no frame, of which the verdict says nothing.
	Unmet []int
	// Groups says how often the readings reproduce the rewards. It is nil where the accuracies settle the verdict.
	Groups []Group
	// States splits the confusion of fresh episodes by state. It is nil if none were played.
	States []StateReadings
	// Played says that the admitted maps are those of these episodes, which stand for a world that is no grid.
	Played bool
	// Examples is nil unless it was asked for.
	Examples *Examples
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
	// Random says that its actions were drawn at random, and not by the policy.
	Random  bool
	Success bool
	// True holds each step's symbol, and Read the grounder's likeliest. Hypotheses holds the same for each hypothesis of an aware agent.
	True, Read []int
	Hypotheses [][]int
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
	// Play is "policy" or "random", and Outcome "success", "failure" or "timeout".
	Play    string `json:"play"`
	Outcome string `json:"outcome"`
	Agreement
}

// Judge gives the verdict on some readings, against the maps that the tasks admit. It asks for episodes only if it needs them.
func Judge(ctx context.Context, maps *rscheck.Maps, machines []*automaton.Probabilistic, readings Readings, play func() ([]Episode, error)) (d Diagnosis, err error) {
	d.Readings, d.Reported = readings, readings
	if d.Grounding, err = maps.Judge(ctx, readings.Confusion()); err != nil {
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
	for _, play := range []string{"policy", "random"} {
		for _, outcome := range []string{"success", "failure", "timeout"} {
			g := Group{Play: play, Outcome: outcome}
			for _, e := range episodes {
				if e.Random == (play == "random") && e.outcome() == outcome {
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
