package picture

import (
	"fmt"
	"math"
	"strconv"

	"github.com/nrm/nrm/internal/canvas"
)

// frame paints the observation: its array as a picture if it is one, and all else as numbers.
func (p *Painter) frame(r rect) {
	spec, frame := p.setting.Frame.Spec(), p.view.Episode.Frames[p.step.Frame]
	inside, beside := p.card(r, "Agent sees")
	values := spec.Values(frame)
	if spec.Width*spec.Height <= 1 {
		var array []byte
		if !spec.FloatArray {
			array = frame[:spec.ArrayBytes()]
		}
		if p.setting.Features != nil {
			p.namedNumbers(inside, beside, array, values)
			return
		}
		p.remark(beside, when(len(array) > 0, "bytes"), when(len(values) > 0, "floats"))
		p.numbers(inside, array, values)
		return
	}
	p.remark(beside, fmt.Sprintf("%d×%d", spec.Width, spec.Height)+when(spec.Channels != 1 && spec.Channels != 3, fmt.Sprint("×", spec.Channels))+when(spec.FloatArray, " floats"),
		when(spec.Floats > 0, fmt.Sprint(spec.Floats, " more")))
	if spec.Floats > 0 {
		var below rect
		inside, below = inside.CutTop(0.72*inside.H, gap/2)
		p.numbers(below, nil, values[len(values)-spec.Floats:])
	}
	if p.step.Maps != nil {
		p.tileGrid(inside, mapTiles(spec, frame, p.step.Maps))
		return
	}
	picture := spec.Image(frame)
	p.sprite(inside, picture.Pix, picture.Rect.Dx(), picture.Rect.Dy())
}

// rendering paints the simulator's own picture.
func (p *Painter) rendering(r rect) {
	inside, beside := p.card(r, "Simulator")
	p.remark(beside, "for you, not the agent")
	picture := p.step.Rendered()
	if picture != nil {
		p.sprite(inside, picture.Pix, picture.Rect.Dx(), picture.Rect.Dy())
	}
}

// namedNumbers paints bytes and then floats as a list, each with a bar from 0.
func (p *Painter) namedNumbers(room, beside rect, array []byte, values []float32) {
	paint := func(track rect, i int) string {
		if i < len(array) {
			track.W *= float64(array[i]) / math.MaxUint8
			p.c.Box(track, 1, blue)
			return strconv.Itoa(int(array[i]))
		}
		value, middle := float64(values[i-len(array)]), track.Centre().X
		p.c.Box(rect{X: middle - 0.5, Y: track.Y, W: 1, H: track.H}, 0, rule)
		length := track.W / 2 * math.Abs(value) / (1 + math.Abs(value))
		if value < 0 {
			p.c.Box(rect{X: middle - length, Y: track.Y, W: length, H: track.H}, 1, orange)
		} else {
			p.c.Box(rect{X: middle, Y: track.Y, W: length, H: track.H}, 1, blue)
		}
		return number(value)
	}
	p.chart(room, beside, chart{names: p.setting.Features, tracks: true, outlined: noneOutlined, flagged: -1, control: paint}, "")
}

// scene paints the picture that a world with no map draws of itself.
func (p *Painter) scene(r rect) {
	inside, _ := p.card(r, "World")
	p.sprite(inside, p.view.Episode.Pictures[p.step.Frame], p.setting.Picture.Width, p.setting.Picture.Height)
}

func (p *Painter) sprite(room rect, pixels []byte, width, height int) {
	p.c.Sprite(room.Fit(float64(width), float64(height)), pixels, width, height)
}

// numbers paints bytes and then floats, each in a square that is brighter for a larger one, and orange for one below 0.
func (p *Painter) numbers(room rect, array []byte, values []float32) {
	const leastText, mostText = 9, 18
	count := len(array) + len(values)
	columns := min(int(math.Ceil(math.Sqrt(float64(count)*room.W/room.H))), count)
	rows := (count + columns - 1) / columns
	area := room.Fit(float64(columns), float64(rows))
	side := area.W / float64(columns)
	for i := range count {
		ink, share, text := deepBlue, 0.0, ""
		if i < len(array) {
			share, text = float64(array[i])/255, strconv.Itoa(int(array[i]))
		} else {
			value := float64(values[i-len(array)])
			share, text = math.Abs(value)/(1+math.Abs(value)), number(value)
			if value < 0 {
				ink, share = orange, 0.6*share
			}
		}
		cell := rect{X: area.X + side*float64(i%columns), Y: area.Y + side*float64(i/columns), W: side, H: side}
		p.c.Box(cell.Inset(side/24, side/24), side/10, tint(ink, 0.15+0.85*share))
		style := bodyText.To(canvas.Centre)
		if style.Size = min(side/2.4, mostText); style.Size < leastText {
			continue
		}
		if style.Size *= min(0.85*side/p.c.Width(text, style), 1); style.Size >= leastText {
			p.c.Text(cell.Centre().X, cell.Centre().Y, text, style)
		}
	}
}
