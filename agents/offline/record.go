package offline

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/envs/spaces"
	"github.com/nrm/nrm/internal/npy"
)

// Recording collects an agent's episodes, to be written as a file that [Read] takes.
type Recording struct {
	spec  envs.Spec
	names []string
	// spool holds the frames, which may be far larger than memory. frameBytes counts them, and spoolErr is the first failure to add one.
	spool      io.ReadWriteSeeker
	frameBytes int64
	spoolErr   error
	// These have an entry for each step, and tasks one for each episode.
	rewards             []float64
	terminals, timeouts []bool
	symbols, tasks      []int32
	untold              bool // Whether the environment kept a symbol to itself.
	// space is nil unless transitions are kept. Before then holds the frame before each step, and latest the frame before the next.
	space          *spaces.Action
	before, latest []byte
	actions        []float64
}

// NewRecording returns an empty recording of an environment with an alphabet. It keeps the frames in an empty spool, such as a temporary file.
func NewRecording(spec envs.Spec, symbols []string, spool io.ReadWriteSeeker) (*Recording, error) {
	if spec.Floats > 0 {
		if spec.ArrayBytes() > 0 {
			return nil, errFurtherFloats
		}
		spec = envs.Spec{Height: 1, Width: 1, Channels: spec.Floats, Patch: 1, FloatArray: true, Conversion: spec.Conversion}
	}
	return &Recording{spec: spec, names: symbols, spool: spool}, nil
}

// KeepTransitions has the file hold the frame before each step, and its action in a space. Those frames are kept in memory.
func (r *Recording) KeepTransitions(space *spaces.Action) { r.space = space }

// Check returns an error once the frames are more than a file may hold, or if one could not be kept.
func (r *Recording) Check() error {
	if r.frameBytes+int64(len(r.before)) > npy.MaxBytes {
		return fmt.Errorf("the frames take over %d GiB: %w", npy.MaxBytes>>30, automaton.ErrLimit)
	}
	return r.spoolErr
}

// Add takes the next moment of [agents.Agent.Play].
func (r *Recording) Add(m *agents.Moment) {
	if r.space != nil && r.Check() == nil {
		if m.Step > 0 {
			r.before = append(r.before, r.latest...)
			r.actions = append(r.actions, r.space.Values(m.Move.Action, m.Move.Control)...)
		}
		r.latest = append(r.latest[:0], m.Move.Obs...)
	}
	if m.Step == 0 {
		r.tasks = append(r.tasks, int32(m.Task))
		return
	}
	r.frameBytes += int64(len(m.Move.Obs))
	if r.Check() == nil {
		_, r.spoolErr = r.spool.Write(m.Move.Obs)
	}
	r.rewards = append(r.rewards, m.Move.Reward)
	r.terminals, r.timeouts = append(r.terminals, m.Move.Terminated), append(r.timeouts, m.Move.Truncated)
	r.symbols, r.untold = append(r.symbols, int32(m.Truth.Symbol)), r.untold || m.Truth.Symbol == envs.Unknown
}

// Frames returns the number so far.
func (r *Recording) Frames() int { return len(r.rewards) }

// Write writes the episodes as an .npz file.
func (r *Recording) Write(w io.Writer) error {
	if err := r.Check(); err != nil {
		return err
	}
	if _, err := r.spool.Seek(0, io.SeekStart); err != nil {
		return err
	}
	shape := []int{r.Frames(), r.spec.Height, r.spec.Width, r.spec.Channels}
	if r.spec.Height*r.spec.Width == 1 {
		shape = []int{r.Frames(), r.spec.Channels}
	}
	frames := npy.New[uint8](framesKey, nil, shape...)
	if r.spec.FloatArray {
		frames = npy.Float32s(framesKey, nil, shape...)
	}
	arrays := []*npy.Array{
		frames, npy.New(rewardsKey, r.rewards), npy.New(terminalsKey, r.terminals), npy.New(timeoutsKey, r.timeouts),
		npy.New(tasksKey, r.tasks), npy.Strings(namesKey, r.names), npy.New(patchKey, []int32{int32(r.spec.Patch)}),
	}
	if r.space != nil {
		arrays = append(arrays, r.transitionArrays(shape)...)
	}
	if !r.untold {
		arrays = append(arrays, npy.New(symbolsKey, r.symbols))
	}
	if r.spec.Conversion != nil {
		text, err := json.Marshal(r.spec.Conversion)
		if err != nil {
			return err
		}
		arrays = append(arrays, npy.Strings(conversionKey, []string{string(text)}))
	}
	return npy.WriteStreamed(w, r.spool, arrays...)
}

func (r *Recording) transitionArrays(frameShape []int) []*npy.Array {
	before := npy.New(startFramesKey, r.before, frameShape...)
	if r.spec.FloatArray {
		before = npy.Float32s(startFramesKey, r.before, frameShape...)
	}
	shape := append([]int{r.Frames()}, r.space.Shape...)
	if !r.space.Discrete {
		return []*npy.Array{before, npy.New(actionsKey, r.actions, shape...)}
	}
	choices := make([]int32, len(r.actions))
	for i, value := range r.actions {
		choices[i] = int32(value)
	}
	return []*npy.Array{before, npy.New(actionsKey, choices, shape...)}
}
