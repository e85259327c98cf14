package agents

import (
	"context"
	"errors"
	"slices"

	"github.com/nrm/nrm/agents/aids"
	"github.com/nrm/nrm/agents/diagnose"
	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/envs"
)

// pool holds distinct frames from play, with no symbol chosen in advance, and the episodes that they came from.
type pool struct {
	frames   [][]byte
	episodes []diagnose.Unlabelled
	// truth is for the world to answer from when it is asked for a label. Nothing else reads it.
	truth []int

	inputs  *stepInputs
	numbers map[uint32]int
	// cut says that the latest episode has met a frame that there was no room for.
	cut bool
}

const (
	// The agent's own episodes reach what is far off, and random steps meet what it avoids.
	poolEpisodes = 20
	poolSteps    = 1500
	// contextPool times as much random play is needed to meet most kinds of frame in the later states. A policy's is less varied.
	contextPool, policyPool = 20, 3
	// poolBytes bounds a pool of large frames.
	poolBytes = 64 << 20
)

// newPool plays a multiple of the usual episodes: held out, or else such as training plays, whose frames may become labels.
func newPool(ctx context.Context, a *Agent, source envs.Source, seed uint64, multiple int, heldOut bool) (diagnose.Pool, error) {
	size := poolSize{min(multiple, policyPool) * poolEpisodes, multiple * poolSteps, diagnose.ContextFrames}
	return playPool(ctx, a, source, seed, size, heldOut)
}

// poolSize bounds the policy's episodes, the random steps and the distinct frames of a pool.
type poolSize struct{ episodes, steps, frames int }

// widePool gives the search for regions a few hundred entries to each.
var widePool = poolSize{episodes: 300, steps: 30_000, frames: 45_000}

func playPool(ctx context.Context, a *Agent, source envs.Source, seed uint64, size poolSize, heldOut bool) (_ diagnose.Pool, err error) {
	p, room := &pool{inputs: newStepInputs(a), numbers: map[uint32]int{}}, max(min(size.frames, poolBytes/a.input().Size()), 2)
	episodes, draw := evaluationEpisodes(a, seed, size.episodes), seeds.ForEvaluation
	if !heldOut {
		draw = seeds.ForTraining
		for i := range episodes {
			episodes[i].Seed &^= envs.HeldOut
		}
	}
	err = a.Play(ctx, source, episodes, func(m *Moment) { p.add(m.Task, m.Step, m.Move, m.Truth, room/2) })
	if err != nil {
		return diagnose.Pool{}, err
	}
	batch, inspector, err := source.Open(1)
	if err != nil {
		return diagnose.Pool{}, err
	}
	steps := 0
	err = playAtRandom(ctx, a, batch, seeds.Pool.Rand(seed, 0), draw, func(s *envs.RandomStep) bool {
		p.add(s.Task, s.Step, s.Move, inspector.Truth(0), room)
		steps += min(s.Step, 1)
		return steps < size.steps && len(p.frames) < room
	})
	p.episodes = slices.DeleteFunc(p.episodes, func(e diagnose.Unlabelled) bool { return len(e.Frames) == 0 })
	return diagnose.Pool{Observations: grounding.Listed(p.frames...), Episodes: p.episodes, Truth: p.truth}, errors.Join(err, batch.Close())
}

// add takes the reset or the next step of an episode, while there is room for a number of frames.
func (p *pool) add(task, step int, move envs.Move, truth envs.Truth, room int) {
	input := p.inputs.of(step, move)
	if step == 0 {
		p.episodes, p.cut = append(p.episodes, diagnose.Unlabelled{}), false
		p.episodes[len(p.episodes)-1].Task = task
		return
	}
	hash := aids.Hash(input)
	frame, seen := p.numbers[hash]
	p.cut = p.cut || !seen && len(p.frames) >= room
	if p.cut {
		return
	} else if !seen {
		frame = len(p.frames)
		p.numbers[hash], p.frames, p.truth = frame, append(p.frames, slices.Clone(input)), append(p.truth, truth.Symbol)
	}
	e := &p.episodes[len(p.episodes)-1]
	e.Signals, e.Frames = append(e.Signals, signalOf(move)), append(e.Frames, frame)
}
