package dataset

import (
	"bytes"
	"testing"
)

func FuzzDecodeArray(f *testing.F) {
	f.Add([]byte{0, 0, 8, 2, 0, 0, 0, 1, 0, 0, 0, 2, 7, 9})
	f.Fuzz(func(t *testing.T, file []byte) {
		shape, data, err := decodeArray(bytes.NewReader(file))
		size := 1
		for _, side := range shape {
			size *= side
		}
		if err == nil && size != len(data) {
			t.Errorf("%d bytes for the shape %v", len(data), shape)
		}
	})
}
