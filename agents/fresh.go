package agents

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"

	"github.com/nrm/nrm/agents/diagnose"
	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/agents/playback"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/parallel"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/rl"
	"github.com/nrm/nrm/rscheck"
)

// freshReadings shows an agent a number of fresh frames of each of a source's symbols. It returns what the
// grounder makes of them, and what the agent reports: the same or, if it is aware, the mean of its hypotheses.
func freshReadings(ctx context.Context, a *Agent, source envs.Source, symbols, frames int, seed uint64) (own, reported diagnose.Readings, err error) {
	if _, ok := source.(envs.Prober); !ok {
		return nil, nil, errors.New("this environment does not tell its symbols, so a grounding cannot be checked against them; two runs can still be compared with each other")
	}
	if err := cmp.Or(rl.CheckRange("frames", frames, 1, 100_000), checkSpec(a.Spec, source.Spec())); err != nil {
		return nil, nil, err
	}
	prober, err := a.prober(ctx, source, symbols)
	if err != nil {
		return nil, nil, err
	}
	perceptions := newReadings(a, a.model.Grounders, min(a.Settings.Shards, runtime.GOMAXPROCS(0), symbols), readSlots)
	if own, reported, err = probe(ctx, a, perceptions, prober, symbols, frames, seed); err != nil {
		return nil, nil, err
	}
	var unmet []int
	for symbol := range own {
		if len(own[symbol]) == 0 {
			unmet = append(unmet, symbol)
		}
	}
	// A grid's probes show every symbol that a step can read.
	if envs.WorldOf(source) != nil || unmet == nil {
		return own, reported, nil
	}
	// The probes of a user's environment come from random play, and the policy may reach what that does not.
	p, inputs := newReadings(a, a.model.Grounders, 1, 1)[0], newStepInputs(a)
	var unread error
	err = a.Play(ctx, source, evaluationEpisodes(a, seed, poolEpisodes), func(m *Moment) {
		input := inputs.of(m.Step, m.Move)
		if s := m.Truth.Symbol; m.Step > 0 && slices.Contains(unmet, s) && len(own[s]) < frames {
			unread = cmp.Or(unread, p.perceive(input))
			readings := p.readings(0)
			own[s], reported[s] = append(own[s], a.learned.merge(readings[0])), append(reported[s], a.model.Report(readings))
		}
	})
	return own, reported, cmp.Or(err, unread)
}

// probe is freshReadings for the symbols that a prober can show.
func probe(ctx context.Context, a *Agent, perceptions []*perception, prober envs.Prober, symbols, frames int, seed uint64) (own, reported diagnose.Readings, err error) {
	if err := envs.ProbeError(prober); err != nil {
		return nil, nil, err
	}
	own, reported = make(diagnose.Readings, symbols), make(diagnose.Readings, symbols)
	err = parallel.Try(len(perceptions), func(i int) (err error) {
		for p, symbol := perceptions[i], i; symbol < symbols && err == nil; symbol += len(perceptions) {
			rng, left := seeds.Probes.Rand(seed, uint64(symbol)), frames
			err = p.each(ctx, func(observation []byte) bool {
				left--
				return left >= 0 && prober.Probe(symbol, seeds.ForEvaluation(rng), observation)
			}, func(slot int) {
				readings := p.readings(slot)
				own[symbol], reported[symbol] = append(own[symbol], a.learned.merge(readings[0])), append(reported[symbol], a.model.Report(readings))
			})
		}
		return err
	})
	return own, reported, err
}

func evaluationEpisodes(a *Agent, seed uint64, n int) []Episode {
	episodes := make([]Episode, n)
	for i := range episodes {
		episodes[i] = a.EvaluationEpisode(seed, i)
	}
	return episodes
}

// freshEpisodes plays a number of episodes by an agent's policy, and then at random until a number have not succeeded.
// Random play meets what the agent has learned to avoid. Examples, if not nil, is offered every frame.
func freshEpisodes(ctx context.Context, a *Agent, source envs.Source, byPolicy, atRandom int, seed uint64, examples *playback.Examples) (all []diagnose.Episode, err error) {
	x, err := newEvaluator(a, source)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, closeAll(x.envs)) }()
	add := func(e *diagnose.Episode, move envs.Move, truth envs.Truth, read []float64) {
		if examples != nil {
			examples.Add(rscheck.Place{Task: e.Task, State: e.State, Symbol: truth.Symbol}, move.Obs, read)
			e.State = a.Machines[e.Task].Step(e.State, truth.Symbol)
		}
		e.Signals, e.True, e.Read, e.Success = append(e.Signals, signalOf(move)), append(e.True, truth.Symbol), append(e.Read, vec.Argmax(read)), truth.Success
	}
	all = make([]diagnose.Episode, byPolicy)
	watch := func(m *Moment) {
		e := &all[m.Index]
		e.Task = m.Task
		see(e, m.Move)
		if m.Step == 0 {
			return
		}
		add(e, m.Move, m.Truth, m.Own)
		if m.Step == 1 {
			e.Hypotheses = make([][]int, len(m.Hypotheses))
		}
		for i, probabilities := range m.Hypotheses {
			e.Hypotheses[i] = append(e.Hypotheses[i], vec.Argmax(probabilities))
		}
	}
	// The episodes come in parts, so that their number does not depend on the timing of the cores.
	const part = 50
	done := 0
	for taken := 0; err == nil && done < byPolicy && taken < diagnosisSteps; {
		end := min(done+part, byPolicy)
		err = x.play(ctx, done, end, episodeSet{seed, seeds.ForEvaluation}, watch)
		for _, e := range all[done:end] {
			taken += len(e.Signals)
		}
		done = end
	}
	all = all[:done]
	if err != nil || atRandom == 0 {
		return all, err
	}
	// These end the search for failures in a task that nearly any walk solves, or whose horizon is long.
	const triesEach, stepsEach = 20, 100
	tries, steps := triesEach*atRandom, stepsEach*atRandom
	p, running := newReadings(a, a.model.Grounders[:1], 1, 1)[0], make([]diagnose.Episode, randomSlots)
	var unread error
	inputs := newStepInputs(a)
	more := func() bool { return unread == nil && min(atRandom, tries, steps) > 0 }
	visit := func(s *envs.RandomStep, truth envs.Truth) bool {
		e, input := &running[s.Move.Slot], inputs.of(s.Step, s.Move)
		if s.Step == 0 {
			*e = diagnose.Episode{Trace: automaton.Trace{Task: s.Task}, Random: true}
			see(e, s.Move)
			return true
		}
		see(e, s.Move)
		unread = p.perceive(input)
		if add(e, s.Move, truth, a.learned.merge(p.readings(0)[0])); !s.Ended() {
			return unread == nil
		}
		all, tries, steps = append(all, *e), tries-1, steps-s.Step
		if !e.Success {
			atRandom--
		}
		return more()
	}
	played, err := envs.ProbedPlay(ctx, source, visit)
	if err == nil && more() {
		slots := 1
		if played > 0 {
			slots = randomSlots
		}
		err = envs.PlayAtRandom(ctx, source, slots, randomEpisodes(a, seeds.RandomPlay.Rand(seed, 0), seeds.ForEvaluation), visit)
	}
	return all, cmp.Or(err, unread)
}

// see adds the reset or a step to an episode's sights.
func see(e *diagnose.Episode, move envs.Move) {
	var before envs.Sight
	if len(e.Sights) > 0 {
		before = e.Sights[len(e.Sights)-1]
	}
	e.Sights = append(e.Sights, envs.See(before, move))
}

// seeTransitions has each step's transition stand for its frame, as it does for a grounder that reads transitions.
func seeTransitions(episodes []diagnose.Episode) {
	for _, e := range episodes {
		for i := range e.Sights {
			e.Sights[i].Frame = e.Sights[i].Transition
		}
	}
}

// randomSlots keep both cores stepping a user's environment.
const randomSlots = 2
