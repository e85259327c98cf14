// Package qrm is a baseline: tabular Q-learning on true symbols, where each step also updates
// every other state of every machine by what it would have meant there (counterfactual
// experience: Toro Icarte et al., 2022).
package qrm

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/vec"
)

// Table holds action values. Its JSON is all that it has learned.
type Table struct {
	// Rows holds, for each frame's hash, the value of each action in each state of each task.
	Rows map[uint32][]float32 `json:"rows"`

	settings Settings
	offsets  []int // Where each task's states begin in a row.
	// unseen is the row of a new frame. Every action starts at a full reward, so each gets tried.
	unseen []float32
}

// Settings holds the choices of a Table.
type Settings struct {
	Tasks []*belief.Task
	// Potentials, if not nil, holds a shaping potential for each state of each task.
	Potentials          [][]float64
	Actions             int
	Gamma, LearningRate float64
}

const (
	// exploration is the probability of a random action in training, as in the paper's experiments.
	exploration = 0.1
	// maxFloats (256 MiB) stops a table whose frames hardly recur.
	maxFloats = 64 << 20
)

// NewTable returns an empty table.
func NewTable(s Settings) *Table {
	t := &Table{Rows: map[uint32][]float32{}, settings: s}
	for _, task := range s.Tasks {
		t.offsets = append(t.offsets, len(t.unseen))
		t.unseen = append(t.unseen, slices.Repeat([]float32{1}, task.Machine.States()*s.Actions)...)
	}
	return t
}

func (t *Table) row(frame uint32) []float32 {
	if row := t.Rows[frame]; len(row) == len(t.unseen) {
		return row
	}
	return t.unseen
}

func (t *Table) in(row []float32, task, state int) []float32 {
	return vec.Row(row[t.offsets[task]:], state, t.settings.Actions)
}

// Values returns that of each action. The caller must not change them.
func (t *Table) Values(frame uint32, task, state int) []float32 {
	return t.in(t.row(frame), task, state)
}

// Experience is a step with its true symbol.
type Experience struct {
	From, To       uint32
	Action, Symbol int
	// Stopped says that the environment ended the episode for its own reasons, and Failed that this was a failure.
	Stopped, Failed bool
	// Mask says which actions are allowed after the step. It is nil if all are.
	Mask []bool
}

// forbidden stands for the value of an action that a mask does not allow. It is far below any real one.
const forbidden = -1e9

// Masked returns some values with those of the actions that a mask does not allow made the worst. A nil mask allows all.
func Masked(values []float32, mask []bool) []float32 {
	if mask != nil {
		values = slices.Clone(values)
	}
	for action, allowed := range mask {
		if !allowed {
			values[action] = forbidden
		}
	}
	return values
}

// Learn applies one step to every running state.
func (t *Table) Learn(e Experience) error {
	if len(t.Rows[e.From]) != len(t.unseen) {
		if len(t.Rows)*len(t.unseen) > maxFloats {
			return fmt.Errorf("qrm has seen %d different frames, too many for a table: %w", len(t.Rows), automaton.ErrLimit)
		}
		t.Rows[e.From] = slices.Clone(t.unseen)
	}
	from, to, s := t.Rows[e.From], t.row(e.To), &t.settings
	for i, task := range s.Tasks {
		m := task.Machine
		for q := range m.States() {
			if m.Terminal(q) {
				continue
			}
			next, reward := m.Step(q, e.Symbol), m.Reward(q, e.Symbol)/task.Scale
			if s.Potentials != nil {
				reward += s.Potentials[i][next] - s.Potentials[i][q]
			}
			target := float32(reward)
			if !m.Terminal(next) && !e.Stopped {
				target += float32(s.Gamma) * slices.Max(Masked(t.in(to, i, next), e.Mask))
			} else if !m.Terminal(next) && e.Failed {
				target--
			}
			value := &t.in(from, i, q)[e.Action]
			*value += float32(s.LearningRate) * (target - *value)
		}
	}
	return nil
}

// Explore picks one of the best actions, or now and then any that is not [Masked].
func Explore(values []float32, rng *rand.Rand) int {
	best, anyWillDo := slices.Max(values), rng.Float64() < exploration
	for {
		action := rng.IntN(len(values))
		if anyWillDo && values[action] != forbidden || !(values[action] < best) {
			return action
		}
	}
}
