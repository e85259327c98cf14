package run

import (
	"bytes"
	"image"
	"image/png"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/image/bmp"
	"golang.org/x/image/draw"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/envs/spaces"
	"github.com/nrm/nrm/internal/npy"
)

func TestLabelledImagesReadBackToTheByte(t *testing.T) {
	for _, spec := range []envs.Spec{{Height: 4, Width: 6, Channels: 3}, {Height: 4, Width: 6, Channels: 1}, {Height: 1, Width: 1, Channels: 9}, {Height: 4, Width: 6, Channels: 5}, {Height: 4, Width: 6, Channels: 12}} {
		dir, label := t.TempDir(), agents.Label{Symbol: "gem", Obs: make([]byte, spec.Size())}
		for i := range label.Obs {
			label.Obs[i] = byte(rand.New(rand.NewPCG(1, uint64(i))).Uint32())
		}
		if err := writeLabels(dir, spec, []agents.Label{label, {Symbol: "../outside", Obs: label.Obs}}); err != nil {
			t.Fatal(err)
		}
		// An enlarged copy is the same frame, and what a file manager leaves behind is no label.
		frame, file := spec.Image(label.Obs), bytes.Buffer{}
		large := image.NewNRGBA(image.Rectangle{Max: frame.Bounds().Max.Mul(3)})
		draw.NearestNeighbor.Scale(large, large.Bounds(), frame, frame.Bounds(), draw.Src, nil)
		if err := png.Encode(&file, large); err != nil {
			t.Fatal(err)
		}
		for name, data := range map[string][]byte{"gem/Large.PNG": file.Bytes(), "gem/._1.png": nil, "gem/Thumbs.db": nil, "notes.txt": nil} {
			if err := os.WriteFile(filepath.Join(dir, name), data, 0o666); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := ReadLabels(dir, spec, []string{"gem", "empty"}); err != nil || !reflect.DeepEqual(got, []agents.Label{label, label}) {
			t.Errorf("%+v: got %v, %v", spec, got, err)
		}
		if _, err := os.Stat(filepath.Join(dir, "../outside")); err == nil {
			t.Error("a symbol's name led out of the folder")
		}
	}
}

func TestLabelsWithFloatsAreRawFiles(t *testing.T) {
	spec, symbols, dir := envs.Spec{Height: 1, Width: 2, Channels: 1, Floats: 1}, []string{"a+b", "empty"}, t.TempDir()
	label := agents.Label{Symbol: "b+a", Obs: []byte{7, 8, 0, 0, 0x80, 0x3f}}
	check(t, writeLabels(dir, spec, []agents.Label{label}))
	if got, err := ReadLabels(dir, spec, symbols); err != nil || !reflect.DeepEqual(got, []agents.Label{{Symbol: "a+b", Obs: label.Obs}}) {
		t.Errorf("got %v, %v", got, err)
	}
	for _, c := range []struct{ name, data, want string }{
		{"2.png", "", "a label is a .bin file"},
		{"2.bin", "1234567890", "has 10 bytes"},
		{"2.bin", "ab\x00\x00\xc0\x7f", "NaN"},
	} {
		path := filepath.Join(dir, "b+a", c.name)
		check(t, os.WriteFile(path, []byte(c.data), 0o666))
		if _, err := ReadLabels(dir, spec, symbols); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.name, err, c.want)
		}
		check(t, os.Remove(path))
	}
}

func TestNoLabelIsSkippedInSilence(t *testing.T) {
	spec := envs.Spec{Height: 1, Width: 2, Channels: 3}
	label := agents.Label{Symbol: "gem", Obs: []byte{1, 2, 3, 4, 5, 6}}
	var file bytes.Buffer
	check(t, bmp.Encode(&file, spec.Image(label.Obs)))
	for name, want := range map[string]string{
		"gem/a.BMP": "", "gem/monday/early/a.bmp": "",
		"gem/a.heic": "is not named as an image", "a.bmp": "has no symbol", "jem/a.bmp": `did you mean "gem"`,
	} {
		dir := t.TempDir()
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
		check(t, os.WriteFile(filepath.Join(dir, name), file.Bytes(), 0o666))
		got, err := ReadLabels(dir, spec, []string{"gem"})
		if want == "" && !reflect.DeepEqual(got, []agents.Label{label}) || want != "" && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s gave %v, %v", name, got, err)
		}
	}
}

func TestLabelsMayHoldTheEnvironmentsOwnValues(t *testing.T) {
	conversion, _, err := spaces.Parse(`{"observations": {"type": "Box", "low": 0, "high": 10, "shape": [2, 4], "dtype": "uint8"},
		"actions": {"type": "Discrete", "n": 2, "start": 0}, "options": {"shrink": 2}}`)
	check(t, err)
	spec, own, want := envs.Spec{}.WithConversion(conversion), []byte{2, 9, 10, 9, 9, 9, 9, 9}, []byte{51, 255}
	var array, picture bytes.Buffer
	check(t, npy.New("", own, 2, 4).Write(&array))
	check(t, png.Encode(&picture, &image.Gray{Pix: own, Stride: 4, Rect: image.Rect(0, 0, 4, 2)}))
	for name, data := range map[string][]byte{"own.npy": array.Bytes(), "own.png": picture.Bytes(), "own.bin": {2, 10}, "converted.bin": want} {
		dir := t.TempDir()
		check(t, os.Mkdir(filepath.Join(dir, "gem"), 0o777))
		check(t, os.WriteFile(filepath.Join(dir, "gem", name), data, 0o666))
		if got, err := ReadLabels(dir, spec, []string{"gem"}); err != nil || !bytes.Equal(got[0].Obs, want) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}
