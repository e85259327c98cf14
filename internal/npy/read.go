package npy

import (
	"archive/zip"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/nrm/nrm/automaton"
)

const (
	// MaxBytes bounds an array, which is held in memory: 180 times MNIST.
	MaxBytes = 8 << 30
	// maxHeader is above the 10,000 bytes that NumPy itself will load.
	maxHeader = 1 << 16
	// maxInflation is the most that deflate can expand its input.
	maxInflation = 1040
	magic        = "\x93NUMPY"
)

// File is an .npz file. It reads only the arrays that are asked for.
type File struct {
	members []*zip.File
	size    int64
}

// Open lists the arrays of an .npz file, which must stay readable while they are read.
func Open(r io.ReaderAt, size int64) (*File, error) {
	archive, err := zip.NewReader(r, size)
	if err == nil {
		return &File{archive.File, size}, nil
	}
	start := make([]byte, len(magic))
	if _, err := r.ReadAt(start, 0); err == nil && string(start) == magic {
		return nil, errors.New("it is an .npy file of one array: save named arrays with numpy.savez")
	}
	return nil, fmt.Errorf("it is no .npz file, or a cut one: %w", err)
}

// With opens the .npz file at a path for the length of a call. Errors name the path.
func With(path string, use func(*File) error) (err error) {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	info, err := file.Stat()
	if err != nil {
		return err
	} else if info.IsDir() {
		return fmt.Errorf("%s is a folder, and data is an .npz file", path)
	}
	f, err := Open(file, info.Size())
	if err == nil {
		err = use(f)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// Names lists the arrays.
func (f *File) Names() (names []string) {
	for _, member := range f.members {
		names = append(names, strings.TrimSuffix(member.Name, ".npy"))
	}
	return names
}

// Has reports whether there is an array of that name.
func (f *File) Has(name string) bool { return slices.Contains(f.Names(), name) }

// Read reads one array.
func (f *File) Read(name string) (*Array, error) {
	i := slices.Index(f.Names(), name)
	if i < 0 {
		return nil, fmt.Errorf("it has no array %s, only %q", name, f.Names())
	}
	member, err := f.members[i].Open()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	a, err := Read(member, min(f.members[i].UncompressedSize64, maxInflation*uint64(f.size)))
	if err = errors.Join(err, member.Close()); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	a.Name = name
	return a, nil
}

// Read reads an .npy file that is known to hold at most a number of bytes.
func Read(r io.Reader, most uint64) (*Array, error) {
	h, err := readHeader(r)
	if err != nil {
		return nil, err
	}
	a, total := &Array{Shape: h.shape, kind: h.kind, size: h.size}, float64(h.size)
	for _, length := range h.shape {
		// An empty array must not name more rows than a full one could have.
		if total *= float64(max(length, 1)); total > MaxBytes {
			return nil, fmt.Errorf("its shape %s takes over %d GiB: %w", tuple(h.shape), MaxBytes>>30, automaton.ErrLimit)
		}
	}
	if slices.Contains(h.shape, 0) {
		total = 0
	} else if total > float64(most) {
		return nil, fmt.Errorf("it is cut: its shape %s takes %.0f bytes, and it has at most %d", tuple(h.shape), total, most)
	}
	if a.data = make([]byte, int(total)); h.fortran && len(h.shape) > 1 {
		err = a.readTransposed(r)
	} else {
		_, err = io.ReadFull(r, a.data)
	}
	if err == nil {
		_, err = io.Copy(io.Discard, io.LimitReader(r, 1)) // A zip file checks its sum at the end.
	}
	if err != nil {
		return nil, fmt.Errorf("it is cut or damaged: %w", err)
	}
	if h.swapped > 1 {
		for word := range slices.Chunk(a.data, h.swapped) {
			slices.Reverse(word)
		}
	}
	return a, nil
}

// readTransposed puts elements that come with the first axis varying fastest straight in their places.
func (a *Array) readTransposed(r io.Reader) error {
	const chunk = 1 << 16
	index, strides := make([]int, len(a.Shape)), make([]int, len(a.Shape))
	for axis, stride := len(a.Shape)-1, a.size; axis >= 0; axis-- {
		strides[axis], stride = stride, stride*a.Shape[axis]
	}
	buffer, at := make([]byte, max(chunk/a.size, 1)*a.size), 0
	for left := len(a.data); left > 0; left -= len(buffer) {
		buffer = buffer[:min(left, len(buffer))]
		if _, err := io.ReadFull(r, buffer); err != nil {
			return err
		}
		for element := range slices.Chunk(buffer, a.size) {
			copy(a.data[at:], element)
			for axis := range index {
				if index[axis], at = index[axis]+1, at+strides[axis]; index[axis] < a.Shape[axis] {
					break
				}
				index[axis], at = 0, at-a.Shape[axis]*strides[axis]
			}
		}
	}
	return nil
}

type header struct {
	kind    byte
	size    int
	swapped int // The size of the words that are big-endian, or 0.
	fortran bool
	shape   []int
}

// headerPatterns match the three entries of a header, which is a Python dictionary.
var headerPatterns = sync.OnceValue(func() [3]*regexp.Regexp {
	return [...]*regexp.Regexp{
		regexp.MustCompile(`['"]descr['"]\s*:\s*(?:['"]([<>|=]?)(\w)(\d{0,6})([^'"]*)['"]|\[)`),
		regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`),
		regexp.MustCompile(`['"]shape['"]\s*:\s*\(([\d\s,L]*)\)`),
	}
})

func readHeader(r io.Reader) (h header, err error) {
	start := make([]byte, len(magic)+2, len(magic)+6)
	if _, err := io.ReadFull(r, start); err != nil || !strings.HasPrefix(string(start), magic) {
		return h, errors.New("it is no NumPy array")
	}
	length, lengthBytes := make([]byte, 4), 4
	if start[len(magic)] == 1 {
		lengthBytes = 2
	}
	if _, err = io.ReadFull(r, length[:lengthBytes]); binary.LittleEndian.Uint32(length) > maxHeader {
		return h, fmt.Errorf("its header is over %d bytes: %w", maxHeader, automaton.ErrLimit)
	}
	text := make([]byte, binary.LittleEndian.Uint32(length))
	if err == nil {
		_, err = io.ReadFull(r, text)
	}
	var found [3][]string
	for i, pattern := range headerPatterns() {
		if found[i] = pattern.FindStringSubmatch(string(text)); found[i] == nil || err != nil {
			return h, errors.New("its header is cut or damaged")
		}
	}
	h.fortran = found[1][1] == "True"
	for _, word := range strings.FieldsFunc(found[2][1], func(c rune) bool { return c < '0' || c > '9' }) {
		n, _ := strconv.Atoi(word) // One that is too large gives the largest int.
		h.shape = append(h.shape, n)
	}
	if h.shape == nil {
		h.shape = []int{1}
	}
	return h, h.setType(found[0][1], found[0][2], found[0][3], found[0][4])
}

func (h *header) setType(order, kind, size, rest string) error {
	switch kind {
	case "O":
		return errors.New("it holds pickled Python objects, which are never loaded: save an array of numbers, with all rows of one length")
	case "":
		return errors.New("it is a structured array: save each field as an array of its own")
	}
	h.kind = kind[0]
	h.size, _ = strconv.Atoi(size)
	sizes := map[byte][]int{boolean: {1}, signed: {1, 2, 4, 8}, unsigned: {1, 2, 4, 8}, floating: {2, 4, 8}, ascii: {h.size}, unicode: {h.size}}
	if !slices.Contains(sizes[h.kind], h.size) || h.size == 0 || rest != "" {
		return fmt.Errorf("its dtype %q is none of bool, an integer, float16, float32, float64 and text", order+kind+size+rest)
	}
	word := h.size
	if h.kind == unicode {
		word, h.size = 4, 4*h.size
	}
	if order == ">" && h.kind != ascii {
		h.swapped = word
	}
	return nil
}

// Digest returns a checksum of the arrays, from those that the file lists. It does not depend on their order or their compression.
func (f *File) Digest() string {
	var lines []string
	for _, member := range f.members {
		lines = append(lines, fmt.Sprintln(member.Name, member.UncompressedSize64, member.CRC32))
	}
	slices.Sort(lines)
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(lines, ""))))
}
