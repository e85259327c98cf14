package envtest

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"testing"
)

// IDX returns an IDX file of bytes.
func IDX(data []byte, shape ...int) []byte {
	file := []byte{0, 0, 8, byte(len(shape))}
	for _, side := range shape {
		file = binary.BigEndian.AppendUint32(file, uint32(side))
	}
	return append(file, data...)
}

// Folder writes files, by their paths, in a new folder.
func Folder(t testing.TB, files map[string][]byte) string {
	t.Helper()
	dir := t.TempDir()
	for name, data := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, data, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// Digits returns IDX files with three 28×28 images of each of ten classes in each split. An image's
// first pixels are 1 + its class, 1 if it is held out, and its number in its class. The rest are 100.
func Digits() map[string][]byte {
	const count, side = 30, 28
	files := map[string][]byte{}
	for split, name := range []string{"train", "t10k"} {
		var pixels, labels []byte
		for i := range byte(count) {
			labels, pixels = append(labels, i%10), append(pixels, 1+i%10, byte(split), i/10)
			for range side*side - 3 {
				pixels = append(pixels, 100)
			}
		}
		files[name+"-images-idx3-ubyte"], files[name+"-labels-idx1-ubyte"] = IDX(pixels, count, side, side), IDX(labels, count)
	}
	return files
}
