package envs

import (
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"

	"golang.org/x/image/draw"
)

const rgb = 3

// Picture draws an observation of a Source for people: as its world does, or else as [Spec.Image] does.
func Picture(source Source, obs []byte) *image.RGBA {
	if drawing := Drawing(source); drawing != nil {
		return drawing(obs)
	}
	return source.Spec().Image(obs)
}

// Drawing returns the [Definition.Picture] of a Source's world, or nil if it has none.
func Drawing(source Source) func(obs []byte) *image.RGBA { return definitionOf(source).Picture }

// ActionNames returns a name for each of a Source's Actions, Choices or Controls: its world's own, or else a number.
func ActionNames(source Source) []string {
	spec, names := source.Spec(), slices.Clone(definitionOf(source).ActionNames)
	numbered := "action %d"
	if spec.Actions == 0 {
		numbered = "a[%d]"
	}
	for i := len(names); i < spec.Actions+spec.ControlSize(); i++ {
		names = append(names, fmt.Sprintf(numbered, i))
	}
	return names
}

// NameOf returns the name of a Source's world. That of a program is its command, which may hold a secret.
func NameOf(source Source) string { return definitionOf(source).Name }

// definitionOf is zero for a Source that this package did not make.
func definitionOf(source Source) Definition {
	if p, ok := source.(interface{ definition() Definition }); ok {
		return p.definition()
	}
	return Definition{}
}

func (p *product) definition() Definition { return p.world }

// Values returns the floats of an observation: those of its array, if that holds floats, and then its Floats.
func (s Spec) Values(obs []byte) (values []float32) {
	if !s.FloatArray {
		obs = obs[s.ArrayBytes():]
	}
	for i := range len(obs) / floatBytes {
		values = append(values, Float(obs, i))
	}
	return values
}

// Visible returns the array of bytes that stands for an observation in pictures, with its shape. A picture of floats
// is stretched from its least value to its greatest. A vector of them is squashed, so that 0 is mid-grey.
func (s Spec) Visible(obs []byte) (shape Spec, pixels []byte) {
	shape = Spec{Height: s.Height, Width: s.Width, Channels: s.Channels}
	if s.ArrayBytes() == 0 {
		shape = Spec{Height: 1, Width: 1, Channels: s.Floats}
	} else if !s.FloatArray {
		return shape, obs[:shape.Size()]
	}
	values := s.Values(obs)[:shape.Size()]
	low, high := float64(slices.Min(values)), float64(slices.Max(values))
	for _, value := range values {
		x := float64(value)
		share := 0.5 + 0.5*x/(1+math.Abs(x))
		if shape.Height*shape.Width > 1 && high > low {
			share = (x - low) / (high - low)
		}
		pixels = append(pixels, byte(math.Round(255*share)))
	}
	return shape, pixels
}

// sheet is how an array is laid out as a picture: in planes of one channel or three, with a line between them.
type sheet struct{ width, height, channels, depth, columns, rows int }

func (s Spec) sheet() sheet {
	if s.Height == 1 && s.Width == 1 {
		return sheet{s.Channels, 1, 1, 1, 1, 1}
	}
	depth := 1
	if s.Channels%rgb == 0 {
		depth = rgb
	}
	planes := s.Channels / depth
	columns := int(math.Ceil(math.Sqrt(float64(planes))))
	return sheet{s.Width, s.Height, s.Channels, depth, columns, (planes + columns - 1) / columns}
}

func (s sheet) size() image.Point { return image.Pt(s.columns*(s.width+1)-1, s.rows*(s.height+1)-1) }

// each visits every pixel of every plane, with its bytes in the array.
func (s sheet) each(array []byte, visit func(x, y int, pixel []byte)) {
	for plane := range s.channels / s.depth {
		left, top := plane%s.columns*(s.width+1), plane/s.columns*(s.height+1)
		for i := range s.width * s.height {
			visit(left+i%s.width, top+i/s.width, array[i*s.channels+plane*s.depth:][:s.depth])
		}
	}
}

// Image returns an observation's array as a picture. Further channels, as of stacked frames, are drawn beside the first: in
// colour if they come in threes, and otherwise in grey. An array that is no picture, or the Floats if there is none, becomes a grey strip.
func (s Spec) Image(obs []byte) *image.RGBA {
	shown, array := s.Visible(obs)
	layout := shown.sheet()
	picture := image.NewRGBA(image.Rectangle{Max: layout.size()})
	draw.Draw(picture, picture.Rect, image.NewUniform(color.RGBA{0x3f, 0x47, 0x56, 0xff}), image.Point{}, draw.Src)
	layout.each(array, func(x, y int, pixel []byte) {
		picture.SetRGBA(x, y, color.RGBA{pixel[0], pixel[1%len(pixel)], pixel[2%len(pixel)], 0xff})
	})
	return picture
}

// HasFloats reports whether any part of an observation is floats, which no picture holds exactly.
func (s Spec) HasFloats() bool { return s.FloatArray || s.Floats > 0 }

// maxZoom bounds how far a picture of an observation may be enlarged, so that no file unpacks to gigabytes.
const maxZoom = 32

// CheckImage returns an error unless [Spec.FromImage] takes a picture of this size.
func (s Spec) CheckImage(width, height int) error {
	if s.HasFloats() {
		return fmt.Errorf("an image cannot stand for an observation with floats (%s)", s.DescribeObservations())
	}
	size := s.sheet().size()
	if zoom := width / size.X; zoom < 1 || zoom > maxZoom || size.Mul(zoom) != image.Pt(width, height) {
		return fmt.Errorf("the image is %d×%d, and must be a whole frame: %d×%d, or up to %d times that", width, height, size.X, size.Y, maxZoom)
	}
	return nil
}

// FromImage undoes [Spec.Image], on a picture of that size or a whole multiple of it.
func (s Spec) FromImage(picture image.Image) ([]byte, error) {
	box := picture.Bounds()
	if err := s.CheckImage(box.Dx(), box.Dy()); err != nil {
		return nil, err
	}
	layout, obs := s.sheet(), make([]byte, s.Size())
	zoom := box.Dx() / layout.size().X
	layout.each(obs, func(x, y int, pixel []byte) {
		r, g, b, _ := picture.At(box.Min.X+x*zoom+zoom/2, box.Min.Y+y*zoom+zoom/2).RGBA()
		copy(pixel, []byte{byte(r >> 8), byte(g >> 8), byte(b >> 8)})
	})
	return obs, nil
}
