package aids

import (
	"math"
	"math/rand/v2"

	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural/archive"
)

// Counts pays for frames that have seldom been seen in a stage, for as long as hardly any episode succeeds.
// It counts frames by the signs of random projections of their features (Tang et al., 2017).
// It changes only between rollouts, so shards may read it at the same time.
type Counts struct {
	state       countsState
	projections [countBits][]float32
}

type countsState struct {
	Active bool `json:"active"`
	// Centre is the mean of each projection, which makes each sign as likely as the other.
	Centre *Projection    `json:"centre"`
	Counts map[uint64]int `json:"counts"`
	// Usual is the mean bonus of the latest rollout. It is taken off, or staying alive would pay.
	Usual float64 `json:"usual"`
}

// Projection is a frame as Counts sees it.
type Projection [countBits]float32

// Visit is a frame in one stage.
type Visit struct {
	Projection
	Stage int
}

const (
	// countBits gives about as many cells as a few rollouts can fill.
	countBits = 12
	// noveltyBonus is what a frame never seen pays, as a share of a full reward.
	noveltyBonus = 0.1
	// It is paid while fewer than stuckSuccess of the episodes succeed, after stuckSteps. Tasks that need no help are past that by then.
	stuckSuccess, stuckSteps = 0.01, 8000
)

// NewCounts returns an inactive one for frames of a number of features.
func NewCounts(features int, rng *rand.Rand) *Counts {
	c := &Counts{state: countsState{Counts: map[uint64]int{}}}
	for i := range c.projections {
		c.projections[i] = make([]float32, features)
		for j := range features {
			c.projections[i][j] = float32(2*rng.IntN(2) - 1)
		}
	}
	return c
}

// Active reports whether it pays anything now. A nil Counts never does.
func (c *Counts) Active() bool { return c != nil && c.state.Active }

// Project returns the Projection of a frame's features.
func (c *Counts) Project(features []float32) (p Projection) {
	for i, row := range c.projections {
		var sum float32
		for j, x := range features[:len(row)] {
			sum += row[j] * x
		}
		p[i] = sum
	}
	return p
}

func (c *Counts) cell(v Visit) uint64 {
	cell := uint64(v.Stage)
	for i, x := range v.Projection {
		if cell *= 2; x > c.state.Centre[i] {
			cell++
		}
	}
	return cell
}

// Bonus returns what a visit pays.
func (c *Counts) Bonus(v Visit) float64 {
	if c.state.Centre == nil {
		return 0
	}
	return noveltyBonus/math.Sqrt(float64(1+c.state.Counts[c.cell(v)])) - c.state.Usual
}

// Learn counts a rollout's visits, and takes the steps so far and the share of recent episodes that succeeded.
func (c *Counts) Learn(visits []Visit, steps int, success float64) {
	if c.state.Centre == nil && len(visits) > 0 {
		c.state.Centre = &Projection{}
		for _, v := range visits {
			for i, x := range v.Projection {
				c.state.Centre[i] += x / float32(len(visits))
			}
		}
	}
	for _, v := range visits {
		c.state.Counts[c.cell(v)]++
	}
	var bonus vec.Mean
	for _, v := range visits {
		bonus.Add(c.Bonus(v))
	}
	c.state.Usual += bonus.Value()
	c.state.Active = steps >= stuckSteps && success < stuckSuccess
}

// Checkpoint saves or restores the counts.
func (c *Counts) Checkpoint(a *archive.Archive, name string) { archive.Value(a, name, &c.state) }
