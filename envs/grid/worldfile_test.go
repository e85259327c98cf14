package grid

import (
	"bytes"
	"encoding/json"
	"errors"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/textfile"
)

// The office is checked against its usual description, in which y grows upwards.
func TestOfficeMap(t *testing.T) {
	w := builtin("office")
	e := w.NewWalk(0)
	items := map[[2]int]string{
		{1, 1}: "a", {1, 7}: "b", {10, 7}: "c", {10, 1}: "d", {7, 4}: "mail", {8, 2}: "coffee", {3, 6}: "coffee", {4, 4}: "office",
		{4, 1}: "plant", {7, 1}: "plant", {4, 7}: "plant", {7, 7}: "plant", {1, 4}: "plant", {10, 4}: "plant",
	}
	if x, y := e.Agent(); x != 2 || 8-y != 1 {
		t.Errorf("starts at %d,%d", x, 8-y)
	}
	for x := range 12 {
		for y := range 9 {
			if got := strings.TrimSuffix(w.symbols[e.At(x, 8-y)], "empty"); got != items[[2]int{x, y}] {
				t.Errorf("%d,%d holds %q", x, y, got)
			}
			wallRight := x%3 == 2 && x < 11 && y != 1 && y != 7
			wallUp := y == 5 && x%3 != 1 || y == 2 && x != 1 && x != 10
			if w.ThinWall(x, 8-y, right) != wallRight || w.ThinWall(x, 8-y, up) != wallUp {
				t.Errorf("%d,%d: want walls right %v, up %v", x, y, wallRight, wallUp)
			}
		}
	}
}

func TestLegendKeepsItsOrder(t *testing.T) {
	for _, legend := range []string{
		"[legend]\nz = 'zebra'\n'🍎' = 'apple'\n',' = 'empty'\nZ = 'zebra'\nm = 'mole'",
		"legend = {z = 'zebra', '🍎' = 'apple', m = 'mole'}",
		"legend.z = 'zebra'\nlegend.\"🍎\" = 'apple'\nlegend.m = 'mole'",
		"[Legend]\nz = 'zebra'\n'🍎' = 'apple'\nm = 'mole'",
	} {
		w := must(Parse("test", "grid = '@z🍎m'\n"+legend))
		if got := walk(w.NewWalk(0), "rrr"); got != "zam" || !slices.Equal(w.Symbols(), []string{"zebra", "apple", "mole", "empty"}) {
			t.Errorf("%s: symbols %v, read %s", legend, w.Symbols(), got)
		}
	}
}

func TestBadWorldFiles(t *testing.T) {
	const legend = "\n[legend]\na = 'a'"
	for _, c := range []struct{ text, want string }{
		{"", "no symbols"},
		{legend, "either as grid"},
		{"grid = '@a'\nsize = [2, 1]" + legend, "either as grid"},
		{"grid = '@a'\nhorizn = 5" + legend, `test:2: unknown key "horizn": did you mean "horizon"?`},
		{"grid = '@a'\nhorizon = 0" + legend, "horizon is 0"},
		{"grid = '@a'\nhorizon = 'long'" + legend, "test:2:11: this string should be a whole number"},
		{"grid = \"@a\\n.x\"" + legend, `grid line 2: 'x' in column 2 is not in the legend`},
		{"grid = \"@a\\n...\"" + legend, "grid line 2: it has 3 cells, and the first row has 2"},
		{"grid = \"@ a\\n -\\n. .\"" + legend, "grid line 2: the thin wall in column 2 lines up with no cell"},
		{"grid = \"@ a .\\n-  -\\n. . .\"" + legend, "grid line 2: the thin wall in column 4 lines up with no cell"},
		{"grid = \"-\\n -\\n@a\"" + legend, "grid line 2: only one line of thin walls"},
		{"grid = \"###\\n@ a\"" + legend, "a space is no cell"},
		{legend + "\ngrid = '@a'", "grid is inside [legend]: move it above"},
		{"size = [2, 2]" + legend + "\n[place]\na = 1\nhorizon = 2", "horizon is inside [place]"},
		{"grid = '@a'\nlooks = {a = 'gem'}" + legend, `test:2:14: this string should be a list such as ["a", "b"]`},
		{"size = 5" + legend, "this integer should be a list such as [1, 2]"},
		{"grid = ['@a']" + legend, "this array should be text in quotes"},
		{"grid = '@a'\nlegend = ['a']", "this array should be a table"},
		{"grid = '--'" + legend, "no cells"},
		{"grid = 'a#'" + legend, "no cell to start on"},
		{"size = [3]" + legend, "must be [width, height]"},
		{"size = [3, -1]" + legend, "height is -1"},
		{"grid = '@a'\n[legend]\napple = 'a'", `key "apple" is not one character`},
		{"grid = '@a'\n[legend]\n'#' = 'a'", "fixed meaning"},
		{"grid = '@a'\n[legend]\na = ''", "cannot name a symbol"},
		{"grid = '@a'\nslip = 10" + legend, "slip is 10, and must be from 0 to 1"},
		{"grid = '@a'\nnoise = nan" + legend, "noise is NaN"},
		{"grid = '@a'\nview = 'centre'" + legend, `did you mean "centred"?`},
		{"grid = '@a'\nview = 'centred'\nwindow = 4" + legend, "must be odd"},
		{"grid = '@a'\nwindow = 3" + legend, `window needs view = "centred"`},
		{"grid = '@a'\ncell = 1" + legend, "cell is 1"},
		{"grid = '@a'\nconsumed = ['empty']" + legend, `consumed: unknown symbol "empty"`},
		{"size = [2, 2]\nplace = {a = 4}" + legend, "more than the 3 empty cells"},
		{"size = [2, 2]\nplace = {a = -1}" + legend, "must not be negative"},
		{"size = [2, 2]\nplace = {gem = 1}" + legend, `place: unknown symbol "gem"`},
		{"grid = '@a'\nlooks = {gem = ['gem']}" + legend, `looks: unknown symbol "gem"`},
		{"grid = '@a'\nlooks = {a = []}" + legend, "the number for a is 0"},
		{"grid = '@a'\nlooks = {a = ['rubi']}" + legend, `did you mean "ruby"?`},
		{"grid = '@a'\nlooks = {a = ['absent.png']}" + legend, "absent.png"},
		{"grid = '@a'\nlooks = {'@' = ['lava']}" + legend, "would hide the item under it"},
	} {
		_, err := Parse("test", c.text)
		wantError(t, err, c.want)
	}
	for _, text := range []string{"size = [100000, 100000]", "grid = '@a'\nhorizon = 999999999", "size = [500, 500]\ncell = 64", "grid = '@" + strings.Repeat("a", 600) + "'"} {
		if _, err := Parse("test", text+legend); !errors.Is(err, automaton.ErrLimit) {
			t.Errorf("%.40s: got %v, want a limit", text, err)
		}
	}
}

func TestThinWallIsBelowTheCellThatAnEditorShowsAboveIt(t *testing.T) {
	for _, grid := range []string{"@ . a .\n    -\n....", "@\t.\ta\t.\n\t\t-\n....", "@🍎🍎a\n   --\n....", "@.a.\n+ -+\n...."} {
		w := must(Parse("test", "grid = '''\n"+grid+"'''\nlegend = {a = 'a', '🍎' = 'apple'}"))
		for x := range 4 {
			if w.ThinWall(x, 0, down) != (x == 2) {
				t.Errorf("%q: a wall below cell %d is %v", grid, x, x != 2)
			}
		}
	}
}

func TestWarnings(t *testing.T) {
	for _, name := range builtinNames {
		if got := builtin(name).Warnings(); got != nil {
			t.Errorf("%s: %q", name, got)
		}
	}
	for _, c := range []struct{ grid, keys, want string }{
		{"@ab", "place = {c = 0}", "c is never on the map"},
		{"@abc", "looks = {a = ['gem', 'ruby'], c = ['key', 'ruby']}", "a and c can look the same"},
		{"@abc", "looks = {b = ['empty']}", "b and empty can look the same"},
	} {
		if got := testWorld(c.grid, c.keys).Warnings(); len(got) != 1 || !strings.HasPrefix(got[0], c.want) {
			t.Errorf("%s: got %q, want %q", c.keys, got, c.want)
		}
	}
}

func TestSymbolMayShareTheNameOfAKey(t *testing.T) {
	w := must(Parse("test", "size = [2, 2]\n[legend]\nw = 'window'\n[place]\nwindow = 3"))
	if len(w.placed) != 3 {
		t.Errorf("placed %v", w.placed)
	}
}

func TestStoredWorldNeedsNoFiles(t *testing.T) {
	folder := t.TempDir()
	picture := image.NewNRGBA(image.Rect(0, 0, 50, 50))
	draw.Draw(picture, picture.Rect, image.NewUniform(color.NRGBA{10, 200, 30, 255}), image.Point{}, draw.Src)
	var file bytes.Buffer
	text := "size = [3, 3]\r\nnoise = 0.05\r\nslip = 0.2\r\n[legend]\r\na = 'a'\r\nz = 'zebra'\r\n[place]\r\na = 3\r\nzebra = 1\r\n[looks]\r\na = ['own.png', 'gem']\r\n"
	path := filepath.Join(folder, "world.toml")
	if err := errors.Join(png.Encode(&file, picture), os.WriteFile(filepath.Join(folder, "own.png"), file.Bytes(), 0o600), os.WriteFile(path, []byte("\ufeff"+text), 0o600)); err != nil {
		t.Fatal(err)
	}
	w := must(Parse(path, must(textfile.Read(path))))
	if got := w.Icon("a").RGBAAt(3, 3); got != (color.RGBA{10, 200, 30, 255}) {
		t.Errorf("the sprite is drawn as %v", got)
	}
	stored, read := must(json.Marshal(w)), new(World)
	if err := errors.Join(os.RemoveAll(folder), json.Unmarshal(stored, read)); err != nil {
		t.Fatal(err)
	}
	a, b := w.NewWalk(7), read.NewWalk(7)
	if walk(a, "drrulld") != walk(b, "drrulld") || !bytes.Equal(observation(a), observation(b)) || read.Name() != path {
		t.Error("the stored world plays differently")
	}
	for _, c := range [][3]string{{`"version":1`, `"version":2`, "format version 2"}, {`"cell":16`, `"cell":8`, "size of a cell"}, {`"sprites"`, `"x"`, "lists of sprites"}} {
		wantError(t, json.Unmarshal(bytes.Replace(stored, []byte(c[0]), []byte(c[1]), 1), new(World)), c[2])
	}
}

// exercise uses a world in each way, so that a fuzzer finds any that panics.
func exercise(w *World) {
	if len(w.fixed)*w.Cell() > 1000 || w.def.Window > 30 {
		return
	}
	e := w.NewWalk(1)
	walk(e, "drul")
	w.Probe(0, 0, func(e *Walk) { _, _ = observation(e), coordsOf(e) })
	NewPlanner(w, []*automaton.Machine{automaton.Blank(w.symbols)}, w.numbersIn(w.symbols)).Fewest(0, 0)
}

func FuzzParseWorld(f *testing.F) {
	for _, name := range builtinNames {
		f.Add(must(textfile.Read(builtinPath(name))))
	}
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(strings.ToLower(text), "png") {
			t.Skip("would open a file")
		}
		if w, err := Parse("fuzz", text); err == nil {
			exercise(w)
			if err := json.Unmarshal(must(json.Marshal(w)), new(World)); err != nil {
				t.Error(err)
			}
		}
	})
}

func FuzzStoredWorld(f *testing.F) {
	f.Add(must(json.Marshal(testWorld("@a|.\n-\n.#b", "cell = 3\nplace = {c = 1}"))))
	f.Fuzz(func(_ *testing.T, data []byte) {
		if w := new(World); w.UnmarshalJSON(data) == nil {
			exercise(w)
		}
	})
}
