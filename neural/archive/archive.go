// Package archive stores checkpoints as zip files of named values.
package archive

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"strconv"
)

// Archive is a zip file of named values, open for saving or for restoring. The
// same calls do both, so what is restored cannot drift from what is saved.
// After an error it does nothing, and Close returns that error.
type Archive struct {
	writer *zip.Writer
	reader *zip.Reader
	err    error
}

// Create returns an Archive that saves to w.
func Create(w io.Writer) *Archive { return &Archive{writer: zip.NewWriter(w)} }

// Open returns an Archive that restores from data.
func Open(data []byte) *Archive {
	reader, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	return &Archive{reader: reader, err: err}
}

// Restoring reports whether the Archive was opened rather than created.
func (a *Archive) Restoring() bool { return a.writer == nil }

// Holds reports whether the Archive is being saved, or has the Value of that name to restore.
func (a *Archive) Holds(name string) bool {
	if a.reader == nil {
		return true
	}
	_, err := fs.Stat(a.reader, name+".json")
	return err == nil
}

// Err returns the first error so far.
func (a *Archive) Err() error { return a.err }

// Fail records an error, unless there is one already.
func (a *Archive) Fail(err error) {
	if a.err == nil {
		a.err = err
	}
}

// Close finishes the file and returns the first error.
func (a *Archive) Close() error {
	if a.writer != nil {
		a.Fail(a.writer.Close())
	}
	return a.err
}

func (a *Archive) entry(name string, encode func() ([]byte, error), decode func([]byte) error) {
	if a.err != nil {
		return
	}
	var data []byte
	var err error
	if a.Restoring() {
		if data, err = fs.ReadFile(a.reader, name); err == nil {
			err = decode(data)
		}
	} else if data, err = encode(); err == nil {
		var entry io.Writer
		// Weights hardly compress, and a checkpoint should not hold up training.
		if entry, err = a.writer.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store}); err == nil {
			_, err = entry.Write(data)
		}
	}
	if err != nil {
		a.err = fmt.Errorf("%s: %w", name, err)
	}
}

// Value saves or restores a value as JSON, in the entry name.json.
func Value[T any](a *Archive, name string, value *T) {
	a.entry(name+".json",
		func() ([]byte, error) { return json.Marshal(value) },
		func(data []byte) error { return json.Unmarshal(data, value) })
}

// Array saves or restores an array of known length as little-endian bytes, in the entry name.bin.
func Array[T bool | byte | uint32 | float32 | float64](a *Archive, name string, array []T) {
	a.entry(name+".bin",
		func() ([]byte, error) { return binary.Append(nil, binary.LittleEndian, array) },
		func(data []byte) error {
			if want := binary.Size(array); len(data) != want {
				return fmt.Errorf("it holds %d bytes, not %d", len(data), want)
			}
			_, err := binary.Decode(data, binary.LittleEndian, array)
			return err
		})
}

// Indexed returns the name of one of several like entries.
func Indexed(name string, i int) string { return name + "-" + strconv.Itoa(i) }
