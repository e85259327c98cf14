// Package tail keeps the end of a stream, such as the standard error of a process that may fail.
package tail

import (
	"bytes"
	"strings"
)

// Size is the number of bytes kept: enough for a stack trace.
const Size = 16 << 10

// Writer keeps the last Size bytes written to it. The zero Writer is empty. It is not safe for concurrent use.
type Writer struct{ data []byte }

// Write never fails.
func (w *Writer) Write(p []byte) (int, error) {
	// Trimming only at twice the size copies each byte at most twice.
	if w.data = append(w.data, p...); len(w.data) > 2*Size {
		w.data = bytes.Clone(w.kept())
	}
	return len(p), nil
}

func (w *Writer) kept() []byte { return w.data[max(len(w.data)-Size, 0):] }

// String returns the bytes kept.
func (w *Writer) String() string { return string(w.kept()) }

// LastLine returns the last line that is not blank.
func (w *Writer) LastLine() string {
	text := strings.TrimSpace(w.String())
	return text[strings.LastIndexByte(text, '\n')+1:]
}
