package agents

import (
	"hash/maphash"
	"slices"
)

// featureCache keeps the features of frames already seen, since a fixed map has few frames. It changes no result.
type featureCache struct {
	seed     maphash.Seed
	features map[uint64][]float32 // Nil once it has given up.
	hashes   []uint64             // Of the frame in each slot.
	misses   int                  // New frames in a row.
	floats   int
}

// A cache that misses this often in a row, or grows to 16 MiB, is in a world of fresh frames.
const (
	cacheMisses = 64
	cacheFloats = 4 << 20
)

func newFeatureCache(slots int) *featureCache {
	return &featureCache{seed: maphash.MakeSeed(), features: map[uint64][]float32{}, hashes: make([]uint64, slots)}
}

// lookup takes a slot's new frame, and returns its features or nil.
func (c *featureCache) lookup(slot int, observation []byte) []float32 {
	if c.features == nil {
		return nil
	}
	c.hashes[slot] = maphash.Bytes(c.seed, observation)
	features := c.latest(slot)
	if features != nil {
		c.misses = 0
	}
	return features
}

// latest returns the features of a slot's frame, or nil.
func (c *featureCache) latest(slot int) []float32 { return c.features[c.hashes[slot]] }

// store keeps the features of a frame that lookup has missed.
func (c *featureCache) store(slot int, features []float32) {
	if c.features == nil || c.latest(slot) != nil {
		return
	}
	c.features[c.hashes[slot]] = slices.Clone(features)
	c.misses, c.floats = c.misses+1, c.floats+len(features)
	if c.misses > cacheMisses || c.floats > cacheFloats {
		c.features = nil
	}
}
