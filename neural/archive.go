package neural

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

// CreateArchive returns an Archive that saves to w.
func CreateArchive(w io.Writer) *Archive { return &Archive{writer: zip.NewWriter(w)} }

// OpenArchive returns an Archive that restores from data.
func OpenArchive(data []byte) *Archive {
	reader, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	return &Archive{reader: reader, err: err}
}

// Restoring reports whether the Archive was opened rather than created.
func (a *Archive) Restoring() bool { return a.writer == nil }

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

func (a *Archive) keep(name string, encode func() ([]byte, error), decode func([]byte) error) {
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

// KeepValue saves or restores a value as JSON, in the entry name.json.
func KeepValue[T any](a *Archive, name string, value *T) {
	a.keep(name+".json",
		func() ([]byte, error) { return json.Marshal(value) },
		func(data []byte) error { return json.Unmarshal(data, value) })
}

// KeepArray saves or restores an array of known length as little-endian bytes, in the entry name.bin.
func KeepArray[T bool | uint32 | float32 | float64](a *Archive, name string, array []T) {
	a.keep(name+".bin",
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

// Keep saves or restores the weights, as one Vector.
func (w *Weights) Keep(a *Archive, name string) {
	vector := w.Vector()
	if KeepArray(a, name, vector); a.Restoring() {
		w.SetVector(vector)
	}
}

// Keep saves or restores the optimiser's state.
func (o *Adam) Keep(a *Archive, name string) {
	KeepValue(a, name+"/steps", &o.Steps)
	KeepArray(a, name+"/mean", o.Mean)
	KeepArray(a, name+"/square", o.Square)
}
