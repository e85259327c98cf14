package tfevents

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// TensorBoard's own writer made the file to compare with: testdata/make.py.
func TestSameBytesAsTensorBoard(t *testing.T) {
	want, err := os.ReadFile("testdata/scalars.tfevents")
	if err != nil {
		t.Fatal(err)
	}
	at := time.Unix(1_700_000_000, 500_000_000)
	got := Append(Header(at), at, 1024, []string{"rollout/success_rate", "left/out", "train/value_loss"}, []float64{0.25, math.NaN(), -3.1})
	got = Append(got, at.Add(time.Second), 1<<40, []string{string(bytes.Repeat([]byte("long/"), 40))}, []float64{0})
	got = appendRestart(got, at.Add(2*time.Second), 1025)
	if !bytes.Equal(got, want) {
		t.Errorf("got\n%x, want\n%x", got, want)
	}
}

func TestContinueLeavesEarlierFiles(t *testing.T) {
	const history = "the rows so far"
	dir := t.TempDir()
	contents := func() []byte {
		file, err := Continue(dir, 7, []byte(history))
		if err != nil || file.Close() != nil {
			t.Fatal(err)
		}
		entries, _ := os.ReadDir(dir)
		if last := entries[len(entries)-1].Name(); last != filepath.Base(file.Name()) {
			t.Errorf("%s sorts after the new file", last)
		}
		data, _ := os.ReadFile(file.Name())
		return data[len(Header(time.Now())):]
	}
	if got := contents(); string(got) != history {
		t.Errorf("the first file holds %q", got)
	}
	if err := os.WriteFile(filepath.Join(dir, prefix+"9999999999.0"+suffix), nil, 0o666); err != nil {
		t.Fatal(err)
	}
	const restartAtStep8 = "\x10\x08\x3a\x02\x08\x01" // step: 8, session_log: {status: START}
	if got := contents(); bytes.Count(got, []byte(restartAtStep8)) != 2 || bytes.Contains(got, []byte(history)) {
		t.Errorf("a later file holds %q", got)
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 3 {
		t.Errorf("the folder holds %v", entries)
	}
}
