package run

import (
	"bytes"
	"fmt"
	"image/png"
	"os"
	"path/filepath"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/imagefile"
	"github.com/nrm/nrm/internal/safefile"
	"github.com/nrm/nrm/internal/spell"
)

// LabelsFolder holds the frames that a repair had labelled, laid out as ReadLabels wants.
const LabelsFolder = "labels"

func labelExtension(spec envs.Spec) string {
	if spec.HasFloats() {
		return bytesExtension
	}
	return ".png"
}

// ReadLabels reads a folder that holds, for some symbols, a folder of that name with observations of it at any depth.
// It passes over hidden files and notes, and refuses any other file that might be a label and that it cannot use.
func ReadLabels(dir string, spec envs.Spec, symbols []string) (labels []agents.Label, err error) {
	reader := newFrameReader(spec)
	var frames []labelledFrame
	err = imagefile.Walk(dir, func(path string, folders []string) error {
		var unfit error
		if isImage(path) {
			unfit = imagefile.CheckName(path)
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
		case reader.asBytes.HasFloats() && isImage(path):
			return fmt.Errorf("%s: an observation here is %s, so a label is a %s file of its bytes, with floats as little-endian float32, or an %s file",
				path, spec.DescribeObservations(), bytesExtension, arrayExtension)
		case unfit != nil:
			return unfit
		case len(labels) == grounding.MaxLabels:
			return fmt.Errorf("%s holds more than %d images: %w", dir, grounding.MaxLabels, automaton.ErrLimit)
		}
		frame, err := reader.read(path)
		labels, frames = append(labels, agents.Label{Symbol: symbols[symbol]}), append(frames, frame)
		return err
	})
	if err != nil {
		return nil, err
	} else if len(labels) == 0 {
		return nil, fmt.Errorf("%s holds no labelled image: lay them out as %s", dir, filepath.Join(dir, symbols[0], "1"+labelExtension(spec)))
	}
	if err := reader.finish(frames); err != nil {
		return nil, err
	}
	for i := range labels {
		labels[i].Obs = frames[i].data
	}
	return labels, nil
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
