package run

import (
	"bytes"
	"fmt"
	"image/png"
	"os"
	"path/filepath"
	"strings"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/imagefile"
	"github.com/nrm/nrm/internal/safefile"
	"github.com/nrm/nrm/internal/spell"
)

// LabelsFolder holds the frames that a repair had labelled, laid out as ReadLabels wants.
const LabelsFolder = "labels"

// rawExtension names a file that holds an observation's bytes as they are. One with floats has no other form.
const rawExtension = ".bin"

func isRaw(path string) bool { return strings.EqualFold(filepath.Ext(path), rawExtension) }

func labelExtension(spec envs.Spec) string {
	if spec.HasFloats() {
		return rawExtension
	}
	return ".png"
}

// ReadLabels reads a folder that holds, for some symbols, a folder of that name with observations of it at any depth.
// It passes over hidden files and notes, and refuses any other file that might be a label and that it cannot use.
func ReadLabels(dir string, spec envs.Spec, symbols []string) (labels []agents.Label, err error) {
	err = imagefile.Walk(dir, func(path string, folders []string) error {
		unfit := imagefile.CheckName(path)
		if isRaw(path) {
			unfit = nil
		}
		if len(folders) == 0 && unfit == nil {
			return fmt.Errorf("%s has no symbol: move it to a folder such as %s", path, filepath.Join(dir, symbols[0]))
		} else if len(folders) == 0 || imagefile.IsNote(path) {
			return nil
		}
		symbol := automaton.IndexOf(symbols, folders[0])
		switch {
		case symbol < 0:
			return fmt.Errorf("%s: %w", filepath.Join(dir, folders[0]), spell.Unknown("symbol", folders[0], symbols))
		case spec.HasFloats() && !isRaw(path):
			return fmt.Errorf("%s: an observation here is %s, so a label is a %s file of its bytes, with floats as little-endian float32", path, spec.DescribeObservations(), rawExtension)
		case unfit != nil:
			return unfit
		case len(labels) == agents.MaxLabels:
			return fmt.Errorf("%s holds more than %d images: %w", dir, agents.MaxLabels, automaton.ErrLimit)
		}
		obs, err := readObservation(path, spec)
		labels = append(labels, agents.Label{Symbol: symbols[symbol], Obs: obs})
		return err
	})
	if err != nil {
		return nil, err
	} else if len(labels) == 0 {
		return nil, fmt.Errorf("%s holds no labelled image: lay them out as %s", dir, filepath.Join(dir, symbols[0], "1"+labelExtension(spec)))
	}
	return labels, nil
}

func readObservation(path string, spec envs.Spec) ([]byte, error) {
	if !isRaw(path) {
		picture, err := imagefile.Read(path, spec.CheckImage)
		if err != nil {
			return nil, err
		}
		return spec.FromImage(picture)
	}
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if info.Size() != int64(spec.Size()) {
		return nil, fmt.Errorf("%s has %d bytes, and an observation (%s) has %d, with floats as float32", path, info.Size(), spec.DescribeObservations(), spec.Size())
	}
	obs, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if err := spec.CheckFinite(obs); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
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
		if spec.HasFloats() {
			file.Write(label.Obs)
		} else if err := png.Encode(&file, spec.Image(label.Obs)); err != nil {
			return err
		}
		if err := os.MkdirAll(filepath.Join(dir, label.Symbol), 0o777); err != nil {
			return err
		}
		if err := safefile.Write(filepath.Join(dir, label.Symbol, fmt.Sprint(i+1, labelExtension(spec))), file.Bytes()); err != nil {
			return err
		}
	}
	return nil
}
