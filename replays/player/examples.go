package player

import (
	"fmt"

	"github.com/nrm/nrm/replays/picture"
)

// sheetEpisodes are enough to meet most symbols, and few enough for a model to play them while the window waits.
const sheetEpisodes = 20

// showExamples covers the picture with each symbol's surest frames and its mistakes, in the episode shown and those after it.
func (p *Player) showExamples() {
	sheet, count := picture.NewSheet(p.setting), sheetEpisodes
	if p.count > 0 {
		count = min(count, p.count)
	}
	if !p.setting.Offer(sheet.Examples, p.episode) {
		p.say("That needs an agent with a grounder, and an environment that tells its symbols")
		return
	}
	for i := 1; i < count; i++ {
		_, episode := p.fetch(p.number + i)
		if episode == nil {
			return
		}
		p.setting.Offer(sheet.Examples, episode)
	}
	if sheet.Note = fmt.Sprintf("%d episodes · G goes on", count); count == 1 {
		sheet.Note = "this episode · G goes on"
	}
	if p.fire(help) {
		p.sheet = sheet
	}
}

// turnPage reports whether there was a further page of examples to show.
func (p *Player) turnPage() bool {
	if p.sheet == nil || !p.modes.Is(Helping) || p.sheet.Page+1 == p.sheet.Pages() {
		return false
	}
	p.sheet.Page++
	p.stale = true
	return true
}
