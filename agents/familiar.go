package agents

import (
	"hash/maphash"
	"slices"
)

// familiar keeps the features of frames already seen, since a fixed map has few frames. It changes no result.
type familiar struct {
	seed     maphash.Seed
	features map[uint64][]float32 // Nil once it has given up.
	hashes   []uint64             // Of the frame in each slot.
	misses   int                  // New frames in a row.
	floats   int
}

// A memory that misses this often in a row, or grows to 16 MiB, is in a world of fresh frames.
const (
	familiarMisses = 64
	familiarFloats = 4 << 20
)

func newFamiliar(slots int) *familiar {
	return &familiar{seed: maphash.MakeSeed(), features: map[uint64][]float32{}, hashes: make([]uint64, slots)}
}

// recall takes a slot's new frame, and returns its features or nil.
func (f *familiar) recall(slot int, observation []byte) []float32 {
	if f.features == nil {
		return nil
	}
	f.hashes[slot] = maphash.Bytes(f.seed, observation)
	features := f.kept(slot)
	if features != nil {
		f.misses = 0
	}
	return features
}

// kept returns the features of a slot's frame, or nil.
func (f *familiar) kept(slot int) []float32 { return f.features[f.hashes[slot]] }

// learn keeps the features of a frame that recall has missed.
func (f *familiar) learn(slot int, features []float32) {
	if f.features == nil || f.kept(slot) != nil {
		return
	}
	f.features[f.hashes[slot]] = slices.Clone(features)
	if f.misses, f.floats = f.misses+1, f.floats+len(features); f.misses > familiarMisses || f.floats > familiarFloats {
		f.features = nil
	}
}
