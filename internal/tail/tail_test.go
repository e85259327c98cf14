package tail

import (
	"fmt"
	"io"
	"strings"
	"testing"
)

func TestWriterKeepsTheEnd(t *testing.T) {
	var w Writer
	var all strings.Builder
	for i := range 300 {
		fmt.Fprintf(io.MultiWriter(&w, &all), "%s\nline %d\r\n\n", strings.Repeat("x", i*3), i)
		if want := all.String()[max(all.Len()-Size, 0):]; w.String() != want || w.LastLine() != fmt.Sprint("line ", i) {
			t.Fatalf("after write %d it holds %d bytes, ending in %q", i, len(w.String()), w.LastLine())
		}
	}
}
