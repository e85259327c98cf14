// Package splitmix is the SplitMix64 generator (Steele, Lea and Flood, 2014). It costs
// nothing to seed, so each use of randomness can have its own and none disturbs another.
package splitmix

import "math/bits"

// Stream is a generator. Any value is a valid seed.
type Stream uint64

// Mix returns the first number of the stream with a seed: nearby seeds give unrelated numbers.
func Mix(seed uint64) uint64 {
	s := Stream(seed)
	return s.Next()
}

// Next returns the next number.
func (s *Stream) Next() uint64 {
	*s += 0x9e3779b97f4a7c15
	z := uint64(*s)
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// Below returns a number from 0 to n−1.
func (s *Stream) Below(n int) int {
	high, _ := bits.Mul64(s.Next(), uint64(n))
	return int(high)
}

// Float64 returns a number in [0, 1).
func (s *Stream) Float64() float64 { return float64(s.Next()>>11) / (1 << 53) }
