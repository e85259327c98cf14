package replays

import (
	"image"
	"math"
	"path/filepath"
	"slices"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/tasks"
)

// NewTask describes a task, given its name and text as a tasks.Task has them,
// its machine, and the names of the machine's states if it has any.
func NewTask(name, text string, machine *automaton.Machine, states []string) Task {
	task := Task{Machine: machine, States: states}
	if machine.HandWritten() || slices.Contains(tasks.Names(), name) || filepath.Ext(name) != "" {
		task.Name = filepath.Base(name)
	}
	if !machine.HandWritten() {
		task.Formula = text
	}
	return task
}

// NewSetting describes an agent's tasks in a source. Only a grid world has a map.
// A replay is for sharing, so it keeps a file's name but not its folder, and never an outside environment's command.
func NewSetting(agent string, all []Task, source envs.Source) *Setting {
	spec := source.Spec()
	s := &Setting{
		Agent: agent, World: "an outside environment", Tasks: all, Actions: envs.ActionNames(source), Choices: spec.Choices, Continuous: spec.Controls > 0,
		Frame: Shape{spec.Height, spec.Width, spec.Channels, spec.FloatArray, spec.Floats}, Rendered: envs.Renders(source), Features: envs.FeatureNames(source),
	}
	if name := envs.NameOf(source); slices.Contains(envs.WorldNames(), name) {
		s.World = name
	}
	if drawing := envs.Drawing(source); drawing != nil {
		size := drawing(make([]byte, spec.Size())).Rect.Size()
		s.Picture = &Size{size.Y, size.X}
	}
	game, isGrid := source.(*envs.Game)
	if !isGrid {
		return s
	}
	w := game.World()
	s.World = filepath.Base(w.Name())
	s.Map = &Map{Tile: w.Cell(), Wrap: w.Wraps(), Icons: map[string][]byte{}}
	s.Map.Columns, s.Map.Rows = w.Size()
	for _, symbol := range w.Symbols() {
		s.Map.Icons[symbol] = tileOf(w.Icon(symbol))
	}
	return s
}

// recorder writes an episode down step by step.
type recorder struct {
	episode       *Episode
	frames, tiles map[string]int
	drawing       func(obs []byte) *image.RGBA
	// twin repeats the episode's moves in a grid world, to see its map; board holds each cell's latest tile.
	twin    *envs.Episode
	board   []int
	columns int
}

func newRecorder(source envs.Source, task int, seed uint64) *recorder {
	r := &recorder{episode: &Episode{Task: task, Seed: seed, Outcome: Unfinished}, frames: map[string]int{}, tiles: map[string]int{}, drawing: envs.Drawing(source)}
	if game, isGrid := source.(*envs.Game); isGrid {
		columns, rows := game.World().Size()
		r.twin, r.board, r.columns = game.Start(task, seed), make([]int, columns*rows), columns
	}
	return r
}

// act records the action taken from the last step. In a grid world it returns what came of it.
func (r *recorder) act(action int, control []float32) (reward float64, terminated, truncated bool) {
	step := &r.episode.Steps[r.episode.Last()]
	if step.Action = action; len(control) > 0 {
		step.Action, step.Control = NoAction, slices.Clone(control)
	}
	if r.twin == nil {
		return 0, false, false
	}
	return r.twin.Step(action)
}

// add records the reset, or the step that an action led to, with its frame and
// the map. It returns the least number of bytes that this adds to a file.
func (r *recorder) add(obs []byte, step Step) int {
	known := len(r.frames)
	step.Frame, step.Action = intern(&r.episode.Frames, r.frames, obs), NoAction
	if r.twin != nil {
		x, y := r.twin.Agent()
		step.Cell = y*r.columns + x
		step.Paint = r.repaint(step.Cell)
	}
	r.episode.Steps = append(r.episode.Steps, step)
	if len(r.frames) == known {
		return step.leastBytes()
	} else if r.drawing == nil {
		return step.leastBytes() + len(obs)
	}
	picture := tileOf(r.drawing(obs))
	r.episode.Pictures = append(r.episode.Pictures, picture)
	return step.leastBytes() + len(obs) + len(picture)
}

// leastBytes returns a lower bound on the length of a step's JSON.
func (s *Step) leastBytes() int {
	maps := 0
	if s.Maps != nil {
		maps = len(s.Maps.Attention) * (1 + len(s.Maps.Atoms))
	}
	return maps + len(s.Rendering) + len(`{"frame":0,"symbol":0,"state":0,"action":0}`) + len("0,")*(len(s.Grounding)+len(s.Belief)+len(s.Policy)) + len("[0,0],")*len(s.Paint)
}

// repaint lists the cells whose look has changed, now that the agent is on this one: at the reset, all.
func (r *recorder) repaint(agent int) (changes [][2]int) {
	paint := func(cell int) {
		tile := intern(&r.episode.Tiles, r.tiles, r.twin.Tile(cell%r.columns, cell/r.columns))
		if len(r.episode.Steps) == 0 || tile != r.board[cell] {
			r.board[cell], changes = tile, append(changes, [2]int{cell, tile})
		}
	}
	if len(r.episode.Steps) == 0 {
		for cell := range r.board {
			paint(cell)
		}
		return changes
	}
	left := r.episode.Steps[r.episode.Last()].Cell
	paint(min(left, agent))
	paint(max(left, agent))
	return changes
}

// tileOf returns the red, green and blue bytes of a picture.
func tileOf(picture *image.RGBA) (tile []byte) {
	for y := picture.Rect.Min.Y; y < picture.Rect.Max.Y; y++ {
		for pixel := range slices.Chunk(picture.Pix[picture.PixOffset(picture.Rect.Min.X, y):][:4*picture.Rect.Dx()], 4) {
			tile = append(tile, pixel[:3]...)
		}
	}
	return tile
}

// intern returns the place of an item in a list, adding a copy if it is new.
func intern(list *[][]byte, places map[string]int, item []byte) int {
	place, known := places[string(item)]
	if !known {
		place, *list = len(*list), append(*list, slices.Clone(item))
		places[string(item)] = place
	}
	return place
}

func round(x float64) float64 { return math.Round(x*1e4) / 1e4 }

func rounded(values []float64) []float64 {
	var result []float64
	for _, x := range values {
		result = append(result, round(x))
	}
	return result
}

// outcomeOf says how an episode stands after a step.
func outcomeOf(terminated, truncated, success bool) Outcome {
	switch {
	case success:
		return Success
	case terminated:
		return Failure
	case truncated:
		return Timeout
	}
	return Unfinished
}
