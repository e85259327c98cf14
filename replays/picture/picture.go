// Package picture draws one step of an episode, on the CPU and with no display.
// The window and the GIF and PNG files all show what a [Painter] draws.
package picture

import (
	"cmp"
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"
	"strings"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/canvas"
	"github.com/nrm/nrm/replays"
)

type (
	point = canvas.Point
	rect  = canvas.Rect
)

// The size, in pixels, at which one unit of the design is one pixel.
const (
	Width  = 880
	Height = 550
)

// The least size at which the text can be read, and the longest side: that of an 8K screen.
const (
	MinWidth  = 640
	MinHeight = 400
	MaxSide   = 7680
)

// CheckSize returns an error for a size that a Painter cannot draw at.
func CheckSize(size image.Point) error {
	if size.X < MinWidth || size.Y < MinHeight {
		return fmt.Errorf("the least size that can be read is %dx%d", MinWidth, MinHeight)
	}
	if max(size.X, size.Y) > MaxSide {
		return fmt.Errorf("a side is at most %d pixels: %w", MaxSide, automaton.ErrLimit)
	}
	return nil
}

// View says what to draw.
type View struct {
	Episode *replays.Episode
	Step    int
	// Number counts episodes from 1. Count is how many there are, or 0 if they never end.
	Number, Count int
	// Controls is nil in a file, where there is nothing to press.
	Controls *Controls
}

// Controls is the part of a View that only a window has.
type Controls struct {
	Playing bool
	// Hint is a few words beside the timeline, and Status a passing message above it.
	Hint, Status string
	// Help, if not empty, covers the picture with keys and what they do.
	Help [][2]string
	// Sheet, if not nil, is shown in place of the picture.
	Sheet *Sheet
}

// Painter draws the episodes of one setting. It is for one goroutine.
type Painter struct {
	c       *canvas.Canvas
	setting *replays.Setting
	places  places
	graphs  map[string]*graph

	// What is being drawn.
	view View
	task *replays.Task
	step *replays.Step
	// unchecked marks the episode's mismatches that no reward shows.
	unchecked []bool
}

// New returns a painter of pictures of one size in pixels, which CheckSize must allow.
func New(setting *replays.Setting, size image.Point) *Painter {
	scale := min(float64(size.X)/Width, float64(size.Y)/Height)
	if scale > 1 {
		scale = math.Pow(scale, 0.8) // a large picture has larger text, and also more room
	}
	c := canvas.New(size, scale)
	return &Painter{c: c, setting: setting, places: arrange(c.Bounds(), setting), graphs: map[string]*graph{}}
}

// Draw returns the picture of a view. The next call paints over it.
func (p *Painter) Draw(view View) *image.RGBA {
	if view.Controls != nil && view.Controls.Sheet != nil {
		p.sheetPage(view.Controls.Sheet)
		return p.c.Image
	}
	if view.Episode != p.view.Episode || len(view.Episode.Steps) != len(p.unchecked) {
		p.unchecked = p.setting.Unchecked(view.Episode)
	}
	p.view, p.task, p.step = view, &p.setting.Tasks[view.Episode.Task], &view.Episode.Steps[view.Step]
	p.c.Box(p.c.Bounds(), 0, ground)
	p.header(p.places.header)
	if p.setting.Map != nil {
		p.world(p.places.world)
	} else if p.setting.Picture != nil {
		p.scene(p.places.world)
	} else if p.setting.Rendered {
		p.rendering(p.places.world)
	}
	p.frame(p.places.frame)
	p.symbols(p.places.symbols)
	p.policy(p.places.policy)
	p.automaton(p.places.automaton)
	p.timeline(p.places.timeline)
	if view.Controls != nil && len(view.Controls.Help) > 0 {
		p.help(view.Controls.Help)
	}
	return p.c.Image
}

// places holds where each part of the picture goes.
type places struct{ header, world, frame, symbols, policy, automaton, timeline rect }

const (
	gap     = 10.0 // between cards
	padding = 12.0 // within them
)

func arrange(all rect, setting *replays.Setting) (at places) {
	const headerHeight, timelineHeight, policyHeight = 42, 62, 116
	var body rect
	at.header, body = all.Inset(gap+2, gap).CutTop(headerHeight, gap-4)
	body, at.timeline = body.CutTop(body.H-timelineHeight-gap, gap)

	worldHeight := body.H - policyHeight - gap
	side := worldHeight - 18 // what a square map fills
	if m := setting.Map; m != nil {
		side *= max(1, float64(m.Columns)/float64(m.Rows))
	} else if setting.Rendered {
		side *= 1.5 // Most simulators draw a wide picture.
	}
	left, right := body.CutLeft(min(side, 0.38*body.W), gap)
	at.world, at.policy = left.CutTop(worldHeight, gap)
	at.symbols, at.automaton = right.CutTop(min(max(0.41*right.H, 172), 230), gap)
	if setting.Map == nil && setting.Picture == nil && !setting.Rendered {
		at.frame = at.world
	} else if setting.Features != nil {
		at.frame, at.symbols = at.symbols.CutLeft(0.45*right.W, gap)
	} else {
		at.frame, at.symbols = at.symbols.CutLeft(min(at.symbols.H-18, 0.3*right.W), gap)
	}
	return at
}

// card paints a panel with a heading, and returns the room under the heading and the room beside it.
func (p *Painter) card(r rect, heading string) (inside, beside rect) {
	p.c.Box(r, 8, card)
	line, inside := r.Inset(padding, padding).CutTop(10, 8)
	_, beside = line.CutLeft(p.c.Text(line.X, line.Centre().Y, heading, headingText), gap)
	return inside, beside
}

// remark paints those notes that are not empty beside a card's heading.
func (p *Painter) remark(beside rect, notes ...string) {
	text := strings.Join(slices.DeleteFunc(notes, func(note string) bool { return note == "" }), " · ")
	p.fitted(beside.Right(), beside.Centre().Y, text, smallText.To(canvas.Right), beside.W)
}

// when returns the note if it applies, and otherwise nothing.
func when(applies bool, note string) string {
	if applies {
		return note
	}
	return ""
}

// fitted paints text, shortened to the room that it has, and returns its width.
func (p *Painter) fitted(x, y float64, text string, style canvas.Style, room float64) float64 {
	return p.c.Text(x, y, p.c.Shorten(text, style, room), style)
}

// squeezed is fitted for text that is better made a little smaller than cut.
func (p *Painter) squeezed(x, y float64, text string, style canvas.Style, room float64) {
	const leastSize = 9
	style.Size = min(max(style.Size*room/p.c.Width(text, style), leastSize), style.Size)
	p.fitted(x, y, text, style, room)
}

func (p *Painter) header(r rect) {
	r = r.Inset(2, 0)
	top, bottom := r.Y+11, r.Y+32
	episode := fmt.Sprintf("Episode %d", p.view.Number)
	if p.view.Count == 1 {
		episode = "This episode"
	} else if p.view.Count > 1 {
		episode += fmt.Sprintf(" of %d", p.view.Count)
	}
	right := r.Right() - p.outcome(r.Right(), top)
	right -= p.c.Text(right, top, episode, bodyText.To(canvas.Right))
	title := cmp.Or(p.task.Name, "Task"+when(len(p.setting.Tasks) > 1, fmt.Sprint(" ", p.view.Episode.Task+1)))
	p.fitted(r.X, top, title, titleText, right-r.X-2*gap)

	who := "You"
	if p.setting.Agent != "" {
		who = p.setting.Agent + " agent"
	}
	about := who + " in " + p.setting.World
	if note := p.view.Episode.Note; note != "" {
		about += " · " + note
	}
	used := p.fitted(r.Right(), bottom, about, smallText.To(canvas.Right), 0.45*r.W)
	p.squeezed(r.X, bottom, cmp.Or(p.task.Formula, "a hand-written reward machine"), formulaText, r.W-used-2*gap)
}

// outcome paints how the episode ends, to the left of x, and returns the room that it took.
func (p *Painter) outcome(x, y float64) float64 {
	word, ink, badge := "fails", orange, p.cross
	switch p.view.Episode.Outcome {
	case replays.Unfinished:
		return 0
	case replays.Success:
		word, ink, badge = "succeeds", green, p.tick
	case replays.Timeout:
		word = "runs out of time"
	}
	width := p.c.Width(word, strongText) + 36
	p.c.Box(rect{X: x - width, Y: y - 11, W: width, H: 22}, 11, tint(ink, 0.14))
	badge(point{X: x - width + 13, Y: y}, 7)
	p.c.Text(x-11, y, word, strongText.In(ink).To(canvas.Right))
	return width + gap
}

func (p *Painter) help(keys [][2]string) {
	const row, keyWidth, textWidth = 24, 130, 300
	p.c.Box(p.c.Bounds(), 0, color.RGBA{A: 0xb0})
	all := p.c.Bounds()
	sheet := all.Inset((all.W-keyWidth-textWidth)/2-2*padding, (all.H-row*float64(len(keys))-76)/2)
	p.c.Frame(sheet, 12, 1, rule, card)
	x, y := sheet.X+2*padding, sheet.Y+28
	p.c.Text(x, y, "Keys", titleText)
	y += 12
	for _, key := range keys {
		y += row
		p.c.Text(x, y, key[0], strongText.In(blue))
		p.c.Text(x+keyWidth, y, key[1], bodyText)
	}
}
