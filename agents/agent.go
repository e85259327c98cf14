// Package agents trains and runs agents on tasks given as reward machines.
//
// The default agent, a neural reward machine (Umili, Argenziano and Capobianco,
// 2024), is never told a symbol. On each step:
//
//	features = encoder(frame)              encoder.go
//	symbols  = softmax(grounder(features)) grounder.go
//	belief   = machine.Step(belief, symbols)  memory.go
//	action   ~ policy(features, belief)    policy.go
//
// After each rollout the policy learns by PPO, and the grounder by making the
// rewards of whole episodes likely (grounding.go). [Trainer] is that loop.
// Other losses, and the mitigations of shortcuts, are listed in methods.go.
package agents

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/nrm/nrm/agents/induce"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
)

// kind is what sets one sort of agent apart. Only a kind with inspects set is ever handed an Inspector.
type kind struct {
	// grounds says that the agent tracks the machine on the symbols that a grounder reads.
	grounds bool
	// induces says that the agent is told no task, and learns its machines (learned.go).
	induces bool
	// inspects says that the agent is a baseline that is given the truth.
	inspects bool
	// recurrent says that the policy has a memory of its own.
	recurrent bool
	// tabular says that a table of action values stands in for the policy.
	tabular bool
}

func (k kind) knowsMachine() bool { return k.grounds || k.inspects }

var kinds = []option[kind]{
	{"nrm", kind{grounds: true}},
	{"flnrm", kind{grounds: true, induces: true}},
	{"oracle", kind{inspects: true}},
	{"reactive", kind{}},
	{"lstm", kind{recurrent: true}},
	{"qrm", kind{inspects: true, tabular: true}},
}

// Kinds lists the values of Settings.Agent, the default first.
func Kinds() []string { return names(kinds) }

// Agent is a policy and, for the kinds that have one, a grounder. Its fields are for reading.
type Agent struct {
	Settings Settings
	Spec     envs.Spec
	// Machines holds the reward machine of each task. They share one alphabet.
	// Under Settings.LearnsMachine they are its latest guesses.
	Machines []*automaton.Machine
	// Steps is the number of steps that it has been trained for.
	Steps int

	kind     kind
	guides   []*guide
	encoder  encoder
	grounder *grounder // Nil unless kind.grounds.
	policy   *policy   // Nil if kind.tabular.
	table    *qTable   // Nil unless kind.tabular.

	// These go with a grounder: the rest of its ensemble, what it knows it cannot know, and what has been done to it.
	members   []*grounder
	awareness awareness
	history   history

	// These go with learned machines: how sure their rewards are, and what Learned merges each symbol into.
	odds   induce.Odds
	merged []int
}

// newAgent returns an untrained agent whose encoder has yet to be fitted.
func newAgent(spec envs.Spec, machines []*automaton.Machine, settings Settings) (*Agent, error) {
	if err := settings.Check(); err != nil {
		return nil, err
	}
	if len(machines) == 0 {
		return nil, errors.New("an agent needs at least one task")
	}
	if spec.Size() != spec.Height*spec.Width*spec.Channels || spec.ControlSize() > 0 {
		return nil, fmt.Errorf("agents take only bytes and one discrete action, and this environment shows %s, with %s actions", spec.DescribeObservations(), spec.DescribeActions())
	}
	if min(spec.Height, spec.Width, spec.Channels, spec.Patch, spec.Actions) < 1 || spec.Height%spec.Patch != 0 || spec.Width%spec.Patch != 0 {
		return nil, fmt.Errorf("an environment's sizes must be positive, and its patch must divide its height and width: %+v", spec)
	}
	a := &Agent{Settings: settings, Spec: spec, Machines: machines}
	a.kind, _ = lookup("agent", settings.Agent, kinds)
	for _, m := range machines {
		if err := m.Check(); err != nil {
			return nil, err
		}
		if !slices.Equal(m.Symbols, a.Symbols()) {
			return nil, errors.New("the tasks must share one alphabet")
		}
		a.guides = append(a.guides, newGuide(m))
	}
	newArchitecture, _ := lookup("network", settings.Network, architectures)
	arch, err := newArchitecture(spec, settings, len(a.Symbols()))
	if err != nil {
		return nil, err
	}
	a.encoder = arch.encoder
	if a.kind.tabular {
		a.encoder, a.table = plainEncoder{spec}, newQTable(a)
	} else {
		a.policy = newPolicy(a, arch)
	}
	if a.kind.grounds {
		if err := a.equip(arch); err != nil {
			return nil, err
		}
	}
	if a.kind.induces {
		return a, a.believe(machines, induce.Odds{})
	}
	return a, nil
}

// Symbols returns the alphabet of the agent's tasks.
func (a *Agent) Symbols() []string { return a.Machines[0].Symbols }

// Grounds reports whether the agent has a grounder.
func (a *Agent) Grounds() bool { return a.grounder != nil }

// stream names a use of randomness. Each draws from the run's seed apart from the others.
type stream uint64

const (
	policyWeightsStream stream = iota + 1
	grounderWeightsStream
	encoderStream
	episodeStream
	learnerStream
	groundingStream
	evaluationStream
	probeStream
	methodStream
	noiseStream
	labelStream
	voiceStream
	riskStream
	wanderStream
	inductionStream
	comparisonStream
)

// random returns the index-th generator of a stream.
func random(seed uint64, s stream, index uint64) *rand.Rand {
	return rand.New(rand.NewPCG(scramble(scramble(seed)+uint64(s)), scramble(index)))
}

// scramble is the SplitMix64 finaliser: nearby numbers give unrelated ones.
func scramble(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// An episode's seed has its top bit set in evaluation and clear in training, so no layout seed serves both.
const evaluationBit = 1 << 63

func trainingSeed(rng *rand.Rand) uint64   { return rng.Uint64() &^ evaluationBit }
func evaluationSeed(rng *rand.Rand) uint64 { return rng.Uint64() | evaluationBit }

func row[T any](matrix []T, i, width int) []T { return matrix[i*width : (i+1)*width] }

// argmax returns the place of the first largest value, or 0 if there are none.
func argmax(values []float64) (best int) {
	for i, value := range values {
		if value > values[best] {
			best = i
		}
	}
	return best
}
