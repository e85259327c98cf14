package archive_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/nrm/nrm/neural/archive"
)

// One function both saves and restores.
func Example() {
	checkpoint := func(a *archive.Archive, steps *int) error {
		archive.Value(a, "steps", steps)
		return a.Close()
	}
	var file bytes.Buffer
	var restored int
	fmt.Println(checkpoint(archive.Create(&file), new(42)))
	fmt.Println(checkpoint(archive.Open(file.Bytes()), &restored))
	fmt.Println(restored)
	// Output:
	// <nil>
	// <nil>
	// 42
}

func TestArchiveRestoresOrRefuses(t *testing.T) {
	checkpoint := func(a *archive.Archive, name *string, array []float32) error {
		archive.Value(a, "name", name)
		archive.Array(a, "array", array)
		return a.Close()
	}
	var file bytes.Buffer
	want := []float32{1, -2.5, 3e-20}
	if err := checkpoint(archive.Create(&file), new("gem"), want); err != nil {
		t.Fatal(err)
	}
	if checkpoint(archive.Open(file.Bytes()), new(""), make([]float32, 2)) == nil {
		t.Error("an array of another length was restored")
	}
	// A flipped byte is either noticed or harmless.
	for i := -1; i < file.Len(); i++ {
		data, name, got := slices.Clone(file.Bytes()), "", make([]float32, 3)
		if i >= 0 {
			data[i] ^= 0x10
		}
		if err := checkpoint(archive.Open(data), &name, got); err == nil && (name != "gem" || !slices.Equal(got, want)) || err != nil && i < 0 {
			t.Fatalf("with byte %d flipped: %q %v, %v", i, name, got, err)
		}
	}
}
