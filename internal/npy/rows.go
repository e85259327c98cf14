package npy

import "slices"

// Row returns the memory of the elements at one place of the first axis.
func (a *Array) Row(row int) []byte {
	size := len(a.data) / a.Rows()
	return a.data[row*size:][:size]
}

// Like reports whether another array has the same shape and the same type of element.
func (a *Array) Like(other *Array) bool {
	return a.kind == other.kind && a.size == other.size && slices.Equal(a.Shape, other.Shape)
}

// DeleteRows removes some rows, which must be listed in order, in place.
func (a *Array) DeleteRows(rows []int) {
	kept, end := 0, 0
	for row := range a.Rows() {
		if len(rows) > 0 && rows[0] == row {
			rows = rows[1:]
			continue
		}
		end += copy(a.Row(kept), a.Row(row))
		kept++
	}
	a.data, a.Shape[0] = a.data[:end], kept
}
