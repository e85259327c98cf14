package art

import (
	"hash/fnv"
	"image"
	"image/color"
	"math/bits"
	"math/rand/v2"
)

// badgeColours are far apart from each other and from the floor.
var badgeColours = [...]uint32{
	0xe03030, 0x2f6bff, 0x22b14c, 0xffe030, 0xb03cf0, 0x30e0e8, 0xff8c1a,
	0xff9ad5, 0xb4f070, 0x8a5426, 0xe8e8f0, 0x0c7f86, 0xa01466,
}

const (
	badgeSide = 8
	glyphSide = 5
)

// badge returns a rounded square of one colour with a glyph on it, dark or light as the colour needs.
func badge(rgb uint32, glyph []string) image.Image {
	const last = badgeSide - 2
	ground, ink := colour(rgb), colour(palette['w'])
	if color.GrayModel.Convert(ground).(color.Gray).Y > 140 {
		ink = colour(palette['k'])
	}
	picture := image.NewNRGBA(image.Rect(0, 0, badgeSide, badgeSide))
	for y := range last + 1 {
		for x := range last + 1 {
			if x%last != 0 || y%last != 0 {
				picture.SetNRGBA(x, y, ground)
			}
		}
	}
	for y, row := range glyph {
		for x := range row {
			if row[x] == '#' {
				picture.SetNRGBA(x+1, y+1, ink)
			}
		}
	}
	return picture
}

// Inventor makes up looks that differ clearly from each other. Its zero value is ready to use.
type Inventor struct {
	// glyphs holds the left halves of the glyphs given out in each colour, a bit to a pixel.
	glyphs [len(badgeColours)][]uint16
	given  int
}

// Invent returns a badge with a mirrored glyph. It follows from the name, so that
// worlds agree on it, unless that would make it too like an earlier one.
func (in *Inventor) Invent(name string) image.Image {
	const half = (glyphSide + 1) / 2
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(name)) // A hash's Write never fails.
	rng := rand.New(rand.NewPCG(hash.Sum64(), 0))

	// No colour is used again until all have been.
	shade := rng.IntN(len(badgeColours))
	for len(in.glyphs[shade]) > in.given/len(badgeColours) {
		shade = (shade + 1) % len(badgeColours)
	}
	var pattern uint16
	for !in.suits(shade, pattern) {
		pattern = uint16(rng.IntN(1 << (half * glyphSide)))
	}
	in.glyphs[shade] = append(in.glyphs[shade], pattern)
	in.given++

	glyph := make([]string, glyphSide)
	for y := range glyph {
		for x := range glyphSide {
			glyph[y] += string(".#"[pattern>>(y*half+min(x, glyphSide-1-x))&1])
		}
	}
	return badge(badgeColours[shade], glyph)
}

// suits reports whether a pattern is about half ink, and three pixels or more from each other one of its colour.
func (in *Inventor) suits(shade int, pattern uint16) bool {
	for _, other := range in.glyphs[shade] {
		if bits.OnesCount16(pattern^other) < 3 {
			return false
		}
	}
	ink := bits.OnesCount16(pattern)
	return ink >= 6 && ink <= 9
}
