package envs

import (
	"embed"
	"errors"
	"fmt"
	"image"
	"os"
	"strings"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs/grid"
	"github.com/nrm/nrm/internal/spell"
	"github.com/nrm/nrm/internal/textfile"
)

// DefaultWorld names the world that commands use when given none.
const DefaultWorld = "wilds"

//go:embed worlds/*.toml
var builtinWorlds embed.FS

// GridNames lists the built-in grid worlds.
func GridNames() []string {
	return []string{"paper", "wilds", "letters", "office", "craft", "shapes", "letterworld", "digits"}
}

// WorldText returns the file of a built-in world, and false if none has that name.
func WorldText(name string) (string, bool) {
	text, err := builtinWorlds.ReadFile("worlds/" + name + ".toml")
	return string(text), err == nil
}

// LoadWorld returns the built-in world of that name, or else reads the world file at that path.
func LoadWorld(nameOrPath string) (*World, error) {
	if text, ok := WorldText(nameOrPath); ok {
		return ParseWorld(nameOrPath, text)
	}
	if load, _ := findLoader(nameOrPath); load != nil {
		return nil, fmt.Errorf("%s is no grid, and a grid world is needed here: a built-in name or a world file", nameOrPath)
	}
	if _, err := os.Stat(nameOrPath); err != nil && !strings.ContainsAny(nameOrPath, `./\`) {
		return nil, spell.Unknown("world", nameOrPath, WorldNames())
	}
	text, err := textfile.Read(nameOrPath)
	if err != nil {
		return nil, err
	}
	return ParseWorld(nameOrPath, text)
}

// ParseWorld reads the text of a world file. The path names the world, and its
// folder is where the world's PNG sprites are looked for.
func ParseWorld(path, text string) (*World, error) {
	w, err := grid.Parse(path, text)
	if err != nil {
		return nil, err
	}
	return &World{w}, nil
}

// World is a grid world as an [Environment]. Its JSON holds all that it is made of.
type World struct{ *grid.World }

// UnmarshalJSON reads what MarshalJSON wrote. It opens no file.
func (w *World) UnmarshalJSON(data []byte) error {
	w.World = new(grid.World)
	return w.World.UnmarshalJSON(data)
}

// ErrNoData says that a world's looks come from a data set, and that [WithData] has given it none.
var ErrNoData = grid.ErrNoData

// WithData returns a copy of a grid world that shows the data set in a folder, as [dataset.Read] takes one.
// Any other environment takes none. With no folder, it returns the environment itself.
func WithData(env Environment, dir string) (Environment, error) {
	if dir == "" {
		return env, nil
	}
	w, isGrid := env.(*World)
	if !isGrid {
		return nil, errors.New("only a grid world can take its looks from a data set")
	}
	shown, err := w.WithData(dir)
	if err != nil {
		return nil, err
	}
	return &World{shown}, nil
}

func (w *World) vocabulary() *vocabulary { return &vocabulary{name: w.Name(), symbols: w.Symbols()} }

// CheckSymbols returns an error that names the first of the atoms that the world lacks.
func (w *World) CheckSymbols(atoms []string) error { return w.vocabulary().CheckSymbols(atoms) }

// Source is NewGame, for callers that take any Environment.
func (w *World) Source(machines []*automaton.Machine, obs Observation) (Source, error) {
	return orNil[Source](NewGame(w, machines, obs))
}

// Spec describes the world to a learner that is shown this kind of observation.
func (w *World) Spec(obs Observation) (Spec, error) {
	spec := Spec{Height: 1, Width: 1, Patch: 1, Actions: len(grid.ActionNames()), Horizon: w.Horizon()}
	switch obs {
	case Pixels:
		width, height, _ := w.View()
		spec.Height, spec.Width, spec.Channels, spec.Patch = height*w.Cell(), width*w.Cell(), w.Channels(), w.Cell()
	case Coords:
		spec.Channels = w.CoordsSize()
	default:
		return Spec{}, spell.Unknown("observation", string(obs), Observations())
	}
	return spec, nil
}

// Warnings names what is legal in the world but likely a slip, and would hinder learning from pixels.
func (w *World) Warnings() (warnings []string) {
	if spec, _ := w.Spec(Pixels); spec.Size() > maxObservation {
		warnings = append(warnings, fmt.Sprintf("a frame of %d×%d pixels is too large to train on: %s", spec.Width, spec.Height, smallerFrames))
	}
	return append(warnings, w.World.Warnings()...)
}

const smallerFrames = `use view = "centred", or a smaller window or cell`

// Preview draws the start of the episode with this seed: the whole map, and the frame that the agent gets.
func (w *World) Preview(seed uint64) (whole, frame *image.RGBA, err error) {
	g, err := NewGame(w, []*automaton.Machine{automaton.Blank(w.Symbols())}, Pixels)
	if err != nil {
		return nil, nil, err
	}
	episode, obs := g.Start(0, seed), make([]byte, g.Spec().Size())
	episode.Observe(obs)
	return episode.Picture(), g.Spec().Image(obs), nil
}
