package report

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"image/color"

	"golang.org/x/text/encoding/charmap"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"
)

// figure is a picture with its caption.
type figure struct {
	Name, Caption string
	// ByCase puts it among the details of the page.
	ByCase   bool
	plotGrid func() plotGrid
	// These are nil until render, and after it if there is nothing to show.
	svg, pdf []byte
}

// plotGrid is a grid of plots of one size, in points, under a legend.
type plotGrid struct {
	plots         []*plot.Plot
	columns       int
	width, height vg.Length
	legend        []legendEntry
	// rowLabels go to the left of the plots, at y = 0, −1, −2 and so on.
	rowLabels []string
	// omitted is the number of panels or rows that there was no room for.
	omitted int
}

type legendEntry struct {
	name string
	line draw.LineStyle
}

func (f *figure) render() error {
	s := f.plotGrid()
	if len(s.plots) == 0 {
		return nil
	}
	if s.omitted > 0 {
		f.Caption += fmt.Sprintf(" There is no room for %d more, which are in the table.", s.omitted)
	}
	width, height := s.size()
	svg, pdf := vgsvg.New(width, height), vgpdf.New(width, height)
	s.draw(draw.New(svg))
	s.draw(draw.New(pdfCanvas{pdf}))
	var svgText, pdfText bytes.Buffer
	_, badSVG := svg.WriteTo(&svgText)
	_, badPDF := pdf.WriteTo(&pdfText)
	// Arial and Helvetica have the same widths, for readers who lack the font that laid the text out.
	f.svg = bytes.ReplaceAll(svgText.Bytes(), []byte(`style="font-family:Liberation Sans;`), []byte(`style="font-family:Liberation Sans,Arial,Helvetica,sans-serif;`))
	f.pdf = pdfText.Bytes()
	return errors.Join(badSVG, badPDF)
}

// pdfCanvas corrects two faults of the PDF writer.
type pdfCanvas struct{ *vgpdf.Canvas }

// SetColor passes a colour's own channels. The writer takes the premultiplied ones for those, which darkens a band.
func (c pdfCanvas) SetColor(colour color.Color) {
	c.Canvas.SetColor(color.RGBA(color.NRGBAModel.Convert(cmp.Or[color.Color](colour, color.Black)).(color.NRGBA)))
}

// FillString passes text in the one encoding that the writer's fonts have.
func (c pdfCanvas) FillString(face font.Face, at vg.Point, text string) {
	var latin []byte
	for _, r := range text {
		b, ok := charmap.Windows1252.EncodeRune(r)
		if !ok {
			b = '?'
		}
		latin = append(latin, b)
	}
	c.Canvas.FillString(face, at, string(latin))
}

func textStyle(size vg.Length) text.Style {
	return text.Style{Color: color.Gray{30}, Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}, Handler: plot.DefaultTextHandler}
}

// shorten cuts text that would be wider than some points.
func shorten(label string, width vg.Length) string {
	runes := []rune(oneLine(label))
	// No letter is under two points wide, so a huge label is not measured over and over.
	for n := min(len(runes), int(width/2)); n > 0; n-- {
		short := string(runes[:n])
		if n < len(runes) {
			short += "…"
		}
		if textStyle(11).Width(short) <= width {
			return short
		}
	}
	return ""
}

func newPlot(title string, width vg.Length) *plot.Plot {
	p := plot.New()
	p.Title.Text, p.Title.TextStyle.Font, p.Title.Padding = shorten(title, width-margin), textStyle(11).Font, 4
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Tick.Label.Font = textStyle(10).Font, textStyle(9).Font
		axis.Color, axis.Tick.Color = color.Gray{140}, color.Gray{140}
		axis.Padding, axis.Tick.Length, axis.Tick.Marker = 0, 3, plot.TickerFunc(roundTicks)
	}
	p.Y.Label.Padding = 3
	p.Add(mark(func(c draw.Canvas, at transform) {
		line := draw.LineStyle{Color: color.Gray{230}, Width: 0.5}
		for _, t := range p.X.Tick.Marker.Ticks(p.X.Min, p.X.Max) {
			c.StrokeLines(line, []vg.Point{at(t.Value, p.Y.Min), at(t.Value, p.Y.Max)})
		}
		for _, t := range p.Y.Tick.Marker.Ticks(p.Y.Min, p.Y.Max) {
			c.StrokeLines(line, []vg.Point{at(p.X.Min, t.Value), at(p.X.Max, t.Value)})
		}
	}))
	return p
}

// transform turns a pair of values into a point of the canvas.
type transform func(x, y float64) vg.Point

// mark is a function that draws on a plot.
type mark func(c draw.Canvas, at transform)

// Plot implements plot.Plotter.
func (m mark) Plot(c draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&c)
	m(c, func(x, y float64) vg.Point { return vg.Point{X: toX(x), Y: toY(y)} })
}

const margin, legendLine, swatch vg.Length = 10, 16, 20

// gutter returns the width to the left of the plots.
func (s plotGrid) gutter() (width vg.Length) {
	for _, label := range s.rowLabels {
		width = max(width, textStyle(10).Width(label)+margin/2)
	}
	return margin + width
}

func (s plotGrid) rows() int { return (len(s.plots) + s.columns - 1) / s.columns }

func (s plotGrid) size() (width, height vg.Length) {
	width = s.gutter() + vg.Length(s.columns)*s.width + margin
	_, legend := s.placeLegend(width)
	return width, legend + vg.Length(s.rows())*s.height + 2*margin
}

// placeLegend flows the entries into lines. It returns where each begins, from the top left, and their height.
func (s plotGrid) placeLegend(width vg.Length) (places []vg.Point, height vg.Length) {
	x := width
	for _, entry := range s.legend {
		wide := swatch + textStyle(10).Width(shorten(entry.name, width-4*swatch)) + 2*margin
		if x+wide > width {
			x, height = s.gutter(), height+legendLine
		}
		places, x = append(places, vg.Point{X: x, Y: height - legendLine/2}), x+wide
	}
	return places, height
}

func (s plotGrid) draw(c draw.Canvas) {
	c.FillPolygon(color.White, box(c.Min, c.Max))
	label := textStyle(10)
	label.YAlign = draw.YCenter
	places, legend := s.placeLegend(c.Max.X)
	for i, entry := range s.legend {
		x, y := places[i].X, c.Max.Y-margin/2-places[i].Y
		c.StrokeLine2(entry.line, x, y, x+swatch, y)
		c.FillText(label, vg.Point{X: x + swatch + 4, Y: y}, shorten(entry.name, c.Max.X-4*swatch))
	}
	grid := make([][]*plot.Plot, s.rows())
	for i := range grid {
		grid[i] = make([]*plot.Plot, s.columns)
		copy(grid[i], s.plots[i*s.columns:])
	}
	tiles := plot.Align(grid, draw.Tiles{
		Rows: s.rows(), Cols: s.columns, PadX: 1.5 * margin, PadY: margin,
		PadTop: margin + legend, PadLeft: s.gutter(), PadRight: margin, PadBottom: margin,
	}, c)
	for i, p := range s.plots {
		p.Draw(tiles[i/s.columns][i%s.columns])
	}
	label.XAlign = draw.XRight
	area := s.plots[0].DataCanvas(tiles[0][0])
	for row, name := range s.rowLabels {
		c.FillText(label, vg.Point{X: s.gutter() - margin/2, Y: area.Y(s.plots[0].Y.Norm(-float64(row)))}, name)
	}
}
