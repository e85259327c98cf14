package report

import (
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/nrm/nrm/internal/app/run"
)

// The most panels in a figure of curves, and rows in any other. More could not be read; the tables have them all.
const maxPanels, maxRows = 48, 120

// figures lists the report's figures. To add one, add a line.
func (r *Report) figures() []*figure {
	const training = "The episodes here are the training's own, in which the policy explores and rewards correct the belief. " +
		"They show the speed of learning; only evaluation shows what was learned. "
	const bands = "A line and its 95% band end where the first of its runs stopped, and runs that went on are thin lines."
	var cases breakdown
	if r.pools() {
		cases = r.cases
	}
	const evaluation = "Success in fresh episodes with observations alone, at intervals during training. " +
		"A dotted line marked (training) stands in for runs with no such curve: it shows their training episodes, and does not compare with the others. "
	all := []*figure{{Name: "intervals", Caption: "Each method's runs, with 95% intervals. Success and steps over the fewest come from fresh evaluation episodes. " +
		"A run that missed its goal counts the steps of its cap.", plotGrid: r.intervals}}
	for _, c := range []struct {
		name, caption string
		axis          curveAxis
	}{
		{"evaluation-success", evaluation, curveAxis{"Evaluation success", run.EvalSuccessMetric, run.SuccessMetric, true}},
		{"accuracy", "The share of frames that the grounder reads as their true symbols. ", curveAxis{"Grounding accuracy", run.AccuracyMetric, "", true}},
		{"task-accuracy", "The grounder's accuracy up to a shortcut that the task admits. ", curveAxis{"Task accuracy", run.TaskAccuracyMetric, "", true}},
		{"training-success", training, curveAxis{"Training success", run.SuccessMetric, "", true}},
		{"training-return", "", curveAxis{"Training return", run.ReturnMetric, "", false}},
	} {
		all = append(all,
			&figure{Name: c.name, Caption: c.axis.title + ". " + c.caption + bands, plotGrid: r.curves(r.summary, c.axis)},
			&figure{Name: "cases-" + c.name, Caption: c.axis.title + " in each case.", ByCase: true, plotGrid: r.curves(cases, c.axis)})
	}
	return append(all, &figure{Name: "verdicts", Caption: "What the grounders learned: the true symbols, a shortcut that the task admits, or neither.", plotGrid: r.verdicts})
}

// curveAxis says what a figure of curves shows.
type curveAxis struct {
	title, metric string
	// fallback is the training metric that is drawn for a group in which more runs have it, or "".
	fallback string
	percent  bool
}

// palette is Okabe and Ito's, which readers with any common colour blindness can tell apart.
var palette = [...]color.NRGBA{
	{0, 114, 178, 255}, {213, 94, 0, 255}, {0, 158, 115, 255}, {204, 121, 167, 255},
	{230, 159, 0, 255}, {86, 180, 233, 255}, {0, 0, 0, 255},
}

// methods names the methods, in the order of their colours.
func (r *Report) methods() (names []string) {
	for _, g := range r.cases.groups() {
		if name := g.all[0].caption(r.axes.methods); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// methodStyle returns the line of the i-th method. When the colours run out they come again, dashed.
func methodStyle(i int) draw.LineStyle {
	dashes := [][]vg.Length{nil, {5, 2}, {1.5, 1.5}, {5, 2, 1, 2}}
	return draw.LineStyle{Color: palette[i%len(palette)], Width: 1.5, Dashes: dashes[i/len(palette)%len(dashes)]}
}

func faded(c color.Color, alpha uint8) color.Color {
	f := color.NRGBAModel.Convert(c).(color.NRGBA)
	f.A = alpha
	return f
}

// curves returns the maker of a figure with a panel of learning curves for each panel of a breakdown.
func (r *Report) curves(b breakdown, axis curveAxis) func() plotGrid {
	return func() plotGrid {
		methods := r.methods()
		panels := slices.DeleteFunc(slices.Clone(b.panels), func(panel []*group) bool {
			return !slices.ContainsFunc(panel, func(g *group) bool { return g.withCurve(axis.metric)+g.withCurve(axis.fallback) > 0 })
		})
		s := plotGrid{columns: min(len(panels), 4), width: 230, height: 175}
		if len(panels) <= 2 {
			s.width, s.height = 380, 250
		}
		title, scale := axis.title, 1.0
		if axis.percent {
			title, scale = title+" (%)", 100
		}
		// Each method has two places in the legend: for the metric, and for the fallback.
		legend := make([]legendEntry, 2*len(methods))
		low, high, drawn := 0.0, scale, false
		for i, panel := range panels[:min(len(panels), maxPanels)] {
			p := newPlot(panel[0].all[0].caption(b.panelKeys), s.width)
			p.X.Label.Text, p.X.Min, p.X.Max, p.X.Tick.Marker = "Steps", 0, 1, plot.TickerFunc(stepTicks)
			if i%s.columns == 0 {
				p.Y.Label.Text = title
			}
			for _, g := range panel {
				name := g.all[0].caption(b.methodKeys)
				metric, place := axis.metric, 2*slices.Index(methods, name)
				entry := legendEntry{name, methodStyle(place / 2)}
				if g.withCurve(axis.fallback) > g.withCurve(metric) {
					metric, place, entry.name, entry.line.Dashes = axis.fallback, place+1, name+" (training)", []vg.Length{1, 2.5}
				}
				band := g.band(r.Statistic, metric)
				band.each(func(step, value float64) {
					p.X.Max, low, high = max(p.X.Max, step), min(low, scale*value), max(high, scale*value)
					legend[place], drawn = entry, drawn || metric == axis.metric
				})
				p.Add(band.mark(entry.line, scale))
			}
			s.plots = append(s.plots, p)
		}
		if !drawn {
			return plotGrid{}
		}
		for _, p := range s.plots {
			p.Y.Min, p.Y.Max = low-(high-low)/50, high+(high-low)/50
		}
		s.legend = slices.DeleteFunc(legend, func(e legendEntry) bool { return e.line.Color == nil })
		s.omitted = len(panels) - len(s.plots)
		return s
	}
}

// each visits every point that the band draws.
func (b band) each(visit func(step, value float64)) {
	for i, e := range b.estimates {
		low, high := e.bounds()
		visit(b.steps[i], low)
		visit(b.steps[i], high)
	}
	for _, tail := range b.tails {
		for i, step := range tail.steps {
			visit(step, tail.values[i])
		}
	}
}

func (b band) mark(line draw.LineStyle, scale float64) mark {
	return func(c draw.Canvas, at transform) {
		for _, tail := range b.tails {
			// A tail gets no more points than the band, however many runs there are to draw.
			var points []vg.Point
			for i, step := range tail.steps {
				if i%(len(tail.steps)/bandPoints+1) == 0 || i == len(tail.steps)-1 {
					points = append(points, at(step, scale*tail.values[i]))
				}
			}
			c.StrokeLines(draw.LineStyle{Color: faded(line.Color, 110), Width: 0.5}, points)
		}
		var middle, lower, upper []vg.Point
		for i, e := range b.estimates {
			low, high := e.bounds()
			middle = append(middle, at(b.steps[i], scale*e.Value))
			lower, upper = append(lower, at(b.steps[i], scale*low)), append(upper, at(b.steps[i], scale*high))
		}
		slices.Reverse(upper)
		c.FillPolygon(faded(line.Color, 50), append(lower, upper...))
		c.StrokeLines(line, middle)
	}
}

func stepTicks(low, high float64) []plot.Tick {
	ticks := roundTicks(low, high)
	for i, t := range ticks {
		if t.Value >= 1e6 {
			ticks[i].Label = fmt.Sprintf("%gM", t.Value/1e6)
		} else if t.Value >= 1e3 {
			ticks[i].Label = fmt.Sprintf("%gk", t.Value/1e3)
		}
	}
	return ticks
}

// roundTicks marks up to six multiples of 1, 2 or 5 times a power of ten.
func roundTicks(low, high float64) (ticks []plot.Tick) {
	gap := math.Pow(10, math.Floor(math.Log10((high-low)/5.5)))
	for _, factor := range []float64{2, 2.5, 2} {
		if (high-low)/gap > 5.5 {
			gap *= factor
		}
	}
	for k := int(math.Ceil(low / gap)); float64(k)*gap <= high && len(ticks) < 7; k++ {
		ticks = append(ticks, plot.Tick{Value: float64(k) * gap, Label: fmt.Sprintf("%.6g", float64(k)*gap)})
	}
	return ticks
}

const rowHeight = 17

// rows returns a plotGrid for a number of plots side by side, each with a row for each group.
func (r *Report) rows(groups []*group, titles []string, width vg.Length) (s plotGrid, shown []*group) {
	shown = groups[:min(len(groups), maxRows)]
	s = plotGrid{columns: len(titles), width: width, height: vg.Length(len(shown))*rowHeight + 42, omitted: len(groups) - len(shown)}
	for _, title := range titles {
		p := newPlot(title, width)
		p.Y.Min, p.Y.Max = 0.4-float64(len(shown)), 0.6
		p.Y.Tick.Marker, p.Y.Tick.Length = plot.ConstantTicks{}, 0
		s.plots = append(s.plots, p)
	}
	for _, g := range shown {
		s.rowLabels = append(s.rowLabels, shorten(g.all[0].caption(r.summary.keys()), 2*width))
	}
	return s, shown
}

// intervals draws the main measures of each group of the summary.
func (r *Report) intervals() plotGrid {
	var measures []measure
	var titles []string
	for _, key := range r.Columns {
		if m, _ := measureOf(key); slices.Contains(r.measures, key) && len(measures) < 4 {
			measures, titles = append(measures, m), append(titles, m.title)
		}
	}
	s, groups := r.rows(r.summary.groups(), titles, 175)
	methods := r.methods()
	for i, m := range measures {
		least, most := math.Inf(1), math.Inf(-1)
		for row, g := range groups {
			e, ok := g.estimates[m.key]
			if !ok {
				continue
			}
			low, high := e.bounds()
			least, most = min(least, m.scale*low), max(most, m.scale*high)
			colour, y := methodStyle(slices.Index(methods, g.all[0].caption(r.axes.methods))).Color, -float64(row)
			s.plots[i].Add(mark(func(c draw.Canvas, at transform) {
				c.FillPolygon(faded(colour, 110), box(at(m.scale*low, y-0.28), at(m.scale*high, y+0.28)))
				c.StrokeLines(draw.LineStyle{Color: colour, Width: 2}, []vg.Point{at(m.scale*e.Value, y-0.36), at(m.scale*e.Value, y+0.36)})
			}))
		}
		if least > most {
			least, most = 0, 0
		}
		// An axis is never so fine that it makes much of what the table rounds away.
		margin := max((most-least)/12, math.Abs(most)/50, math.Pow10(-max(m.decimals, 2))*2)
		s.plots[i].X.Min, s.plots[i].X.Max = least-margin, most+margin
		if m.scale == 100 {
			s.plots[i].X.Min, s.plots[i].X.Max = -3, 103
		}
	}
	return s
}

// verdicts draws the share of each verdict in each group of the summary that has grounders.
func (r *Report) verdicts() plotGrid {
	judged := slices.DeleteFunc(r.summary.groups(), func(g *group) bool { return g.judged("") == g.finished() })
	if len(judged) == 0 {
		return plotGrid{}
	}
	s, groups := r.rows(judged, []string{"Share of runs (%)"}, 380)
	s.plots[0].X.Min, s.plots[0].X.Max = 0, 100
	colours := []color.Color{palette[2], palette[4], color.Gray{150}}
	for i, verdict := range verdicts() {
		s.legend = append(s.legend, legendEntry{verdict, draw.LineStyle{Color: colours[i], Width: 8}})
	}
	s.plots[0].Add(mark(func(c draw.Canvas, at transform) {
		for row, g := range groups {
			left, y := 0.0, -float64(row)
			for i, verdict := range verdicts() {
				right := left + 100*float64(g.judged(verdict))/float64(g.finished()-g.judged(""))
				c.FillPolygon(colours[i], box(at(left, y-0.36), at(right, y+0.36)))
				left = right
			}
		}
	}))
	return s
}

func box(a, b vg.Point) []vg.Point { return []vg.Point{a, {X: b.X, Y: a.Y}, b, {X: a.X, Y: b.Y}} }
