package grid

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/nrm/nrm/envs/dataset"
	"github.com/nrm/nrm/internal/spell"
)

// dataPrefix starts a look that is a class of a data set.
const dataPrefix = "data:"

// ErrNoData says that a world cannot be shown until it is given a data set.
var ErrNoData = errors.New("its looks come from a data set, and it was given none")

// dataRecord is what a stored world keeps of its data set.
type dataRecord struct {
	Digest   string `json:"digest"`
	Channels int    `json:"channels"`
}

// UsesData reports whether any look comes from a data set.
func (w *World) UsesData() bool { return len(w.def.Classes) > 0 }

// DataDigest returns the digest of the data set that the world was given, now or before it was stored, or else "".
func (w *World) DataDigest() string { return w.def.Data.Digest }

// CheckData returns an error that wraps [ErrNoData] if the world needs a data set and has none.
func (w *World) CheckData() error {
	if w.UsesData() && w.images == nil {
		return fmt.Errorf("world %s: %w; %s", w.Name(), ErrNoData, dataset.Help)
	}
	return nil
}

// WithData returns a copy of the world that shows the data set in a folder: see [dataset.Read].
func (w *World) WithData(dir string) (*World, error) {
	if !w.UsesData() {
		return nil, fmt.Errorf("world %s takes no look from a data set", w.Name())
	}
	set, err := dataset.Read(dir, w.Cell())
	if err != nil {
		return nil, err
	}
	shown := &World{def: w.def, images: make([][splits][]tile, w.wall()+1)}
	shown.def.Data = dataRecord{set.Digest(), set.Channels}
	if err := shown.build(); err != nil {
		return nil, err
	}
	widen := shown.Channels() > set.Channels
	for k, key := range w.spriteKeys() {
		for _, name := range w.def.Classes[key] {
			class, err := findClass(set, name, key)
			if err != nil {
				return nil, fmt.Errorf("%s: the look of %s: %w", dir, key, err)
			}
			for split, images := range splitClass(*set.Classes[class]) {
				if len(images) == 0 {
					return nil, fmt.Errorf("%s: the class %s needs an image to train on and another to hold out", dir, class)
				}
				for _, pixels := range images {
					if widen {
						pixels = dataset.InColour(pixels)
					}
					shown.images[k][split] = append(shown.images[k][split], pixels)
				}
			}
		}
	}
	return shown, nil
}

// findClass returns the class of a name, or else that of the symbol's name. Where no
// class is named by a number, a number is a place in their order, as in torchvision's ImageFolder.
func findClass(set *dataset.Set, name, symbol string) (string, error) {
	names := set.Names()
	for _, class := range []string{name, symbol} {
		if slices.Contains(names, class) {
			return class, nil
		}
	}
	numbered := slices.ContainsFunc(names, func(class string) bool { _, err := strconv.Atoi(class); return err == nil })
	if place, err := strconv.Atoi(name); err == nil && !numbered && place >= 0 && place < len(names) {
		return names[place], nil
	}
	return "", spell.Unknown("class", name, names)
}

// takeClasses notes the classes among the looks listed for a key, and reports whether there are any.
func (w *World) takeClasses(key string, looks []string) (bool, error) {
	var classes []string
	for _, look := range looks {
		if class, ok := strings.CutPrefix(look, dataPrefix); ok {
			classes = append(classes, strings.TrimSpace(class))
		}
	}
	switch {
	case classes == nil:
		return false, nil
	case len(classes) < len(looks):
		return false, fmt.Errorf("looks: %s mixes classes of a data set with other looks", key)
	case key == agentKey:
		return false, errors.New("looks: the agent's sprite must be partly transparent, which an image of a data set is not")
	case w.def.Classes == nil:
		w.def.Classes = map[string][]string{}
	}
	w.def.Classes[key] = classes
	return true, nil
}

// Channels returns the number of bytes in a frame's pixel: 1 if the world's data set
// and all else that it can show are grey, and otherwise 3. A data set not yet given counts as grey.
func (w *World) Channels() int {
	if !w.UsesData() || w.def.Data.Channels == rgb {
		return rgb
	}
	_, _, centred := w.View()
	showsWall := centred && !w.Wraps() || slices.Contains(w.fixed, w.wall()) || slices.Contains(w.placed, w.wall())
	for k, looks := range w.def.Sprites {
		if (k != int(w.wall()) || showsWall) && slices.ContainsFunc(looks, sprite.coloured) {
			return rgb
		}
	}
	return 1
}

func (s sprite) coloured() bool {
	for pixel := range slices.Chunk(s, rgba) {
		if pixel[0] != pixel[1] || pixel[1] != pixel[2] {
			return true
		}
	}
	return false
}

// lookCount returns the number of looks that a kind has in a split.
func (w *World) lookCount(k kind, part split) int {
	if w.images != nil && w.images[k][part] != nil {
		return len(w.images[k][part])
	}
	return len(w.def.Sprites[k])
}
