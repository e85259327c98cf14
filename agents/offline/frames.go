package offline

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/envs/spaces"
	"github.com/nrm/nrm/internal/npy"
)

// frames keeps a file's arrays in their own types, and turns a frame into an observation when it is read.
type frames struct {
	// arrays has one for each part of an observation. Their first few axes count the frames.
	arrays  []*npy.Array
	leading int
	// converter is nil if the one array holds observations that are already converted.
	converter *spaces.Converter
	// recorded, if not nil, is another conversion that they went through, which is undone first.
	recorded *spaces.Converter
}

// maxFrame bounds the elements of a frame, at a 512×512 picture in colour: a grounder reads 64 at a time.
const maxFrame = 3 << 18

// conversionKey is the array in which a recording notes the conversion that its frames have been through.
const conversionKey = "conversion"

var errFurtherFloats = errors.New("a file of data holds one array for each frame, and these observations have further floats beside theirs")

// framesName returns the name of a file's array of frames. Where a grounder reads observations of several parts, it may be that of the first.
func framesName(f *npy.File, like *envs.Spec) string {
	if like == nil || like.Conversion == nil || f.Has(framesKey) {
		return framesKey
	}
	return like.Conversion.Name(framesKey, 0)
}

// readFrames takes an array's axes after the first few for a frame. If like is nil, it decides how frames are converted.
func (d *Data) readFrames(f *npy.File, a *npy.Array, leading int, like *envs.Spec) error {
	const mostAxes = 4
	if len(a.Shape) < leading || len(a.Shape) > leading+mostAxes || a.Len() == 0 || a.IsText() {
		return fmt.Errorf("%s has the shape %s, and must hold numbers: vectors, or pictures as (height, width) or (height, width, channels)", a.Name, a.Describe())
	}
	d.frames = frames{arrays: []*npy.Array{a}, leading: leading}
	recorded, err := readConversion(f, &d.frames)
	if err != nil {
		return err
	}
	// A recording that notes no conversion is of a world that needs none, or is older than such notes.
	isRecording := f.Has(patchKey) && f.Has(namesKey) && f.Has(tasksKey)
	if like == nil {
		return d.decideConversion(recorded, isRecording)
	}
	d.Spec = *like
	switch {
	case recorded != nil:
		return d.frames.followRecording(recorded, *like)
	case isRecording && d.frames.areConverted(*like):
		return nil
	case like.Conversion != nil && len(like.Conversion.Parts) > 1 && a.Name != framesKey && a.Name != inputsKey:
		return d.frames.followParts(f, *like)
	}
	err = d.frames.follow(*like)
	if err != nil && d.frames.areConverted(*like) {
		d.frames.converter = nil
		return nil
	}
	return err
}

// readConversion returns the one that a recording notes, or nil.
func readConversion(f *npy.File, frames *frames) (*spaces.Conversion, error) {
	if !f.Has(conversionKey) {
		return nil, nil
	}
	a, err := column(f, conversionKey, 1, "conversions")
	if err != nil {
		return nil, err
	}
	var c spaces.Conversion
	if err := json.Unmarshal([]byte(a.Text(0)), &c); err != nil {
		return nil, fmt.Errorf("%s is not as `nrm record` wrote it: %w", conversionKey, err)
	}
	if layout, ok := frames.layout(); !ok || !layout.Reads(c.Layout()) {
		return nil, fmt.Errorf("%s has another shape or dtype than %s describes: leave that array out", frames.arrays[0].Name, conversionKey)
	}
	return &c, nil
}

func (d *Data) decideConversion(recorded *spaces.Conversion, isRecording bool) error {
	layout, isPlain := d.frames.layout()
	conversion, converts := recorded, recorded == nil && (!isRecording || !isPlain)
	if converts {
		seen, err := d.frames.describe()
		if err != nil {
			return err
		}
		conversion, layout = seen, seen.Layout()
	}
	if layout.Height*layout.Width*layout.Channels > maxFrame {
		return fmt.Errorf("%s has frames of over %d numbers: %w", d.frames.arrays[0].Name, maxFrame, automaton.ErrLimit)
	}
	d.Spec = envs.Spec{Height: layout.Height, Width: layout.Width, Channels: layout.Channels, FloatArray: layout.FloatArray, Patch: 1, Conversion: conversion}
	if converts {
		d.frames.converter = conversion.Converter()
		return nil
	}
	return d.frames.check(d.Spec)
}

// shape returns that of a frame in one of the arrays.
func (f *frames) shape(array int) []int { return f.arrays[array].Shape[f.leading:] }

func (f *frames) count() int {
	n := 1
	for _, side := range f.arrays[0].Shape[:f.leading] {
		n *= side
	}
	return n
}

// layout returns that of the frames, if they can be taken for converted observations.
func (f *frames) layout() (spaces.Layout, bool) {
	shape, dtype := f.shape(0), f.arrays[0].DType()
	sides := slices.Concat(shape, []int{1, 1, 1})
	if len(shape) <= 1 {
		sides = []int{1, 1, sides[0]}
	}
	layout := spaces.Layout{Height: sides[0], Width: sides[1], Channels: sides[2], FloatArray: dtype == "float32"}
	return layout, len(shape) <= 3 && (dtype == "uint8" || dtype == "float32")
}

// describe returns the conversion that the frames would have by themselves. It refuses a value that is no finite float32.
func (f *frames) describe() (*spaces.Conversion, error) {
	a := f.arrays[0]
	seen := spaces.Seen{Least: a.Float(0), Greatest: a.Float(0), Whole: true}
	if a.IsBytes() {
		seen.Least, seen.Greatest = float64(slices.Min(a.Data())), float64(slices.Max(a.Data()))
	}
	for i := 0; i < a.Len() && !a.IsBytes(); i++ {
		x := a.Float(i)
		if math.IsNaN(x) || math.Abs(x) > math.MaxFloat32 {
			return nil, a.Errorf(i/(a.Len()/a.Rows()), "it holds %v", x)
		}
		seen.Least, seen.Greatest = min(seen.Least, x), max(seen.Greatest, x)
		seen.Whole = seen.Whole && x == math.Trunc(x)
	}
	c, err := spaces.OfData(f.shape(0), a.DType(), seen)
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %w", a.Name, err, automaton.ErrLimit)
	}
	return c, nil
}

// follow has the frames converted as a grounder's own were.
func (f *frames) follow(like envs.Spec) error {
	own, err := f.describe()
	if err != nil {
		return err
	}
	a, trained := f.arrays[0], like.OwnConversion()
	ours, theirs := trained.Parts[0], &own.Parts[0]
	if len(trained.Parts) == 1 && sameSides(ours.Shape, theirs.Shape) {
		theirs.Shape = ours.Shape
	}
	if like.Conversion == nil && !a.IsBytes() {
		theirs.DType = "float64" // A grounder that stores no conversion took any other picture from 0 to 1 for one of floats.
	}
	adopted, ok := trained.For(own)
	if !ok && len(trained.Parts) > 1 && like.Conversion != nil {
		return fmt.Errorf("%s has the shape %s, and the grounder reads observations of %d parts: give an array for each, such as %s",
			a.Name, a.Describe(), len(trained.Parts), trained.Name(a.Name, 0))
	} else if !ok && len(trained.Parts) > 1 {
		return errFurtherFloats
	} else if !ok {
		return fmt.Errorf("%s has the shape %s, and the grounder reads frames of the shape %s", a.Name, a.Describe(), spaces.Describe(ours.Shape))
	}
	roundsVector := ours.Axes == "" && ours.InArray && !trained.FloatArray && (!ours.IsFloat() || trained.Action == nil)
	for i := 0; roundsVector && i < a.Len(); i++ {
		if x := a.Float(i); x != math.Trunc(x) {
			return a.Errorf(i/(a.Len()/a.Rows()), "it holds %s, and the grounder reads whole numbers", a.Text(i))
		}
	}
	f.converter = adopted.Converter()
	return f.check(like)
}

// sameSides reports whether two shapes differ only by axes of length 1.
func sameSides(a, b []int) bool {
	squeeze := func(shape []int) []int {
		return slices.DeleteFunc(slices.Clone(shape), func(side int) bool { return side == 1 })
	}
	return slices.Equal(squeeze(a), squeeze(b))
}

// followParts reads an array for each part of a Dict or a Tuple.
func (f *frames) followParts(file *npy.File, like envs.Spec) error {
	for i, part := range like.Conversion.Parts {
		if i > 0 {
			a, err := file.Read(like.Conversion.Name(framesKey, i))
			if err != nil {
				return err
			}
			f.arrays = append(f.arrays, a)
		}
		if a := f.arrays[i]; a.IsText() || a.Rows() != f.count() || !sameSides(f.shape(i), part.Shape) {
			return fmt.Errorf("%s has the shape %s, and must hold numbers of the shape %s", a.Name, a.Describe(), spaces.Describe(slices.Concat([]int{f.count()}, part.Shape)))
		}
	}
	f.converter = like.Conversion.Converter()
	return f.check(like)
}

// followRecording reads frames that have been through a conversion, which may not be the grounder's.
func (f *frames) followRecording(recorded *spaces.Conversion, like envs.Spec) error {
	fits := recorded.Layout().Reads(like.Layout())
	if fits && (like.Conversion == nil || like.Conversion.Same(recorded)) {
		return f.check(like)
	}
	adopted, ok := like.OwnConversion().For(recorded)
	if fits && ok && adopted.Same(recorded) {
		return f.check(like)
	}
	f.recorded = recorded.Converter()
	if !ok || !f.recorded.Reversible() {
		return fmt.Errorf("%s was recorded as %s, which cannot be turned into what the grounder reads (%s)",
			f.arrays[0].Name, envs.Spec{Patch: 1}.WithConversion(recorded).DescribeObservations(), like.DescribeObservations())
	}
	f.converter = adopted.Converter()
	return f.check(like)
}

// areConverted reports whether every frame is one that a grounder's conversion to bytes can give.
func (f *frames) areConverted(like envs.Spec) bool {
	layout, ok := f.layout()
	if !ok || like.HasFloats() || layout != like.Layout() {
		return false
	}
	converter := like.OwnConversion().Converter()
	for frame := range slices.Chunk(f.arrays[0].Data(), like.Size()) {
		if !converter.Keeps() && !converter.CouldGive(frame) {
			return false
		}
	}
	return true
}

// check converts every frame once, so that observation cannot fail.
func (f *frames) check(spec envs.Spec) error {
	spare, perRow := make([]byte, spec.Size()), f.count()/f.arrays[0].Rows()
	for frame := range f.count() {
		obs, err := f.convert(frame, spare)
		if err == nil && f.converter == nil {
			err = spec.CheckFinite(obs)
		}
		if err != nil {
			return f.arrays[0].Errorf(frame/perRow, "the grounder cannot read it: %w", err)
		}
	}
	return nil
}

// observation returns a frame as an encoder takes it, in the memory of spare unless the array's own will do.
func (f *frames) observation(frame int, spare []byte) []byte {
	obs, _ := f.convert(frame, spare) // The frames were checked when they were read.
	return obs
}

func (f *frames) convert(frame int, spare []byte) ([]byte, error) {
	first := f.arrays[0]
	size := len(first.Data()) / f.count()
	own := first.Data()[frame*size:][:size]
	if f.recorded != nil {
		return spare, f.converter.Convert(spare, f.recorded.Undo(own)...)
	}
	if f.converter == nil || f.converter.Keeps() && first.IsBytes() {
		return own, nil
	}
	parts := make([]spaces.Values, len(f.arrays))
	for i, a := range f.arrays {
		parts[i] = valuesFrom(a, frame*(a.Len()/f.count()))
	}
	return spare, f.converter.Convert(spare, parts...)
}

// tail is the elements of an array from one of them on.
type tail struct {
	array *npy.Array
	first int
}

func (t tail) Float(i int) float64 { return t.array.Float(t.first + i) }

func valuesFrom(a *npy.Array, first int) spaces.Values {
	if a.IsBytes() {
		return spaces.Bytes(a.Data()[first:])
	}
	return tail{a, first}
}
