package agents

import (
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/nrm/nrm/internal/parallel"
	"github.com/nrm/nrm/neural"
)

// grounding trains a grounder on the episodes that a library keeps. A step draws
// episodes, reads their frames, scores the readings by each term of the objective
// (methods.go), and moves the weights against the gradient of their sum.
type grounding struct {
	library *library
	// pupils holds the grounder's own pupil, and then one for each other member of an ensemble.
	pupils []*pupil
	*pupil
}

// pupil is a network in training.
type pupil struct {
	agent   *Agent
	earlier []*pupil
	terms   []term
	soft    bool
	lessons []*lesson
	adam    *neural.Adam
	// loss is a moving mean of the loss of an episode. With a soft method, misread is that of the share of episodes misread.
	loss, misread float64
	review        review
}

const (
	// fittedLoss is the loss below which a grounder fits its episodes, and takes fewer steps.
	fittedLoss = 0.05
	// fittedMisread is the same for a soft method.
	fittedMisread = 0.02
	// maxGrounderGradient keeps one long, misread episode from upsetting Adam's moments.
	maxGrounderGradient = 10
	// An aware agent's doubt should come from shortcuts and not from haste, so each
	// of its networks trains until its loss is below ripeLoss, or for ripeSteps.
	ripeLoss  = 0.003
	ripeSteps = 1000
	// memberHaste multiplies the steps of an ensemble's later members, which start late.
	memberHaste = 8
)

func newGrounding(a *Agent) *grounding {
	g := &grounding{library: newLibrary()}
	for _, network := range append([]*grounder{a.grounder}, a.members...) {
		g.pupils = append(g.pupils, newPupil(a, network, g.pupils))
	}
	g.pupil = g.pupils[0]
	return g
}

func newPupil(a *Agent, network *grounder, earlier []*pupil) *pupil {
	w, size, symbols := &network.weights, a.encoder.size(), len(a.Symbols())
	forward := neural.Compile(func(b *neural.Builder) []*graph.Node {
		return []*graph.Node{network.logits(b, b.Floats(chunkFrames, size))}
	})
	// The terms are far cheaper in Go than in a graph, so their gradient at the logits is fed in.
	backward := neural.Compile(func(b *neural.Builder) []*graph.Node {
		logits := network.logits(b, b.Floats(chunkFrames, size))
		return []*graph.Node{w.Gradient(b, graph.ReduceAllSum(graph.Mul(logits, b.Floats(chunkFrames, symbols))))}
	})
	p := &pupil{agent: a, earlier: earlier, adam: neural.NewAdam(w, a.Settings.Shards, maxGrounderGradient), loss: 1, misread: 1}
	for shard, gradient := range p.adam.Shards {
		p.lessons = append(p.lessons, &lesson{agent: a, shard: shard, forward: forward.NewCall(), backward: backward.NewCall(), gradient: gradient})
	}
	for _, m := range a.Settings.methods() {
		p.soft = p.soft || m.part.soft
		if m.part.term == nil {
			continue
		}
		if t := m.part.term(p); t != nil {
			p.terms = append(p.terms, t)
		}
	}
	return p
}

// weigh returns the weight of a mitigation's term, given its usual one.
func (p *pupil) weigh(usual float64) float64 { return usual * p.agent.Settings.MitigationWeight }

// learn takes one round's gradient steps. The members of an ensemble start one after
// another, since each must differ from groundings that have already taken shape.
func (g *grounding) learn() {
	if g.library.empty() {
		return
	}
	g.restartIfStuck()
	for _, p := range g.pupils {
		for step, steps := 0, p.steps(); step < steps; step++ {
			if p.step(g.library); p != g.pupil && p.ripe() {
				break
			}
		}
		if !p.fitted() && !p.ripe() {
			return
		}
	}
}

// steps returns the number of steps in a round. A mitigation has work left when the rewards fit, and gets them all.
func (p *pupil) steps() int {
	steps := p.agent.Settings.GrounderSteps
	switch member, green := len(p.earlier) > 0, p.agent.Aware() && !p.ripe(); {
	case member && green:
		return memberHaste * steps
	case member || p.agent.Frozen() || p.fitted() && len(p.terms) == 1 && !green:
		return (steps + 7) / 8
	}
	return steps
}

func (p *pupil) fitted() bool {
	if p.soft {
		return p.misread < fittedMisread
	}
	return p.loss < fittedLoss
}

func (p *pupil) ripe() bool {
	return p.soft && p.fitted() || p.loss < ripeLoss || p.adam.Steps >= ripeSteps
}

// mayStop reports whether the grounder lets training stop, given how much new
// episodes surprise it. With no success rate given, it must have settled.
func (g *grounding) mayStop(surprise float64) bool {
	switch {
	case g.agent.Frozen():
		return true
	case g.agent.Aware() && slices.ContainsFunc(g.pupils, func(p *pupil) bool { return !p.ripe() }):
		return false
	}
	return g.agent.Settings.Until > 0 || g.fitted() && (g.soft || surprise < settledSurprise)
}

func (g *grounding) keep(archive *neural.Archive, name string) {
	for i, p := range g.pupils {
		p.keep(archive, neural.Indexed(name, i))
	}
}

// step takes one gradient step.
func (p *pupil) step(from *library) {
	s := &p.agent.Settings
	parallel.For(len(p.lessons), func(i int) {
		p.lessons[i].study(from, p.terms, random(s.Seed, groundingStream, uint64(len(p.earlier))<<48|uint64(p.adam.Steps*len(p.lessons)+i)))
	})
	if p.agent.Frozen() {
		p.adam.Steps++ // The loss is still measured, and on new episodes.
	} else {
		p.adam.Step(s.GrounderLearningRate)
	}
	for _, t := range p.terms {
		t.update()
	}
	loss, misread, episodes := 0.0, 0, 0
	for _, l := range p.lessons {
		loss, episodes = loss+l.loss, episodes+len(l.episodes)
		if p.soft {
			misread += l.misread()
		}
	}
	p.misread += 0.1 * (float64(misread)/float64(episodes) - p.misread)
	p.loss += 0.1 * (loss/float64(episodes) - p.loss)
}

func (p *pupil) keep(archive *neural.Archive, name string) {
	p.adam.Keep(archive, name+"/adam")
	neural.KeepValue(archive, name+"/loss", &p.loss)
	neural.KeepValue(archive, name+"/review", &p.review)
	neural.KeepValue(archive, name+"/misread", &p.misread)
	for i, t := range p.terms {
		t.keep(archive, neural.Indexed(name+"/term", i))
	}
}
