package aids

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural/archive"
	"github.com/nrm/nrm/neural/networks"
)

// Novelty pays for frames that have seldom been seen in a stage, for as long as hardly any episode succeeds.
// It counts frames by the signs of random projections of their features (Tang et al., 2017).
const Novelty = "novelty"

const (
	// countBits gives about as many cells as a few rollouts can fill.
	countBits = 12
	// noveltyBonus is what a frame never seen pays, as a share of a full reward.
	noveltyBonus = 0.1
	// A familiar frame costs up to the usual bonus. Ending the episode costs as much as endingSteps of those, or a policy would end it to escape them.
	endingSteps = 10
	// It is paid while fewer than stuckSuccess of the episodes succeed, after stuckSteps. Tasks that need no help are past that by then.
	stuckSuccess, stuckSteps = 0.01, 8000
)

var noveltyAid = Aid{
	Name: Novelty,
	// A bonus that is replayed would go on paying for frames that are no longer new.
	Applies: learnsOnPolicy,
	New: func(a *Agent) Hooks {
		size := len(networks.Situation(a.Encoder, make([]float32, a.Encoder.Size())))
		c := newCounts(size, seeds.Novelty.Rand(a.Seed, 0))
		visits := make([][]visit, a.Shards)
		return Hooks{
			AfterStep: func(s *Step) {
				if !c.Active || s.Round.FollowsPlan {
					return
				}
				v := visit{c.project(networks.Situation(a.Encoder, s.Features)), s.Stage*len(a.Tasks) + s.TaskIndex}
				s.Reward += c.bonus(v)
				if s.Terminated && !s.Succeeded {
					s.Reward -= endingSteps * c.Usual
				}
				visits[s.Shard] = append(visits[s.Shard], v)
			},
			Learn: func(r *Round) {
				c.learn(slices.Concat(visits...))
				clear(visits)
				c.Active = r.Steps >= stuckSteps && r.Success < stuckSuccess
			},
			Checkpoint: func(file *archive.Archive) {
				const name = "training/counts"
				if file.Holds(name) {
					archive.Value(file, name, c)
				}
			},
		}
	},
}

// counts holds how often each kind of frame has been seen.
type counts struct {
	Active bool `json:"active"`
	// Centre is the mean of each projection, which makes each sign as likely as the other.
	Centre *projection    `json:"centre"`
	Counts map[uint64]int `json:"counts"`
	// Usual is the mean bonus of the latest rollout. It is taken off, or staying alive would pay.
	Usual float64 `json:"usual"`

	directions [countBits][]float32
}

type projection [countBits]float32

// visit is a frame in one stage of one task.
type visit struct {
	projection
	stage int
}

func newCounts(features int, rng *rand.Rand) *counts {
	c := &counts{Counts: map[uint64]int{}}
	for i := range c.directions {
		c.directions[i] = make([]float32, features)
		for j := range features {
			c.directions[i][j] = float32(2*rng.IntN(2) - 1)
		}
	}
	return c
}

func (c *counts) project(features []float32) (p projection) {
	for i, direction := range c.directions {
		var sum float32
		for j, x := range features[:len(direction)] {
			sum += direction[j] * x
		}
		p[i] = sum
	}
	return p
}

func (c *counts) cell(v visit) uint64 {
	cell := uint64(v.stage)
	for i, x := range v.projection {
		cell *= 2
		if x > c.Centre[i] {
			cell++
		}
	}
	return cell
}

func (c *counts) bonus(v visit) float64 {
	if c.Centre == nil {
		return 0
	}
	return noveltyBonus/math.Sqrt(float64(1+c.Counts[c.cell(v)])) - c.Usual
}

// learn counts a rollout's visits.
func (c *counts) learn(visits []visit) {
	if c.Centre == nil && len(visits) > 0 {
		c.Centre = &projection{}
		for _, v := range visits {
			for i, x := range v.projection {
				c.Centre[i] += x / float32(len(visits))
			}
		}
	}
	for _, v := range visits {
		c.Counts[c.cell(v)]++
	}
	var bonus vec.Mean
	for _, v := range visits {
		bonus.Add(c.bonus(v))
	}
	c.Usual += bonus.Value()
}
