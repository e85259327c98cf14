package agents

import (
	"cmp"
	"fmt"
	"io"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/neural/archive"
)

// FormatVersion is the version of the files that Save writes. Version 2 added aids, worlds, reward models and stored frames.
const FormatVersion = 2

// header is the entry agent.json: all that it takes to lay out the agent's networks.
type header struct {
	Format   int                    `json:"format"`
	Steps    int                    `json:"steps"`
	Settings Settings               `json:"settings"`
	Spec     envs.Spec              `json:"spec"`
	Machines []*automaton.Machine   `json:"machines"`
	Rewards  *automaton.RewardModel `json:"rewards,omitempty"`
	Noisy    bool                   `json:"noisy,omitempty"`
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
		Noisy: a.noisy, Aids: a.Aids(), SuccessAverage: a.successAverage,
	})
	checkpointWeights(file, a)
}

func checkpointWeights(file *archive.Archive, a *Agent) {
	a.network.Encoder().Weights().Checkpoint(file, "encoder")
	if a.Plays() {
		a.policy.Checkpoint(file)
	}
	for i, g := range a.grounders {
		if i == 0 {
			g.Weights.Checkpoint(file, "grounder")
			a.history.checkpoint(file, a)
		} else {
			g.Weights.Checkpoint(file, archive.Indexed("awareness/member", i))
		}
	}
	if a.awareness != nil {
		a.awareness.Checkpoint(file, "awareness")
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

func load(r io.Reader) (*Agent, *archive.Archive, error) {
	data, err := io.ReadAll(r)
	if err != nil {
		return nil, nil, err
	}
	file := archive.Open(data)
	var h header
	archive.Value(file, "agent", &h)
	if h.Format > FormatVersion {
		return nil, nil, fmt.Errorf("the agent has format version %d, and this nrm reads up to %d: upgrade it", h.Format, FormatVersion)
	}
	if err := file.Err(); err != nil {
		return nil, nil, damaged(err)
	}
	if err := cmp.Or(h.Settings.Check(), aidRegistry.check(h.Aids...)); err != nil {
		return nil, nil, fmt.Errorf("the agent's settings: %w", err)
	}
	h.upgrade(file)
	a, err := buildAgent(h.Spec, h.Machines, h.Settings, h.Spec.Actions+h.Spec.ControlSize() > 0)
	if err != nil {
		return nil, nil, damaged(err)
	}
	a.Steps, a.noisy, a.successAverage = h.Steps, h.Noisy, h.SuccessAverage
	if a.Plays() {
		a.startAids(h.Aids)
	}
	checkpointWeights(file, a)
	if file.Err() != nil {
		return nil, nil, damaged(file.Err())
	}
	if h.Rewards != nil {
		setRewards(a, h.Rewards)
	}
	if !a.Plays() {
		return a, file, nil // The maps of its mixture are those of its data.
	}
	return a, file, solveMixture(a)
}

func damaged(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("not a saved agent, or a cut or damaged one: %w", err)
}
