package replays_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"image"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/replays"
	"github.com/nrm/nrm/replays/internal/staged"
	"github.com/nrm/nrm/replays/picture"
)

func written(t testing.TB, r *replays.Replay) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := r.Write(&file); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func pack(text string) []byte {
	var file bytes.Buffer
	w, _ := gzip.NewWriterLevel(&file, gzip.BestSpeed)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return file.Bytes()
}

func TestReadGivesBackWhatWasWritten(t *testing.T) {
	for _, want := range []*replays.Replay{staged.Paper(t), staged.Wander(t, "paper2", "wilds", envs.Coords, 1<<63+1)} {
		got, err := replays.Read(bytes.NewReader(written(t, want)))
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s comes back changed (%v)", want.World, err)
		}
	}
}

func TestUnusualEpisodesAreKeptExactly(t *testing.T) {
	all := staged.Unusual(t)
	for name, want := range all {
		if got, err := replays.Read(bytes.NewReader(written(t, want))); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s comes back changed (%v)", name, err)
		}
	}
	// No seed brings back its frames, so each must be there.
	mixed := all["mixed"]
	e := mixed.Episodes[0]
	if last := e.Steps[10]; len(e.Frames) != 11 || last.Laps != 3 || e.Outcome != replays.Success || mixed.World != "an outside environment" ||
		!slices.Equal(e.Steps[9].Control, []float32{1, 2}) || !slices.Equal(mixed.Frame.Spec().Values(e.Frames[last.Frame]), []float32{8, 8, 8}) {
		t.Errorf("got %+v", e)
	}
	if flat := all["flat"]; *flat.Picture != (replays.Size{Height: 96, Width: 96}) || flat.Actions[4] != "W" || flat.Episodes[0].Outcome != replays.Failure {
		t.Errorf("got %+v", flat.Setting)
	}
}

func TestRecordedMapAndFramesAreTheWorlds(t *testing.T) {
	for world, task := range map[string]string{"wilds": "paper2", "office": "F(a & F(b & F c))", "shapes": "shapes"} {
		r := staged.Wander(t, task, world, envs.Pixels, 5)
		_, game := staged.Game(t, task, world, envs.Pixels)
		e, m, live := r.Episodes[0], r.Map, game.Start(0, 5)
		obs := make([]byte, game.Spec().Size())
		for step := range min(len(e.Steps), 60) {
			live.Observe(obs)
			if x, y := live.Agent(); !bytes.Equal(obs, e.Frames[e.Steps[step].Frame]) || e.Steps[step].Cell != y*m.Columns+x {
				t.Fatalf("%s, step %d: the frame or the cell differs", world, step)
			}
			board, whole := e.Board(m, step), live.Picture()
			for y := range m.Rows * m.Tile {
				for x := range m.Columns * m.Tile {
					got := e.Tiles[board[y/m.Tile*m.Columns+x/m.Tile]][3*(y%m.Tile*m.Tile+x%m.Tile):][:3]
					if !bytes.Equal(got, whole.Pix[whole.PixOffset(x, y):][:3]) {
						t.Fatalf("%s, step %d: the map differs at %d, %d", world, step, x, y)
					}
				}
			}
			if step < e.Last() {
				live.Step(e.Steps[step].Action)
			}
		}
	}
}

func TestEveryCutAndFlipIsRefused(t *testing.T) {
	file := pack(tiny)
	for size := 1; size < len(file); size++ {
		if _, err := replays.Read(bytes.NewReader(file[:size])); err == nil || !strings.Contains(err.Error(), "cut short") {
			t.Fatalf("cut to %d bytes: %v", size, err)
		}
	}
	want, err := replays.Read(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	for i := range file {
		flipped := slices.Clone(file)
		flipped[i] ^= 0x10
		// Some bytes of a gzip header, such as its date, mean nothing.
		if got, err := replays.Read(bytes.NewReader(flipped)); err == nil && !reflect.DeepEqual(got, want) {
			t.Fatalf("a flip in byte %d gives another replay", i)
		}
	}
}

// tiny is a whole replay of format version 1, written out by hand.
const tiny = `{"format":"nrm-replay","version":1,"agent":"nrm","world":"row",
"tasks":[{"name":"F a","formula":"F a","machine":{"symbols":["a","empty"],"next":[1,0,1,1],"rewards":[100,0,0,0],"outcomes":[0,1],"potentials":[0,100]}}],
"actions":["stay","go"],"frame":{"height":1,"width":2,"channels":1},"map":{"columns":2,"rows":1,"tile":1,"icons":{"a":"/wAA"}},
"episodes":[{"task":0,"seed":"7","outcome":"success","frames":["/wA=","AP8="],"tiles":["////","/wAA"],"steps":[
{"frame":0,"paint":[[0,0],[1,1]],"symbol":-1,"state":0,"belief":[1,0],"policy":[0.25,0.75],"action":1,"value":90},
{"frame":1,"cell":1,"paint":[[0,1],[1,0]],"symbol":0,"state":1,"reward":100,"grounding":[0.4,0.6],"belief":[0.6,0.4],"action":-1}]}]}`

// tinyChoices and tinyControls have what version 2 added.
const tinyChoices = `{"format":"nrm-replay","version":2,"agent":"nrm","world":"row",
"tasks":[{"machine":{"symbols":["a","empty"],"next":[1,0,1,1],"rewards":[100,0,0,0],"outcomes":[0,1]}}],
"actions":["x","y"],"choices":[1,3],"frame":{"height":0,"width":0,"channels":0,"floats":1},"picture":{"height":1,"width":1},
"episodes":[{"task":0,"seed":"7","outcome":"success","frames":["AACAPw=="],"pictures":["/wAA"],"steps":[
{"frame":0,"symbol":-1,"state":0,"policy":[1,0,0.25,0.75],"action":-1,"control":[0,2]},{"frame":0,"symbol":0,"state":1,"laps":1,"action":-1}]}]}`

var tinyControls = strings.NewReplacer(`"choices":[1,3]`, `"continuous":true`, `"height":0,"width":0,"channels":0,"floats":1`, `"height":1,"width":1,"channels":1,"float_array":true`).Replace(tinyChoices)

func TestErrorsNameTheCause(t *testing.T) {
	edit := func(old, with string) []byte { return pack(strings.Replace(tiny, old, with, 1)) }
	for want, file := range map[string][]byte{
		"choice 1 is 3, outside 0 to 2":                          pack(strings.Replace(tinyChoices, `[0,2]`, `[0,3]`, 1)),
		"an observation holds the value NaN":                     pack(strings.Replace(tinyChoices, `AACAPw==`, `AADAfw==`, 1)),
		"pictures has length 0, not 1":                           pack(strings.Replace(tinyChoices, `["/wAA"]`, `[]`, 1)),
		"policy has length 3, not 4":                             pack(strings.Replace(tinyControls, `[1,0,0.25,`, `[1,0,`, 1)),
		"the file is empty":                                      nil,
		"not a replay: it does not start":                        []byte("GIF89a and so on"),
		"not a replay: it holds no JSON":                         pack("a tarball"),
		"format version 3, and this nrm reads up to version 2":   edit(`"version":1,"agent":"nrm"`, `"agent":[],"version":3`),
		"corrupt: json: cannot unmarshal":                        edit(`"agent":"nrm"`, `"agent":[]`),
		"task 1: a machine has a transition to no state":         edit(`[1,0,1,1]`, `[2,0,1,1]`),
		"task 1: a machine's tables differ in size":              edit(`[100,0,0,0]`, `[100]`),
		"a side of the frame or map is 0":                        edit(`"width":2`, `"width":0`),
		"the icon of a has length 0":                             edit(`"a":"/wAA"`, `"a":""`),
		"episode 1: it has no steps":                             edit(`"episodes":[`, `"episodes":[null,`),
		`episode 1: unknown outcome "won"`:                       edit(`success`, `won`),
		"episode 1: a frame has length 3, not 2":                 edit(`/wA=`, `/wAA`),
		"episode 1: the first step's paint has length 1":         edit(`[[0,0],[1,1]]`, `[[0,0]]`),
		"episode 1: step 1: cell is 2":                           edit(`"cell":1`, `"cell":2`),
		"episode 1: step 1: a painted tile is 9":                 edit(`[1,0]],`, `[1,9]],`),
		"episode 1: step 1: belief has length 1, not 2":          edit(`[0.6,0.4]`, `[1]`),
		"episode 1: step 1: grounding holds 4, which is no prob": edit(`[0.4,0.6]`, `[4,0.6]`),
	} {
		if _, err := replays.Read(bytes.NewReader(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestFileThatUnpacksTooFarIsRefused(t *testing.T) {
	if testing.Short() {
		t.Skip("unpacks 256 MiB")
	}
	bomb := bytes.Repeat(pack(strings.Repeat(" ", 1<<20)), replays.MaxBytes>>20+1) // gzip files may be joined
	if _, err := replays.Read(bytes.NewReader(bomb)); !errors.Is(err, automaton.ErrLimit) {
		t.Errorf("got %v", err)
	}
}

func TestRewindIsAsIfTheMovesWereNeverMade(t *testing.T) {
	_, game := staged.Game(t, "paper2", "wilds", envs.Pixels)
	want, got := replays.NewWalk(game, 0, 4), replays.NewWalk(game, 0, 4)
	want.Move(envs.Up)
	for _, action := range []int{envs.Up, envs.Left, envs.Left} {
		got.Move(action)
	}
	if got.Rewind(1); !reflect.DeepEqual(got.Episode(), want.Episode()) {
		t.Error("the episodes differ")
	}
}

// drawIfRead demands that whatever is read can be drawn, and reports whether the text was.
func drawIfRead(text string) bool {
	r, err := replays.Read(bytes.NewReader(pack(text)))
	if err != nil {
		return false
	}
	painter := picture.New(&r.Setting, image.Pt(picture.MinWidth, picture.MinHeight))
	for _, e := range r.Episodes {
		for step := range e.Steps {
			painter.Draw(picture.View{Episode: e, Step: step})
		}
	}
	return true
}

func TestNoWrongNumberCausesAPanic(t *testing.T) {
	for _, text := range []string{tiny, tinyChoices, tinyControls} {
		drawn := 0
		for _, at := range regexp.MustCompile(`-?[0-9.]+`).FindAllStringIndex(text, -1) {
			for _, number := range []string{"-1", "2", "4294967296", "1e308"} {
				if drawIfRead(text[:at[0]] + number + text[at[1]:]) {
					drawn++
				}
			}
		}
		if drawn == 0 {
			t.Error("every file was refused, though a reward may be any number")
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(tiny)
	f.Add(tinyChoices)
	f.Add(tinyControls)
	f.Fuzz(func(_ *testing.T, text string) { drawIfRead(text) })
}
