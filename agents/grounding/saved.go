package grounding

import (
	"errors"
	"slices"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/neural/archive"
)

// savedEpisode is all of an Episode of play but its Machine and its rows of features.
type savedEpisode struct {
	automaton.Trace
	Actions  []float32   `json:"actions,omitempty"`
	Detected [][]float32 `json:"detected,omitempty"`
	// Rows counts its different frames, and Which says where each step's is among them. It is nil if each step has its own.
	Rows  int   `json:"rows"`
	Which []int `json:"which,omitempty"`
}

// Save writes an episode that is in a Buffer, with its frames as compact as they are there.
func (e *Episode) Save(file *archive.Archive, name string) {
	archive.Value(file, name, &savedEpisode{e.Trace, e.Actions, e.Detected, e.frames(), e.which})
	if e.packed.rows != nil {
		archive.Array(file, name, slices.Concat(e.packed.rows...))
	} else {
		archive.Array(file, name, slices.Concat(e.inputs()...))
	}
}

// RestoreEpisode reads what Save wrote of an episode with a number of steps. Features is the number
// in a frame, and pixels is as for AppendPacked, or 0. If the file then has an error, the episode is of no use.
func RestoreEpisode(file *archive.Archive, name string, steps, features, pixels int) (e Episode) {
	var saved savedEpisode
	archive.Value(file, name, &saved)
	outside := func(row int) bool { return row < 0 || row >= saved.Rows }
	fits := saved.Which == nil && saved.Rows == steps || len(saved.Which) == steps && saved.Rows <= steps && !slices.ContainsFunc(saved.Which, outside)
	if !fits || len(saved.Signals) != steps || len(saved.Detected) > steps {
		file.Fail(errors.New("an episode does not fit its steps"))
		return e
	}
	e = Episode{Trace: saved.Trace, Actions: saved.Actions, Detected: saved.Detected}
	if pixels > 0 {
		e.packed = packedFrames{restoreRows[byte](file, name, saved.Rows, pixels+4*(features-pixels)), pixels}
		return e
	}
	rows := restoreRows[float32](file, name, saved.Rows, features)
	if saved.Which == nil {
		e.Features = rows
	}
	for _, row := range saved.Which {
		e.Features = append(e.Features, rows[row])
	}
	return e
}

func restoreRows[T byte | float32](file *archive.Archive, name string, rows, width int) [][]T {
	all := make([]T, rows*width)
	archive.Array(file, name, all)
	return slices.Collect(slices.Chunk(all, width))
}
