package agents

import (
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/nrm/nrm/neural"
	"github.com/nrm/nrm/rl"
)

// eyes turn a batch of observations into features and, with a grounder, into symbols.
type eyes struct {
	agent *Agent
	// observations and encoded have a row for each slot, and shown lists the slots whose observation is new.
	observations []byte
	encoded      []float32
	shown        []int
	// encode takes a few frames at a time. Encoding is the largest cost of a step, and so a slot that is idle or familiar has none of it.
	encode   *neural.Call
	ground   *neural.Call // Nil with no grounder.
	familiar *familiar
}

// glanceFrames returns how many frames are encoded in one call: on the CPU, about as many as its cache holds as floats.
// A multiple of four leaves no frame to a kernel's remainder loop, so a frame's place in the call cannot change its bits.
func glanceFrames(slots, size int) int {
	const glanceBytes = 80 << 10
	if !neural.OnCPU() {
		return slots
	}
	return min(slots, max(glanceBytes/size/4*4, 4))
}

// newEyes returns eyes that can look at the same time, each at the given number of observations.
func (a *Agent) newEyes(count, slots int) []*eyes {
	size := a.Spec.Size()
	encode := neural.Compile(func(b *neural.Builder) []*graph.Node {
		return []*graph.Node{a.encoder.encode(b, b.Bytes(glanceFrames(slots, size), size))}
	})
	var ground *neural.Program
	if a.grounder != nil {
		ground = neural.Compile(func(b *neural.Builder) []*graph.Node {
			features := b.Floats(slots, a.encoder.size())
			logits := []*graph.Node{a.grounder.logits(b, features)}
			for _, member := range a.members {
				logits = append(logits, member.logits(b, features))
			}
			return logits
		})
	}
	all := make([]*eyes, count)
	for i := range all {
		e := &eyes{agent: a, observations: make([]byte, slots*size), encode: encode.NewCall(), familiar: newFamiliar(slots)}
		if all[i] = e; ground != nil {
			e.ground = ground.NewCall()
			e.encoded = e.ground.In[0]
		} else {
			e.encoded = make([]float32, slots*a.encoder.size())
		}
	}
	return all
}

// show returns the place to write a slot's next observation, which the next look reads.
func (e *eyes) show(slot int) []byte {
	e.shown = append(e.shown, slot)
	return e.observation(slot)
}

func (e *eyes) observation(slot int) []byte { return row(e.observations, slot, e.agent.Spec.Size()) }

func (e *eyes) look() {
	encoder, size := e.agent.encoder, e.agent.Spec.Size()
	strange := slices.DeleteFunc(e.shown, func(slot int) bool {
		return copy(e.features(slot), e.familiar.recall(slot, e.observation(slot))) > 0
	})
	for slots := range slices.Chunk(strange, len(e.encode.Bytes)/size) {
		for i, slot := range slots {
			encoder.arrange(row(e.encode.Bytes, i, size), e.observation(slot))
		}
		e.encode.Run()
		for i, slot := range slots {
			copy(e.features(slot), row(e.encode.Out[0], i, encoder.size()))
			e.familiar.learn(slot, e.features(slot))
		}
	}
	if e.shown = e.shown[:0]; e.ground != nil {
		e.ground.Run()
	}
}

func (e *eyes) features(slot int) []float32 { return row(e.encoded, slot, e.agent.encoder.size()) }

// symbols writes the grounder's distribution for a slot.
func (e *eyes) symbols(chances []float64, slot int) { e.read(chances, slot, 0) }

// read is symbols for any member of an ensemble.
func (e *eyes) read(chances []float64, slot, member int) {
	rl.Chances(chances, row(e.ground.Out[member], slot, len(chances)), 1)
}
