package agents

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/nrm/nrm/neural"
)

// ensemble is the awareness of bears (Marconato et al., 2024): several grounders that
// all fit the rewards, each pushed to read the frames unlike those before it.
type ensemble struct{ members []*grounder }

const (
	ensembleSize    = 5
	repulsionWeight = 0.2
)

func newEnsemble(a *Agent, arch architecture) (awareness, error) {
	for member := 1; member < ensembleSize; member++ {
		a.members = append(a.members, newGrounder(a, arch, member))
	}
	return ensemble{a.members}, nil
}

func (ensemble) voices(*rand.Rand) (all []voice) {
	for member := range ensembleSize {
		all = append(all, func(chances []float64, networks [][]float64) { copy(chances, networks[member]) })
	}
	return all
}

func (ensemble) marginal(chances []float64, networks [][]float64) { average(chances, networks) }

func (e ensemble) keep(archive *neural.Archive, name string) {
	for i, member := range e.members {
		member.weights.Keep(archive, neural.Indexed(name+"/member", i+1))
	}
}

// newRepulsion rewards a member's divergence from the mean of itself and those before it. The first has no such term.
func newRepulsion(p *pupil) term {
	if len(p.earlier) == 0 {
		return nil
	}
	weight, members := p.weigh(repulsionWeight), float64(len(p.earlier)+1)
	return stateless(func(l *lesson) (loss float64) {
		sum, other := append([]float64(nil), l.prior...), sheet{frames: l.frames}
		for _, earlier := range p.earlier {
			// Members take their steps one at a time, so the other's call is free.
			l.read(&other, earlier.lessons[l.shard].forward)
			floats.Add(sum, other.prior)
		}
		for i, chance := range l.prior {
			logRatio := math.Log(members * chance / sum[i])
			loss -= weight * chance * logRatio
			l.target[i] = -weight * (logRatio - chance/sum[i])
		}
		l.throughSoftmax()
		return loss
	})
}
