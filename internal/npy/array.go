// Package npy reads and writes NumPy's .npy and .npz files.
//
// GoMLX's reader allocates whatever a header asks for, copies an array to reorder it, and knows no text and no big-endian numbers.
// This one keeps an array in its own type, in one piece of memory, and never unpickles.
package npy

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/gomlx/compute/dtypes/float16"
)

// The kinds of element, as NumPy spells them.
const (
	boolean, signed, unsigned, floating = 'b', 'i', 'u', 'f'
	ascii, unicode                      = 'S', 'U'
)

// Array is an array of numbers or of text. Its elements are numbered in C order, and it has at least one axis.
type Array struct {
	Name  string
	Shape []int

	kind byte
	size int    // Of an element, in bytes.
	data []byte // Little-endian.
}

// Rows returns the length of the first axis.
func (a *Array) Rows() int { return a.Shape[0] }

// Len returns the number of elements.
func (a *Array) Len() int { return len(a.data) / a.size }

// IsText reports whether the elements are strings.
func (a *Array) IsText() bool { return a.kind == ascii || a.kind == unicode }

// IsBytes reports whether the elements are uint8.
func (a *Array) IsBytes() bool { return a.kind == unsigned && a.size == 1 }

// DType returns NumPy's name for the type of a number.
func (a *Array) DType() string {
	if a.kind == boolean {
		return "bool"
	}
	return fmt.Sprint(map[byte]string{signed: "int", unsigned: "uint", floating: "float"}[a.kind], 8*a.size)
}

// Data returns the memory of the elements.
func (a *Array) Data() []byte { return a.data }

// Describe returns the shape as NumPy prints it.
func (a *Array) Describe() string { return tuple(a.Shape) }

func tuple(shape []int) string {
	if len(shape) == 1 {
		return fmt.Sprintf("(%d,)", shape[0])
	}
	return "(" + strings.Join(strings.Fields(strings.Trim(fmt.Sprint(shape), "[]")), ", ") + ")"
}

// Errorf returns an error about one row, counted from 0 as NumPy does.
func (a *Array) Errorf(row int, format string, args ...any) error {
	return fmt.Errorf("%s, row %d: %w", a.Name, row, fmt.Errorf(format, args...))
}

func (a *Array) bits(i int) uint64 {
	switch element := a.data[i*a.size:]; a.size {
	case 1:
		return uint64(element[0])
	case 2:
		return uint64(binary.LittleEndian.Uint16(element))
	case 4:
		return uint64(binary.LittleEndian.Uint32(element))
	default:
		return binary.LittleEndian.Uint64(element)
	}
}

func (a *Array) integer(i int) int64 {
	unused := 64 - 8*a.size
	return int64(a.bits(i)) << unused >> unused
}

// Float returns an element as a number. Text gives NaN.
func (a *Array) Float(i int) float64 {
	switch {
	case a.kind == floating && a.size == 4:
		return float64(math.Float32frombits(uint32(a.bits(i))))
	case a.kind == floating && a.size == 8:
		return math.Float64frombits(a.bits(i))
	case a.kind == floating:
		return float64(float16.Float16(a.bits(i)).Float32())
	case a.kind == signed:
		return float64(a.integer(i))
	case a.IsText():
		return math.NaN()
	}
	return float64(a.bits(i))
}

// Exact reports whether an element is fine enough to tell one whole number from the next, as a float32 past 2^24 is not.
func (a *Array) Exact(i int) bool {
	return a.kind != floating || !(math.Abs(a.Float(i)) > math.Ldexp(1, map[int]int{2: 11, 4: 24, 8: 53}[a.size]))
}

// Text returns an element as text: a string as it is, a boolean as 0 or 1, and a number in the fewest digits that give it.
func (a *Array) Text(i int) string {
	switch element := a.data[i*a.size:][:a.size]; a.kind {
	case ascii:
		return string(bytes.TrimRight(element, "\x00"))
	case unicode:
		letters := make([]rune, a.size/4)
		for j := range letters {
			letters[j] = rune(binary.LittleEndian.Uint32(element[4*j:]))
		}
		return strings.TrimRight(string(letters), "\x00")
	case floating:
		return strconv.FormatFloat(a.Float(i), 'f', -1, max(8*a.size, 32))
	case signed:
		return strconv.FormatInt(a.integer(i), 10)
	}
	return strconv.FormatUint(a.bits(i), 10)
}
