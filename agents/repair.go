package agents

import (
	"cmp"
	"context"
	"slices"

	"github.com/nrm/nrm/agents/aids"
	"github.com/nrm/nrm/agents/diagnose"
	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/spell"
	"github.com/nrm/nrm/rl"
	"github.com/nrm/nrm/rscheck"
)

// Labeller names the symbol that an observation shows. It returns "" to pass, and io.EOF to take no more questions.
type Labeller func(obs []byte) (symbol string, err error)

// Repair is what a few labels showed of a grounding, and what was done about it.
type Repair struct {
	Labels []Label `json:"-"`
	diagnose.Repair
}

// Repair has at most a budget of frames labelled, each where the audit's maps leave most doubt,
// and renames the grounder's symbols to agree. It trains nothing, and the agent acts as before.
// A nil labeller asks the world. An ensemble or a denoiser, whose doubt this settles, is dropped.
func (a *Agent) Repair(ctx context.Context, source envs.Source, budget int, seed uint64, labeller Labeller) (r Repair, err error) {
	prober, tellsSymbols := source.(envs.Prober)
	if err := checkNames(a); err != nil {
		return r, err
	} else if labeller == nil && !tellsSymbols {
		return r, &SettingError{"this environment does not tell its symbols, so a person must label the frames", "ask", "true"}
	} else if err := rl.CheckRange("labels", budget, 1, MaxLabels-a.LabelsUsed()); err != nil {
		return r, err
	}
	maps, err := rscheck.Solve(ctx, problem(a.history.taught(a.Machines)))
	if err != nil {
		return r, err
	}
	pool, err := newPool(ctx, a, source, seed, false)
	if err != nil {
		return r, err
	}
	readings, err := readFrames(ctx, a, pool.frames)
	if err != nil {
		return r, err
	}
	var showable []int
	for symbol := range a.Symbols() {
		if !tellsSymbols || prober.Probe(symbol, seeds.EvaluationBit, make([]byte, a.Spec.Size())) {
			showable = append(showable, symbol)
		}
	}
	r.Repair, err = diagnose.PlanRepair(ctx, maps, a.Symbols(), showable, readings, budget, func(frame int) (symbol int, err error) {
		if symbol = pool.truth[frame]; labeller != nil {
			symbol, err = askLabeller(labeller, pool.frames[frame], a.Symbols())
		}
		if symbol >= 0 {
			r.Labels = append(r.Labels, Label{a.Symbols()[symbol], pool.frames[frame]})
		}
		return symbol, err
	})
	if err != nil {
		return r, err
	}
	if err := cmp.Or(rename(ctx, a, r.Names), takeLabels(a, r.Labels)); err != nil {
		return r, err
	}
	a.history.Pins = r.Pins
	if !a.Settings.mitigates(mixtureName) {
		dropAwareness(a)
	}
	return r, solveMixture(a)
}

// askLabeller returns the number of the symbol that it names, or -1.
func askLabeller(labeller Labeller, frame []byte, symbols []string) (int, error) {
	name, err := labeller(frame)
	if name == "" || err != nil {
		return -1, err
	} else if symbol := automaton.IndexOf(symbols, name); symbol >= 0 {
		return symbol, nil
	}
	return -1, spell.Unknown("symbol", name, symbols)
}

// rename has an agent's grounder call each output from[s] by the name of symbol s.
//
// The policy has learned to act on beliefs that came from the old names. Where a task admits
// the renaming, each state of its machine has a twin under the old names, and the policy is
// shown that. Where it does not, rewards corrected the belief in training, so the policy knows the true one.
func rename(ctx context.Context, a *Agent, from []int) error {
	if slices.IsSorted(from) {
		return nil
	} else if a.Generalises() {
		// Its policy has learned what the true symbols look like, from tasks that admit no other reading.
		a.grounders[0].Adopt(a.grounders[0], from)
		return nil
	}
	h, states := &a.history, make([][]int, len(a.Machines))
	for task, m := range a.Machines {
		refusal, err := rscheck.Check(ctx, problem([]*automaton.Machine{m}, h.World), from)
		if err != nil {
			return err
		}
		for q, twin := range twins(m, from) {
			if refusal != nil && a.Settings.Uses(aids.Correction) {
				twin = q
			}
			if h.PolicyStates != nil {
				twin = h.PolicyStates[task][twin]
			}
			states[task] = append(states[task], twin)
		}
	}
	h.PolicyStates = states
	a.grounders[0].Adopt(a.grounders[0], from)
	return nil
}

// twins returns, for each state, the one that a shortest episode to it reaches when each symbol s is read as image[s].
func twins(m *automaton.Machine, image []int) []int {
	twin, met := make([]int, m.States()), make([]bool, m.States())
	for q := range twin {
		twin[q] = q
	}
	met[0] = true
	for queue := []int{0}; len(queue) > 0; queue = queue[1:] {
		for symbol, next := range m.Row(queue[0]) {
			if !met[next] && !m.Terminal(queue[0]) {
				met[next], twin[next], queue = true, m.Step(twin[queue[0]], image[symbol]), append(queue, int(next))
			}
		}
	}
	return twin
}
