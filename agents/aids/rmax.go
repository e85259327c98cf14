package aids

import (
	"hash/crc32"
	"math"
	"slices"

	"github.com/nrm/nrm/internal/vec"
)

// rMax runs value iteration on a table of the frames seen, and takes every untried action for better than
// any tried one (R-max: Brafman and Tennenholtz, 2002). It changes only between rollouts, so shards may read it at the same time.
type rMax struct {
	table   rmaxTable
	actions int
	index   map[State]int32
}

// rmaxTable is what a checkpoint stores, under the keys of format version 1.
type rmaxTable struct {
	Rows []row `json:"spots"`
	// Starts counts the states where episodes have begun.
	Starts int `json:"starts"`
	// Trusted says that the last rollout met few new states, and Closed that the world is too varied for a table.
	Trusted bool `json:"trusted"`
	Closed  bool `json:"closed"`
	// HidesState says that frames seem to leave out part of the state.
	HidesState bool `json:"hides_state,omitempty"`
	// SuccessfulSteps counts the steps so far, each weighted by its round's SuccessAverage.
	SuccessfulSteps float64 `json:"successful_steps,omitempty"`
}

// State is a frame in one stage of one task.
type State struct {
	Frame uint32 `json:"sight"`
	Task  int    `json:"task"`
	Stage int    `json:"stage"`
}

// Hash names a frame by its bytes.
func Hash(observation []byte) uint32 {
	return crc32.Checksum(observation, crc32.MakeTable(crc32.Castagnoli))
}

type row struct {
	State   State   `json:"place"`
	Start   bool    `json:"start,omitempty"`
	Value   float64 `json:"value"`
	Actions []model `json:"ways"`
}

// model is what an action has led to lately. The remaining probability is that of terminating.
type model struct {
	Tries      int         `json:"tries,omitempty"`
	Reward     float64     `json:"reward,omitempty"`
	Successors []successor `json:"ends,omitempty"`
	// Forbidden says that the latest mask did not allow it.
	Forbidden bool `json:"forbidden,omitempty"`
}

type successor struct {
	Row         int32   `json:"spot"`
	Probability float64 `json:"share"`
}

// transition is one step between States.
type transition struct {
	from, to State
	action   int
	mask     []bool // That of from, or nil.
	reward   float64
	// first says that it began its episode, and last that nothing is to be planned beyond it.
	first, last bool
}

const (
	// MaxStarts and smallTable rows are where layouts count as random, so that the policy does better by generalising.
	// Many starts alone do not show that: the 300 of Gymnasium's Taxi share 500 states. Past maxRows, planning is too slow.
	MaxStarts, smallTable = 128, 1 << 12
	maxRows               = 1 << 15
	// A world with at most fewStarts is one layout, however slippery. In others, over aliasedShare of the actions must lead to several frames.
	fewStarts, aliasedShare = 8, 0.02
	// successValue is as much as a whole task can be worth, and so the value of an untried action.
	successValue = 2
	// planDiscount still tells apart ways of a hundred steps.
	planDiscount = 0.98
	// modelMemory is the number of tries that a model averages. Stages come from a belief that is still being learned.
	modelMemory = 16
	// leastSuccessor is the probability below which a successor is forgotten.
	leastSuccessor = 1e-3
	// The plan is trusted once fewer than one step in trustedSteps meets a new state.
	trustedSteps = 4
	// planningWork bounds the models visited in one round; values carry over, so long plans take several.
	planningWork = 200_000
	// An action that wastes one step gets e^−wasteCost of a best one's share, and none gets under
	// leastShare of it, so that a model made from one unlucky try is tried again.
	wasteCost, leastShare = 2, 0.003
)

// newRMax returns an empty table for a number of actions. With none it is closed.
func newRMax(actions int) *rMax {
	return &rMax{table: rmaxTable{Closed: actions == 0}, actions: actions, index: map[State]int32{}}
}

func (r *rMax) rowOf(s State) int32 {
	i, known := r.index[s]
	if !known {
		i = int32(len(r.table.Rows))
		r.index[s] = i
		r.table.Rows = append(r.table.Rows, row{State: s, Value: successValue, Actions: make([]model, r.actions)})
	}
	return i
}

// learn takes in a rollout's transitions, and plans again.
func (r *rMax) learn(transitions []transition) {
	t := &r.table
	if t.Closed {
		return
	}
	known := len(t.Rows)
	for _, step := range transitions {
		r.add(step)
	}
	// The frames of a partial view recur across layouts. Its table stays open, so that the plan explores the layouts in which the policy has never been paid.
	tooVaried := t.Starts > MaxStarts && len(t.Rows) > smallTable && !t.HidesState
	if tooVaried || len(t.Rows) > maxRows {
		*r = *newRMax(0)
		return
	}
	t.Trusted = trustedSteps*(len(t.Rows)-known) < len(transitions)
	if t.Trusted {
		t.HidesState = r.hidesState()
		r.plan()
	}
}

// hidesState reports whether episodes seem to differ in more than their frames show, as under a partial view
// of random layouts. There are then many starts, and an action often leads from one frame to several.
func (r *rMax) hidesState() bool {
	var several vec.Mean
	for _, row := range r.table.Rows {
		for _, m := range row.Actions {
			if m.Tries < 2 || len(m.Successors) == 0 {
				continue
			}
			frame := r.table.Rows[m.Successors[0].Row].State.Frame
			several.Count(slices.ContainsFunc(m.Successors, func(s successor) bool { return r.table.Rows[s.Row].State.Frame != frame }))
		}
	}
	return r.table.Starts > fewStarts && several.Value() > aliasedShare
}

func (r *rMax) add(t transition) {
	from := r.rowOf(t.from)
	if t.first && !r.table.Rows[from].Start {
		r.table.Rows[from].Start = true
		r.table.Starts++
	}
	for action, allowed := range t.mask {
		r.table.Rows[from].Actions[action].Forbidden = !allowed
	}
	m := &r.table.Rows[from].Actions[t.action]
	m.Tries = min(m.Tries+1, modelMemory)
	rate := 1 / float64(m.Tries)
	m.Reward += rate * (t.reward - m.Reward)
	for i := range m.Successors {
		m.Successors[i].Probability *= 1 - rate
	}
	m.Successors = slices.DeleteFunc(m.Successors, func(s successor) bool { return s.Probability < leastSuccessor })
	if t.last {
		return
	}
	to := r.rowOf(t.to)
	if i := slices.IndexFunc(m.Successors, func(s successor) bool { return s.Row == to }); i >= 0 {
		m.Successors[i].Probability += rate
	} else {
		m.Successors = append(m.Successors, successor{to, rate})
	}
}

func (r *rMax) actionValue(m *model) float64 {
	if m.Forbidden {
		return math.Inf(-1)
	} else if m.Tries == 0 {
		return successValue
	}
	value := m.Reward
	for _, s := range m.Successors {
		value += planDiscount * s.Probability * r.table.Rows[s.Row].Value
	}
	return value
}

// plan is value iteration. It sweeps from the newest rows, which tend to be nearest the goal.
func (r *rMax) plan() {
	const settled = 1e-4
	rows := r.table.Rows
	for work, change := 0, 1.0; work < planningWork && change > settled; work += len(rows) * r.actions {
		change = 0
		for i := len(rows) - 1; i >= 0; i-- {
			best := math.Inf(-1)
			for action := range rows[i].Actions {
				best = max(best, r.actionValue(&rows[i].Actions[action]))
			}
			change, rows[i].Value = max(change, math.Abs(best-rows[i].Value)), best
		}
	}
}

// target shares a weight among the best actions from a state. It is nil where there is no plan.
func (r *rMax) target(s State, weight float64) []float32 {
	i, known := r.index[s]
	if !known || !r.table.Trusted {
		return nil
	}
	const leastValue = 0.01
	row := &r.table.Rows[i]
	step := (1 - planDiscount) * max(math.Abs(row.Value), leastValue)
	target, total := make([]float32, r.actions), 0.0
	for action := range target {
		share := math.Exp(-wasteCost*max(row.Value-r.actionValue(&row.Actions[action]), 0)/step) + leastShare
		target[action], total = float32(share), total+share
	}
	for action := range target {
		target[action] *= float32(weight / total)
	}
	return target
}

// reindex finds the rows of a table that has been restored.
func (r *rMax) reindex() {
	for i, row := range r.table.Rows {
		r.index[row.State] = int32(i)
	}
}
