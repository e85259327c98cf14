package agents

import (
	"errors"
	"fmt"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
)

// senses connect an agent to a batch of episodes, in training and after it.
type senses struct {
	*eyes
	batch envs.Batch
	minds []mind

	// starts and moves are the requests for the next call of act.
	starts []envs.Start
	moves  []envs.Move
}

// mind is an agent's view of the episode in one slot.
type mind struct {
	task          int
	memory        memory
	symbols       []float64
	belief, spare []float64
}

// openSenses opens batches of a source. It also returns their inspectors, for metrics.
func (a *Agent) openSenses(source envs.Source, count, slots int) ([]*senses, []envs.Inspector, error) {
	if err := a.checkSpec(source.Spec()); err != nil {
		return nil, nil, err
	}
	var all []*senses
	var truths []envs.Inspector
	for _, e := range a.newEyes(count, slots) {
		batch, truth, err := source.Open(slots)
		if err != nil {
			return nil, nil, errors.Join(err, closeSenses(all))
		}
		s := &senses{eyes: e, batch: batch, minds: make([]mind, slots)}
		for slot := range s.minds {
			s.minds[slot].memory = a.kind.newMemory(truth, slot)
			if a.grounder != nil {
				s.minds[slot].symbols = make([]float64, len(a.Symbols()))
			}
		}
		all, truths = append(all, s), append(truths, truth)
	}
	return all, truths, nil
}

// checkSpec returns an error unless the agent's networks fit an environment.
func (a *Agent) checkSpec(spec envs.Spec) error {
	describe := func(s envs.Spec) string {
		return fmt.Sprintf("%d×%d×%d observations and %d actions", s.Height, s.Width, s.Channels, s.Actions)
	}
	if describe(spec) != describe(a.Spec) {
		return fmt.Errorf("the agent was made for %s, but this world has %s", describe(a.Spec), describe(spec))
	}
	return nil
}

func closeSenses(all []*senses) (err error) {
	for _, s := range all {
		err = errors.Join(err, s.batch.Close())
	}
	return err
}

// start asks for a new episode in a slot.
func (s *senses) start(slot, task int, seed uint64) {
	s.starts = append(s.starts, envs.Start{Slot: slot, Task: task, Seed: seed, Obs: s.show(slot)})
	m := &s.minds[slot]
	m.task = task
	if m.memory != nil {
		states := s.agent.Machines[task].States()
		m.belief = append(m.belief[:0], make([]float64, states)...)
		m.spare = append(m.spare[:0], m.belief...)
		m.belief[0] = 1
	}
}

// move asks for a step in a slot.
func (s *senses) move(slot, action int) {
	s.moves = append(s.moves, envs.Move{Slot: slot, Action: action, Obs: s.show(slot)})
}

// act carries out the requests and looks at the results. The moves that it returns last until the next request.
func (s *senses) act() ([]envs.Move, error) {
	starts, moves := s.starts, s.moves
	s.starts, s.moves = starts[:0], moves[:0]
	if len(starts) > 0 {
		if err := s.batch.Reset(starts); err != nil {
			return nil, err
		}
	}
	if len(moves) > 0 {
		if err := s.batch.Step(moves); err != nil {
			return nil, err
		}
	}
	s.look()
	return moves, nil
}

// signalOf returns what a step tells of the machine. An episode that its environment stopped says nothing of a terminal state.
func signalOf(move envs.Move) automaton.Signal {
	return automaton.Signal{Reward: move.Reward, Terminated: move.Terminated && !move.Stopped}
}

// here returns a slot's frame in its task's likeliest state, which is 0 for an agent that knows no machine.
func (s *senses) here(slot int) place {
	return place{Sight: sight(s.observation(slot)), Task: s.minds[slot].task, Stage: argmax(s.minds[slot].belief)}
}

// remember takes a slot's latest step into its belief, and returns the chance that the signal had.
func (s *senses) remember(slot int, signal *automaton.Signal) float64 {
	m := &s.minds[slot]
	if m.memory == nil {
		return 1
	}
	if m.symbols != nil {
		s.symbols(m.symbols, slot)
	}
	g := s.agent.guides[m.task]
	g.assumeRunning(m.belief)
	chance := m.memory.advance(g, m.spare, m.belief, m.symbols, signal)
	m.belief, m.spare = m.spare, m.belief
	return chance
}

// Observe writes the policy's input for every slot: the features, then the context.
func (s *senses) Observe(inputs []float32) {
	for slot := range s.minds {
		m := &s.minds[slot]
		input := row(inputs, slot, s.agent.policy.shape.Inputs)
		context := input[copy(input, s.features(slot)):]
		if m.memory != nil {
			s.agent.history.translate(m.spare, m.belief, m.task)
			s.agent.guides[m.task].assumeRunning(m.spare)
		}
		s.agent.writeContext(context, m.task, m.spare)
	}
}

// contextSize is the number of floats that tell the policy its task and how far it has come.
func (a *Agent) contextSize() int {
	size := len(a.Machines)
	if a.kind.knowsMachine() {
		size += 2 * len(a.Symbols())
		for _, m := range a.Machines {
			size += a.room(m)
		}
	}
	return size
}

func (a *Agent) writeContext(context []float32, task int, belief []float64) {
	clear(context)
	context[task] = 1
	if belief == nil {
		return
	}
	context = context[len(a.Machines):]
	k := len(a.Symbols())
	a.guides[task].outlook(context[:k], context[k:2*k], belief)
	context = context[2*k:]
	for _, m := range a.Machines[:task] {
		context = context[a.room(m):]
	}
	for q, mass := range belief {
		if mass >= negligible {
			context[q] = float32(mass)
		}
	}
}
