package agents

import (
	"math/rand/v2"

	"github.com/nrm/nrm/agents/induce"
	"github.com/nrm/nrm/internal/parallel"
)

// induction revises the machines of an agent that learns them, and teaches the grounder their symbols.
// Between revisions the grounder learns as any other does, by the likelihood of the rewards.
type induction struct {
	agent     *Agent
	grounding *grounding
	looks     *looks
	latest    revised
}

// revised is what training remembers of the latest revision.
type revised struct {
	// Due is the step from which the next may come.
	Due int `json:"due"`
	// Explained is the share of its episodes whose rewards the machines give.
	Explained float64 `json:"explained"`
}

const (
	// revisionSpacing is the share by which the steps grow between two revisions, so long runs spend little on them.
	revisionSpacing = 0.1
	// A revision reads shelfFrames from each shelf of the library, and about revisionFrames at most in all.
	shelfFrames    = 2000
	revisionFrames = 30_000
	// The grounder is taught the symbols of a revision that gains taughtGain; those of a lesser
	// one are often noise. Teaching ends at a loss of taughtLoss, or after teachingSteps.
	taughtGain    = 0.1
	taughtLoss    = 0.2
	teachingSteps = 32
)

func newInduction(a *Agent, g *grounding) *induction {
	return &induction{agent: a, grounding: g, looks: newLooks(a)}
}

// revise fits the machines to the library, if it is time to. The practices' beliefs follow.
func (in *induction) revise(practices []*practice) error {
	a := in.agent
	if a.Steps < in.latest.Due || in.grounding.library.empty() {
		return nil
	}
	rng := random(a.Settings.Seed, inductionStream, uint64(a.Steps))
	sample := in.grounding.library.sample(rng)
	revision := induce.Revise(a.Machines, a.odds, in.looks.read(sample), a.Settings.MaxStates, rng)
	if err := a.believe(revision.Machines, revision.Odds); err != nil {
		return err
	}
	in.latest = revised{Due: int(float64(a.Steps) * (1 + revisionSpacing)), Explained: in.explained(sample, revision.Symbols)}
	if revision.Gain >= taughtGain {
		in.teach(sample, revision.Symbols)
	}
	parallel.For(len(practices), func(i int) { practices[i].rethink(in.grounding.lessons[i]) })
	return nil
}

func (in *induction) explained(sample []*episode, symbols [][]int) float64 {
	var share mean
	for i, e := range sample {
		run := hardRun{machine: in.agent.Machines[e.Task]}
		for t, signal := range e.signals {
			run.step(symbols[i][t], signal)
		}
		share.count(!run.strayed)
	}
	return share.value()
}

// mayStop reports whether the machines let training stop. A policy can solve an easy
// task before they explain it, and they are what this agent is for; but they may never.
func (in *induction) mayStop() bool {
	const enough, patience = 0.9, 50_000
	return in.latest.Explained >= enough || in.agent.Steps >= patience
}

// sample returns about as many frames from each shelf, as whole episodes in random order.
func (l *library) sample(rng *rand.Rand) (sample []*episode) {
	for _, s := range l.shelves {
		frames := 0
		for _, i := range rng.Perm(len(s.episodes)) {
			sample = append(sample, s.episodes[i])
			if frames += len(s.episodes[i].signals); frames >= min(shelfFrames, revisionFrames/len(l.shelves)) {
				break
			}
		}
	}
	rng.Shuffle(len(sample), func(i, j int) { sample[i], sample[j] = sample[j], sample[i] })
	return sample
}

// teach trains the grounder on the symbols that a revision gave to a sample.
func (in *induction) teach(sample []*episode, symbols [][]int) {
	course, wanted := newLibrary(), map[*episode][]int{}
	for i, e := range sample {
		course.add(e)
		wanted[e] = symbols[i]
	}
	// The copy shares the grounder's weights and optimiser, and keeps its loss to itself.
	pupil := *in.grounding.pupil
	pupil.terms = []term{stateless(func(l *lesson) (loss float64) {
		for _, e := range l.episodes {
			for t, symbol := range wanted[e.episode] {
				loss += e.pullToSymbol(t, symbol, 1)
			}
		}
		return loss
	})}
	pupil.loss = 1
	for step := 0; step < teachingSteps && pupil.loss > taughtLoss; step++ {
		pupil.step(course)
	}
}

// rethink works out the beliefs of the episodes in progress again, for new machines.
func (p *practice) rethink(l *lesson) {
	var s sheet
	for slot := range p.plays {
		m, play := &p.minds[slot], &p.plays[slot]
		g := p.agent.guides[m.task]
		m.belief, m.spare = make([]float64, g.machine.States()), make([]float64, g.machine.States())
		m.belief[0] = 1
		s.frames = play.features
		l.read(&s, l.forward)
		for t := range play.signals {
			g.assumeRunning(m.belief)
			m.memory.advance(g, m.spare, m.belief, row(s.prior, t, s.symbols()), &play.signals[t])
			m.belief, m.spare = m.spare, m.belief
		}
	}
}
