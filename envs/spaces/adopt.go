package spaces

import (
	"reflect"
	"slices"
)

// For returns the conversion that gives another source's observations to a learner that was trained through c.
// The source, a world or a file, is described by the conversion that it would have by itself.
//
// The values mean what they meant to the learner, whatever bounds the source has. If the source cannot give the learner's
// layout, For returns false.
func (c *Conversion) For(source *Conversion) (adopted *Conversion, ok bool) {
	switch {
	case slices.EqualFunc(c.Parts, source.Parts, c.alike):
		adopted = &Conversion{Parts: slices.Clone(c.Parts), FloatArray: c.FloatArray, Shrink: c.Shrink}
		for i, theirs := range source.Parts {
			adopted.Parts[i].take(theirs)
		}
	case len(c.Parts) == 1 && !c.Parts[0].OneHot:
		adopted = c.rearranged(source)
	default:
		adopted = new(*source)
	}
	adopted.Action = source.Action
	return adopted, adopted.check() == nil && adopted.Layout().Reads(c.Layout())
}

// Reads reports whether two layouts hold the same values in the same bytes. A vector of floats may be the array or the further floats.
func (l Layout) Reads(other Layout) bool {
	plain := func(l Layout) Layout {
		if l.FloatArray && l.Height*l.Width == 1 {
			return Layout{Floats: l.Channels + l.Floats}
		}
		return l
	}
	return plain(l) == plain(other)
}

// alike reports whether a source's part holds the same elements as one of c's.
func (c *Conversion) alike(ours, theirs Part) bool {
	sameFlags := !ours.OneHot || !theirs.OneHot || ours.values() == theirs.values()
	sameKeys := len(c.Parts) == 1 || reflect.DeepEqual(ours.Keys, theirs.Keys)
	return slices.Equal(ours.Shape, theirs.Shape) && sameFlags && sameKeys
}

// take makes a part stand for a source's. Pictures are kept from 0 to 1 as floats or from 0 to 255 as integers, and either stands for the other.
func (p *Part) take(theirs Part) {
	if p.Axes != "" && slices.Min(theirs.Low) >= 0 {
		top := slices.Max(theirs.High)
		if p.Spans(0, topByte) && top <= 1 && (theirs.IsFloat() || theirs.DType == "bool") {
			p.High = Repeated{1}
		} else if p.Spans(0, 1) && p.IsFloat() && top >= leastTopPixel && top <= topByte {
			p.High = Repeated{topByte}
		}
	}
	p.Keys, p.DType, p.Text = theirs.Keys, theirs.DType, theirs.Text
}

// rearranged lays out a source's parts as the source does, and treats their values as c treats those of its one part.
// It serves a picture with its axes in another order, or a Dict that a file holds flattened.
func (c *Conversion) rearranged(source *Conversion) *Conversion {
	ours := c.Parts[0]
	adopted := &Conversion{Parts: slices.Clone(source.Parts), FloatArray: c.FloatArray, Shrink: source.Shrink}
	for i, theirs := range source.Parts {
		part := &adopted.Parts[i]
		part.InArray = ours.InArray
		if ours.Axes == "" {
			part.Axes = ""
		} else if len(part.Shape) == 2 && part.Axes == "" && !part.OneHot {
			part.Axes = "hw"
		}
		if !part.OneHot && len(ours.Low) == 1 && len(ours.High) == 1 {
			part.Low, part.High, part.DType = ours.Low, ours.High, ours.DType
			part.take(theirs)
		}
	}
	return adopted
}
