package run

import (
	"bytes"
	"fmt"
	"image"
	_ "image/jpeg" // Labelled images may be JPEG as well as PNG.
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/safefile"
	"github.com/nrm/nrm/internal/spell"
)

// LabelsFolder holds the frames that a repair had labelled, laid out as ReadLabels wants.
const LabelsFolder = "labels"

// ReadLabels reads a folder that holds, for some symbols, a folder of that name with images of it.
// It passes over files that are hidden, or not named as PNG or JPEG files are.
func ReadLabels(dir string, spec envs.Spec, symbols []string) (labels []agents.Label, err error) {
	folders, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot read the labelled images: %w", err)
	}
	for _, folder := range folders {
		symbol, path := folder.Name(), filepath.Join(dir, folder.Name())
		if info, err := os.Stat(path); err != nil || !info.IsDir() || strings.HasPrefix(symbol, ".") || symbol == "__MACOSX" {
			continue
		}
		if !slices.Contains(symbols, symbol) {
			return nil, fmt.Errorf("%s: %w", path, spell.Unknown("symbol", symbol, symbols))
		}
		files, err := os.ReadDir(path)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			name := strings.ToLower(file.Name())
			if strings.HasPrefix(name, ".") || !slices.Contains([]string{".png", ".jpg", ".jpeg"}, filepath.Ext(name)) {
				continue
			}
			if len(labels) == agents.MaxLabels {
				return nil, fmt.Errorf("%s holds more than %d images: %w", dir, agents.MaxLabels, automaton.ErrLimit)
			}
			obs, err := readFrame(filepath.Join(path, file.Name()), spec)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", filepath.Join(path, file.Name()), err)
			}
			labels = append(labels, agents.Label{Symbol: symbol, Obs: obs})
		}
	}
	if len(labels) == 0 {
		return nil, fmt.Errorf("%s holds no labelled image: lay them out as %s", dir, filepath.Join(dir, symbols[0], "1.png"))
	}
	return labels, nil
}

// mostZoom bounds how far a labelled image may be enlarged, so that no file unpacks to gigabytes.
const mostZoom = 32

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
	if zoom < 1 || zoom > mostZoom || size.Width != zoom*spec.Width || size.Height != zoom*spec.Height {
		return nil, fmt.Errorf("the image is %d×%d, and must be a whole frame: %d×%d, or up to %d times that", size.Width, size.Height, spec.Width, spec.Height, mostZoom)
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
