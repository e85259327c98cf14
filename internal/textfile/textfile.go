// Package textfile reads the text files that people write.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/nrm/nrm/automaton"
)

// MaxBytes bounds a file. It is far above any formula, world or list of traces
// in real use, and stops a wrong path such as /dev/zero from filling memory.
const MaxBytes = 256 << 20

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Read returns a file's text as UTF-8, with no byte-order mark and with "\n" ending its lines.
func Read(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	return ReadFrom(path, file)
}

// ReadFrom is Read for a file that is open. Its path is for messages.
func ReadFrom(path string, file io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return "", fmt.Errorf("%s is cut short: %w", path, err)
	} else if err != nil {
		return "", err
	}
	if len(data) > MaxBytes {
		return "", fmt.Errorf("%s is over %d MiB: %w", path, MaxBytes>>20, automaton.ErrLimit)
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return "", fmt.Errorf("%s holds NUL characters, so it is not text in UTF-8: is it the right file?", path)
	}
	return lineEnds.Replace(string(data)), nil
}
