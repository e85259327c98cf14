package dataset_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"log"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs/dataset"
	. "github.com/nrm/nrm/envs/internal/envtest"
)

const images, labels = "train-images-idx3-ubyte", "train-labels-idx1-ubyte"

func packed(data []byte) []byte {
	var file bytes.Buffer
	w := gzip.NewWriter(&file)
	_, _ = w.Write(data)
	_ = w.Close()
	return file.Bytes()
}

func plain(c color.Color) []byte {
	var file bytes.Buffer
	picture := image.NewNRGBA(image.Rect(0, 0, 5, 3))
	draw.Draw(picture, picture.Rect, image.NewUniform(c), image.Point{}, draw.Src)
	_ = png.Encode(&file, picture)
	return file.Bytes()
}

func Example() {
	dir, err := os.MkdirTemp("", "pictures")
	if err == nil {
		err = os.Mkdir(filepath.Join(dir, "fog"), 0o777)
	}
	for i := range 10 {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, "fog", fmt.Sprint(i, ".png")), plain(color.Gray{uint8(i)}), 0o666))
	}
	set, unread := dataset.Read(dir, 1)
	if err := errors.Join(err, unread, os.RemoveAll(dir)); err != nil {
		log.Fatal(err)
	}
	fmt.Println(set.Names(), set.Classes["fog"][dataset.Training], set.Classes["fog"][dataset.HeldOut])
	// Output: [fog] [[0] [1] [2] [3] [5] [6] [7] [8]] [[4] [9]]
}

func TestIDXFilesHoweverTheyAreKept(t *testing.T) {
	want := Must(dataset.Read(Folder(t, Digits()), 28))
	if got := want.Classes["7"][dataset.HeldOut][2]; len(want.Classes) != 10 || want.Channels != 1 || len(got) != 28*28 || [4]byte(got) != [4]byte{8, 1, 2, 100} {
		t.Fatalf("the last test image of 7 is %v", got)
	}
	for how, keep := range map[string]func(files map[string][]byte, name string, data []byte){
		"gzipped":          func(f map[string][]byte, name string, data []byte) { f[name+".gz"] = packed(data) },
		"unpacked in name": func(f map[string][]byte, name string, data []byte) { f[name+".gz"], f["._"+name] = data, nil },
		"both":             func(f map[string][]byte, name string, data []byte) { f[name], f[name+".gz"] = data, packed(data) },
		"dotted": func(f map[string][]byte, name string, data []byte) {
			f[strings.Replace(name, "-idx", ".idx", 1)], f[name+"/"+name] = data, data
		},
		"torchvision": func(f map[string][]byte, name string, data []byte) { f["MNIST/raw/"+name] = data },
		"EMNIST": func(f map[string][]byte, name string, data []byte) {
			f["emnist-digits-"+strings.Replace(name, "t10k", "test", 1)] = data
		},
	} {
		files := map[string][]byte{"README.md": nil}
		for name, data := range Digits() {
			keep(files, name, data)
		}
		if got, err := dataset.Read(Folder(t, files), 28); err != nil || !reflect.DeepEqual(got, want) || got.Digest() != want.Digest() {
			t.Errorf("%s: other images, or %v", how, err)
		}
	}
}

func TestPicturesHoweverTheyAreKept(t *testing.T) {
	// Each pair is the paths of a training image and a held-out one, with the class as %s.
	for _, paths := range [][2]string{
		{"%s/1.png", "%s/2.jfif"},
		{"archive/pets/%s/1.png", "archive/pets/%s/2.png"},
		{"train/%s/1.png", "train/%s/2.png"},
		{"pets/train/%s/1.png", "pets/val2017/%s/1.png"},
		{"seg_train/%s/1.png", "seg_test/%s/1.png"},
		{"train/%s/1.png", "eval/%s/1.png"},
		{"TrainData/%s/1.png", "hold-out/%s/1.png"},
		{"Training Set/%s/1.png", "testset/%s/1.png"},
	} {
		files := map[string][]byte{"LICENSE": nil}
		for _, class := range []string{"test tube", "train"} {
			for split, path := range paths {
				path = fmt.Sprintf(path, class)
				files[path] = plain(color.Gray{uint8(split)})
				if runtime.GOOS != "windows" {
					files[path+":Zone.Identifier"], files[filepath.Dir(path)+"/Icon\r"], files[filepath.Dir(path)+"/@eaDir/small.png"] = nil, nil, nil
				}
			}
		}
		set, err := dataset.Read(Folder(t, files), 1)
		want := &[dataset.Splits][][]byte{{{0}}, {{1}}}
		if err != nil || len(set.Classes) != 2 || !reflect.DeepEqual(set.Classes["train"], want) || !reflect.DeepEqual(set.Classes["test tube"], want) {
			t.Errorf("%s: %v, %v", paths, set, err)
		}
	}
}

func TestPartsInsideEachClass(t *testing.T) {
	files := map[string][]byte{}
	for _, class := range []string{"cat", "dog"} {
		files[class+"/train/1.png"], files[class+"/test/1.png"], files[class+"/test/2.png"] = plain(color.Gray{0}), plain(color.Gray{1}), plain(color.Gray{2})
	}
	set := Must(dataset.Read(Folder(t, files), 1))
	if want := (&[dataset.Splits][][]byte{{{0}}, {{1}, {2}}}); len(set.Classes) != 2 || !reflect.DeepEqual(set.Classes["dog"], want) {
		t.Errorf("the classes are %v, and dog has %v", set.Names(), set.Classes["dog"])
	}
}

func TestColourAndSize(t *testing.T) {
	idx := Digits()
	idx[images], idx[labels] = IDX(bytes.Repeat([]byte{255, 0, 0}, 6), 1, 2, 3, 3), IDX([]byte{0}, 1)
	pictures := map[string][]byte{"Train/0/deep/a.PNG": plain(color.NRGBA{255, 0, 0, 255}), "test/0/a.png": plain(color.Gray{100}), "test/0/Thumbs.db": nil}
	for _, files := range []map[string][]byte{idx, pictures} {
		set := Must(dataset.Read(Folder(t, files), 2))
		class := set.Classes["0"]
		if set.Channels != 3 || !bytes.Equal(class[dataset.Training][0], bytes.Repeat([]byte{255, 0, 0}, 4)) || !bytes.Equal(class[dataset.HeldOut][0][9:], []byte{100, 100, 100}) {
			t.Errorf("got %v", class)
		}
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	with := func(name string, data []byte) map[string][]byte {
		files := Digits()
		if files[name] = data; data == nil {
			delete(files, name)
		}
		return files
	}
	whole, grey := Digits()[images], plain(color.Black)
	flipped := packed(whole)
	flipped[len(flipped)-6]++
	for _, c := range []struct {
		files map[string][]byte
		want  string
	}{
		{nil, "holds no image"},
		{with(labels, nil), "lacks " + labels},
		{with(images, []byte{}), images + " is cut short"},
		{with(images, whole[:len(whole)-1]), images + " is cut short"},
		{with(images, flipped[:len(flipped)-2]), images + " is cut short"},
		{with(images, flipped), "invalid checksum"},
		{with(labels, IDX(make([]byte, 31), 30)), "goes on past its shape"},
		{with(images, []byte("<html>Not found")), `it starts with "<htm"`},
		{with(labels, IDX([]byte{1}, 1)), "one label for each of 30 images"},
		{with(images, Digits()[labels]), "has the shape [30]"},
		{with(images, IDX(nil, 0, 28, 28)), "holds nothing"},
		{with("other-"+images, whole), "two data sets"},
		{map[string][]byte{"a.png": grey}, "has no class"},
		{map[string][]byte{"x/a.png": grey[:len(grey)/2]}, "a.png"},
		{map[string][]byte{"x/a.png": grey[:20]}, "a.png is cut short"},
		{map[string][]byte{"x/a.png": {}}, "a.png is cut short"},
		{map[string][]byte{"x/a.jpg": []byte("<html>")}, `a.jpg starts with "<html>"`},
		{map[string][]byte{"train/x/a.png": grey, "test/b.png": grey}, "b.png is not at train/CLASS"},
		{map[string][]byte{"seg_train/x/a.png": grey, "seg_test/x/a.png": grey, "seg_pred/b.png": grey}, "b.png is not at train/CLASS"},
		{map[string][]byte{"train/x/a.png": grey, "unseen/x/b.png": grey}, "b.png is not at train/CLASS"},
		{map[string][]byte{"train/a.png": grey, "eval/b.png": grey}, "b.png is not at train/CLASS"},
		{map[string][]byte{"x/a.heic": grey}, "not named as an image"},
	} {
		_, err := dataset.Read(Folder(t, c.files), 28)
		WantError(t, err, c.want)
		WantError(t, err, "MNIST's files are listed at")
	}
	if _, err := dataset.Read(Folder(t, with(images, IDX(nil, 1<<32-1, 1<<32-1, 1<<32-1))), 28); !errors.Is(err, automaton.ErrLimit) {
		t.Errorf("got %v", err)
	}
}
