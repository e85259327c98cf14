package envs_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"image"
	"image/color"
	"image/png"
	"slices"
	"strings"
	"testing"

	. "github.com/nrm/nrm/envs"
	. "github.com/nrm/nrm/envs/internal/envtest"
)

func withData(w *World, dir string) *World { return Must(WithData(w, dir)).(*World) }

func TestDigitsShowOnlyTheSplitOfTheirSeed(t *testing.T) {
	const side, width = 28, 196
	g := idleGame(withData(Must(LoadWorld("digits")), Folder(t, Digits())), Pixels)
	obs, seen := make([]byte, g.Spec().Size()), map[[3]byte]bool{}
	// check reads the images' own marks off the frame, and returns the class under the agent.
	check := func(heldOut byte) (under int) {
		var classes []byte
		for cell := range 49 {
			if mark := [3]byte(obs[cell/7*side*width+cell%7*side:]); mark[0] > 0 {
				if classes, seen[mark] = append(classes, mark[0]), true; mark[1] != heldOut {
					t.Fatalf("an image of split %d is shown in split %d", mark[1], heldOut)
				}
			}
		}
		if slices.Sort(classes); !bytes.Equal(classes, []byte{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}) || obs[(4*side-1)*(width+1)] != 255 {
			t.Fatalf("the frame has the classes %v, or no agent", classes)
		}
		return (int(obs[3*side*(width+1)]) + 10) % 11
	}
	for i := range uint64(60) {
		heldOut, seed := byte(i%2), i|i%2*HeldOut
		e := g.Start(0, seed)
		for step := range 12 {
			e.Step(step / 4)
			if e.Observe(obs); check(heldOut) != e.Truth().Symbol {
				t.Fatalf("the agent's cell does not show symbol %d", e.Truth().Symbol)
			}
		}
		if symbol := int(i % 11); !g.Probe(symbol, seed, obs) || check(heldOut) != symbol {
			t.Fatalf("a probe does not show symbol %d", symbol)
		}
	}
	if len(seen) != 60 {
		t.Errorf("%d of the 60 images were shown", len(seen))
	}
}

func TestAStoredWorldKeepsADigestAndNoImage(t *testing.T) {
	files := Digits()
	dir := Folder(t, files)
	w, stored := withData(Must(LoadWorld("digits")), dir), new(World)
	if err := json.Unmarshal(Must(json.Marshal(w)), stored); err != nil {
		t.Fatal(err)
	}
	if _, err := NewGame(stored, Machines("F one", w.Symbols()), Pixels); !errors.Is(err, ErrNoData) || !strings.Contains(err.Error(), "MNIST") {
		t.Errorf("got %v", err)
	}
	_, want, _ := w.Preview(3)
	_, got, _ := withData(stored, dir).Preview(3)
	files["t10k-images-idx3-ubyte"][99]++
	if !bytes.Equal(got.Pix, want.Pix) || stored.DataDigest() != w.DataDigest() || withData(stored, Folder(t, files)).DataDigest() == w.DataDigest() {
		t.Error("the same data gave other frames, or other data the same digest")
	}
}

func TestLooksNameClasses(t *testing.T) {
	files := map[string][]byte{}
	for class, grey := range map[string]uint8{"ant": 10, "b": 20, "cat": 30} {
		var file bytes.Buffer
		picture := image.NewGray(image.Rect(0, 0, 1, 1))
		picture.SetGray(0, 0, color.Gray{grey})
		if err := png.Encode(&file, picture); err != nil {
			t.Fatal(err)
		}
		files[class+"/1.png"], files[class+"/2.png"] = file.Bytes(), file.Bytes()
	}
	dir := Folder(t, files)
	// By a class's name, by the symbol's own, and by place. The floor is in colour, so the frame is.
	w := withData(testWorld("@abc", "looks = {a = ['data:cat'], b = ['data:0'], c = ['data:0']}"), dir)
	for symbol, want := range map[string]uint8{"a": 30, "b": 20, "c": 10} {
		if got := w.Icon(symbol).RGBAAt(5, 5); got != (color.RGBA{want, want, want, 255}) || w.Channels() != 3 {
			t.Errorf("%s looks %v, in %d channels", symbol, got, w.Channels())
		}
	}
	_, err := WithData(testWorld("@abc", "looks = {a = ['data:cot']}"), dir)
	WantError(t, err, `the look of a: unknown class "cot"`)
	_, err = WithData(testWorld("@abc", ""), dir)
	WantError(t, err, "takes no look from a data set")
	delete(files, "cat/1.png")
	_, err = WithData(w, Folder(t, files))
	WantError(t, err, "the class cat needs an image to train on and another to hold out")
	for looks, want := range map[string]string{"a = ['data:1', 'gem']": "mixes", "'@' = ['data:1']": "transparent", "b = ['data:1']": "a+b needs a look of its own"} {
		_, err := ParseWorld("test", "grid = '@ax'\nlegend = {a = 'a', x = 'a+b'}\nlooks = {"+looks+"}")
		WantError(t, err, want)
	}
}

func BenchmarkLetterWorldAndDigits(b *testing.B) {
	for _, w := range []*World{Must(LoadWorld("letterworld")), withData(Must(LoadWorld("digits")), Folder(b, Digits()))} {
		b.Run(w.Name(), func(b *testing.B) { Benchmark(b, idleGame(w, Pixels), 32, true) })
	}
}
