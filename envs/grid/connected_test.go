package grid

import (
	"math"
	"testing"
)

// eachCellInReach is the rule of a connected world, as a fixed point.
func eachCellInReach(l *layout) bool {
	reached := map[int32]bool{l.agent: true}
	for range l.kinds {
		for cell := range reached {
			for action := 0; action < actions && l.kinds[cell] == l.empty(); action++ {
				reached[l.target(cell, action)] = true
			}
		}
	}
	for cell, k := range l.kinds {
		if k != l.wall() && !reached[int32(cell)] {
			return false
		}
	}
	return true
}

func TestLetterWorldKeepsItsRules(t *testing.T) {
	w := builtin("letterworld")
	for seed := range uint64(100) {
		l, counts := &w.NewWalk(seed).layout, map[kind]int{}
		for _, k := range l.kinds {
			counts[k]++
		}
		if !eachCellInReach(l) || l.kinds[l.agent] != w.empty() || len(counts) != 13 || counts[w.empty()] != 25 || counts[kind(seed%12)] != 2 {
			t.Fatalf("seed %d: %v", seed, l.kinds)
		}
	}
}

// Of the six ways to put a and b on three cells around a corner, the two that leave the far cell empty shut the start in.
func TestConnectedLayoutsAreEquallyLikely(t *testing.T) {
	const draws = 4000
	w, counts := testWorld("@.\n..", "connected = true\nplace = {a = 1, b = 1}"), map[string]int{}
	for seed := range uint64(draws) {
		counts[string(w.NewWalk(seed).layout.kinds)]++
	}
	for _, count := range counts {
		if len(counts) != 4 || math.Abs(float64(count)-draws/4) > 100 {
			t.Fatalf("got %v", counts)
		}
	}
	_, err := Parse("test", "grid = '@..'\nconnected = true\nlegend = {a = 'a'}\nplace = {a = 2}")
	wantError(t, err, "connected: hardly any layout")
}
