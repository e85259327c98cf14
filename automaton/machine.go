package automaton

import (
	"errors"
	"fmt"
	"slices"
)

// Reward names a way to pay for the steps of a DFA. Each gives every state a
// potential Φ, and a step from q to q' pays Φ(q') − Φ(q).
type Reward string

const (
	// Progress is Distance on the formula's automaton over all sets of atoms, where a step costs the atoms that it needs, and
	// at least 1. So key pays in F(key & F door) even if door never holds without it. Where no symbol holds two atoms, it is Distance.
	Progress Reward = "progress"
	// Distance pays for every step towards acceptance, and −100 in all for a dead end.
	Distance Reward = "distance"
	// Sparse pays 100 on acceptance and −100 on a dead end.
	Sparse Reward = "sparse"
	// Accept pays 100 on acceptance and nothing else. It is for audits only.
	Accept Reward = "accept"
)

// Rewards lists every Reward, the default first.
var Rewards = []Reward{Progress, Distance, Sparse, Accept}

// EpisodeRewards lists those of Rewards that an agent can be trained on, and that an environment's own may have the form of.
var EpisodeRewards = []Reward{Progress, Distance, Sparse}

// RewardNames returns some rewards as they are typed.
func RewardNames(rewards []Reward) (names []string) {
	for _, reward := range rewards {
		names = append(names, string(reward))
	}
	return names
}

// FullReward is the potential of an accepting state.
const FullReward = 100

// Outcome says what entering a state does to an episode under EndAccept. For any End, ask [Machine.Terminal].
type Outcome int8

const (
	// Running means that the episode goes on.
	Running Outcome = iota
	// Success means that the episode terminates with its task done.
	Success
	// Failure means that the episode terminates with its task not done.
	Failure
)

// String returns "running", "success" or "failure".
func (o Outcome) String() string {
	return [...]string{Running: "running", Success: "success", Failure: "failure"}[o]
}

// Machine is a reward machine: a transition table with a reward on each transition.
//
// An episode terminates on entering a state that is [Machine.Terminal]. The
// table is complete even there, so that whole traces can be compared.
type Machine struct {
	Table
	// Rewards holds what each transition pays, laid out as Next is.
	Rewards []float64 `json:"rewards"`
	// Outcomes has one entry per state.
	Outcomes []Outcome `json:"outcomes"`
	// Potentials holds Φ of each state. It is nil in a hand-written machine,
	// whose terminal states loop on every symbol and pay 0.
	Potentials []float64 `json:"potentials,omitempty"`
	// Costs holds those of a [CostedDFA]. It is nil in a machine that is not made from one.
	Costs []int `json:"costs,omitempty"`
	// End is set by [Machine.WithEnd]. It is empty for EndAccept.
	End End `json:"end,omitempty"`
	// Laps marks the transitions that count a lap, laid out as Next is. It is nil but under EndRepeat.
	Laps []bool `json:"laps,omitempty"`
	// Starts holds the first state of each part of a [Conjunction]. It is nil in any other machine.
	Starts []int `json:"starts,omitempty"`
}

// NewMachine returns the reward machine of a DFA. It shares the DFA's table.
// Where a symbol holds two atoms, Progress needs a [CostedDFA], which only the formula gives: use ltlf.Machine.
func NewMachine(d *DFA, reward Reward) (*Machine, error) {
	if !slices.Contains(Rewards, reward) {
		return nil, fmt.Errorf("unknown reward %q: choose from %s, %s, %s, %s", reward, Progress, Distance, Sparse, Accept)
	}
	if reward == Progress && HasSets(d.Symbols) {
		return nil, errors.New("where a symbol holds two atoms, the progress reward needs the formula: use ltlf.Machine")
	}
	distances := d.Distances(d.Accepting)
	return newMachine(d, reward, distances, slices.Max(distances)), nil
}

// newMachine pays for a DFA's steps, given how far each state is from acceptance, and the distance at which the potential is 0.
func newMachine(d *DFA, reward Reward, distances []int, farthest int) *Machine {
	m := &Machine{
		Table:      d.Table,
		Rewards:    make([]float64, len(d.Next)),
		Outcomes:   make([]Outcome, len(distances)),
		Potentials: make([]float64, len(distances)),
	}
	for q, distance := range distances {
		switch {
		case distance == 0:
			m.Outcomes[q], m.Potentials[q] = Success, FullReward
		case distance == Unreachable:
			m.Outcomes[q] = Failure
			if reward != Accept {
				m.Potentials[q] = -FullReward
			}
		case reward == Progress || reward == Distance:
			m.Potentials[q] = FullReward * float64(farthest-distance) / float64(farthest)
		}
	}
	for i, r := range m.Next {
		m.Rewards[i] = m.Potentials[r] - m.Potentials[i/len(m.Symbols)]
	}
	return m
}

// Blank returns a machine of one state, which never pays and never ends.
func Blank(symbols []string) *Machine {
	return &Machine{Table: Table{symbols, make([]int32, len(symbols))}, Rewards: make([]float64, len(symbols)), Outcomes: []Outcome{Running}}
}

// Reward returns what reading symbol s in state q pays.
func (m *Machine) Reward(q, s int) float64 { return m.Rewards[q*len(m.Symbols)+s] }

// HandWritten reports whether the machine's rewards were given one by one, and
// so come from no potential. Termination is then a signal of its own.
func (m *Machine) HandWritten() bool { return m.Potentials == nil }

// Check returns an error if the machine's parts do not fit together, as in one read from a damaged file.
func (m *Machine) Check() error {
	if m == nil || len(m.Symbols) == 0 || len(m.Outcomes) == 0 || len(m.Next) != len(m.Outcomes)*len(m.Symbols) ||
		len(m.Rewards) != len(m.Next) || !m.HandWritten() && len(m.Potentials) != len(m.Outcomes) || m.Costs != nil && len(m.Costs) != len(m.Outcomes) {
		return errors.New("a machine's tables differ in size")
	}
	if slices.Min(m.Next) < 0 || int(slices.Max(m.Next)) >= m.States() {
		return errors.New("a machine has a transition to no state")
	}
	if slices.Min(m.Outcomes) < Running || slices.Max(m.Outcomes) > Failure {
		return errors.New("a machine has a state with no known outcome")
	}
	if m.End == EndRepeat && len(m.Laps) != len(m.Next) || m.End != EndRepeat && m.Laps != nil {
		return errors.New("a machine's laps do not fit its end")
	}
	if m.Starts != nil && (len(m.Starts) < 2 || m.Starts[0] != 0 || !slices.IsSorted(m.Starts) || slices.Max(m.Starts) >= m.States() || m.End != "") {
		return errors.New("a conjunction's parts do not fit its states")
	}
	return m.End.Check()
}
