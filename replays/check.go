package replays

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/nrm/nrm/agents/playback"
	"github.com/nrm/nrm/envs"
)

// maxSide bounds each side of a frame, a map and a tile, so that their products cannot overflow.
const maxSide = 1 << 20

// check finds the first number in a replay that points at nothing, or list of the wrong length.
func (r *Replay) check() error {
	if err := r.Setting.check(); err != nil {
		return err
	}
	if len(r.Episodes) == 0 {
		return errors.New("it has no episodes")
	}
	for i, e := range r.Episodes {
		if err := r.checkEpisode(e); err != nil {
			return fmt.Errorf("episode %d: %w", i+1, err)
		}
	}
	return nil
}

func (s *Setting) check() error {
	if len(s.Tasks) == 0 || len(s.Actions) == 0 {
		return errors.New("it needs at least one task and one action")
	}
	for i, task := range s.Tasks {
		err := cmp.Or(task.Machine.Check(), task.Believed().Check())
		if err == nil && !slices.Equal(task.Machine.Symbols, s.Symbols()) {
			err = errors.New("its symbols are not those of the first task")
		}
		if err == nil && len(task.States) > 0 {
			err = sized("states", len(task.States), task.Machine.States())
		}
		if err != nil {
			return fmt.Errorf("task %d: %w", i+1, err)
		}
	}
	if err := s.checkActions(); err != nil {
		return err
	}
	if len(s.Features) > 0 && len(s.Features) != s.Frame.Spec().Numbers() {
		return sized("features", len(s.Features), s.Frame.Spec().Numbers())
	}
	var sides []int
	if f := s.Frame; f.Floats == 0 || f != (Shape{Floats: f.Floats}) {
		sides = append(sides, f.Height, f.Width, f.Channels)
	}
	if s.Frame.Floats != 0 {
		sides = append(sides, s.Frame.Floats)
	}
	if s.Picture != nil && s.Map != nil {
		return errors.New("it has both a map and a picture")
	} else if s.Picture != nil {
		sides = append(sides, s.Picture.Height, s.Picture.Width)
	}
	if s.Map != nil {
		sides = append(sides, s.Map.Columns, s.Map.Rows, s.Map.Tile)
	}
	for _, side := range sides {
		if err := within("a side of the frame or map", side, 1, maxSide); err != nil {
			return err
		}
	}
	if s.Map != nil {
		for symbol, icon := range s.Map.Icons {
			if err := sized("the icon of "+symbol, len(icon), s.Map.tileBytes()); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Setting) checkActions() (err error) {
	if len(s.Choices) == 0 {
		return nil
	}
	for _, values := range s.Choices {
		err = cmp.Or(err, within("a choice's number of values", values, 1, maxSide))
	}
	if s.Continuous {
		return cmp.Or(err, within("the number of choices among continuous actions", len(s.Choices), 1, len(s.Actions)))
	}
	return cmp.Or(err, sized("choices", len(s.Choices), len(s.Actions)))
}

func (m *Map) tileBytes() int { return 3 * m.Tile * m.Tile }

func (s *Setting) checkEpisode(e *Episode) error {
	if e == nil || len(e.Steps) == 0 {
		return errors.New("it has no steps")
	}
	if !slices.Contains([]Outcome{Unfinished, Success, Failure, Timeout}, e.Outcome) {
		return fmt.Errorf("unknown outcome %q", e.Outcome)
	}
	err := within("task", e.Task, 0, len(s.Tasks))
	spec := s.Frame.Spec()
	for _, frame := range e.Frames {
		if err = cmp.Or(err, sized("a frame", len(frame), spec.Size())); err == nil {
			err = spec.CheckFinite(frame)
		}
	}
	if s.Picture != nil {
		err = cmp.Or(err, sized("pictures", len(e.Pictures), len(e.Frames)))
		for _, picture := range e.Pictures {
			err = cmp.Or(err, sized("a picture", len(picture), 3*s.Picture.Height*s.Picture.Width))
		}
	}
	if s.Map != nil {
		err = cmp.Or(err, sized("the first step's paint", len(e.Steps[0].Paint), s.Map.Columns*s.Map.Rows))
		for _, tile := range e.Tiles {
			err = cmp.Or(err, sized("a tile", len(tile), s.Map.tileBytes()))
		}
	}
	if err != nil {
		return err
	}
	for t := range e.Steps {
		if err := s.checkStep(e, &e.Steps[t]); err != nil {
			return fmt.Errorf("step %d: %w", t, err)
		}
	}
	return nil
}

func (s *Setting) checkStep(e *Episode, step *Step) error {
	task := &s.Tasks[e.Task]
	err := cmp.Or(
		within("frame", step.Frame, 0, len(e.Frames)),
		within("symbol", step.Symbol, envs.Unknown, len(s.Symbols())),
		within("state", step.State, envs.Unknown, task.Machine.States()),
		within("action", step.Action, NoAction, len(s.Actions)),
		probabilities("grounding", step.Grounding, len(task.Believed().Symbols)),
		probabilities("belief", step.Belief, task.Believed().States()),
		s.checkPolicy(step),
		checkRendering(step.Rendering),
		s.checkMaps(step.Maps),
	)
	if s.Map != nil {
		cells := s.Map.Columns * s.Map.Rows
		err = cmp.Or(err, within("cell", step.Cell, 0, cells))
		for _, change := range step.Paint {
			err = cmp.Or(err, within("a painted cell", change[0], 0, cells), within("a painted tile", change[1], 0, len(e.Tiles)))
		}
	}
	return err
}

// checkMaps checks a step's maps, which may be absent. Their places must cover the frame.
func (s *Setting) checkMaps(m *playback.Maps) error {
	if m == nil {
		return nil
	} else if err := within("the side of a place of the maps", m.Side, 1, maxSide); err != nil {
		return err
	} else if s.Frame.Height*s.Frame.Width <= 1 {
		return errors.New("it has maps, and its frame is no picture")
	}
	rows, columns := (s.Frame.Height+m.Side-1)/m.Side, (s.Frame.Width+m.Side-1)/m.Side
	err := cmp.Or(sized("a column of the maps", m.Rows, rows), sized("a row of the maps", m.Columns, columns), sized("the attention", len(m.Attention), rows*columns))
	for _, atom := range m.Atoms {
		err = cmp.Or(err, sized("the map of "+atom.Name, len(atom.Places), rows*columns))
	}
	return err
}

// checkPolicy checks a step's policy and its control, either of which may be absent.
func (s *Setting) checkPolicy(step *Step) (err error) {
	if !s.Continuous && len(s.Choices) == 0 {
		return cmp.Or(sized("control", len(step.Control), 0), probabilities("policy", step.Policy, len(s.Actions)))
	}
	if len(step.Control) > 0 && len(step.Control) != len(s.Actions) {
		return sized("control", len(step.Control), len(s.Actions))
	}
	total := 0
	for i, values := range s.Choices {
		if total += values; len(step.Control) > 0 && !(step.Control[i] >= 0 && step.Control[i] < float32(values)) {
			err = fmt.Errorf("choice %d is %v, outside 0 to %d", i, step.Control[i], values-1)
		}
	}
	if !s.Continuous || len(step.Policy) == 0 {
		return cmp.Or(err, probabilities("policy", step.Policy, total))
	}
	ofChoices := step.Policy[:min(total, len(step.Policy))]
	return cmp.Or(err, sized("policy", len(step.Policy), total+2*(len(s.Actions)-len(s.Choices))), probabilities("policy", ofChoices, total))
}

func within(what string, value, least, bound int) error {
	if value < least || value >= bound {
		return fmt.Errorf("%s is %d, outside %d to %d", what, value, least, bound-1)
	}
	return nil
}

func sized(what string, length, want int) error {
	if length != want {
		return fmt.Errorf("%s has length %d, not %d", what, length, want)
	}
	return nil
}

// probabilities checks a distribution, which may be absent.
func probabilities(what string, values []float64, want int) error {
	for _, p := range values {
		if !(p >= 0 && p <= 1) {
			return fmt.Errorf("%s holds %v, which is no probability", what, p)
		}
	}
	if len(values) == 0 {
		return nil
	}
	return sized(what, len(values), want)
}
