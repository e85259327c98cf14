// Package art holds the pixel art of the grid worlds, and makes up looks for symbols that have none.
package art

import (
	_ "embed"
	"image"
	"image/color"
	"slices"
	"strings"
	"sync"
)

// sheet holds strips of sprites, with blank lines between them. A strip is a line of
// names and then the rows of those sprites side by side, in the colours of palette.
//
//go:embed sheet.txt
var sheet string

// palette gives the colour of each character of the sheet. Any other is transparent.
var palette = [256]uint32{
	'f': 0x1f2630, 'F': 0x28303c, 'k': 0x0e1116, // floor, its seams, outlines
	'w': 0xffffff, 'l': 0xd5dce6, 's': 0x98a3b5, 'S': 0x5d6779, 'Z': 0x3f4756, // white to slate
	'r': 0xe8401c, 'R': 0xa31d12, 'o': 0xff8c1a, 'y': 0xffd83d, 'Y': 0xc99a1a, // fire and gold
	't': 0xe0b070, 'n': 0xb0722f, 'N': 0x6e4220, // wood
	'e': 0x8fe86a, 'g': 0x35b54a, 'G': 0x1a7236, // leaves
	'c': 0xb8f6ff, 'b': 0x33b8ff, 'B': 0x1c66e0, // ice to deep blue
	'p': 0xff9ad5, 'm': 0xe040b0, 'v': 0x8a4fe0, // pink to violet
}

func colour(rgb uint32) color.NRGBA {
	return color.NRGBA{R: uint8(rgb >> 16), G: uint8(rgb >> 8), B: uint8(rgb), A: 255}
}

// drawings returns the rows of each name's sprites, smallest first.
var drawings = sync.OnceValue(func() map[string][][]string {
	byName := map[string][][]string{}
	for strip := range strings.SplitSeq(strings.TrimSpace(strings.ReplaceAll(sheet, "\r", "")), "\n\n") {
		lines := strings.Split(strip, "\n")
		for i, name := range strings.Fields(lines[0]) {
			var rows []string
			for _, line := range lines[1:] {
				rows = append(rows, strings.Fields(line)[i])
			}
			byName[name] = append(byName[name], rows)
		}
	}
	return byName
})

// Names lists the looks that Named knows, the letters last.
func Names() []string {
	var names, letters []string
	for name := range drawings() {
		if len(name) == 1 {
			letters = append(letters, name)
		} else {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	slices.Sort(letters)
	return append(names, letters...)
}

// Named returns the look of that name, in the drawn size that best suits cells of this side.
func Named(name string, side int) (image.Image, bool) {
	sizes, ok := drawings()[name]
	if !ok {
		return nil, false
	}
	rows := sizes[0]
	if len(name) == 1 {
		return badge(badgeColours[int(name[0]-'a')%len(badgeColours)], rows), true
	}
	for _, larger := range sizes[1:] {
		if len(larger) <= side {
			rows = larger
		}
	}
	picture := image.NewNRGBA(image.Rect(0, 0, len(rows), len(rows)))
	for y, row := range rows {
		for x := range row {
			if rgb := palette[row[x]]; rgb != 0 {
				picture.SetNRGBA(x, y, colour(rgb))
			}
		}
	}
	return picture, true
}
