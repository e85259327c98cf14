package aids

import (
	"cmp"
	"math"
	"slices"

	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural/archive"
	"github.com/nrm/nrm/rl"
)

// Lookahead chooses each subgoal outside training by what it leaves to do, since the nearest subgoal can be a bad start for the rest.
// It plans with the policy's own value, from frames in which training reached each symbol.
const Lookahead = "lookahead"

const (
	// lookaheadRows is the number of frames kept of each symbol, which are valued in one call.
	lookaheadRows = 8
	// mostPlanDiscount keeps a plan from going round in a cycle when the policy does not discount.
	mostPlanDiscount = 0.999
	// A policy has stalled once its value has not risen by leastValueGain for replanSteps. With 5 steps, policies in flatworld gave up good ways round.
	replanSteps, leastValueGain = 12, 0.005
)

var lookaheadAid = Aid{
	Name:    Lookahead,
	Applies: func(a *Agent) bool { return a.Aids.Has(Subgoals) }, // It needs the value of one subgoal.
	New: func(a *Agent) Hooks {
		l := &lookahead{agent: a, exemplars: newExemplars(a.Symbols, lookaheadRows, a.Encoder.Size()), reached: make([][]reachedFrame, a.Shards)}
		return Hooks{
			AfterStep: l.noteSubgoal, Learn: l.learn, NewPlayer: l.newPlayer,
			Checkpoint: func(file *archive.Archive) { l.exemplars.checkpoint(file, "exemplars") },
		}
	},
}

type lookahead struct {
	agent     *Agent
	exemplars *exemplars
	// reached holds, for each shard, the first frame of this rollout that reached each symbol as a subgoal.
	reached [][]reachedFrame
	// rounds tells a planner when the policy has changed.
	rounds int
}

type reachedFrame struct {
	symbol   int
	features []float32
}

func (l *lookahead) noteSubgoal(s *Step) {
	if !s.Boundary || s.Failed || s.Symbol < 0 {
		return
	}
	if !slices.ContainsFunc(l.reached[s.Shard], func(f reachedFrame) bool { return f.symbol == s.Symbol }) {
		l.reached[s.Shard] = append(l.reached[s.Shard], reachedFrame{s.Symbol, slices.Clone(s.Features)})
	}
}

func (l *lookahead) learn(*Round) {
	for _, frame := range slices.Concat(l.reached...) {
		l.exemplars.add(frame.symbol, frame.features)
	}
	clear(l.reached)
	l.rounds++
}

func (l *lookahead) newPlayer(slots int, policy rl.Network) Player {
	p := &planner{lookahead: l, actor: rl.NewActors(policy, 1, lookaheadRows)[0], slots: make([]pursuit, slots)}
	return Player{Observe: p.chooseSubgoal, BeforeDraw: func(e *Episode, d *Draw) { p.slots[e.Slot].note(d.Value) }}
}

// planner chooses the subgoals of one player's slots.
type planner struct {
	*lookahead
	actor *rl.Actor
	err   error // The actor's first error.
	slots []pursuit
	// plans were made with the policy as it was after planRounds rounds.
	plans      map[*belief.Task]*plan
	planRounds int
	running    []float64
}

// pursuit is how one episode is getting on with its subgoal.
type pursuit struct {
	// state is the state that the subgoal was chosen for, or −1.
	state int
	// best is the highest value of the subgoal so far, and waited the number of steps since.
	best   float32
	waited int
	tried  []option
}

func (p *pursuit) restart() { p.best, p.waited = -math.MaxFloat32, 0 }

// note takes the policy's value of a step.
func (p *pursuit) note(value float32) {
	p.waited++
	if value > p.best+leastValueGain {
		p.best, p.waited = value, 0
	}
}

func (p *pursuit) stalled() bool { return p.waited >= replanSteps }

// chooseSubgoal gives an episode a new subgoal when its likeliest state has changed, or when it has stalled.
func (p *planner) chooseSubgoal(e *Episode) error {
	slot := &p.slots[e.Slot]
	if e.Steps == 0 {
		*slot = pursuit{state: -1}
	}
	if e.Task.Parts() > 1 || !endsAtAcceptance(e.Task.Machine) {
		return nil
	}
	p.running = append(p.running[:0], e.Belief...)
	e.Task.AssumeRunning(p.running)
	state := vec.Argmax(p.running)
	switch {
	case state != slot.state:
		slot.state = state
		e.Subgoal = p.planOf(e.Task).choose(state, e.Features)
	case slot.stalled():
		e.Subgoal = p.planOf(e.Task).another(state, e.Features, &slot.tried)
	default:
		return nil
	}
	slot.restart()
	return p.err
}

func (p *planner) planOf(task *belief.Task) *plan {
	if p.plans == nil || p.planRounds != p.rounds {
		p.plans, p.planRounds = map[*belief.Task]*plan{}, p.rounds
	}
	if p.plans[task] == nil {
		p.plans[task] = newPlan(task, p.exemplars, p.value, min(p.agent.Gamma, mostPlanDiscount))
	}
	return p.plans[task]
}

// value is a valueFunc. The input of a policy for sampled tasks is the features and the hints, and nothing else.
func (p *planner) value(frames [][]float32, goal int32, harms []int32) (values []float64) {
	symbols, subgoal := p.agent.Symbols, Subgoal{Helps: []int32{goal}, Harms: harms}
	for part := range slices.Chunk(frames, lookaheadRows) {
		for row, features := range part {
			input := vec.Row(p.actor.Inputs, row, len(features)+2*symbols)
			copy(input, features)
			hints := input[len(features):]
			clear(hints)
			subgoal.hint(hints[:symbols], hints[symbols:], 1)
		}
		p.err = cmp.Or(p.err, p.actor.Forward())
		for row := range part {
			_, value := p.actor.Output(row)
			values = append(values, float64(value))
		}
	}
	return values
}
