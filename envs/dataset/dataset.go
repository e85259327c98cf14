// Package dataset reads labelled images for a world to show: IDX files, as MNIST has, or a folder of pictures for each class.
package dataset

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"image"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/image/draw"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/imagefile"
)

// Split is a part of a data set.
type Split int

// The parts. No image is in both.
const (
	Training Split = iota
	HeldOut
	// Splits is their number.
	Splits
)

const (
	// MaxBytes bounds a data set in memory: twenty times MNIST.
	MaxBytes = 1 << 30
	// maxImages is above EMNIST's 814,255.
	maxImages = 1 << 20
	rgb, rgba = 3, 4
)

// Help says what a data set's folder holds, and where to get one.
const Help = "a data set is a folder of four IDX files, gzipped or not, or of pictures as CLASS/NAME.png; MNIST's files are listed at https://github.com/cvdfoundation/mnist"

// Set is square images of one size, sorted by class. It must not be changed once read.
type Set struct {
	// Side is in pixels, and Channels is 1 if every image is grey, and otherwise 3.
	Side, Channels int
	// Classes holds the images of each class and split, each row by row. IDX files name their classes by number.
	Classes map[string]*[Splits][][]byte
}

// Read reads the data set in a folder, and stretches its images to squares of a side.
//
// IDX files come split. So do pictures in the folders train and test. Of other pictures,
// every fifth of a class is held out, counted from the last in order of name.
func Read(dir string, side int) (*Set, error) {
	dir, entries, err := unwrap(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot read the data set: %w; %s", err, Help)
	}
	s := &Set{Side: side, Classes: map[string]*[Splits][][]byte{}}
	if slices.ContainsFunc(entries, isIDX) {
		err = s.readIDX(dir, entries)
	} else {
		err = s.readPictures(dir)
	}
	if err == nil && len(s.Classes) == 0 {
		err = fmt.Errorf("%s holds no image", dir)
	}
	if errors.Is(err, automaton.ErrLimit) {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("%w; %s", err, Help)
	}
	s.settleChannels()
	return s, nil
}

// unwrap goes down through folders that hold only one other, as an unpacked archive or torchvision's MNIST/raw does.
// It stops above a folder of pictures, which is a class.
func unwrap(dir string) (string, []fs.DirEntry, error) {
	entries, err := os.ReadDir(dir)
	held := contents(entries)
	if err != nil || len(held) != 1 || !held[0].IsDir() {
		return dir, entries, err
	}
	inner, below, err := unwrap(filepath.Join(dir, held[0].Name()))
	isClass := !slices.ContainsFunc(below, isIDX) && slices.ContainsFunc(contents(below), func(e fs.DirEntry) bool { return !e.IsDir() })
	if isClass {
		return dir, entries, nil
	}
	return inner, below, err
}

// contents leaves out of a folder's entries the hidden ones and the notes.
func contents(entries []fs.DirEntry) []fs.DirEntry {
	return slices.DeleteFunc(slices.Clone(entries), func(e fs.DirEntry) bool {
		return imagefile.IsHidden(e.Name()) || !e.IsDir() && imagefile.IsNote(e.Name())
	})
}

// Names lists the classes, sorted as text.
func (s *Set) Names() []string { return slices.Sorted(maps.Keys(s.Classes)) }

// Digest returns the SHA-256 of the images, their classes and their split. It does not depend on how they were stored.
func (s *Set) Digest() string {
	hash := sha256.New()
	for _, name := range s.Names() {
		for _, images := range s.Classes[name] {
			fmt.Fprintf(hash, "%q %d %d %d\n", name, len(images), s.Side, s.Channels)
			for _, pixels := range images {
				hash.Write(pixels)
			}
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

func (s *Set) add(class string, split Split, pixels []byte) {
	if s.Classes[class] == nil {
		s.Classes[class] = new([Splits][][]byte)
	}
	s.Classes[class][split] = append(s.Classes[class][split], pixels)
}

// checkRoom refuses a number of images, of some bytes each, that is past a limit.
func checkRoom(place string, images, each int) error {
	if images > maxImages || images*each > MaxBytes {
		return fmt.Errorf("%s: a data set holds at most %d images and %d MiB, and these are %d of %d bytes: %w", place, maxImages, MaxBytes>>20, images, each, automaton.ErrLimit)
	}
	return nil
}

// fit returns the pixels of a picture, stretched and laid over black. A grey one has one channel.
func (s *Set) fit(picture image.Image) []byte {
	scaled := image.NewRGBA(image.Rect(0, 0, s.Side, s.Side))
	if from := picture.Bounds(); from.Size() == scaled.Rect.Size() {
		draw.Draw(scaled, scaled.Rect, picture, from.Min, draw.Src)
	} else {
		draw.BiLinear.Scale(scaled, scaled.Rect, picture, from, draw.Src, nil)
	}
	channels := 1
	for pixel := range slices.Chunk(scaled.Pix, rgba) {
		if pixel[0] != pixel[1] || pixel[1] != pixel[2] {
			channels = rgb
		}
	}
	pixels := make([]byte, 0, s.Side*s.Side*channels)
	for pixel := range slices.Chunk(scaled.Pix, rgba) {
		pixels = append(pixels, pixel[:channels]...)
	}
	return pixels
}

// settleChannels gives every image three channels if any has.
func (s *Set) settleChannels() {
	var grey []*[]byte
	s.Channels = 1
	for _, class := range s.Classes {
		for _, images := range class {
			for i := range images {
				if len(images[i]) == s.Side*s.Side {
					grey = append(grey, &images[i])
				} else {
					s.Channels = rgb
				}
			}
		}
	}
	if s.Channels == rgb {
		for _, pixels := range grey {
			*pixels = InColour(*pixels)
		}
	}
}

// InColour returns grey pixels as red, green and blue.
func InColour(grey []byte) []byte {
	pixels := make([]byte, 0, rgb*len(grey))
	for _, value := range grey {
		pixels = append(pixels, value, value, value)
	}
	return pixels
}
