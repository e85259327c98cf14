// Package imagefile reads pictures, and folders of them that are sorted by class.
package imagefile

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // These are the formats of extensions.
	_ "image/jpeg"
	_ "image/png"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	_ "golang.org/x/image/bmp"
	_ "golang.org/x/image/tiff"
	_ "golang.org/x/image/webp"

	"github.com/nrm/nrm/automaton"
)

// The files that are read as pictures, and those that may lie among them unread.
var (
	extensions     = []string{".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp"}
	noteExtensions = []string{".txt", ".md", ".csv", ".json", ".xml", ".db", ".ini"}
	noteNames      = []string{"readme", "license", "licence"}
)

func hasExtension(path string, among []string) bool {
	return slices.Contains(among, strings.ToLower(filepath.Ext(path)))
}

// IsNote reports whether a file is named as one that people keep beside their pictures.
func IsNote(path string) bool {
	return hasExtension(path, noteExtensions) || slices.Contains(noteNames, strings.ToLower(filepath.Base(path)))
}

// IsHidden reports whether a file or folder is one that a system adds unasked: macOS, Windows through WSL, or a Synology server.
func IsHidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasSuffix(name, "Zone.Identifier") || slices.Contains([]string{"__MACOSX", "Icon\r", "@eaDir"}, name)
}

// CheckName returns an error unless a file is named as a picture that Read takes.
func CheckName(path string) error {
	if !hasExtension(path, extensions) {
		return fmt.Errorf("%s is not named as an image: the formats are %s", path, strings.Join(extensions, ", "))
	}
	return nil
}

// maxDepth ends a walk through links that form a loop.
const maxDepth = 16

// Walk visits each file below a folder that is not hidden, in order of name, with the
// folders that lead to it. Unlike filepath.WalkDir, it follows links.
func Walk(dir string, visit func(path string, folders []string) error) error {
	return walk(dir, nil, visit)
}

func walk(dir string, folders []string, visit func(path string, folders []string) error) error {
	if len(folders) > maxDepth {
		return fmt.Errorf("%s is over %d folders deep: does a link form a loop?", dir, maxDepth)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return fmt.Errorf("cannot read the labelled images: %w", err)
	}
	for _, entry := range entries {
		if IsHidden(entry.Name()) {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		info, err := os.Stat(path)
		if err == nil && info.IsDir() {
			err = walk(path, append(folders, entry.Name()), visit)
		} else if err == nil {
			err = visit(path, folders)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Read decodes a picture, unless accept refuses its size, so that no file unpacks to gigabytes.
func Read(path string, accept func(width, height int) error) (picture image.Image, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	size, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err == nil && min(size.Width, size.Height) < 1 {
		err = errors.New("it has no pixels")
	} else if err == nil {
		err = accept(size.Width, size.Height)
	}
	if err == nil {
		picture, _, err = image.Decode(bytes.NewReader(data))
	}
	switch {
	case len(data) == 0 || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF):
		return nil, fmt.Errorf("%s is cut short: copy it again", path)
	case errors.Is(err, image.ErrFormat):
		return nil, fmt.Errorf("%s starts with %.8q, which no image of a known format does", path, data)
	case err != nil:
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return picture, nil
}

// maxPixels is a 4,096×4,096 picture.
const maxPixels = 1 << 24

// CheckSize refuses a picture that is too large to be worth shrinking.
func CheckSize(width, height int) error {
	if width*height > maxPixels {
		return fmt.Errorf("%d×%d pixels is over %d: %w", width, height, maxPixels, automaton.ErrLimit)
	}
	return nil
}

// FromRGB returns the picture of some rows of red, green and blue bytes.
func FromRGB(pixels []byte, width int) *image.RGBA {
	const rgb, rgba = 3, 4
	picture := image.NewRGBA(image.Rect(0, 0, width, len(pixels)/rgb/width))
	for i := range len(pixels) / rgb {
		copy(picture.Pix[i*rgba:], pixels[i*rgb:][:rgb])
		picture.Pix[i*rgba+rgb] = 255
	}
	return picture
}
