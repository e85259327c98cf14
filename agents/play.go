package agents

import (
	"context"
	"errors"
	"math/rand/v2"

	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/agents/playback"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/vec"
)

// Episode names one evaluation episode.
type Episode = playback.Episode

// Moment is an episode after its reset or one of its steps.
type Moment = playback.Moment

// EvaluationEpisode returns the index-th episode of the evaluation with a seed.
// The tasks take turns, and training never uses the episode's seed.
func (a *Agent) EvaluationEpisode(seed uint64, index int) Episode {
	return episodeSet{seed, seeds.ForEvaluation}.episode(a, index)
}

// episodeSet is an endless list of episodes, whose seeds are drawn for evaluation or for validation.
type episodeSet struct {
	seed uint64
	draw func(*rand.Rand) uint64
}

func (s episodeSet) episode(a *Agent, index int) Episode {
	return Episode{Index: index, Task: index % len(a.Machines), Seed: s.draw(seeds.Evaluation.Rand(s.seed, uint64(index)))}
}

// Play runs the given evaluation episodes one after another, and shows each moment to watch.
func (a *Agent) Play(ctx context.Context, source envs.Source, episodes []Episode, watch func(*Moment)) error {
	all, err := openVecEnvs(a, source, 1, 1, false)
	if err != nil {
		return err
	}
	err = newPlayers(a, all)[0].play(ctx, func() (e Episode, ok bool) {
		if ok = len(episodes) > 0; ok {
			e, episodes = episodes[0], episodes[1:]
		}
		return e, ok
	}, true, watch)
	return errors.Join(err, closeAll(all))
}

// player runs evaluation episodes in one batch. The agent gets observations alone.
type player struct {
	env        *vecEnv
	controller *controller
}

func newPlayers(a *Agent, all []*vecEnv) (players []*player) {
	var observers []*Observer
	for _, v := range all {
		observers = append(observers, v.Observer)
	}
	for i, c := range newControllers(a, observers) {
		players = append(players, &player{all[i], c})
	}
	return players
}

// playing is the episode in one of a player's slots.
type playing struct {
	Moment
	live    bool
	signals []automaton.Signal       // Kept where only they can tell how the episode went.
	filter  *belief.HypothesisFilter // Nil unless the agent is aware.
}

// play runs episodes for as long as next gives them. Moments have their Actions only if asked.
func (p *player) play(ctx context.Context, next func() (Episode, bool), describe bool, watch func(*Moment)) error {
	slots := make([]playing, p.env.Slots())
	for ctx.Err() == nil {
		live := false
		for slot := range slots {
			s := &slots[slot]
			if s.live && !s.Ended() {
				p.env.move(slot, p.controller.slots[slot].drawn)
			} else if e, ok := next(); ok {
				*s = playing{live: true, Moment: Moment{Episode: e, Move: envs.Move{Obs: p.env.Observation(slot)}}}
				p.env.start(slot, e.Task, e.Seed)
				p.controller.begin(slot, e.Seed)
			} else {
				s.live = false
			}
			live = live || s.live
		}
		if !live {
			return nil
		}
		if err := p.step(slots, describe, watch); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

func (p *player) step(slots []playing, describe bool, watch func(*Moment)) error {
	a := p.env.agent
	moves, err := p.env.step()
	if err != nil {
		return err
	}
	for slot := range slots {
		if !slots[slot].live {
			continue
		}
		if err := p.controller.observe(slot); err != nil {
			return err
		}
	}
	for _, move := range moves {
		s := &slots[move.Slot]
		s.Step, s.Move = s.Step+1, move
		s.Symbols = a.learned.merge(p.env.views[move.Slot].Symbols)
		s.Own = s.Symbols
		if a.Rewards != nil {
			s.signals = append(s.signals, signalOf(move))
		}
	}
	if err := p.controller.actor.Forward(); err != nil {
		return err
	}
	for slot := range slots {
		s := &slots[slot]
		if !s.live {
			continue
		}
		params, value := p.controller.decide(slot)
		if describe {
			s.Actions = vec.Resize(s.Actions, len(params))
			a.actions.Describe(s.Actions, params, p.controller.slots[slot].draw.Temperature)
		}
		s.Value, s.Belief, s.Truth = float64(value)*a.tasks[s.Task].Scale, p.env.Belief(slot), p.env.truth.Truth(slot)
		if s.Ended() {
			s.Truth = judge(a, s.Truth, automaton.Trace{Task: s.Task, Signals: s.signals})
		}
		if a.Aware() && s.Step == 0 {
			s.filter = belief.NewHypothesisFilter(a.tasks[s.Task], a.model.Awareness.Hypotheses(seeds.Hypotheses.Rand(s.Seed, 0)))
		} else if a.Aware() {
			s.filter.Advance(p.env.readings(slot))
			s.Symbols, s.Belief, s.Hypotheses = s.filter.Symbols, s.filter.Belief, s.filter.Readings
		}
		watch(&s.Moment)
	}
	return nil
}
