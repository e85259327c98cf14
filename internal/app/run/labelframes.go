package run

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/envs/spaces"
	"github.com/nrm/nrm/internal/imagefile"
	"github.com/nrm/nrm/internal/npy"
)

// A label that is no image is an observation's bytes, an array as the environment gives it, or an archive with an array for each part.
const bytesExtension, arrayExtension, partsExtension = ".bin", ".npy", ".npz"

func extensionOf(path string) string { return strings.ToLower(filepath.Ext(path)) }

func isImage(path string) bool {
	return !slices.Contains([]string{bytesExtension, arrayExtension, partsExtension}, extensionOf(path))
}

// labelledFrame is what a label's file holds.
type labelledFrame struct {
	path string
	data []byte
	// pending says that data has a byte for each value of an observation, which may yet be the environment's own value.
	pending bool
}

// frameReader reads labelled frames for a learner.
type frameReader struct {
	spec      envs.Spec
	converter *spaces.Converter
	// asBytes is the spec with a byte for each value, if the environment's own values can be bytes.
	asBytes envs.Spec
}

func newFrameReader(spec envs.Spec) *frameReader {
	r := &frameReader{spec: spec, converter: spec.OwnConversion().Converter(), asBytes: spec}
	if parts := r.converter.Parts; len(parts) == 1 && parts[0].DType == "uint8" {
		r.asBytes.FloatArray = false
	}
	return r
}

func (r *frameReader) read(path string) (frame labelledFrame, err error) {
	frame.path = path
	switch extensionOf(path) {
	case arrayExtension, partsExtension:
		frame.data, err = r.readArrays(path)
	case bytesExtension:
		frame.data, frame.pending, err = r.readBytes(path)
	default:
		frame.data, err = r.readImage(path)
		frame.pending = true
	}
	return frame, err
}

func (r *frameReader) readBytes(path string) (data []byte, pending bool, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, false, err
	}
	pending = !r.asBytes.HasFloats() && info.Size() == int64(r.asBytes.Size())
	if !pending && info.Size() != int64(r.spec.Size()) {
		return nil, false, fmt.Errorf("%s has %d bytes, and an observation (%s) has %d, with floats as float32", path, info.Size(), r.spec.DescribeObservations(), r.spec.Size())
	}
	data, err = os.ReadFile(path)
	if err != nil || pending {
		return data, pending, err
	}
	if err := r.spec.CheckFinite(data); err != nil {
		return nil, false, fmt.Errorf("%s: %w", path, err)
	}
	return data, false, nil
}

// readImage takes a picture of the learner's size or, where pictures are shrunk, of the environment's.
func (r *frameReader) readImage(path string) ([]byte, error) {
	whole := r.asBytes
	shrink := r.converter.Shrink
	if shrink > 1 {
		whole = whole.WithConversion(&spaces.Conversion{Parts: r.converter.Parts})
	}
	picture, err := imagefile.Read(path, func(width, height int) error {
		if whole.CheckImage(width, height) == nil {
			return nil
		}
		return r.asBytes.CheckImage(width, height)
	})
	if err != nil {
		return nil, err
	}
	pixels, err := whole.FromImage(picture)
	if err != nil || shrink <= 1 {
		return r.asBytes.FromImage(picture)
	}
	shrinking := spaces.Identity(whole.Layout())
	shrinking.Shrink = shrink
	kept := make([]byte, r.asBytes.Size())
	return kept, shrinking.Converter().Convert(kept, spaces.Bytes(pixels))
}

func (r *frameReader) readArrays(path string) ([]byte, error) {
	arrays, err := r.openArrays(path)
	if err != nil {
		return nil, err
	}
	parts := make([]spaces.Values, len(arrays))
	for i, a := range arrays {
		// An array of one element has lost its shape, and can be misread in no way.
		part := r.converter.Parts[i]
		if a.IsText() || !slices.Equal(a.Shape, part.Shape) && (a.Len() != 1 || part.Elements() != 1) {
			return nil, fmt.Errorf("%s has the shape %s, and %s is numbers of the shape %s", path, a.Describe(), r.converter.Name("observation", i), spaces.Describe(part.Shape))
		}
		parts[i] = a
	}
	obs := make([]byte, r.spec.Size())
	if err := r.converter.Convert(obs, parts...); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return obs, nil
}

// openArrays returns an array for each part of an observation.
func (r *frameReader) openArrays(path string) (arrays []*npy.Array, err error) {
	if extensionOf(path) == partsExtension {
		err = npy.With(path, func(f *npy.File) error {
			for i := range r.converter.Parts {
				a, err := f.Read(r.converter.Name("observation", i))
				if err != nil {
					return err
				}
				arrays = append(arrays, a)
			}
			return nil
		})
		return arrays, err
	}
	if len(r.converter.Parts) > 1 {
		return nil, fmt.Errorf("%s: an observation here has several parts, so a label is an %s file with an array for each, such as %s", path, partsExtension, r.converter.Name("observation", 0))
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	a, err := npy.Read(file, uint64(r.converter.MostSent()))
	if err := cmp.Or(err, file.Close()); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return []*npy.Array{a}, nil
}

// finish converts the pending frames of a folder, unless the conversion could have given them all, as it did those that a repair writes.
func (r *frameReader) finish(frames []labelledFrame) error {
	isOwn := func(f labelledFrame) bool { return f.pending && !r.converter.CouldGive(f.data) }
	if !slices.ContainsFunc(frames, isOwn) {
		return nil
	}
	for i, frame := range frames {
		if !frame.pending {
			continue
		}
		obs := make([]byte, r.spec.Size())
		if err := r.converter.Rescale(obs, frame.data); err != nil {
			return fmt.Errorf("%s: %w", frame.path, err)
		}
		frames[i].data = obs
	}
	return nil
}
