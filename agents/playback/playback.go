// Package playback lays down what an agent shows of its episodes, so that an onlooker such as package replays need not link a network.
package playback

import (
	"context"

	"github.com/nrm/nrm/envs"
)

// Agent plays episodes for an onlooker. An *agents.Agent is one.
type Agent interface {
	// Play runs the episodes one after another, in a batch of one slot, and shows each moment to watch.
	Play(ctx context.Context, source envs.Source, episodes []Episode, watch func(*Moment)) error
}

// Episode names one evaluation episode.
type Episode struct {
	// Index is its place among the episodes of an evaluation.
	Index int
	Task  int
	// Seed is what the environment is reset with. The agent's own draws come from it too.
	Seed uint64
}

// Moment is an episode after its reset or one of its steps. Its slices are reused for the next.
type Moment struct {
	Episode
	// Step counts the steps taken; it is 0 after the reset.
	Step int
	// Move is the step that led here. After the reset only its Obs is set.
	Move envs.Move
	// Truth is for the onlooker. The agent has not seen it, nor the reward.
	Truth envs.Truth
	// Symbols is the grounder's reading of the frame. It is nil after the reset, and with no grounder.
	Symbols []float64
	// Belief is over the states of the task's machine. It is nil for an agent that knows no machine.
	// Under Settings.LearnsMachine, it and Symbols refer to the machines that Agent.Learned returns.
	Belief []float64
	// Hypotheses holds the reading under each of an aware agent's. Symbols and Belief are then means over them.
	Hypotheses [][]float64
	// Actions holds the probability of each action from here, or of each value of each choice. For continuous
	// actions it holds their means, and then their deviations. Value is what the policy expects to earn.
	Actions []float64
	Value   float64
	// Own is the reading of the agent's own grounder, which is Symbols unless it is aware.
	Own []float64
}

// Ended reports whether this is the episode's last moment.
func (m *Moment) Ended() bool { return m.Move.Terminated || m.Move.Truncated }

// Mapper is an Agent that can show what it has learned to see in a picture.
type Mapper interface {
	// NewMapper returns a function for one goroutine that gives the Maps of an observation, or nil if the agent has none to show.
	NewMapper() func(observation []byte) *Maps
}

// Maps shows where a grounder looks in one picture, and what it takes each place for.
type Maps struct {
	// The picture has Rows × Columns places of Side × Side pixels, from its top left. The last ones may reach past its edge.
	Rows    int `json:"rows"`
	Columns int `json:"columns"`
	Side    int `json:"side"`
	// Attention has a share for each place, row by row, from 0 to 255.
	Attention []byte `json:"attention"`
	// Atoms holds a map for each atom.
	Atoms []AtomMap `json:"atoms"`
}

// AtomMap holds, for each place, the probability that the grounder would read an atom if it attended there, from 0 to 255.
type AtomMap struct {
	Name   string `json:"name"`
	Places []byte `json:"places"`
}
