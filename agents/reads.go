package agents

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/spell"
)

// The values of Settings.Reads.
const (
	// ReadsFrame shows a grounder the frame after each step.
	ReadsFrame = "frame"
	// ReadsTransition shows it the frame before, the action and the frame after, laid out by [envs.Transitions].
	ReadsTransition = "transition"
)

// Readings lists the values of Settings.Reads.
func Readings() []string { return []string{ReadsFrame, ReadsTransition} }

func (s Settings) checkReads() error {
	switch {
	case s.Reads != "" && !slices.Contains(Readings(), s.Reads):
		return spell.Unknown("reads", s.Reads, Readings())
	case s.Reads == ReadsTransition && s.kind().Policy != nil:
		return errors.New("the " + s.Agent + " agent has no network, so it cannot read transitions")
	}
	return nil
}

// Transitions returns the layout of an environment's transitions, or nil if these settings read frames.
func (s Settings) Transitions(spec envs.Spec) *envs.Transitions {
	if s.Reads != ReadsTransition {
		return nil
	}
	return envs.NewTransitions(spec)
}

// Input describes what the networks read in an environment, and so what a label is of.
func (s Settings) Input(spec envs.Spec) envs.Spec {
	if s.Reads != ReadsTransition {
		return spec
	}
	return envs.NewTransitions(spec).Spec()
}

func (a *Agent) input() envs.Spec { return a.Settings.Input(a.Spec) }

// frameOf returns the frame after a step, given what the networks read of it.
func (a *Agent) frameOf(input []byte) []byte {
	transitions := a.Settings.Transitions(a.Spec)
	if transitions == nil {
		return input
	}
	_, after := transitions.Frames(input)
	return after
}

// stepInputs turns the steps of some slots into what the networks read.
type stepInputs struct {
	transitions *envs.Transitions // Nil where they read frames.
	before      map[int][]byte
	input       []byte
}

func newStepInputs(a *Agent) *stepInputs {
	return &stepInputs{transitions: a.Settings.Transitions(a.Spec), before: map[int][]byte{}, input: make([]byte, a.input().Size())}
}

// of must be told every step of a slot, and its reset as step 0. What it returns lasts until the next call.
func (s *stepInputs) of(step int, move envs.Move) []byte {
	if s.transitions == nil {
		return move.Obs
	}
	if step == 0 {
		s.transitions.Write(s.input, move.Obs, nil, move.Obs)
	} else {
		s.transitions.Write(s.input, s.before[move.Slot], s.transitions.Action(move), move.Obs)
	}
	s.before[move.Slot] = append(s.before[move.Slot][:0], move.Obs...)
	return s.input
}

// playedProber shows transitions of each symbol, which it has kept from random play.
type playedProber struct {
	source envs.Source
	kept   [][][]byte
}

const (
	// probedSteps of a built-in world take under a second. A user's environment has recorded its own.
	probedSteps = 30_000
	// probedBytes bounds all that a playedProber keeps, and probedEach the transitions of one symbol.
	probedBytes, probedEach = 256 << 20, 500
)

// prober returns what shows an agent's networks each of some symbols, in a source that tells them.
func (a *Agent) prober(ctx context.Context, source envs.Source, symbols int) (envs.Prober, error) {
	prober := source.(envs.Prober)
	if a.Settings.Reads != ReadsTransition {
		return prober, nil
	} else if a.probes != nil && a.probes.source == source {
		return a.probes, nil
	}
	p, inputs, rng := &playedProber{source, make([][][]byte, symbols)}, newStepInputs(a), seeds.Probes.Rand(0, 0)
	room, met, steps := max(min(probedEach, probedBytes/len(inputs.input)/symbols), 1), make([]int, symbols), 0
	keep := func(s *envs.RandomStep, truth envs.Truth) bool {
		input := inputs.of(s.Step, s.Move)
		if s.Step == 0 {
			return true
		}
		met[truth.Symbol]++
		steps++
		kept := &p.kept[truth.Symbol]
		place := rng.IntN(met[truth.Symbol])
		if len(*kept) < room {
			*kept = append(*kept, slices.Clone(input))
		} else if place < room {
			copy((*kept)[place], input)
		}
		return steps < probedSteps
	}
	played, err := envs.ProbedPlay(ctx, source, keep)
	if err == nil && played == 0 {
		err = envs.PlayAtRandom(ctx, source, 1, randomEpisodes(a, rng, seeds.ForEvaluation), keep)
	}
	if err != nil {
		return nil, err
	}
	a.probes = p
	return p, nil
}

// Probe implements envs.Prober.
func (p *playedProber) Probe(symbol int, seed uint64, input []byte) bool {
	kept := p.kept[symbol]
	if len(kept) == 0 {
		return false
	}
	copy(input, kept[rand.New(rand.NewPCG(seed, 0)).IntN(len(kept))])
	return true
}
