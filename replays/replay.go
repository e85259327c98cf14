// Package replays records episodes, and reads and writes them as files.
//
// A replay holds what was seen and not how to make it again, so that showing
// one needs no world, no model and no particular version of either. The
// sub-packages draw it (picture), step through it (player) and open a window (window).
package replays

import (
	"slices"

	"github.com/nrm/nrm/agents/playback"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
)

// Replay is some episodes, and what they have in common.
type Replay struct {
	Setting
	Episodes []*Episode `json:"episodes"`
}

// Setting is what the episodes of one agent in one world have in common.
type Setting struct {
	// Agent and World are names to show. Agent is empty when a person plays.
	Agent string `json:"agent,omitempty"`
	World string `json:"world"`
	// Tasks share one alphabet.
	Tasks []Task `json:"tasks"`
	// Actions names each action. With Choices or Continuous, a step takes a value for each name, as its Control.
	Actions []string `json:"actions"`
	// Choices holds the number of values of each. With Continuous too, those after the choices are continuous.
	Choices    []int `json:"choices,omitempty"`
	Continuous bool  `json:"continuous,omitempty"`
	// Frame is the shape of an observation.
	Frame Shape `json:"frame"`
	// Map is nil for an environment that has none.
	Map *Map `json:"map,omitempty"`
	// Picture is the size of Episode.Pictures, in a world with no map that draws itself.
	Picture *Size `json:"picture,omitempty"`
	// Rendered says that steps have a Rendering.
	Rendered bool `json:"rendered,omitempty"`
	// Features may name each of an observation's values that are no part of a picture.
	Features []string `json:"features,omitempty"`
}

// Symbols returns the true symbols' names.
func (s *Setting) Symbols() []string { return s.Tasks[0].Machine.Symbols }

// Task is a reward machine and its name.
type Task struct {
	// Name is empty for a formula that was typed out, and Formula for a hand-written machine.
	Name    string             `json:"name,omitempty"`
	Formula string             `json:"formula,omitempty"`
	Machine *automaton.Machine `json:"machine"`
	// States holds the names that a hand-written machine gives its states.
	States []string `json:"states,omitempty"`
	// Learned is the agent's own machine, if it was not given the true one.
	// Its symbols and states are then those of Step.Grounding and Step.Belief.
	Learned *automaton.Machine `json:"learned,omitempty"`
}

// Believed returns the machine that the agent's symbols and belief refer to.
func (t *Task) Believed() *automaton.Machine {
	if t.Learned != nil {
		return t.Learned
	}
	return t.Machine
}

// Size is that of a picture, in pixels of three bytes: red, green and blue.
type Size struct {
	Height int `json:"height"`
	Width  int `json:"width"`
}

// Shape is that of an observation, as in an envs.Spec: an array stored row by row, and then floats. An array that is no picture is 1 × 1.
type Shape struct {
	Height     int  `json:"height"`
	Width      int  `json:"width"`
	Channels   int  `json:"channels"`
	FloatArray bool `json:"float_array,omitempty"`
	Floats     int  `json:"floats,omitempty"`
}

// Spec returns the shape in the form that can read an observation.
func (s Shape) Spec() envs.Spec {
	return envs.Spec{Height: s.Height, Width: s.Width, Channels: s.Channels, FloatArray: s.FloatArray, Floats: s.Floats}
}

// Map is the shape of a grid world. Its cells are numbered row by row from the top left.
type Map struct {
	Columns int `json:"columns"`
	Rows    int `json:"rows"`
	// Tile is the side of a cell's picture, in pixels of three bytes: red, green and blue.
	Tile int  `json:"tile"`
	Wrap bool `json:"wrap,omitempty"`
	// Icons holds a tile for each symbol that has one.
	Icons map[string][]byte `json:"icons,omitempty"`
}

// Outcome says how an episode ended.
type Outcome string

// The outcomes.
const (
	// Unfinished is an episode that a person is still playing.
	Unfinished Outcome = "unfinished"
	Success    Outcome = "success"
	Failure    Outcome = "failure"
	Timeout    Outcome = "timeout"
)

// Episode is one attempt at a task.
type Episode struct {
	// Task is an index into Setting.Tasks.
	Task int    `json:"task"`
	Seed uint64 `json:"seed,string"`
	// Note is a remark to show, such as how long the agent had trained.
	Note    string  `json:"note,omitempty"`
	Outcome Outcome `json:"outcome"`
	// Steps starts with the reset, so Steps[t] is what holds after t actions.
	Steps []Step `json:"steps"`
	// Frames holds each different observation once, and Tiles each different look of a cell.
	Frames [][]byte `json:"frames"`
	Tiles  [][]byte `json:"tiles,omitempty"`
	// Pictures holds one for each of Frames, if the Setting has a Picture.
	Pictures [][]byte `json:"pictures,omitempty"`
}

// NoAction is the Action of an episode's last step, and of any step with a Control.
const NoAction = -1

// Step is one moment of an episode. What an agent does not have is left out.
type Step struct {
	// Frame is an index into Episode.Frames.
	Frame int `json:"frame"`
	// Rendering is the simulator's own picture, as PNG. The agent did not see it.
	Rendering []byte `json:"rendering,omitempty"`
	// Cell is where the agent is on the map.
	Cell int `json:"cell,omitempty"`
	// Paint lists the cells whose look has changed since the step before, each as a cell and a tile.
	Paint [][2]int `json:"paint,omitempty"`
	// Symbol is the true symbol just read, and State the true state. Either may be envs.Unknown.
	Symbol int `json:"symbol"`
	State  int `json:"state"`
	// Laps counts the times that the task has been done so far, where acceptance restarts the machine.
	Laps int `json:"laps,omitempty"`
	// Reward is what the action that led here paid.
	Reward float64 `json:"reward,omitempty"`
	// Grounding holds the probability that the agent gives to each symbol, and Belief to each state.
	Grounding []float64 `json:"grounding,omitempty"`
	Belief    []float64 `json:"belief,omitempty"`
	// Policy holds each action's probability here, or that of each value of each choice, or the means
	// and then the deviations of continuous actions. Action or Control is what was taken.
	Policy  []float64 `json:"policy,omitempty"`
	Action  int       `json:"action"`
	Control []float32 `json:"control,omitempty"`
	Value   *float64  `json:"value,omitempty"`
	// Maps shows where the grounder looks in the frame, and where it finds each atom.
	Maps *playback.Maps `json:"maps,omitempty"`
}

// Likeliest returns the index of the largest probability, or envs.Unknown if there are none.
func Likeliest(probabilities []float64) int {
	if len(probabilities) == 0 {
		return envs.Unknown
	}
	return slices.Index(probabilities, slices.Max(probabilities))
}

// Mismatch reports whether the grounder's likeliest symbol at step t is not the true one.
// A learned machine's symbols have no true names, and so never mismatch.
func (s *Setting) Mismatch(e *Episode, t int) bool {
	step := &e.Steps[t]
	return s.Tasks[e.Task].Learned == nil && step.Symbol != envs.Unknown &&
		len(step.Grounding) > 0 && Likeliest(step.Grounding) != step.Symbol
}

// Mismatches counts the steps of an episode that mismatch.
func (s *Setting) Mismatches(e *Episode) int {
	count := 0
	for t := range e.Steps {
		if s.Mismatch(e, t) {
			count++
		}
	}
	return count
}

// Last returns the number of the last step, which is the number of actions taken.
func (e *Episode) Last() int { return len(e.Steps) - 1 }

// Return returns the sum of the rewards up to and including step t.
func (e *Episode) Return(t int) float64 {
	sum := 0.0
	for i := range e.Steps[:t+1] {
		sum += e.Steps[i].Reward
	}
	return sum
}

// Board returns the tile of each cell of the map at step t.
func (e *Episode) Board(m *Map, t int) []int {
	board := make([]int, m.Columns*m.Rows)
	for i := range e.Steps[:t+1] {
		for _, change := range e.Steps[i].Paint {
			board[change[0]] = change[1]
		}
	}
	return board
}
