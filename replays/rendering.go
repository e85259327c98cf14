package replays

import (
	"bytes"
	"cmp"
	"fmt"
	"image"
	"image/png"

	"golang.org/x/image/draw"

	"github.com/nrm/nrm/envs"
)

// renderedSide is the longest side of a Rendering. It is a little more than its panel has in a picture of the usual size.
const renderedSide = 400

// render returns the Rendering of the step that the camera's episode is at, or nil if there is none.
func (c *Camera) render() ([]byte, error) {
	if !envs.Renders(c.source.Source) {
		return nil, nil
	}
	picture, err := envs.Render(c.source.batch, 0)
	if picture == nil {
		return nil, err
	}
	size := picture.Rect.Size()
	side := max(size.X, size.Y)
	if side > renderedSide {
		size = size.Mul(renderedSide).Div(side)
		small := image.NewRGBA(image.Rect(0, 0, max(size.X, 1), max(size.Y, 1)))
		draw.BiLinear.Scale(small, small.Rect, picture, picture.Rect, draw.Src, nil)
		picture = small
	}
	var file bytes.Buffer
	err = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&file, picture)
	return file.Bytes(), err
}

// Rendered decodes the step's Rendering. It returns nil if that is absent or damaged.
func (s *Step) Rendered() *image.RGBA {
	decoded, err := png.Decode(bytes.NewReader(s.Rendering))
	if err != nil {
		return nil
	}
	picture := image.NewRGBA(decoded.Bounds())
	draw.Draw(picture, picture.Rect, decoded, image.Point{}, draw.Src)
	return picture
}

// checkRendering reads only the header, which is enough to bound what drawing it will take.
func checkRendering(file []byte) error {
	if file == nil {
		return nil
	}
	header, err := png.DecodeConfig(bytes.NewReader(file))
	if err != nil {
		return fmt.Errorf("its rendering: %w", err)
	}
	return cmp.Or(within("the rendering's width", header.Width, 1, renderedSide+1), within("the rendering's height", header.Height, 1, renderedSide+1))
}
