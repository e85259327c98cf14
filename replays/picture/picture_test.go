package picture

import (
	"bytes"
	"flag"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/replays"
	"github.com/nrm/nrm/replays/internal/staged"
)

var pictures = flag.String("pictures", "", "a folder to save a picture of each scene in, to look at")

func eachStep(r *replays.Replay, change func(*replays.Step)) *replays.Replay {
	for t := range r.Episodes[0].Steps {
		change(&r.Episodes[0].Steps[t])
	}
	return r
}

// scenes returns a replay of each kind that has to be drawn.
func scenes(t testing.TB) map[string]*replays.Replay {
	wilds := func(task string) *replays.Replay { return staged.Wander(t, task, "wilds", envs.Pixels, 3) }
	learned := wilds("paper1")
	learned.Tasks[0].Learned = &automaton.Machine{
		Table:    automaton.Table{Symbols: []string{"s0", "s1"}, Next: []int32{0, 1, 2, 1, 2, 2}},
		Rewards:  []float64{-0.1, 50, 50, 0, 0, 0},
		Outcomes: []automaton.Outcome{automaton.Running, automaton.Running, automaton.Success},
	}
	told := wilds("paper2")
	told.Map, told.Frame.Width, told.Frame.Channels = nil, told.Frame.Width/2*3, 2
	all := map[string]*replays.Replay{
		"vast":    staged.Wander(t, "F(gem & F door)", "testdata/vast.toml", envs.Pixels, 1),
		"told":    told,
		"written": wilds("testdata/errand.toml"),
		"paper":   staged.Paper(t),
		"wilds":   wilds("paper2"),
		"30":      staged.Wander(t, "F(a & F(b & F(c & F d))) & F(e & F(f & F(g & F(h & F i))))", "letters", envs.Pixels, 1),
		"120":     staged.Wander(t, "F(a & F(b & F(c & F d))) & F(e & F(f & F g)) & F(h & F(i & F(j & F(k & F l))))", "letters", envs.Pixels, 1),
		"office":  staged.Wander(t, "F(mail & F(coffee & F(a & F(c & F office))))", "office", envs.Pixels, 1),
		"cyclic":  staged.Wander(t, "F(gem & X(door & X(gem & X lava)))", "wilds", envs.Coords, 2),
		"oracle":  eachStep(wilds("paper6"), func(s *replays.Step) { s.Grounding, s.Belief = nil, nil }),
		"learned": eachStep(learned, func(s *replays.Step) { s.Grounding, s.Belief = []float64{0.7, 0.3}, []float64{0.2, 0.5, 0.3} }),
		"outside": outside(),
	}
	maps.Copy(all, staged.Unusual(t))
	return all
}

// outside is an environment with no map and no truth, grey frames, 18 actions and 64 symbols with long names.
func outside() *replays.Replay {
	m := &automaton.Machine{Outcomes: []automaton.Outcome{automaton.Running, automaton.Success}, Rewards: make([]float64, 128)}
	step := replays.Step{Symbol: envs.Unknown, State: envs.Unknown, Action: 17, Reward: -1234567.8, Value: new(-0.000123), Belief: []float64{1, 0}}
	r := &replays.Replay{Setting: replays.Setting{Agent: "nrm", World: strings.Repeat("exec:python3 env.py ", 9), Frame: replays.Shape{Height: 8, Width: 32, Channels: 1}}}
	for s := range 64 {
		m.Symbols, m.Next = append(m.Symbols, fmt.Sprint(s, " a symbol with a very long name")), append(m.Next, int32(s%2))
		step.Grounding = append(step.Grounding, float64(s)/2016)
	}
	m.Next = append(m.Next, slices.Repeat([]int32{1}, 64)...)
	for a := range 18 {
		r.Actions, step.Policy = append(r.Actions, fmt.Sprint("action ", a)), append(step.Policy, 1.0/18)
	}
	frame := make([]byte, 256)
	for i := range frame {
		frame[i] = byte(i)
	}
	r.Tasks = []replays.Task{{Name: strings.Repeat("long", 60), Formula: strings.Repeat("F something & ", 40), Machine: m}}
	r.Episodes = []*replays.Episode{{Outcome: replays.Timeout, Frames: [][]byte{frame}, Steps: slices.Repeat([]replays.Step{step}, 1001)}}
	return r
}

type writing struct {
	text string
	room rect
}

// texts draws a view and returns all that was written on it.
func texts(p *Painter, view View) (written []writing) {
	p.c.OnText = func(text string, room rect) { written = append(written, writing{text, room}) }
	p.Draw(view)
	return written
}

func TestNoTextOverlapsOrLeavesItsCard(t *testing.T) {
	if testing.Short() {
		t.Skip("draws hundreds of pictures")
	}
	for name, r := range scenes(t) {
		if err := r.Write(new(bytes.Buffer)); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		for _, size := range []image.Point{{MinWidth, MinHeight}, {Width, Height}, {1920, 1080}, {700, 1000}, {1600, 420}} {
			p, e := New(&r.Setting, size), r.Episodes[0]
			at := p.places
			cards := []rect{at.header, at.world, at.frame, at.symbols, at.policy, at.automaton, at.timeline}
			for _, step := range []int{0, e.Last() / 5, e.Last(), e.Last() / 2} {
				written := texts(p, View{e, step, 1000, 1000, &Controls{Hint: "0.25× · H for help"}})
				for i, a := range written {
					if !slices.ContainsFunc(cards, func(card rect) bool {
						return card.Contains(point{X: a.room.X, Y: a.room.Y}) && card.Contains(point{X: a.room.Right(), Y: a.room.Bottom()})
					}) {
						t.Errorf("%s at %v, step %d: %q is on no card", name, size, step, a.text)
					}
					for _, b := range written[:i] {
						if a.room.X < b.room.Right() && b.room.X < a.room.Right() && a.room.Y < b.room.Bottom() && b.room.Y < a.room.Bottom() {
							t.Errorf("%s at %v, step %d: %q overlaps %q", name, size, step, a.text, b.text)
						}
					}
				}
			}
			if *pictures != "" {
				var file bytes.Buffer
				_ = png.Encode(&file, p.c.Image)
				if err := os.WriteFile(filepath.Join(*pictures, fmt.Sprintf("%s-%d.png", name, size.X)), file.Bytes(), 0o666); err != nil {
					t.Fatal(err)
				}
			}
		}
	}
}

func TestSaysWhatHappened(t *testing.T) {
	all := scenes(t)
	for _, c := range []struct {
		scene string
		step  int
		want  string
	}{
		{"paper", 0, "Nothing is read before the first move"},
		{"paper", 1, "On empty, read as empty"},
		{"paper", 5, "On gem, but read as pickaxe"},
		{"paper", 5, "+33.3"},
		{"paper", 5, "66.7"},
		{"paper", 5, "61.2"},
		{"paper", 5, "Step 5 of 11"},
		{"paper", 5, "fill: belief · outline: true state"},
		{"30", 5, "of 30 states"},
		{"written", 0, "0 is searching"},
		{"written", 0, "lava −0.5"},
		{"oracle", 1, "Symbols"},
		{"learned", 1, "Learned automaton"},
		{"learned", 1, "s1 +50"},
		{"vast", 1, "of 150×90 cells"},
		{"told", 1, "84×56×2"},
		{"outside", 1, "of 64"},
		{"outside", 1, "action 17"},
		{"flat", 1, "staged agent in flatworld"},
		{"flat", 1, "magenta & red"},
		{"flat", 1, "blue & !green"},
		{"zones", 1, "−0.25"},
		{"mixed", 1, "a[1] = 2"},
		{"mixed", 1, "62%"},
		{"mixed", 1, "8×6×4 · 3 more"},
		{"mixed", 1, "−1"},
		{"mixed", 1, "tick (lap)"},
		{"mixed", 1, "laps"},
		{"floats", 1, "4×4×6 floats"},
		{"floats", 1, "judged at the horizon"},
	} {
		r := all[c.scene]
		written := texts(New(&r.Setting, image.Pt(Width, Height)), View{Episode: r.Episodes[0], Step: c.step})
		if !slices.ContainsFunc(written, func(w writing) bool { return strings.Contains(w.text, c.want) }) {
			t.Errorf("%s, step %d does not say %q", c.scene, c.step, c.want)
		}
	}
}

func TestBeliefFillsOneStateAndTruthOutlinesAnother(t *testing.T) {
	r := staged.Paper(t)
	p, e := New(&r.Setting, image.Pt(1920, 1200)), r.Episodes[0]
	written := texts(p, View{Episode: e, Step: 2})
	believed, actual := replays.Likeliest(e.Steps[2].Belief), e.Steps[2].State
	if believed == actual {
		t.Fatal("the staged agent should be in the wrong state")
	}
	for q := range r.Tasks[0].Machine.States() {
		label := written[slices.IndexFunc(written, func(w writing) bool { return w.text == fmt.Sprint(q) && p.places.automaton.Contains(w.room.Centre()) })].room
		zoom := label.H / strongText.Size
		colour := func(x float64) color.RGBA {
			at := p.c.Pixels(rect{X: label.Centre().X + x*zoom, Y: label.Centre().Y}).Min
			return p.c.Image.RGBAAt(at.X, at.Y)
		}
		if filled, outlined := colour(-9) == deepBlue, colour(-14.6) == white; filled != (q == believed) || outlined != (q == actual) {
			t.Errorf("state %d: filled %v, outlined %v; the belief is on %d and the truth is %d", q, filled, outlined, believed, actual)
		}
	}
}

func TestLargeAutomatonAlwaysShowsBeliefAndTruth(t *testing.T) {
	r := scenes(t)["120"]
	p, e := New(&r.Setting, image.Pt(MinWidth, MinHeight)), r.Episodes[0]
	for step := range e.Steps {
		written := texts(p, View{Episode: e, Step: step})
		for _, q := range []int{e.Steps[step].State, replays.Likeliest(e.Steps[step].Belief)} {
			if !slices.ContainsFunc(written, func(w writing) bool { return w.text == fmt.Sprint(q) && p.places.automaton.Contains(w.room.Centre()) }) {
				t.Fatalf("step %d does not show state %d", step, q)
			}
		}
	}
}

func TestLargeMapIsShownAroundTheAgent(t *testing.T) {
	for _, c := range []struct {
		columns, rows, agent int
		want                 image.Rectangle
	}{
		{60, 30, 0, image.Rect(0, 0, 60, 30)},
		{61, 30, 0, image.Rect(0, 0, 20, 10)},
		{100, 100, 50*100 + 50, image.Rect(40, 45, 60, 55)},
		{100, 100, 100*100 - 1, image.Rect(80, 90, 100, 100)},
		{200, 2, 100, image.Rect(90, 0, 110, 2)},
	} {
		if got := shownCells(&replays.Map{Columns: c.columns, Rows: c.rows}, c.agent, rect{W: 240, H: 120}); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestTimelineNamesSymbolsThatHaveNoIcon(t *testing.T) {
	r := staged.Paper(t)
	r.Map = nil
	p, names := New(&r.Setting, image.Pt(Width, Height)), []string{}
	for _, w := range texts(p, View{Episode: r.Episodes[0]}) {
		if p.places.timeline.Contains(w.room.Centre()) && slices.Contains(r.Symbols(), w.text) {
			names = append(names, w.text)
		}
	}
	if want := []string{"pickaxe", "gem", "door"}; !slices.Equal(names, want) {
		t.Errorf("got %v, want %v", names, want)
	}
}

func TestTrailLeavesByOneEdgeAndEntersByTheOther(t *testing.T) {
	steps := []replays.Step{{Cell: 3}, {Cell: 3}, {Cell: 5}, {Cell: 3}}
	got := trail(&replays.Map{Columns: 3, Rows: 3, Wrap: true}, steps)
	if want := []halfMove{{3, -1, 0}, {5, 1, 0}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// BenchmarkDraw times whole frames, stepping through an episode. At 60 frames a second each has 16.7 ms.
func BenchmarkDraw(b *testing.B) {
	all := scenes(b)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		for _, size := range []image.Point{{Width, Height}, {1920, 1080}, {3840, 2160}} {
			b.Run(fmt.Sprintf("%s/%dx%d", name, size.X, size.Y), func(b *testing.B) {
				r := all[name]
				p, e := New(&r.Setting, size), r.Episodes[0]
				for i := 0; b.Loop(); i++ {
					p.Draw(View{Episode: e, Step: 7 * i % len(e.Steps), Controls: &Controls{}})
				}
				b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "frames/s")
			})
		}
	}
}

// BenchmarkFirstDraw times the frame after a resize, which has no glyph or layout to reuse.
func BenchmarkFirstDraw(b *testing.B) {
	all := scenes(b)
	for _, name := range []string{"wilds", "120"} {
		b.Run(name, func(b *testing.B) {
			for r := all[name]; b.Loop(); {
				New(&r.Setting, image.Pt(1920, 1080)).Draw(View{Episode: r.Episodes[0], Step: 10})
			}
		})
	}
}
