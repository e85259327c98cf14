package agents

import (
	"context"
	"errors"
	"io"
	"slices"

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
	// Renamed takes what the grounder used to call a symbol to what it calls it now.
	Renamed map[string]string `json:"renamed"`
	// Collapsed lists groups of symbols that it does not tell apart. No renaming can part them.
	Collapsed [][]string `json:"collapsed"`
	// Unsure lists the symbols that more labels would have settled.
	Unsure []string `json:"unsure"`
	// Unseen lists the symbols that a shortcut could touch, and that no frame was clearly read as.
	Unseen []string `json:"unseen"`
	// Contradicted says that the labels fit no admitted map: the grounder has not learned its task, or a label is wrong.
	Contradicted bool `json:"contradicted"`
}

// Complete reports whether nothing is known to be still wrong, or left in doubt.
func (r Repair) Complete() bool {
	return len(r.Collapsed)+len(r.Unsure)+len(r.Unseen) == 0 && !r.Contradicted
}

// Repair has at most a budget of frames labelled, each where the audit's maps leave most doubt,
// and renames the grounder's symbols to agree. It trains nothing, and the agent acts as before.
// A nil labeller asks the world. An ensemble or a denoiser, whose doubt this settles, is dropped.
func (a *Agent) Repair(ctx context.Context, source envs.Source, budget int, seed uint64, labeller Labeller) (r Repair, err error) {
	if err := a.checkNames(); err != nil {
		return r, err
	} else if _, tellsSymbols := source.(envs.Prober); labeller == nil && !tellsSymbols {
		return r, errors.New("this environment does not tell its symbols, so a person must label the frames: add --ask")
	} else if err := rl.CheckRange("labels", budget, 1, MaxLabels-a.LabelsUsed()); err != nil {
		return r, err
	}
	maps, err := rscheck.Solve(ctx, rscheck.Problem{Machines: a.taught().Machines})
	if err != nil {
		return r, err
	}
	album, err := a.newAlbum(ctx, source, seed)
	if err != nil {
		return r, err
	}
	q := newInquiry(maps, a.showable(source), a.readAll(album.frames))
	if err := a.inquire(ctx, q, album, budget, labeller, &r); err != nil {
		return r, err
	}
	homes, err := q.homes(ctx)
	if err != nil {
		return r, err
	}
	from := a.conclude(q, homes, &r)
	if err := a.rename(ctx, from, &r); err != nil {
		return r, err
	}
	if err := a.takeLabels(r.Labels); err != nil {
		return r, err
	}
	a.history.Pins = nil
	for symbol, classes := range homes {
		if q.labelled(symbol) && slices.Equal(classes, []int{from[symbol]}) {
			a.history.Pins = append(a.history.Pins, symbol)
		}
	}
	if !a.Settings.mitigates(mixtureName) {
		a.dropAwareness()
	}
	return r, a.solveMixture()
}

// showable lists the symbols that a source is not known to lack.
func (a *Agent) showable(source envs.Source) (symbols []int) {
	prober, ok := source.(envs.Prober)
	for symbol := range a.Symbols() {
		if !ok || prober.Probe(symbol, evaluationBit, make([]byte, a.Spec.Size())) {
			symbols = append(symbols, symbol)
		}
	}
	return symbols
}

// inquire asks for labels until none would help, the budget is spent, or they contradict the audit.
func (a *Agent) inquire(ctx context.Context, q *inquiry, album *album, budget int, labeller Labeller, r *Repair) error {
	for len(r.Labels) < budget && !r.Contradicted {
		class, err := q.next(ctx)
		if class < 0 || err != nil {
			return err
		}
		frame, name := q.unasked[class][0], ""
		q.unasked[class] = q.unasked[class][1:]
		if labeller == nil {
			name = a.Symbols()[album.truth[frame]]
		} else if name, err = labeller(album.frames[frame]); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		} else if name == "" {
			continue
		}
		symbol := slices.Index(a.Symbols(), name)
		if symbol < 0 {
			return spell.Unknown("symbol", name, a.Symbols())
		}
		r.Labels, q.answers[class] = append(r.Labels, Label{name, album.frames[frame]}), append(q.answers[class], symbol)
		admitted, err := q.admits(ctx, q.known()...)
		if r.Contradicted = !admitted; err != nil {
			return err
		}
	}
	return nil
}

// conclude notes what renaming cannot mend, and returns the class that each symbol should name.
func (a *Agent) conclude(q *inquiry, homes [][]int, r *Repair) (from []int) {
	names := a.Symbols()
	from, taken := slices.Repeat([]int{-1}, len(names)), make([]bool, len(names))
	r.Collapsed, r.Unsure, r.Unseen = [][]string{}, []string{}, []string{}
	residents := make([][]int, len(names))
	for _, symbol := range q.symbols {
		switch classes := homes[symbol]; {
		case r.Contradicted, len(classes) == 0 && q.shares[symbol][symbol] == 1:
		case len(classes) == 0:
			r.Unseen = append(r.Unseen, names[symbol])
		case len(classes) > 1 && !q.labelled(symbol):
			r.Unsure = append(r.Unsure, names[symbol])
		default:
			for _, class := range classes {
				residents[class] = append(residents[class], symbol)
			}
		}
	}
	r.collapse(residents, names)
	r.blur(q, names)
	give := func(symbol, class int) {
		if from[symbol] < 0 && !taken[class] {
			from[symbol], taken[class] = class, true
		}
	}
	// A class takes the name of a symbol in it, its own first. What is left keeps its name if it can.
	for _, own := range []bool{true, false} {
		for class, symbols := range residents {
			for _, symbol := range symbols {
				if own == (symbol == class) {
					give(symbol, class)
				}
			}
		}
	}
	for symbol := range from {
		give(symbol, symbol)
	}
	for symbol := range from {
		if class := slices.Index(taken, false); class >= 0 {
			give(symbol, class)
		}
	}
	return from
}

// collapse notes the classes that hold several symbols.
func (r *Repair) collapse(residents [][]int, names []string) {
	for _, symbols := range residents {
		var group []string
		for _, symbol := range symbols {
			group = append(group, names[symbol])
		}
		if len(group) > 1 && !slices.ContainsFunc(r.Collapsed, func(g []string) bool { return slices.Equal(g, group) }) {
			r.Collapsed = append(r.Collapsed, group)
		}
	}
}

// blur notes symbols that the tasks treat alike, and that are all unseen: the grounder wavers between them on every frame.
func (r *Repair) blur(q *inquiry, names []string) {
	for _, alike := range q.maps.Alike() {
		var group []string
		for _, symbol := range alike {
			if slices.Contains(r.Unseen, names[symbol]) {
				group = append(group, names[symbol])
			}
		}
		if len(group) > 1 {
			r.Collapsed = append(r.Collapsed, group)
			r.Unseen = slices.DeleteFunc(r.Unseen, func(name string) bool { return slices.Contains(group, name) })
		}
	}
}

// rename has the grounder call each class from[s] by the name of symbol s.
//
// The policy has learned to act on beliefs that came from the old names. Where a task admits
// the renaming, each state of its machine has a twin under the old names, and the policy is
// shown that. Where it does not, rewards corrected the belief in training, so the policy knows the true one.
func (a *Agent) rename(ctx context.Context, from []int, r *Repair) error {
	r.Renamed = map[string]string{}
	for symbol, class := range from {
		if symbol != class {
			r.Renamed[a.Symbols()[class]] = a.Symbols()[symbol]
		}
	}
	if len(r.Renamed) == 0 {
		return nil
	}
	dialect := make([][]int, len(a.Machines))
	for task, m := range a.Machines {
		refusal, err := rscheck.Check(ctx, rscheck.Problem{Machines: []*automaton.Machine{m}}, from)
		if err != nil {
			return err
		}
		for q, twin := range twins(m, from) {
			if refusal != nil {
				twin = q
			}
			if a.history.Dialect != nil {
				twin = a.history.Dialect[task][twin]
			}
			dialect[task] = append(dialect[task], twin)
		}
	}
	a.history.Dialect = dialect
	a.grounder.adopt(a.grounder, from)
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
