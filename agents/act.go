package agents

import (
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/nrm/nrm/agents/aids"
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
	for i := len(spec.Choices); i < len(control); i++ {
		control[i] = min(max(control[i], -1), 1)
	}
	return Action{Control: control}
}

// controller chooses the actions of some slots outside training, from observations alone.
type controller struct {
	*Observer
	actor   Actor
	players []aids.Player
	slots   []controlled
}

type controlled struct {
	rng *rand.Rand
	// draw says how the latest action was drawn, and drawn holds that action.
	draw  aids.Draw
	drawn []float32
	begun bool // Whether the first observation has been seen.
}

func newControllers(a *Agent, observers []*Observer) (all []*controller) {
	network, _ := a.policy.(rl.Network)
	for i, actor := range a.policy.Actors(observers) {
		slots := observers[i].Slots()
		all = append(all, &controller{observers[i], actor, a.aids.NewPlayers(slots, network), make([]controlled, slots)})
	}
	return all
}

// begin starts an episode in a slot, whose draws come from a seed. The Observer must be reset too.
func (c *controller) begin(slot int, seed uint64) {
	c.slots[slot] = controlled{rng: seeds.Evaluation.Rand(seed, 0), drawn: make([]float32, c.agent.actions.Size())}
	c.actor.Reset(slot)
}

// observe takes in a slot's new observation, before the actor runs. An episode's first observation shows no symbol.
func (c *controller) observe(slot int) error {
	if c.slots[slot].begun {
		c.follow(slot)
	}
	c.slots[slot].begun = true
	for _, player := range c.players {
		if player.Observe == nil {
			continue
		}
		if err := player.Observe(&c.views[slot].Episode); err != nil {
			return err
		}
	}
	return nil
}

// decide draws a slot's next action, once the actor has run. It returns what the draw came from.
func (c *controller) decide(slot int) (params []float32, value float32) {
	s := &c.slots[slot]
	params, value = c.actor.Output(slot)
	s.draw = aids.Draw{Value: value, Temperature: 1, Rand: s.rng}
	for _, player := range c.players {
		if player.BeforeDraw != nil {
			player.BeforeDraw(&c.views[slot].Episode, &s.draw)
		}
	}
	c.agent.actions.Sample(s.drawn, params, s.draw.Temperature, s.draw.Rand)
	return params, value
}

// Reset begins an episode of a task, numbered from 0, for Act. The agent's own draws come from the seed.
// Reset, Act and Read are for one goroutine at a time.
func (a *Agent) Reset(task int, seed uint64) error {
	if a.kind.Inspects {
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
// Where the environment has masks, use ActMasked.
func (a *Agent) Act(observation []byte) (Action, error) { return a.ActMasked(observation, nil) }

// ActMasked is Act among the actions that a mask allows, as an [envs.Move] gives one. A nil mask allows all.
// An agent that was trained with no masks ignores it.
func (a *Agent) ActMasked(observation []byte, mask []bool) (Action, error) {
	if a.Spec.Masked && mask != nil && len(mask) != a.Spec.MaskSize() {
		return Action{}, fmt.Errorf("an action mask has %d entries, and this one %d", a.Spec.MaskSize(), len(mask))
	}
	c := a.episode
	if c == nil {
		return Action{}, errors.New("an agent must be Reset before it can Act")
	}
	if err := c.take(observation); err != nil {
		return Action{}, err
	}
	clear(c.Mask(0))
	copy(c.Mask(0), mask)
	a.Spec.CompleteMask(c.Mask(0))
	if err := c.observe(0); err != nil {
		return Action{}, err
	}
	if err := c.actor.Forward(); err != nil {
		return Action{}, err
	}
	c.decide(0)
	return newAction(&a.Spec, c.slots[0].drawn, make([]float32, a.Spec.ControlSize())), nil
}

// take perceives a caller's observation in the first slot, as the result of the action that was drawn last.
func (c *controller) take(observation []byte) error {
	spec, s := &c.agent.Spec, &c.slots[0]
	if len(observation) != spec.Size() {
		return fmt.Errorf("an observation has %d bytes, and this one %d", spec.Size(), len(observation))
	}
	copy(c.frames[0], observation)
	action, step := newAction(spec, s.drawn, make([]float32, spec.ControlSize())), 0
	if s.begun {
		step = 1
	}
	c.show(step, envs.Move{Action: action.Index, Control: action.Control, Obs: observation})
	return c.update()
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
// An agent that reads transitions takes one of those: see [Settings.Transitions].
func (a *Agent) Read(observation []byte) ([]float64, error) {
	if !a.Grounds() {
		return nil, checkNames(a)
	}
	probabilities, err := a.model.Read(observation)
	if err != nil {
		return nil, err
	}
	return a.learned.merge(probabilities), nil
}

// perceive takes what the networks read into the first slot.
func (p *perception) perceive(observation []byte) error {
	if len(observation) != p.size {
		return fmt.Errorf("an observation has %d bytes, and this one %d", p.size, len(observation))
	}
	copy(p.next(0), observation)
	return p.update()
}
