package aids

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestNoveltyPaysForWhatIsRareWhileNothingSucceeds(t *testing.T) {
	c := NewCounts(3, rand.New(rand.NewPCG(1, 1)))
	common, rare := Visit{Projection: c.Project([]float32{1, 0, 0})}, Visit{Projection: c.Project([]float32{0, 1, 0})}
	visits := append(slices.Repeat([]Visit{common}, 99), slices.Repeat([]Visit{rare}, 3)...)
	c.Learn(visits, stuckSteps, 0)
	// The counts give 1/10 and 1/2, and 1 in a stage that has not been seen.
	usual := (99*0.1 + 3*0.5) / 102
	for visit, novelty := range map[Visit]float64{common: 0.1, rare: 0.5, {common.Projection, 1}: 1} {
		if got, want := c.Bonus(visit), noveltyBonus*(novelty-usual); !c.Active() || math.Abs(got-want) > 1e-12 {
			t.Errorf("a novelty of %v pays %v, want %v", novelty, got, want)
		}
	}
	if c.Learn(nil, stuckSteps, 0.02); c.Active() {
		t.Error("it is active while episodes succeed")
	}
	if c.Learn(nil, stuckSteps-1, 0); c.Active() {
		t.Error("it is active at the start")
	}
}
