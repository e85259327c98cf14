package picture

import (
	"bytes"
	"image/color"
	"testing"

	"github.com/nrm/nrm/agents/playback"
	"github.com/nrm/nrm/envs"
)

// The frame is 3×5, so its last places reach past its edges.
func TestAMapTintsItsOwnPlaces(t *testing.T) {
	spec := envs.Spec{Height: 3, Width: 5, Channels: 1}
	maps := &playback.Maps{Rows: 2, Columns: 3, Side: 2, Attention: []byte{0, 40, 0, 0, 0, 0}, Atoms: []playback.AtomMap{{Name: "key", Places: []byte{0, 0, 0, 0, 0, 255}}}}
	tiles := mapTiles(spec, bytes.Repeat([]byte{100}, spec.Size()), maps)
	if len(tiles) != 2 || tiles[1].label != "key" {
		t.Fatalf("the tiles are %v", tiles)
	}
	for y := range spec.Height {
		for x := range spec.Width {
			attended := tiles[0].picture.RGBAAt(x, y) != color.RGBA{100, 100, 100, 255}
			key := tiles[1].picture.RGBAAt(x, y)
			if attended != (x/2 == 1 && y < 2) || (key.B > key.R) != (x == 4 && y == 2) {
				t.Errorf("pixel %d, %d: attended is %v, and the key's map is %v", x, y, attended, key)
			}
		}
	}
}
