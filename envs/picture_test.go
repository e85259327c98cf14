package envs_test

import (
	"image/color"
	"testing"

	. "github.com/nrm/nrm/envs"
)

func TestStackedFramesAreDrawnSideBySide(t *testing.T) {
	obs := []byte{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}
	colour, grey := Spec{Height: 1, Width: 2, Channels: 6}.Image(obs), Spec{Height: 1, Width: 3, Channels: 4}.Image(obs)
	if colour.Rect.Dx() != 5 || colour.RGBAAt(1, 0) != (color.RGBA{7, 8, 9, 255}) || colour.RGBAAt(3, 0) != (color.RGBA{4, 5, 6, 255}) {
		t.Errorf("two frames in colour are %v", colour)
	}
	if grey.Rect.Dx() != 7 || grey.Rect.Dy() != 3 || grey.RGBAAt(5, 2) != (color.RGBA{8, 8, 8, 255}) {
		t.Errorf("four in grey are %v", grey)
	}
}
