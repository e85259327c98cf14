package npy

import (
	"archive/zip"
	"encoding/binary"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
)

// New returns an array of some numbers. With no shape it has one axis.
func New[T bool | uint8 | int32 | int64 | float32 | float64](name string, values []T, shape ...int) *Array {
	if shape == nil {
		shape = []int{len(values)}
	}
	var element T
	a := &Array{Name: name, Shape: shape, kind: signed, size: binary.Size(element)}
	switch values := any(values).(type) {
	case []uint8:
		a.kind, a.data = unsigned, values
		return a
	case []bool:
		a.kind = boolean
	case []float32, []float64:
		a.kind = floating
	}
	a.data, _ = binary.Append(make([]byte, 0, len(values)*a.size), binary.LittleEndian, values) // These types all have a fixed size.
	return a
}

// Float32s returns the array whose memory is some little-endian float32.
func Float32s(name string, data []byte, shape ...int) *Array {
	return &Array{Name: name, Shape: shape, kind: floating, size: 4, data: data}
}

// Strings returns an array of text.
func Strings(name string, values []string) *Array {
	a := &Array{Name: name, Shape: []int{len(values)}, kind: unicode, size: 4}
	for _, value := range values {
		a.size = max(a.size, 4*utf8.RuneCountInString(value))
	}
	a.data = make([]byte, len(values)*a.size)
	for i, value := range values {
		for j, letter := range []rune(value) {
			binary.LittleEndian.PutUint32(a.data[i*a.size+4*j:], uint32(letter))
		}
	}
	return a
}

// Write writes the array as an .npy file.
func (a *Array) Write(w io.Writer) error {
	const alignment = 64
	order, size := '<', a.size
	if a.kind == unicode {
		size /= 4
	} else if size == 1 || a.kind == ascii {
		order = '|'
	}
	text := fmt.Sprintf("{'descr': '%c%c%d', 'fortran_order': False, 'shape': %s, }", order, a.kind, size, a.Describe())
	text += strings.Repeat(" ", alignment-1-(len(magic)+4+len(text))%alignment) + "\n"
	if _, err := w.Write(append(binary.LittleEndian.AppendUint16([]byte(magic+"\x01\x00"), uint16(len(text))), text...)); err != nil {
		return err
	}
	_, err := w.Write(a.data)
	return err
}

// WriteAll writes arrays as a compressed .npz file.
func WriteAll(w io.Writer, arrays ...*Array) error {
	return WriteStreamed(w, nil, arrays...)
}

// WriteStreamed is WriteAll for a first array that is too large to hold. That array is made with a shape
// and no elements, and a reader gives their bytes. With a nil reader it is just WriteAll.
func WriteStreamed(w io.Writer, elements io.Reader, arrays ...*Array) error {
	archive := zip.NewWriter(w)
	for i, a := range arrays {
		member, err := archive.Create(a.Name + ".npy")
		if err == nil {
			err = a.Write(member)
		}
		if err == nil && i == 0 && elements != nil {
			_, err = io.Copy(member, elements)
		}
		if err != nil {
			return err
		}
	}
	return archive.Close()
}
