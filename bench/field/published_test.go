package main

import (
	"slices"
	"testing"
)

// That training never draws a task which is equivalent to a held-out formula is tested in package agents.
func TestEachEvaluatedFormulaIsHeldOutOfTraining(t *testing.T) {
	for _, b := range benchmarks {
		args := b.trainingArgs()
		for _, p := range b.formulas {
			if i := slices.Index(args, p.formula); i < 1 || args[i-1] != "--hold-out" {
				t.Errorf("%s may train on %s", b.world, p.formula)
			}
		}
	}
}

func TestALossToEitherPeerIsNamed(t *testing.T) {
	p := published{deepLTL: figure{0.9, 300}, genZ: figure{0.99, 380}}
	for ours, want := range map[figure]string{{0.99, 300}: "", {0.95, 250}: "**success**", {1, 350}: "**steps**", {0.5, 500}: "**success**, **steps**"} {
		if got := p.losses(ours); got != want {
			t.Errorf("%v: got %q, want %q", ours, got, want)
		}
	}
}
