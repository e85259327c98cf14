package dataset

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/imagefile"
)

// idxName matches the files of MNIST, Fashion-MNIST, KMNIST and EMNIST, as published and as unpacked by other tools.
var idxName = regexp.MustCompile(`(?i)^(.*)(train|t10k|test)[-_.](images|labels)[-_.]idx\d[-_.]ubyte(?:\.gz)?$`)

func isIDX(entry fs.DirEntry) bool {
	return !entry.IsDir() && !imagefile.IsHidden(entry.Name()) && idxName.MatchString(entry.Name())
}

// findIDX returns the paths of each split's images and labels.
func findIDX(dir string, entries []fs.DirEntry) (paths [Splits][2]string, err error) {
	var first []string
	for _, entry := range entries {
		if !isIDX(entry) {
			continue
		}
		match, split, part := idxName.FindStringSubmatch(entry.Name()), HeldOut, 1
		if first == nil {
			first = match
		} else if first[1] != match[1] {
			return paths, fmt.Errorf("%s holds two data sets, with %s and %s: keep one", dir, first[0], match[0])
		}
		if strings.EqualFold(match[2], "train") {
			split = Training
		}
		if strings.EqualFold(match[3], "images") {
			part = 0
		}
		// Where a file lies beside its packed copy, either will do.
		paths[split][part] = cmp.Or(paths[split][part], filepath.Join(dir, entry.Name()))
	}
	for split, prefix := range [Splits]string{"train", "t10k"} {
		for part, rest := range [...]string{"-images-idx3-ubyte", "-labels-idx1-ubyte"} {
			if paths[split][part] == "" {
				return paths, fmt.Errorf("%s lacks %s", dir, first[1]+prefix+rest)
			}
		}
	}
	return paths, nil
}

func (s *Set) readIDX(dir string, entries []fs.DirEntry) error {
	paths, err := findIDX(dir, entries)
	if err != nil {
		return err
	}
	total := 0
	for split, path := range paths {
		shape, pixels, err := readArray(path[0])
		if err != nil {
			return err
		}
		count, labels, err := readArray(path[1])
		if err != nil {
			return err
		}
		if len(shape) == 3 {
			shape = append(shape, 1)
		}
		switch {
		case len(shape) != 4 || shape[3] != 1 && shape[3] != rgb:
			return fmt.Errorf("%s has the shape %v, and images have (count, height, width) or (count, height, width, 3)", path[0], shape)
		case len(count) != 1 || count[0] != shape[0]:
			return fmt.Errorf("%s has the shape %v, and needs one label for each of %d images", path[1], count, shape[0])
		}
		total += len(labels)
		if err := checkRoom(dir, total, s.Side*s.Side*shape[3]); err != nil {
			return err
		}
		size := len(pixels) / len(labels)
		for i, label := range labels {
			one := pixels[i*size:][:size:size]
			if shape[1] != s.Side || shape[2] != s.Side || shape[3] != 1 {
				one = s.fit(pictureOf(one, shape[2], shape[1]))
			}
			s.add(strconv.Itoa(int(label)), Split(split), one)
		}
	}
	return nil
}

func pictureOf(pixels []byte, width, height int) image.Image {
	if len(pixels) == width*height {
		return &image.Gray{Pix: pixels, Stride: width, Rect: image.Rect(0, 0, width, height)}
	}
	return imagefile.FromRGB(pixels, width)
}

// readArray reads an IDX file of bytes.
func readArray(path string) (shape []int, data []byte, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = file.Close() }()
	shape, data, err = decodeArray(file)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, nil, fmt.Errorf("%s is cut short: fetch it again", path)
	} else if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	return shape, data, nil
}

// decodeArray goes by the content and not the name, since browsers unpack a file and keep its .gz.
func decodeArray(file io.Reader) (shape []int, data []byte, err error) {
	const unsignedByte = 0x08
	buffered := bufio.NewReader(file)
	from := io.Reader(buffered)
	if start, _ := buffered.Peek(2); string(start) == "\x1f\x8b" {
		if from, err = gzip.NewReader(buffered); err != nil {
			return nil, nil, err
		}
	}
	var magic [4]byte
	if _, err := io.ReadFull(from, magic[:]); err != nil {
		return nil, nil, err
	}
	if [3]byte(magic[:]) != [3]byte{0, 0, unsignedByte} {
		return nil, nil, fmt.Errorf("it starts with %q, which an IDX file of bytes does not", magic[:])
	}
	sides, size := make([]uint32, magic[3]), uint64(1)
	if err := binary.Read(from, binary.BigEndian, sides); err != nil {
		return nil, nil, err
	}
	for _, side := range sides {
		if size *= uint64(side); size > MaxBytes {
			return nil, nil, fmt.Errorf("its shape %v is over %d MiB: %w", sides, MaxBytes>>20, automaton.ErrLimit)
		} else if size == 0 {
			return nil, nil, fmt.Errorf("its shape %v holds nothing", sides)
		}
		shape = append(shape, int(side))
	}
	data = make([]byte, size)
	if _, err := io.ReadFull(from, data); err != nil {
		return nil, nil, err
	}
	// Reading to the end also has gzip check its sum.
	if more, err := io.ReadAll(io.LimitReader(from, 1)); err != nil {
		return nil, nil, err
	} else if len(more) > 0 {
		return nil, nil, fmt.Errorf("it goes on past its shape %v", shape)
	}
	return shape, data, nil
}
