package picture

import (
	"image"
	"slices"
	"testing"

	"github.com/nrm/nrm/replays"
)

func TestSheetShowsEverySymbolWithMistakesFirst(t *testing.T) {
	replay, err := replays.ReadFile("../swap.replay")
	if err != nil {
		t.Fatal(err)
	}
	sheet := NewSheet(&replay.Setting)
	for _, e := range replay.Episodes {
		replay.Offer(sheet.Examples, e)
	}
	var names []string
	for _, symbol := range sheet.rows() {
		if len(sheet.Examples.Mistakes(symbol, 1)) > 0 && len(sheet.Examples.Surest(symbol)) == 0 {
			names = append(names, replay.Symbols()[symbol])
		}
	}
	if !slices.Equal(names, []string{"pickaxe", "gem"}) {
		t.Errorf("the swapped symbols are %v", names)
	}
	painter, view := New(&replay.Setting, image.Pt(MinWidth, MinHeight)), View{Episode: replay.Episodes[0], Controls: &Controls{}}
	plain := slices.Clone(painter.Draw(view).Pix)
	if view.Controls.Sheet = sheet; slices.Equal(plain, painter.Draw(view).Pix) {
		t.Error("the sheet is not drawn")
	}
	if height := sheet.Image().Rect.Dy(); height < 2*len(sheet.rows())*sheetRow {
		t.Errorf("a picture of %d rows is %d pixels high", len(sheet.rows()), height)
	}
}
