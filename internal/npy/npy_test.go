package npy

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/nrm/nrm/automaton"
)

// NumPy's savez_compressed wrote the file. Most of its arrays are arange(24).reshape(2, 3, 4), in the dtype that they are named for.
func TestWhatNumPySaves(t *testing.T) {
	others := map[string]string{"negative": "-3", "flags": "1", "scalar": "0.1", "pickled": "never loaded", "fields": "structured", "complex": `"<c8"`}
	err := With("testdata/numpy.npz", func(f *File) error {
		for _, name := range f.Names() {
			a, err := f.Read(name)
			if want, other := others[name]; other {
				if err == nil && a.Text(0) != want || err != nil && !strings.Contains(err.Error(), want) {
					t.Errorf("%s: got %v, %v, want %s", name, a, err, want)
				}
				continue
			} else if err != nil || a.Describe() != "(2, 3, 4)" {
				t.Fatalf("%s: %v, %v", name, a, err)
			}
			for i := range 24 {
				if a.Text(i) != strconv.Itoa(i) || !a.IsText() && a.Float(i) != float64(i) {
					t.Errorf("%s: element %d is %s, or %v", name, i, a.Text(i), a.Float(i))
				}
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestWhatIsWrittenIsRead(t *testing.T) {
	for _, a := range []*Array{New("", []bool{true, false}), New("", []int64{-1, 1 << 60}, 2, 1), New("", []float32{0.5}), New("", []uint8{7}), Strings("", []string{"a", "dèux"})} {
		var file bytes.Buffer
		if err := a.Write(&file); err != nil || (file.Len()-len(a.data))%64 != 0 {
			t.Fatal(err, file.Len())
		}
		if b, err := Read(&file, 1000); err != nil || !slices.Equal(a.Shape, b.Shape) || a.Text(a.Len()-1) != b.Text(a.Len()-1) {
			t.Errorf("wrote %v, and read %v, %v", a, b, err)
		}
	}
}

func withShape(shape string) []byte {
	text := "{'descr': '<f8', 'fortran_order': True, 'shape': " + shape + ", }\n"
	return slices.Concat([]byte(magic), []byte{1, 0, byte(len(text)), 0}, []byte(text), make([]byte, 48))
}

func TestHugeAndCutArraysAreRefused(t *testing.T) {
	for shape, limit := range map[string]bool{"(1000000000, 28, 28)": true, "(99999999999999999999999,)": true, "(0, 4294967296, 4294967296)": true, "(7,)": false, "(1000000,)": false} {
		if _, err := Read(bytes.NewReader(withShape(shape)), 200); err == nil || errors.Is(err, automaton.ErrLimit) != limit {
			t.Errorf("%s: got %v", shape, err)
		}
	}
	whole, err := os.ReadFile("testdata/numpy.npz")
	if _, cut := Open(bytes.NewReader(whole[:1000]), 1000); err != nil || cut == nil {
		t.Error(err, cut)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(withShape("(2, 3)"))
	f.Fuzz(func(_ *testing.T, data []byte) {
		a, err := Read(bytes.NewReader(data), uint64(len(data)))
		for i := 0; err == nil && i < a.Len(); i++ {
			_, _ = a.Text(i), a.Float(i)
		}
	})
}
