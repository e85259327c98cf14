package agents

import (
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/nrm/nrm/agents/aids"
	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/rl"
)

// Action is what to do on one step, as an [envs.Move] takes it.
type Action struct {
	// Index is for an environment with a single discrete action, and Control for any other.
	Index   int
	Control []float32
}

// newAction turns a draw from the policy's distribution into an Action, whose Control is written to the given memory.
func newAction(spec *envs.Spec, drawn, control []float32) Action {
	if spec.Actions > 0 {
		return Action{Index: int(drawn[0])}
	}
	copy(control, drawn)
	for i := range spec.Controls {
		control[i] = min(max(control[i], -1), 1)
	}
	return Action{Control: control}
}

// controller chooses the actions of some slots outside training, from observations alone.
type controller struct {
	*Observer
	actor     Actor
	lookahead *lookahead // Nil without that aid.
	sharpen   bool       // The temperature aid.
	slots     []controlled
}

type controlled struct {
	rng         *rand.Rand
	visits      aids.Visits
	stall       aids.Stall
	replanning  aids.Replanning
	temperature float64
	drawn       []float32
	begun       bool // Whether the first observation has been seen.
}

func newControllers(a *Agent, observers []*Observer) (all []*controller) {
	for i, actor := range a.policy.Actors(observers) {
		all = append(all, &controller{observers[i], actor, nil, a.Settings.Uses(aids.Temperature), make([]controlled, observers[i].Slots())})
	}
	if a.exemplars != nil {
		for i, actor := range rl.NewActors(a.policy.(*neuralPolicy), len(all), lookaheadRows) {
			all[i].lookahead = &lookahead{agent: a, actor: actor}
		}
	}
	return all
}

// forward runs the actor on the latest step of every slot.
func (c *controller) forward() error {
	for slot := range c.states {
		if s := &c.states[slot]; c.lookahead != nil && s.goal != nil {
			if err := c.lookahead.choose(s, &c.slots[slot].replanning, c.encoded[slot]); err != nil {
				return err
			}
		}
	}
	return c.actor.Forward()
}

// begin starts an episode in a slot, whose draws come from a seed. The Observer must be reset too.
func (c *controller) begin(slot int, seed uint64) {
	c.slots[slot] = controlled{rng: seeds.Evaluation.Rand(seed, 0), visits: aids.Visits{}, drawn: make([]float32, c.agent.actions.Size())}
	c.actor.Reset(slot)
}

// decide draws a slot's next action, once the actor has run. It returns what the draw came from.
func (c *controller) decide(slot int) (params []float32, value float32) {
	s := &c.slots[slot]
	params, value = c.actor.Output(slot)
	s.replanning.Note(value)
	s.temperature = 1
	rng := s.rng
	if c.sharpen {
		here := c.state(slot)
		s.temperature = s.visits.Temperature(here, c.agent.Settings.Temperature)
		if held := c.stalled(slot, here.Stage); held != nil {
			rng, s.temperature = held, max(s.temperature, aids.StalledTemperature)
		}
	}
	c.agent.actions.Sample(s.drawn, params, s.temperature, rng)
	return params, value
}

// stalled is [aids.Stall.Step] in a world of continuous states, while the task is not done.
func (c *controller) stalled(slot, stage int) *rand.Rand {
	s := &c.slots[slot]
	if m := c.states[slot].goal.Machine; !c.agent.continuous() || c.Belief(slot) == nil || m.Accepting(stage) || m.Starts != nil {
		return nil
	}
	return s.stall.Step(stage, c.agent.Spec.Horizon, s.rng)
}

// Reset begins an episode of a task, numbered from 0, for Act. The agent's own draws come from the seed.
// Reset, Act and Read are for one goroutine at a time.
func (a *Agent) Reset(task int, seed uint64) error {
	if !a.Plays() {
		return ErrNoPolicy
	} else if a.kind.Inspects {
		return fmt.Errorf("the %s agent is told the true state, so it cannot act on observations alone", a.Settings.Agent)
	} else if err := rl.CheckRange("task", task, 0, len(a.Machines)-1); err != nil {
		return err
	}
	if a.episode == nil {
		a.episode = newControllers(a, newObservers(a, []envs.Inspector{nil}, 1, false))[0]
	}
	a.episode.reset(0, task)
	a.episode.begin(0, seed)
	return nil
}

// Act takes the episode's first observation or the one after the latest action, and returns the next action, as in an evaluation.
func (a *Agent) Act(observation []byte) (Action, error) {
	c := a.episode
	if c == nil {
		return Action{}, errors.New("an agent must be Reset before it can Act")
	}
	if err := c.perceive(observation); err != nil {
		return Action{}, err
	}
	if c.slots[0].begun {
		c.advance(0, nil)
	}
	c.slots[0].begun = true
	if err := c.forward(); err != nil {
		return Action{}, err
	}
	c.decide(0)
	return newAction(&a.Spec, c.slots[0].drawn, make([]float32, a.Spec.ControlSize())), nil
}

// Belief returns the probability of each state of the task's machine after the latest Act, until the next. It is nil for a kind that keeps none.
func (a *Agent) Belief() []float64 {
	if a.episode == nil {
		return nil
	}
	return a.episode.Belief(0)
}

// Read returns the probability of each of the agent's Symbols in an observation. From an aware agent that is the mean over
// its hypotheses, and from one that learns its machines it is over their symbols. It leaves the episode of Act as it is.
func (a *Agent) Read(observation []byte) ([]float64, error) {
	if !a.Grounds() {
		return nil, checkNames(a)
	} else if mixture, mixes := a.awareness.(*belief.Mixture); mixes && !mixture.HasMaps() {
		return nil, errors.New("the maps of its mixture are those of its data: load it with package offline, and call Model.Ready")
	}
	if a.reader == nil || a.reader.grounders != len(a.grounders) {
		a.reader = newReadings(a, a.grounders, 1, 1)[0]
	}
	if err := a.reader.perceive(observation); err != nil {
		return nil, err
	}
	return a.learned.merge(report(a, a.reader.readings(0))), nil
}

// report returns what an agent says of a frame, given the readings of its grounders.
func report(a *Agent, readings [][]float64) []float64 {
	if !a.Aware() {
		return readings[0]
	}
	marginal := make([]float64, len(readings[0]))
	a.awareness.Marginal(marginal, readings)
	return marginal
}

// perceive takes a caller's observation into the first slot.
func (p *perception) perceive(observation []byte) error {
	if len(observation) != p.size {
		return fmt.Errorf("an observation has %d bytes, and this one %d", p.size, len(observation))
	}
	copy(p.next(0), observation)
	return p.update()
}
