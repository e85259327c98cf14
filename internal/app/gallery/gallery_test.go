package gallery

import (
	"image"
	"testing"

	"github.com/nrm/nrm/envs"
)

// A narrow map leaves its title wider than itself, and the frame's caption must start past that.
func TestFrameIsDrawnClearOfTheTitle(t *testing.T) {
	leftOfFrame := func(name string) int {
		w, err := envs.ParseWorld(name, "size = [1, 40]\nlegend = {a = 'a'}")
		if err != nil {
			t.Fatal(err)
		}
		sheet, err := Draw([]World{w}, 0)
		if err != nil {
			t.Fatal(err)
		}
		at := image.Pt(sheet.Rect.Dx()-1, gap+line+frameBox/2)
		for at.X > 0 && sheet.RGBAAt(at.X, at.Y).R == 0xff {
			at.X--
		}
		return at.X
	}
	if short, long := leftOfFrame("w"), leftOfFrame("wwwwwwwwwww"); long-short < 10*textSize/2 {
		t.Errorf("ten more letters move the frame from %d to %d", short, long)
	}
}
