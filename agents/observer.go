package agents

import (
	"math"

	"github.com/nrm/nrm/agents/aids"
	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural/networks"
)

// Observer is what an agent makes of the episodes in a batch of slots: features, symbols and beliefs.
type Observer struct {
	*perception
	agent       *Agent
	states      []beliefState
	contextSize int
	// These are the aids of the same names.
	running, helpHarm bool
}

// beliefState is an agent's view of the episode in one slot.
type beliefState struct {
	// task is the number of goal, or 0 if that was drawn for the episode.
	task          int
	goal          *belief.Task
	progress      *aids.Progress
	tracker       belief.Tracker // Nil if no belief is kept.
	symbols       []float64      // Nil with no grounder.
	belief, spare []float64
	// repeats, if not nil, steps reported, which is then the belief that the agent tells. The policy still acts on the
	// tracker's: lingering on a doubtful thing makes that one commit, where on a calibrated one it would wait for ever.
	repeats  *belief.Repeats
	reported []float64
	// subgoal, if not nil, is what a plan chose for the state plannedFor.
	subgoal    *aids.Subgoal
	plannedFor int
}

// newObservers returns one for each inspector, which only a declared baseline's trackers are handed.
func newObservers(a *Agent, truths []envs.Inspector, slots int, training bool) (all []*Observer) {
	grounders, newTracker := a.grounders, a.kind.Tracker
	if training && a.trainsOnBelief() {
		newTracker = func(envs.Inspector, int) belief.Tracker { return belief.Grounded{} }
	} else if !a.kind.Grounds {
		grounders = nil
	}
	if training {
		grounders = grounders[:min(len(grounders), 1)]
	}
	for i, p := range newPerceptions(a, a.Encoder(), grounders, len(truths), slots) {
		o := &Observer{perception: p, agent: a, contextSize: contextSize(a), states: make([]beliefState, slots), running: a.Settings.Uses(aids.Running), helpHarm: a.Settings.Uses(aids.HelpHarm)}
		var truth envs.Inspector
		if a.kind.Inspects {
			truth = truths[i]
		}
		for slot := range o.states {
			if newTracker != nil {
				o.states[slot].tracker = newTracker(truth, slot)
			}
			if o.states[slot].tracker == (belief.Grounded{}) && !training && a.uses(aids.Repeats) {
				o.states[slot].repeats = &belief.Repeats{}
			}
			if len(grounders) > 0 {
				o.states[slot].symbols = make([]float64, len(a.Symbols()))
			}
		}
		all = append(all, o)
	}
	return all
}

// Slots returns the number of episodes that it follows.
func (o *Observer) Slots() int { return len(o.states) }

// Observation returns a slot's latest. The caller must not change it, nor what the next methods return.
func (o *Observer) Observation(slot int) []byte { return o.observations[slot] }

// Features returns those of a slot's latest observation.
func (o *Observer) Features(slot int) []float32 { return o.encoded[slot] }

// Task returns the number of a slot's task.
func (o *Observer) Task(slot int) int { return o.states[slot].task }

// Belief returns a slot's distribution over the states of its machine, or nil for a kind with no Tracker.
func (o *Observer) Belief(slot int) []float64 {
	if o.agent.kind.Tracker == nil {
		return nil
	} else if o.states[slot].repeats != nil {
		return o.states[slot].reported
	}
	return o.states[slot].belief
}

// reset begins an episode of a task in a slot.
func (o *Observer) reset(slot, task int) {
	o.resetTo(slot, task, o.agent.tasks[task], o.agent.progress[task])
}

func (o *Observer) resetTo(slot, task int, goal *belief.Task, progress *aids.Progress) {
	s := &o.states[slot]
	s.task, s.goal, s.progress, s.subgoal, s.plannedFor = task, goal, progress, nil, envs.Unknown
	if s.tracker != nil {
		states := goal.Machine.States()
		s.belief, s.spare = vec.Resize(s.belief, states), vec.Resize(s.spare, states)
		goal.Start(s.belief)
	}
	if s.repeats != nil {
		s.reported = append(s.reported[:0], s.belief...)
		s.repeats.Reset()
	}
}

// advance takes a slot's latest frame into its belief. Fits, if not nil, correct it, and it then returns the probability that they had.
func (o *Observer) advance(slot int, fits []float64) float64 {
	if s := &o.states[slot]; s.symbols != nil {
		o.read(s.symbols, slot, 0)
	}
	return o.track(slot, o.states[slot].symbols, fits)
}

func (o *Observer) track(slot int, symbols, fits []float64) float64 {
	s := &o.states[slot]
	if s.tracker == nil {
		return 1
	}
	if o.running {
		s.goal.AssumeRunning(s.belief)
	}
	probability := s.tracker.Advance(s.spare, belief.Step{Task: s.goal, Belief: s.belief, Symbols: symbols, Fits: fits})
	s.belief, s.spare = s.spare, s.belief
	if s.repeats != nil {
		if o.running {
			s.goal.AssumeRunning(s.reported)
		}
		s.repeats.Advance(s.spare, belief.Step{Task: s.goal, Belief: s.reported, Symbols: symbols}, o.subject(slot))
		s.reported, s.spare = s.spare, s.reported
	}
	return probability
}

// subject names what a slot's grounder is looking at.
func (o *Observer) subject(slot int) uint64 {
	const prime = 0x100000001b3 // That of the FNV hash.
	hash := uint64(1)
	for _, x := range networks.Subject(o.agent.network.Encoder(), o.encoded[slot]) {
		hash = (hash ^ uint64(math.Float32bits(x))) * prime
	}
	return hash
}

// state returns a slot's frame in its task's likeliest state, which is 0 if no belief is kept.
func (o *Observer) state(slot int) aids.State {
	return aids.State{Frame: aids.Hash(o.observations[slot]), Task: o.states[slot].task, Stage: vec.Argmax(o.states[slot].belief)}
}

// Observe writes the usual policy's input for every slot: the features, and then the context.
func (o *Observer) Observe(inputs []float32) {
	for slot := range o.states {
		input := vec.Row(inputs, slot, len(inputs)/len(o.states))
		o.writeContext(input[copy(input, o.encoded[slot]):], &o.states[slot])
	}
}

// contextSize is the number of floats that tell the policy its task, what each symbol would do, and its belief.
func contextSize(a *Agent) int {
	if a.Generalises() {
		return 2 * len(a.Symbols())
	}
	size := len(a.Machines)
	if a.kind.Tracker != nil {
		size += 2 * len(a.Symbols())
		for _, m := range a.Machines {
			size += mostStates(a, m)
		}
	}
	return size
}

// actingContextSize is contextSize outside training, where a shield is told more.
func actingContextSize(a *Agent) int {
	if a.shield == nil {
		return contextSize(a)
	}
	return contextSize(a) + len(a.Symbols())
}

// mostStates returns the most that one of an agent's machines can come to have.
func mostStates(a *Agent, m *automaton.Machine) int {
	if a.kind.LearnsMachine {
		return a.Settings.MaxStates
	}
	return m.States()
}

// writeSubgoal writes the context of an agent that generalises: what reading each symbol next would do, and nothing else.
func (o *Observer) writeSubgoal(context []float32, s *beliefState) {
	copy(s.spare, s.belief)
	if o.running {
		s.goal.AssumeRunning(s.spare)
	}
	if s.subgoal != nil {
		addSubgoal(context, s.subgoal, float32(s.spare[s.plannedFor]))
		s.spare[s.plannedFor] = 0
	}
	helps, harms, n := context[:len(context)/2], context[len(context)/2:], float32(parts(s.goal.Machine))
	if s.progress.HelpHarm(helps, harms, s.spare); n == 1 {
		return
	}
	// In a conjunction, a symbol harms if it harms any part, and otherwise helps if it helps any.
	for i := range helps {
		harms[i] = min(n*harms[i], 1)
		helps[i] = min(n*helps[i], 1) * (1 - harms[i])
	}
}

// writeContext fills a context of either size.
func (o *Observer) writeContext(context []float32, s *beliefState) {
	clear(context)
	o.writeTask(context[:o.contextSize], s)
	if fatal := context[o.contextSize:]; len(fatal) > 0 && s.goal != nil {
		o.agent.history.translate(s.spare, s.belief, s.task)
		s.goal.AssumeRunning(s.spare)
		s.progress.Fatal(fatal, s.spare, float64(parts(s.goal.Machine)))
	}
}

func (o *Observer) writeTask(context []float32, s *beliefState) {
	a := o.agent
	if a.Generalises() {
		if s.goal != nil { // A slot that has had no episode has none.
			o.writeSubgoal(context, s)
		}
		return
	}
	context[s.task] = 1
	if a.kind.Tracker == nil || s.belief == nil {
		return
	}
	shown, k := s.spare, len(a.Symbols())
	a.history.translate(shown, s.belief, s.task)
	if o.running {
		a.tasks[s.task].AssumeRunning(shown)
	}
	context = context[len(a.Machines):]
	if o.helpHarm {
		a.progress[s.task].HelpHarm(context[:k], context[k:2*k], shown)
	}
	context = context[2*k:]
	for _, m := range a.Machines[:s.task] {
		context = context[mostStates(a, m):]
	}
	for q, mass := range shown {
		if mass >= vec.Negligible {
			context[q] = float32(mass)
		}
	}
}
