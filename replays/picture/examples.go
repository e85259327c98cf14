package picture

import (
	"fmt"
	"image"
	"slices"

	"github.com/nrm/nrm/agents/playback"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/canvas"
	"github.com/nrm/nrm/replays"
	"github.com/nrm/nrm/rscheck"
)

// Sheet shows what a grounder sees: a row for each symbol, with its surest frames and its mistakes.
type Sheet struct {
	Examples *playback.Examples
	// Machines holds that of each task, and Draw makes a picture of a frame.
	Machines []*automaton.Machine
	Draw     func(frame []byte) *image.RGBA
	// Note stands beside the title, and Page is the one that a Painter shows.
	Note string
	Page int
}

const (
	// sheetHead and sheetRow are heights. The least picture has room for rowsToAPage.
	sheetHead, sheetRow = 66.0, 116.0
	rowsToAPage         = 4
	// mostRows keeps a file of a large alphabet to 15,000 pixels.
	mostRows = 64
)

// NewSheet returns a sheet, with no examples yet, for the episodes of a setting.
func NewSheet(setting *replays.Setting) *Sheet {
	s := &Sheet{Examples: new(playback.Examples), Draw: setting.Frame.Spec().Image}
	if size := setting.Picture; size != nil {
		s.Draw = envs.Spec{Height: size.Height, Width: size.Width, Channels: 3}.Image
	}
	for _, task := range setting.Tasks {
		s.Machines = append(s.Machines, task.Machine)
	}
	return s
}

// rows lists the symbols that have frames. If they fill more than a page, those with mistakes come first.
func (s *Sheet) rows() []int {
	var misread, right []int
	for symbol := range s.Machines[0].Symbols {
		if len(s.Examples.Mistakes(symbol, 1)) > 0 {
			misread = append(misread, symbol)
		} else if len(s.Examples.Surest(symbol)) > 0 {
			right = append(right, symbol)
		}
	}
	rows := append(misread, right...)
	if len(rows) <= rowsToAPage {
		slices.Sort(rows)
	}
	return rows
}

// Pages returns the number that a Painter needs for it.
func (s *Sheet) Pages() int { return max((len(s.rows())+rowsToAPage-1)/rowsToAPage, 1) }

// Image returns all the pages as one picture.
func (s *Sheet) Image() *image.RGBA {
	const scale = 2
	rows := s.rows()
	rows = rows[:min(len(rows), mostRows)]
	p := &Painter{c: canvas.New(image.Pt(scale*Width, scale*int(sheetHead+float64(len(rows))*sheetRow+gap)), scale)}
	p.sheet(s, rows, s.Note)
	return p.c.Image
}

func (p *Painter) sheetPage(s *Sheet) {
	rows, note := s.rows(), s.Note
	if s.Pages() > 1 {
		note += fmt.Sprintf(" · page %d of %d", s.Page+1, s.Pages())
	}
	p.sheet(s, rows[min(s.Page*rowsToAPage, len(rows)):min((s.Page+1)*rowsToAPage, len(rows))], note)
}

func (p *Painter) sheet(s *Sheet, rows []int, note string) {
	const nameWidth = 84
	p.c.Box(p.c.Bounds(), 0, ground)
	all := p.c.Bounds().Inset(gap, 0)
	title := p.c.Text(all.X+2, 23, "What the grounder sees", titleText)
	p.fitted(all.Right()-2, 23, note, smallText.To(canvas.Right), all.W-title-2*gap)
	half := (all.W - nameWidth - padding) / 2
	surest, mistakes := all.X+nameWidth, all.X+nameWidth+half+padding/2
	p.c.Text(surest+4, sheetHead-12, "Surest", headingText)
	p.c.Text(mistakes+4, sheetHead-12, "Mistakes", headingText)
	height := sheetRow * max(min((all.H-sheetHead-gap)/(sheetRow*float64(max(len(rows), rowsToAPage))), 2), 1)
	for i, symbol := range rows {
		row := rect{X: all.X, Y: sheetHead + float64(i)*height, W: all.W, H: height - gap/2}
		p.c.Box(row, 8, card)
		p.squeezed(row.X+padding, row.Centre().Y, s.Machines[0].Symbols[symbol], strongText, nameWidth-padding-4)
		p.examples(s, rect{X: surest, Y: row.Y, W: half, H: row.H}, s.Examples.Surest(symbol), "never read as itself")
		p.examples(s, rect{X: mistakes, Y: row.Y, W: half, H: row.H}, s.Examples.Mistakes(symbol, playback.ExamplesKept), "none")
	}
}

// examples paints frames side by side, each with its reading and, if that is wrong, its state.
func (p *Painter) examples(s *Sheet, room rect, frames []playback.Frame, none string) {
	const captions = 30
	if len(frames) == 0 {
		p.c.Text(room.X+4, room.Centre().Y, none, smallText)
	}
	width := room.W / playback.ExamplesKept
	for i, f := range frames {
		cell := rect{X: room.X + float64(i)*width, Y: room.Y, W: width, H: room.H}.Inset(4, 6)
		frame, below := cell.CutTop(cell.H-captions, 2)
		picture := s.Draw(f.Obs)
		if size := picture.Rect.Size(); size.Y == 1 {
			p.c.Sprite(frame.Inset(0, frame.H/3), picture.Pix, size.X, size.Y) // A vector would be too thin to see.
		} else {
			p.sprite(frame, picture.Pix, size.X, size.Y)
		}
		x, reading, style := below.Centre().X, fmt.Sprintf("%.0f%%", 100*f.Probability), smallText.To(canvas.Centre)
		if f.Read == f.Symbol {
			p.c.Text(x, below.Y+8, reading, style)
			continue
		}
		p.squeezed(x, below.Y+8, reading+" "+s.Machines[0].Symbols[f.Read], style.In(orange), width-8)
		if f.State != playback.NoState {
			p.squeezed(x, below.Y+22, rscheck.NewRoutes(s.Machines[f.Task]).Where(f.State), style, width-8)
		}
	}
}
