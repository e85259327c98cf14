package offline

import (
	"bytes"
	"testing"

	"github.com/nrm/nrm/internal/npy"
)

func TestMinarisResetFramesAreLeftOut(t *testing.T) {
	var contents bytes.Buffer
	err := npy.WriteAll(&contents, npy.New("observations", []uint8{90, 1, 2, 91, 3, 92, 4, 5}, 8, 1),
		npy.New("terminations", []bool{false, true, false, false, false}), npy.New("truncations", []bool{false, false, true, false, false}))
	if err != nil {
		t.Fatal(err)
	}
	f, err := npy.Open(bytes.NewReader(contents.Bytes()), int64(contents.Len()))
	if err != nil {
		t.Fatal(err)
	}
	frames, err := readNextFrames(f, framesKey)
	if err != nil || frames.Rows() != 5 || !bytes.Equal(frames.Data(), []byte{1, 2, 3, 4, 5}) {
		t.Errorf("got %v, %v", frames, err)
	}
}
