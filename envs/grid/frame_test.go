package grid

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/nrm/nrm/internal/imagefile"
)

// centre returns the tile in the middle of a frame.
func centre(w *World, frame []byte) (t tile) {
	side, window := w.Cell(), w.def.Window
	for y := range side {
		t = append(t, frame[((window/2*side+y)*window+window/2)*side*rgb:][:side*rgb]...)
	}
	return t
}

// apart returns the Euclidean distance between two tiles, with full scale as 1.
func apart(a, b tile) float64 {
	sum := 0.0
	for i := range a {
		d := (float64(a[i]) - float64(b[i])) / 255
		sum += d * d
	}
	return math.Sqrt(sum)
}

func TestCentredFrameIsAWindowOnTheMap(t *testing.T) {
	for _, keys := range []string{"wrap = true", "wrap = false", "wrap = true\ncell = 5"} {
		w := testWorld("@a|.#.\n-\nb.c..\n.....\n....a\n..b..", "view = 'centred'\nwindow = 5\n"+keys)
		e, side := w.NewWalk(0), w.Cell()
		wall := imagefile.FromRGB(w.painter().tiles[0][w.wall()][0], side)
		for _, move := range "rdddrrl" {
			walk(e, string(move))
			whole, frame := e.Picture(), imagefile.FromRGB(observation(e), 5*side)
			agentX, agentY := e.Agent()
			for i := range 25 * side * side {
				x, y := i%(5*side), i/(5*side)
				mapX, mapY := x+(agentX-2)*side, y+(agentY-2)*side
				want := whole.RGBAAt((mapX+5*side)%(5*side), (mapY+5*side)%(5*side))
				if !w.Wraps() && (min(mapX, mapY) < 0 || max(mapX, mapY) >= 5*side) {
					want = wall.RGBAAt(x%side, y%side)
				}
				if frame.RGBAAt(x, y) != want {
					t.Fatalf("%s, step %d: pixel %d,%d differs from the map", keys, e.steps, x, y)
				}
			}
		}
	}
}

func TestFrameShowsTheConsumedItemThatItsStepRead(t *testing.T) {
	const view = "view = 'centred'\nwindow = 1\n"
	frameAfter := func(grid, keys, moves string) []byte {
		e := testWorld(grid, view+keys).NewWalk(0)
		walk(e, moves)
		return observation(e)
	}
	onItem, onFloor := frameAfter("@a", "", "r"), frameAfter("@.", "", "r")
	if bytes.Equal(onItem, onFloor) || !bytes.Equal(frameAfter("@a", "consumed = ['a']", "r"), onItem) || !bytes.Equal(frameAfter("@a", "consumed = ['a']", "rr"), onFloor) {
		t.Error("a consumed item must show on the step that reads it, and on no later one")
	}
}

// Two tiles at a distance of 1 are ten deviations of the noise of wilds apart.
func TestSymbolsDifferUnderTheAgent(t *testing.T) {
	var legend strings.Builder
	for i := range 64 {
		fmt.Fprintf(&legend, "'%c' = 'thing%d'\n", 'а'+i, i)
	}
	worlds := []*World{must(Parse("invented", "size = [5, 5]\n[legend]\nA = 'agent'\n"+legend.String()))}
	for _, name := range builtinNames {
		worlds = append(worlds, builtin(name))
	}
	for _, w := range worlds {
		under := w.newPainter().under
		for i := range w.symbols {
			for j := range i {
				if d := apart(under[i][0], under[j][0]); d < 1 {
					t.Errorf("%s: %s and %s are %.2f apart", w.Name(), w.symbols[i], w.symbols[j], d)
				}
			}
		}
	}
}

func TestOfficeFrameTellsTheCell(t *testing.T) {
	e, seen := builtin("office").NewWalk(0), map[string]bool{}
	for cell := range int32(12 * 9) {
		e.layout.agent = cell
		seen[string(observation(e))] = true
	}
	if len(seen) != 12*9 {
		t.Errorf("%d different frames", len(seen))
	}
}

func TestEveryLookIsUsed(t *testing.T) {
	g := testWorld("@a", "view = 'centred'\nwindow = 1\nlooks = {a = ['gem', 'ruby', 'emerald'], '@' = ['agent', 'plus']}")
	seen := map[string]bool{}
	for seed := range uint64(100) {
		e := g.NewWalk(seed)
		walk(e, "r")
		first := observation(e)
		if walk(e, "lr"); !bytes.Equal(first, observation(e)) {
			t.Fatal("a look changed within an episode")
		}
		seen[string(first)] = true
	}
	if len(seen) != 6 {
		t.Errorf("%d looks, want 6", len(seen))
	}
}

func TestNoiseIsFreshAndGaussian(t *testing.T) {
	const size, frames, sigma = 1000, 200, 25.5
	n := newNoise(0.1)
	var mean, variance, fourth, withLast, withNeighbour float64
	last := make([]float64, size)
	for step := range frames {
		frame := bytes.Repeat([]byte{128}, size)
		n.add(frame, newStream(1, forNoise, step))
		for i, value := range frame {
			z := (float64(value) - 128) / sigma
			mean, variance, fourth, withLast, withNeighbour = mean+z, variance+z*z, fourth+z*z*z*z, withLast+z*last[i], withNeighbour+z*last[(i+size-1)%size]
			last[i] = z
		}
	}
	for name, m := range map[string][2]float64{"mean": {mean, 0}, "variance": {variance, 1}, "kurtosis/3": {fourth / 3, 1}, "with the last frame": {withLast, 0}, "with the last byte": {withNeighbour, 0}} {
		if got := m[0] / (size * frames); math.Abs(got-m[1]) > 0.03 {
			t.Errorf("%s is %.3f, want %v", name, got, m[1])
		}
	}
	e := testWorld("@a", "noise = 0.1").NewWalk(0)
	before := observation(e)
	if walk(e, "l"); bytes.Equal(before, observation(e)) {
		t.Error("two frames of one cell have the same noise")
	}
}

func TestVectorNoiseGivesThePortableBytes(t *testing.T) {
	n, rng := newNoise(0.6), rand.NewChaCha8([32]byte{})
	for place := range 300 {
		var vector [noiseRun]byte
		_, _ = rng.Read(vector[:])
		portable, rise, fall := vector, (*[noiseRun]byte)(n.rise[place*99:]), (*[noiseRun]byte)(n.fall[place*99:])
		shiftRun(&vector, rise, fall)
		if shiftBytes(&portable, rise, fall); vector != portable {
			t.Fatal("they differ")
		}
	}
}

func probe(w *World, symbol int, seed uint64) (obs []byte, ok bool) {
	ok = w.Probe(symbol, seed, func(e *Walk) { obs = observation(e) })
	return obs, ok
}

func TestProbeShowsItsSymbol(t *testing.T) {
	for _, name := range []string{"wilds", "letters", "office", "craft"} {
		w := builtin(name)
		under := w.painter().under
		for symbol := range w.symbols {
			seen := map[string]bool{}
			for seed := range uint64(20) {
				obs, ok := probe(w, symbol, seed)
				var distances []float64
				for k := range w.symbols {
					distances = append(distances, apart(centre(w, obs), under[k][0]))
				}
				if nearest := slices.Index(distances, slices.Min(distances)); !ok || nearest != symbol {
					t.Fatalf("%s: a probe of %s shows %s (%v)", name, w.symbols[symbol], w.symbols[nearest], ok)
				}
				seen[string(obs)] = true
			}
			if w.Random() && len(seen) < 20 {
				t.Errorf("%s: probes of %s repeat", name, w.symbols[symbol])
			}
		}
	}
}

func TestProbesAreFramesOfRealPlay(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for range 30 {
		w := randomWorld(rng, false)
		w.def.Horizon = 1 + rng.IntN(4)
		played, readable := map[string]int{}, map[int]bool{}
		everyWalk(w.NewWalk(0), nil, func(e *Walk, trace []int) {
			symbol := trace[len(trace)-1]
			played[string(observation(e))], readable[symbol] = symbol, true
		})
		for seed := range 40 {
			symbol := seed % len(w.symbols)
			obs, ok := probe(w, symbol, uint64(seed))
			if read, real := played[string(obs)]; ok != readable[symbol] || ok && (!real || read != symbol) {
				t.Fatalf("%s%v: probe of %s: ok %v, a real frame %v", w.def.Grid, w.def.rules, w.symbols[symbol], ok, real)
			}
		}
	}
}
