package agents

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/nrm/nrm/neural"
)

// awareness knows where the rewards leave a grounding open. It reads an episode in several
// voices, each of which keeps to one grounding, and they differ where a shortcut exists.
//
// The policy follows the grounder's own reading alone. Half a belief in "has the pickaxe" and
// half in "has the gem" is the truth about the names, but would not tell it what to fetch next.
type awareness interface {
	// voices returns the readers of a new episode.
	voices(rng *rand.Rand) []voice
	// marginal writes the mean reading, over all voices there could be, of a frame on its own.
	marginal(chances []float64, networks [][]float64)
	keep(archive *neural.Archive, name string)
}

// voice writes its reading of an episode's next frame, given what each of the agent's networks makes of it, the grounder first.
type voice func(chances []float64, networks [][]float64)

// Aware reports whether the agent reads episodes in several voices.
func (a *Agent) Aware() bool { return a.awareness != nil }

// networks returns what each of the agent's networks makes of the frame in a slot.
func (e *eyes) networks(slot int) [][]float64 {
	all := matrix(1+len(e.agent.members), len(e.agent.Symbols()))
	for i, chances := range all {
		e.read(chances, slot, i)
	}
	return all
}

func matrix(rows, columns int) [][]float64 {
	all, values := make([][]float64, rows), make([]float64, rows*columns)
	for i := range all {
		all[i] = row(values, i, columns)
	}
	return all
}

// panel follows one episode in every voice, each with a belief of its own. Running the machine
// on their mean reading would not do: it could take one pickaxe for a pickaxe and then for a gem.
type panel struct {
	guide             *guide
	voices            []voice
	readings, beliefs [][]float64
	// symbols and belief are the means over the voices.
	symbols, belief []float64
}

func (a *Agent) newPanel(e Episode) *panel {
	p := &panel{guide: a.guides[e.Task], voices: a.awareness.voices(random(e.Seed, voiceStream, 0))}
	k, states := len(a.Symbols()), p.guide.machine.States()
	p.readings, p.beliefs = matrix(len(p.voices), k), matrix(len(p.voices), states)
	p.symbols, p.belief = make([]float64, k), make([]float64, states)
	for _, belief := range p.beliefs {
		belief[0] = 1
	}
	return p
}

// advance takes in a step.
func (p *panel) advance(networks [][]float64) {
	for i, read := range p.voices {
		read(p.readings[i], networks)
		p.guide.assumeRunning(p.beliefs[i])
		p.guide.probabilistic.Step(p.belief, p.beliefs[i], p.readings[i])
		copy(p.beliefs[i], p.belief)
	}
	average(p.symbols, p.readings)
	average(p.belief, p.beliefs)
}

func average(mean []float64, rows [][]float64) {
	clear(mean)
	for _, row := range rows {
		floats.AddScaled(mean, 1/float64(len(rows)), row)
	}
}

// consult puts what the voices make of a seat's latest moment in place of the grounder's own view.
func (s *seat) consult(e *eyes, slot int) {
	if s.Step == 0 {
		s.panel = e.agent.newPanel(s.Episode)
		return
	}
	s.panel.advance(e.networks(slot))
	s.Symbols, s.Belief, s.Voices = s.panel.symbols, s.panel.belief, s.panel.readings
}
