package agents

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/neural/archive"
)

// FormatVersion is the version of the files that Save writes. Version 2 added aids, worlds, reward models and stored frames.
// Version 3 added each aid's own state, outputs by atom, conversions of spaces, convolutions and off-policy learners.
const FormatVersion = 3

// header is the entry agent.json: all that it takes to lay out the agent's networks.
type header struct {
	Format   int                    `json:"format"`
	Steps    int                    `json:"steps"`
	Settings Settings               `json:"settings"`
	Spec     envs.Spec              `json:"spec"`
	Machines []*automaton.Machine   `json:"machines"`
	Rewards  *automaton.RewardModel `json:"rewards,omitempty"`
	Noisy    bool                   `json:"noisy,omitempty"`
	// NoPolicy marks a grounder that is saved alone, though its Spec has actions.
	NoPolicy bool `json:"no_policy,omitempty"`
	// SumsAtoms is as for a [grounding.Alphabet].
	SumsAtoms bool `json:"sums_atoms,omitempty"`
	// Thresholds is as in [networks.Options].
	Thresholds bool `json:"thresholds,omitempty"`
	// Aids lists the aids that the agent has, so that it gains none that is registered later.
	Aids           []string `json:"aids"`
	SuccessAverage float64  `json:"success_average"`
}

// Save writes the agent as a zip file that Load reads.
func (a *Agent) Save(w io.Writer) error {
	file := archive.Create(w)
	saveAgent(file, a)
	return file.Close()
}

func saveAgent(file *archive.Archive, a *Agent) {
	archive.Value(file, "agent", &header{
		Format: FormatVersion, Steps: a.Steps, Settings: a.Settings, Spec: a.Spec, Machines: a.Machines, Rewards: a.Rewards,
		Noisy: a.noisy, Aids: a.Aids(), SuccessAverage: a.successAverage, SumsAtoms: a.Settings.alphabet(a.Symbols()).SumsAtoms(),
		Thresholds: a.Settings.hasThresholds(),
	})
	checkpointWeights(file, a)
}

func checkpointWeights(file *archive.Archive, a *Agent) {
	a.network.Encoder().Weights().Checkpoint(file, "encoder")
	a.policy.Checkpoint(file)
	if a.model != nil {
		a.model.Checkpoint(file)
		a.history.checkpoint(file, a.model, a.Machines)
	}
	a.aids.Checkpoint(file)
	if a.kind.LearnsMachine {
		a.learned.checkpoint(file, a)
	}
}

// Load reads an agent that Agent.Save or Trainer.Save wrote.
func Load(r io.Reader) (*Agent, error) {
	a, _, err := load(r)
	return a, err
}

// ErrNoPolicy is the error for playing a grounder that was learned from data.
var ErrNoPolicy = errors.New("its grounder was learned from data, and it has no policy")

// readHeader opens a file, and returns its header as it would be written today.
func readHeader(r io.Reader) (h header, file *archive.Archive, err error) {
	data, err := io.ReadAll(r)
	if err != nil {
		return h, nil, err
	}
	file = archive.Open(data)
	archive.Value(file, "agent", &h)
	if h.Format > FormatVersion {
		return h, nil, fmt.Errorf("the agent has format version %d, and this nrm reads up to %d: upgrade it", h.Format, FormatVersion)
	}
	if err := file.Err(); err != nil {
		return h, nil, damaged(err)
	}
	if err := cmp.Or(h.Settings.Check(), aidRegistry.check(h.Aids...)); err != nil {
		return h, nil, fmt.Errorf("the agent's settings: %w", err)
	}
	h.upgrade(file)
	return h, file, nil
}

func load(r io.Reader) (*Agent, *archive.Archive, error) {
	h, file, err := readHeader(r)
	if err != nil {
		return nil, nil, err
	}
	if !hasActions(h.Spec) || h.NoPolicy {
		return nil, nil, ErrNoPolicy
	}
	a, err := newAgent(h.Spec, h.Machines, h.Settings)
	if err != nil {
		return nil, nil, damaged(err)
	}
	a.Steps, a.noisy, a.successAverage = h.Steps, h.Noisy, h.SuccessAverage
	a.startAids(h.Aids)
	checkpointWeights(file, a)
	if file.Err() != nil {
		return nil, nil, damaged(file.Err())
	}
	if h.Rewards != nil {
		setRewards(a, h.Rewards)
	}
	a.Settings.noteUnknown(a.model, &a.history, a.Machines)
	return a, file, solveMixture(a)
}

func damaged(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("not a saved agent, or a cut or damaged one: %w", err)
}
