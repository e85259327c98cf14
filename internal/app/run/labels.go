package run

import (
	"bytes"
	"fmt"
	"image"
	_ "image/gif" // These are the formats of imageExtensions.
	_ "image/jpeg"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"

	_ "golang.org/x/image/bmp"
	_ "golang.org/x/image/tiff"
	_ "golang.org/x/image/webp"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/safefile"
	"github.com/nrm/nrm/internal/spell"
)

// LabelsFolder holds the frames that a repair had labelled, laid out as ReadLabels wants.
const LabelsFolder = "labels"

// The files that are read as labelled images, and those that may lie among them unread.
var (
	imageExtensions = []string{".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp"}
	noteExtensions  = []string{".txt", ".md", ".csv", ".json", ".xml", ".db", ".ini"}
)

func hasExtension(path string, extensions []string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(path)))
}

// ReadLabels reads a folder that holds, for some symbols, a folder of that name with images of it at any depth.
// It passes over hidden files and notes, and refuses any other file that might be a label and that it cannot use.
func ReadLabels(dir string, spec envs.Spec, symbols []string) (labels []agents.Label, err error) {
	err = walkFiles(dir, nil, func(path string, folders []string) error {
		switch {
		case len(folders) == 0 && hasExtension(path, imageExtensions):
			return fmt.Errorf("%s has no symbol: move it to a folder such as %s", path, filepath.Join(dir, symbols[0]))
		case len(folders) == 0 || hasExtension(path, noteExtensions):
			return nil
		case !slices.Contains(symbols, folders[0]):
			return fmt.Errorf("%s: %w", filepath.Join(dir, folders[0]), spell.Unknown("symbol", folders[0], symbols))
		case !hasExtension(path, imageExtensions):
			return fmt.Errorf("%s is not named as an image: the formats are %s", path, strings.Join(imageExtensions, ", "))
		case len(labels) == agents.MaxLabels:
			return fmt.Errorf("%s holds more than %d images: %w", dir, agents.MaxLabels, automaton.ErrLimit)
		}
		obs, err := readFrame(path, spec)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		labels = append(labels, agents.Label{Symbol: folders[0], Obs: obs})
		return nil
	})
	if err == nil && len(labels) == 0 {
		err = fmt.Errorf("%s holds no labelled image: lay them out as %s", dir, filepath.Join(dir, symbols[0], "1.png"))
	}
	return labels, err
}

// maxDepth ends a walk through links that form a loop.
const maxDepth = 16

// walkFiles visits each file below a folder that is not hidden, with the folders that lead to it. Unlike filepath.WalkDir, it follows links.
func walkFiles(dir string, folders []string, visit func(path string, folders []string) error) error {
	if len(folders) > maxDepth {
		return fmt.Errorf("%s is over %d folders deep: does a link form a loop?", dir, maxDepth)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return fmt.Errorf("cannot read the labelled images: %w", err)
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") || entry.Name() == "__MACOSX" {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		info, err := os.Stat(path)
		if err == nil && info.IsDir() {
			err = walkFiles(path, append(folders, entry.Name()), visit)
		} else if err == nil {
			err = visit(path, folders)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// maxZoom bounds how far a labelled image may be enlarged, so that no file unpacks to gigabytes.
const maxZoom = 32

// readFrame undoes envs.Spec.Image, on a picture of that size or a whole multiple of it.
func readFrame(path string, spec envs.Spec) ([]byte, error) {
	if spec.Height == 1 && spec.Width == 1 {
		spec.Width, spec.Channels = spec.Channels, 1
	}
	if spec.Channels != 1 && spec.Channels != 3 {
		return nil, fmt.Errorf("an image cannot stand for an observation with %d channels", spec.Channels)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	size, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	zoom := size.Width / spec.Width
	if zoom < 1 || zoom > maxZoom || size.Width != zoom*spec.Width || size.Height != zoom*spec.Height {
		return nil, fmt.Errorf("the image is %d×%d, and must be a whole frame: %d×%d, or up to %d times that", size.Width, size.Height, spec.Width, spec.Height, maxZoom)
	}
	picture, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	obs := make([]byte, 0, spec.Size())
	for i := range spec.Width * spec.Height {
		r, g, b, _ := picture.At(i%spec.Width*zoom+zoom/2, i/spec.Width*zoom+zoom/2).RGBA()
		obs = append(obs, []byte{byte(r >> 8), byte(g >> 8), byte(b >> 8)}[:spec.Channels]...)
	}
	return obs, nil
}

// writeLabels is the reverse of ReadLabels. It leaves out a symbol whose name cannot be a folder's.
func writeLabels(dir string, spec envs.Spec, labels []agents.Label) error {
	for i, label := range labels {
		if !filepath.IsLocal(label.Symbol) || filepath.Base(label.Symbol) != label.Symbol {
			continue
		}
		var file bytes.Buffer
		if err := png.Encode(&file, spec.Image(label.Obs)); err != nil {
			return err
		}
		if err := os.MkdirAll(filepath.Join(dir, label.Symbol), 0o777); err != nil {
			return err
		}
		if err := safefile.Write(filepath.Join(dir, label.Symbol, fmt.Sprintf("%d.png", i+1)), file.Bytes()); err != nil {
			return err
		}
	}
	return nil
}
