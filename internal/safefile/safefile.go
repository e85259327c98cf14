// Package safefile replaces files all at once.
package safefile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"
)

// Draft returns the file that Write fills before it takes the place of path.
// The name is fixed, so a draft that a killed process left is reused by the next write.
func Draft(path string) string {
	return filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".draft")
}

// Write gives a file new contents or, if it fails, leaves the old ones. The file
// gets the usual permissions, so others can read a shared folder. Two processes
// must not write one path at once.
func Write(path string, data []byte) error {
	return Fill(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Fill is Write for contents that a function writes, and that need not fit in memory.
func Fill(path string, write func(io.Writer) error) error {
	file, err := os.Create(Draft(path))
	if err != nil {
		return err
	}
	err = write(file)
	if err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = atomic.ReplaceFile(file.Name(), path)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("%s was not written: %w", path, err), os.Remove(file.Name()))
	}
	return nil
}

// WriteJSON is Write for a value as indented JSON.
func WriteJSON[T any](path string, value T) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	return Write(path, text.Bytes())
}
