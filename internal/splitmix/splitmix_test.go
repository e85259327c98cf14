package splitmix

import "testing"

// These are the published first outputs for the seed 0.
func TestMatchesTheReference(t *testing.T) {
	var s Stream
	if first, second := s.Next(), s.Next(); first != 0xe220a8397b1dcdaf || second != 0x6e789e6aa1b965f4 || Mix(0) != first {
		t.Errorf("got %x and %x", first, second)
	}
}
