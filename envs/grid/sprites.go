package grid

import (
	"errors"
	"fmt"
	"image"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/image/draw"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs/grid/internal/art"
	"github.com/nrm/nrm/envs/internal/limit"
	"github.com/nrm/nrm/internal/imagefile"
	"github.com/nrm/nrm/internal/spell"
)

// sprite is one look at a world's cell size: red, green, blue and opacity for each pixel, row by row.
type sprite []byte

const (
	// rgba is the number of bytes in a sprite's pixel.
	rgba = 4
	// minCell is the shortest side of a cell in pixels.
	minCell = 3
	// maxLooks bounds the sprites that a run stores. A data set holds any more.
	maxLooks = 256
	// maxAgentLooks is lower, as every tile is drawn ahead beneath each of them.
	maxAgentLooks = 8
)

// spriteKeys returns the key in a looks table of each entry of Sprites.
func (w *World) spriteKeys() []string { return append(w.Symbols(), wallKey, agentKey) }

func (w *World) hasManyLooks() bool {
	return w.images != nil || slices.ContainsFunc(w.def.Sprites, func(looks []sprite) bool { return len(looks) > 1 })
}

// chooseSprites gives each symbol the looks that the file lists, or else the art of its
// name, or else a made-up one. A set of atoms that has none listed shows a part of each atom's.
func (w *World) chooseSprites(looks map[string][]string, folder string) error {
	keys := w.spriteKeys()
	kinds := len(keys)
	// An atom that is only ever part of a set has a look too, for the set's to be made of.
	for _, atom := range automaton.AtomsOf(w.symbols) {
		if !slices.Contains(keys, atom) {
			keys = append(keys, atom)
		}
	}
	listed := map[int][]string{}
	for _, key := range slices.Sorted(maps.Keys(looks)) {
		k := automaton.IndexOf(keys, key)
		if k < 0 {
			return fmt.Errorf("looks: %w", spell.Unknown("symbol", key, keys))
		}
		if _, twice := listed[k]; twice {
			return fmt.Errorf("looks: %s is listed twice", keys[k])
		}
		listed[k] = looks[key]
	}
	var inventor art.Inventor
	sprites := make([][]sprite, len(keys))
	for k, key := range keys {
		names, isListed := listed[k]
		if !isListed && len(automaton.Atoms(key)) < 2 {
			picture, ok := art.Named(artName(key), w.Cell())
			if !ok {
				picture = inventor.Invent(key)
			}
			sprites[k] = []sprite{newSprite(picture, w.Cell())}
		}
		if isListed {
			if err := limit.Count("looks: the number for "+key, len(names), maxLooks); err != nil {
				return err
			}
		}
		if fromData, err := w.takeClasses(key, names); err != nil {
			return err
		} else if fromData {
			sprites[k] = []sprite{make(sprite, w.Cell()*w.Cell()*rgba)}
			continue
		}
		for _, name := range names {
			picture, err := loadLook(name, folder, w.Cell())
			if err != nil {
				return fmt.Errorf("looks: %s: %w", key, err)
			}
			sprites[k] = append(sprites[k], newSprite(picture, w.Cell()))
		}
	}
	for k, key := range keys {
		if sprites[k] == nil {
			var parts []sprite
			for _, atom := range automaton.Atoms(key) {
				if w.def.Classes[atom] != nil {
					return fmt.Errorf("looks: %s needs a look of its own, since that of %s comes from a data set", key, atom)
				}
				parts = append(parts, sprites[slices.Index(keys, atom)][0])
			}
			sprites[k] = []sprite{inStrips(parts, w.Cell())}
		}
	}
	for _, atom := range keys[kinds:] {
		delete(w.def.Classes, atom) // It is never shown alone.
	}
	w.def.Sprites = sprites[:kinds]
	return w.checkSprites()
}

// inStrips returns a sprite with an upright strip of each part, from left to right.
func inStrips(parts []sprite, side int) sprite {
	s := make(sprite, side*side*rgba)
	for i := range s {
		s[i] = parts[i/rgba%side*len(parts)/side][i]
	}
	return s
}

func artName(key string) string {
	switch key {
	case wallKey:
		return "wall"
	case agentKey:
		return "agent"
	case "wall", "agent":
		return "" // A symbol of either name must not pass for the real thing.
	}
	return key
}

// loadLook returns the image file or the built-in art of that name.
func loadLook(name, folder string, side int) (image.Image, error) {
	if imagefile.CheckName(name) != nil {
		if picture, ok := art.Named(name, side); ok {
			return picture, nil
		}
		return nil, fmt.Errorf("not a .png or other image file, and %w", spell.Unknown("built-in look", name, art.Names()))
	}
	if name = filepath.FromSlash(strings.ReplaceAll(name, `\`, "/")); !filepath.IsAbs(name) {
		name = filepath.Join(folder, name)
	}
	return imagefile.Read(name, imagefile.CheckSize)
}

// newSprite scales a picture to a cell: by repeating pixels where that is even, so that pixel art stays sharp.
func newSprite(picture image.Image, side int) sprite {
	var scaler draw.Scaler = draw.BiLinear
	if size := picture.Bounds().Size(); side%size.X == 0 && side%size.Y == 0 {
		scaler = draw.NearestNeighbor
	}
	scaled := image.NewNRGBA(image.Rect(0, 0, side, side))
	scaler.Scale(scaled, scaled.Rect, picture, picture.Bounds(), draw.Src, nil)
	return scaled.Pix
}

func (w *World) checkSprites() error {
	keys := w.spriteKeys()
	if len(w.def.Sprites) != len(keys) {
		return fmt.Errorf("it has %d lists of sprites, and needs %d", len(w.def.Sprites), len(keys))
	}
	for key, classes := range w.def.Classes {
		if key == agentKey || !slices.Contains(keys, key) || len(classes) == 0 {
			return fmt.Errorf("%q cannot have its looks from the classes %q", key, classes)
		}
	}
	for k, looks := range w.def.Sprites {
		most := maxLooks
		if keys[k] == agentKey {
			most = maxAgentLooks
		}
		if err := limit.Count("looks: the number for "+keys[k], len(looks), most); err != nil {
			return err
		}
		for _, look := range looks {
			if len(look) != w.Cell()*w.Cell()*rgba {
				return fmt.Errorf("a sprite of %s does not have the size of a cell", keys[k])
			}
			if keys[k] == agentKey && look.opaque() {
				return errors.New("looks: the agent's sprite would hide the item under it: make part of it transparent")
			}
		}
	}
	return nil
}

func (s sprite) opaque() bool {
	for i := rgba - 1; i < len(s); i += rgba {
		if s[i] < 255 {
			return false
		}
	}
	return true
}
