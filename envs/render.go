package envs

import "image"

// Renderer is a Simulator that can draw a slot for people, from more than its observation shows.
type Renderer interface {
	// Render returns nil if it has no picture.
	Render(slot int) (*image.RGBA, error)
}

// Renders reports whether Render is worth calling in the batches of a Source.
func Renders(source Source) bool {
	renders := definitionOf(source).Renders
	return renders != nil && renders()
}

// Render returns the world's own picture of a slot in a batch that a Source has opened, or nil if it has none. It is never for a learner.
func Render(opened Batch, slot int) (*image.RGBA, error) {
	b, isOurs := opened.(*batch)
	if !isOurs {
		return nil, nil
	}
	picture, err := render(b.simulator, slot)
	return picture, b.source.blame(err)
}

func render(simulator Simulator, slot int) (*image.RGBA, error) {
	renderer, renders := simulator.(Renderer)
	if !renders {
		return nil, nil
	}
	return renderer.Render(slot)
}

// Render implements Renderer.
func (s *spreadSimulator) Render(slot int) (*image.RGBA, error) {
	part, own := s.locate(slot)
	return render(part.Simulator, own)
}

// FeatureNames returns a name for each of a Source's [Spec.Numbers], or nil if its world gives none that fit.
func FeatureNames(source Source) []string {
	names := definitionOf(source).FeatureNames
	if len(names) == 0 || len(names) != source.Spec().Numbers() {
		return nil
	}
	return names
}

// Numbers returns how many values of an observation are no part of a picture.
func (s Spec) Numbers() int {
	if s.Height*s.Width == 1 {
		return s.Channels + s.Floats
	}
	return s.Floats
}
