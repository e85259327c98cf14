package grounding

import (
	. "github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"

	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural"
	"github.com/nrm/nrm/neural/archive"
	"github.com/nrm/nrm/neural/networks"
)

// motion teaches a grounder's attention where the agent is, from actions and with no reward.
//
// A small network guesses a step's action from how one place's features changed. The attention is drawn to the places
// whose pixels changed and whose guess beats a blind one. Things that move by themselves tell nothing of the action, and are passed over.
type motion struct {
	weights       neural.Weights
	hidden, guess neural.Dense
	// blind is the guess that sees no frame, which comes to be the mean action.
	blind *neural.Param
	adam  *neural.Adam
	calls []*neural.Call // One for each shard.
}

const (
	// Each shard learns from motionPairs pairs of frames, with motionWeight beside the losses of its episodes.
	motionPairs, motionWeight = 8, 0.5
	// The attention finds the agent within firstMotionSteps gradient steps. After those, one step in motionSpacing keeps it there.
	firstMotionSteps, motionSpacing = 120, 8
	motionHidden, motionRate        = 32, 0.01
	// A place counts as half changed when its change is this share of the frame's largest.
	halfChanged = 0.25
	// appearanceGain scales a place's own features beside their change, which tells more.
	appearanceGain = 0.3
	// The attention is drawn half as strongly where the action shows in this share of the places.
	// After a few rounds, the share is at most 0.05 in the suite's fixed views, and over 0.08 in the two views that move.
	widestAgent = 0.07
	// tiny keeps a quotient or a logarithm finite.
	tiny = 1e-6
)

// newMotion returns nil without that setting, or if the grounder has no attention.
func newMotion(s Settings, g *Grounder, member int) *motion {
	attention := g.Attention()
	if !s.Motion || s.Frozen || attention == nil {
		return nil
	}
	m := &motion{}
	m.hidden = m.weights.Dense(2*attention.Width(), motionHidden, 1, activation.TypeRelu)
	m.guess = m.weights.Dense(motionHidden, s.ActionSize, 0.1, activation.TypeNone)
	m.blind = m.weights.Param(0, 1, s.ActionSize)
	m.weights.Init(seeds.Motion.Rand(s.Seed, uint64(member)))
	m.adam = neural.NewAdam(&m.weights, s.Shards, MaxGradient)
	program := neural.Compile(func(b *neural.Builder) []*Node {
		look := attention.Look(b, b.Floats(2*motionPairs, g.Features()))
		loss := m.loss(b, look, b.Floats(motionPairs, s.ActionSize))
		return []*Node{g.Weights.Gradient(b, loss), m.weights.Gradient(b, loss)}
	})
	for _, gradient := range m.adam.Shards {
		call := program.NewCall()
		call.Out[1] = gradient
		m.calls = append(m.calls, call)
	}
	return m
}

// loss takes the look of the frames before some actions, followed by the look of the frames after them.
func (m *motion) loss(b *neural.Builder, look networks.Look, actions *Node) *Node {
	pixels, features := Split(look.Pixels, 0, 2), Split(look.Features, 0, 2)
	attention := Split(look.Attention, 0, 2)[1]
	pairs, places := attention.Shape().Dim(0), attention.Shape().Dim(1)

	// changed is from 0 to 1 for each place.
	change := ReduceSum(Square(Sub(pixels[1], pixels[0])), 2)
	changed := Div(change, Add(change, AddScalar(MulScalar(ReduceAndKeep(change, ReduceMax, 1), halfChanged), tiny)))

	// Each place guesses how the action differs from the blind guess.
	seen := Concatenate([]*Node{Sub(features[1], features[0]), MulScalar(features[1], appearanceGain)}, 2)
	guesses := m.guess.Apply(b, m.hidden.Apply(b, Reshape(seen, pairs*places, -1)))
	surprise := Sub(actions, m.blind.Node(b))
	blindError := ReduceAndKeep(Square(surprise), ReduceSum, 1)
	errors := ReduceSum(Square(Sub(Reshape(guesses, pairs, places, -1), Reshape(StopGradient(surprise), pairs, 1, -1))), 2)

	// Every changed place is learned from, or an attention that began on the wrong thing would never hear of the right one.
	evenly := Reciprocal(AddScalar(ReduceAndKeep(changed, ReduceSum, 1), 1))
	shares := StopGradient(Mul(changed, Add(attention, evenly)))
	guessing := Add(ReduceAllSum(Mul(shares, errors)), ReduceAllSum(blindError))

	// The attention maximises the logarithm of the evidence under it, which makes it sharp. Pairs count by their evidence.
	evidence := Mul(changed, Square(MaxScalar(Sub(blindError, errors), 0)))
	evidence = StopGradient(MulScalar(Div(evidence, AddScalar(ReduceAllSum(evidence), tiny)), float64(pairs)))
	attended := AddScalar(ReduceSum(Mul(evidence, attention), 1), tiny)
	finding := Neg(ReduceAllSum(Mul(ReduceSum(evidence, 1), Log(attended))))
	return Add(guessing, Mul(localised(evidence), finding))
}

// localised is near 1 if evidence of [pairs, places] lies in a few places of each pair, and near 0 if it lies all over.
// In a view that moves with the agent, everything tells the action, and the agent is not where the change is.
func localised(evidence *Node) *Node {
	totals := ReduceSum(evidence, 1)
	// Evidence e fills (Σe)² / Σe² places. Pairs count by their evidence here too.
	filled := Div(Square(totals), AddScalar(ReduceSum(Square(evidence), 1), tiny))
	meanFilled := Div(ReduceAllSum(Mul(totals, filled)), AddScalar(ReduceAllSum(totals), tiny))
	width := DivScalar(meanFilled, widestAgent*float64(evidence.Shape().Dim(1)))
	return Reciprocal(OnePlus(Square(Square(width))))
}

// due reports whether a grounder that has taken a number of steps learns from motion in its next. A nil motion is never due.
func (m *motion) due(steps int) bool {
	return m != nil && (steps < firstMotionSteps || steps%motionSpacing == 0)
}

// addGradient adds to a batch's gradient at the grounder's weights.
func (m *motion) addGradient(b *Batch) {
	call := m.calls[b.Shard]
	frames, actions := call.In[0], call.In[1]
	size, actionSize := len(frames)/(2*motionPairs), len(actions)/motionPairs
	for pair := range motionPairs {
		e := b.Buffer.Draw(b.Rand)
		// An episode does not keep the frame before its first step, which is paired with itself and shows no change.
		step := min(1+b.Rand.IntN(max(len(e.Signals)-1, 1)), len(e.Signals)-1)
		before, after := vec.Row(frames, pair, size), vec.Row(frames, motionPairs+pair, size)
		copy(before, e.frame(before, max(step-1, 0)))
		copy(after, e.frame(after, step))
		copy(vec.Row(actions, pair, actionSize), vec.Row(e.Actions, step, actionSize))
	}
	call.Run()
	vec.AddScaled32(b.gradient, motionWeight, call.Out[0])
}

func (m *motion) checkpoint(a *archive.Archive, name string) {
	m.weights.Checkpoint(a, name+"/weights")
	m.adam.Checkpoint(a, name+"/adam")
}
