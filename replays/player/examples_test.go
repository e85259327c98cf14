package player

import (
	"testing"

	"github.com/nrm/nrm/replays"
)

func TestGTurnsThePagesOfExamplesAndThenLeaves(t *testing.T) {
	replay, err := replays.ReadFile("../swap.replay")
	if err != nil {
		t.Fatal(err)
	}
	p := Replay(replay)
	p.Press("g")
	for page := range p.View().Controls.Sheet.Pages() {
		if sheet := p.View().Controls.Sheet; sheet == nil || sheet.Page != page {
			t.Fatalf("page %d is not shown", page)
		}
		p.Press("G")
	}
	if p.Mode() != Paused || p.View().Controls.Sheet != nil {
		t.Errorf("after the last page it is %s", p.Mode())
	}
	if p.Press("h"); p.View().Controls.Sheet != nil || p.View().Controls.Help == nil {
		t.Error("H does not show the keys")
	}
}
