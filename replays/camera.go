package replays

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/nrm/nrm/agents/playback"
	"github.com/nrm/nrm/envs"
)

// Camera records agents as they play in one source. It is for one goroutine.
type Camera struct{ source keptOpen }

// NewCamera returns a camera, which must be closed after use.
func NewCamera(source envs.Source) *Camera { return &Camera{keptOpen{Source: source}} }

// Record has an agent play an episode, such as one of its EvaluationEpisode, and returns
// all that could be seen of it. Probabilities and values are rounded to four decimals.
func (c *Camera) Record(ctx context.Context, agent playback.Agent, episode playback.Episode) (*Episode, error) {
	r := newRecorder(c.source.Source, episode.Task, episode.Seed)
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var mapsOf func([]byte) *playback.Maps
	if mapper, ok := agent.(playback.Mapper); ok {
		mapsOf = mapper.NewMapper()
	}
	size := 0
	err := agent.Play(ctx, &c.source, []playback.Episode{episode}, func(m *playback.Moment) {
		if m.Step > 0 {
			r.act(m.Move.Action, m.Move.Control)
		}
		step := Step{Symbol: m.Truth.Symbol, State: m.Truth.State, Laps: m.Truth.Laps, Reward: m.Move.Reward, Grounding: rounded(m.Symbols), Belief: rounded(m.Belief)}
		rendering, err := c.render()
		if err != nil {
			stop(err)
		}
		step.Rendering = rendering
		if !m.Ended() {
			step.Policy, step.Value = rounded(m.Actions), new(round(m.Value))
		}
		if mapsOf != nil {
			step.Maps = mapsOf(m.Move.Obs)
		}
		size += r.add(m.Move.Obs, step)
		if size > MaxBytes {
			stop(ErrTooLong)
		}
		r.episode.Outcome = outcomeOf(m.Move.Terminated, m.Move.Truncated, m.Truth.Success)
	})
	err = cmp.Or(context.Cause(ctx), err)
	if err != nil {
		return nil, errors.Join(err, c.Close()) // the next episode starts the environment afresh
	}
	return r.episode, nil
}

// Close ends the environment.
func (c *Camera) Close() error {
	batch := c.source.batch
	if c.source.batch = nil; batch == nil {
		return nil
	}
	return batch.Close()
}

// keptOpen lends one batch again and again, since an outside environment takes far longer to start than to play.
type keptOpen struct {
	envs.Source
	batch     envs.Batch
	inspector envs.Inspector
}

func (k *keptOpen) Open(slots int) (_ envs.Batch, _ envs.Inspector, err error) {
	if k.batch == nil {
		if k.batch, k.inspector, err = k.Source.Open(slots); err != nil {
			k.batch = nil
			return nil, nil, err
		}
	}
	return lent{k.batch}, k.inspector, nil
}

type lent struct{ envs.Batch }

func (lent) Close() error { return nil }

// Feed returns the episode with a number, counted from 0.
type Feed func(number int) (*Episode, error)

// Collect returns a replay of count episodes of a feed, from the one numbered first.
// It stops with ErrTooLong as soon as they are sure to be more than a file holds.
func Collect(setting *Setting, feed Feed, first, count int) (*Replay, error) {
	r, size := &Replay{Setting: *setting}, 0
	for i := range count {
		e, err := feed(first + i)
		if err != nil {
			return nil, err
		}
		for t := range e.Steps {
			size += e.Steps[t].leastBytes()
		}
		for _, frame := range slices.Concat(e.Frames, e.Pictures) {
			size += len(frame)
		}
		if size > MaxBytes {
			return nil, ErrTooLong
		}
		r.Episodes = append(r.Episodes, e)
	}
	return r, nil
}

// Episode is the Feed of a replay's own episodes.
func (r *Replay) Episode(number int) (*Episode, error) { return r.Episodes[number], nil }
