package tasks

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/spell"
	"github.com/nrm/nrm/ltlf"
)

// Sampler draws tasks from a family: conjunctions of chains of subgoals.
type Sampler struct {
	family           *family
	depth, conjuncts span
}

// span is the whole numbers from low to high.
type span struct{ low, high int }

func (s span) draw(rng *rand.Rand) int { return s.low + rng.IntN(s.high-s.low+1) }

// mostSampled bounds a depth and a number of conjuncts, at several times the largest in the literature.
const mostSampled = 64

// Samplers lists the names of the families, the recommended one first.
func Samplers() (names []string) {
	for _, f := range families {
		names = append(names, f.name)
	}
	return names
}

// ParseSampler reads the name of a family and any parameters, as in "order:depth=1-5,conjuncts=12".
func ParseSampler(text string) (*Sampler, error) {
	name, parameters, _ := strings.Cut(text, ":")
	i := slices.Index(Samplers(), strings.TrimSpace(name))
	if i < 0 {
		return nil, spell.Unknown("sampler", name, Samplers())
	}
	s, given := &Sampler{&families[i], families[i].depth, families[i].conjuncts}, map[string]bool{}
	for parameter := range strings.FieldsFuncSeq(parameters, func(c rune) bool { return c == ',' }) {
		key, value, _ := strings.Cut(parameter, "=")
		key = strings.TrimSpace(key)
		target := map[string]*span{"depth": &s.depth, "conjuncts": &s.conjuncts}[key]
		if target == nil {
			return nil, spell.Unknown("parameter of a sampler", key, []string{"depth", "conjuncts"})
		} else if given[key] {
			return nil, fmt.Errorf("the sampler %q gives %s twice", text, key)
		}
		var ok bool
		if *target, ok = parseSpan(value); !ok {
			return nil, fmt.Errorf("%s in the sampler %q must be a number from 1 to %d, or a range such as 1-3", key, text, mostSampled)
		}
		given[key] = true
	}
	return s, nil
}

func parseSpan(text string) (s span, ok bool) {
	low, high, isRange := strings.Cut(strings.ReplaceAll(text, "–", "-"), "-")
	if !isRange {
		high = low
	}
	s.low, _ = strconv.Atoi(strings.TrimSpace(low)) // What is no number is 0, or too large.
	s.high, _ = strconv.Atoi(strings.TrimSpace(high))
	return s, 1 <= s.low && s.low <= s.high && s.high <= mostSampled
}

// Check returns an error unless an alphabet has enough atoms for every task of the sampler.
func (s *Sampler) Check(symbols []string) error {
	need, have := s.family.atoms(s.depth.high, s.conjuncts.high), len(automaton.AtomsOf(symbols))
	if have >= need {
		return nil
	}
	hint := "use the sampler " + families[0].name
	for depth := 1; depth <= s.depth.high && s.family.atoms(depth, 1) <= have; depth++ {
		hint = fmt.Sprintf("lower them, as in %s:depth=%d,conjuncts=1", s.family.name, depth)
	}
	return fmt.Errorf("the %s sampler needs %d atoms for a depth of %d and %d conjuncts, and there are %d: %s",
		s.family.name, need, s.depth.high, s.conjuncts.high, have, hint)
}

// MostStates returns about the most states that the machine of one of its tasks has.
func (s *Sampler) MostStates() (states float64) {
	states = 1
	for range s.conjuncts.high {
		states *= float64(s.depth.high + 1)
	}
	return states
}

// Draw returns a task over an alphabet that passes Check.
func (s *Sampler) Draw(symbols []string, rng *rand.Rand) *Task {
	depths := make([]int, s.conjuncts.draw(rng))
	for i := range depths {
		depths[i] = s.depth.draw(rng)
	}
	formula := join(ltlf.And, s.family.draw(symbols, depths, rng))
	return &Task{Name: formula.String(), Formula: formula}
}

// Examples returns tasks that stand for all of the sampler's in evaluations and audits: enough for each symbol to be a goal several times.
func (s *Sampler) Examples(symbols []string, seed uint64) (examples []*Task, err error) {
	const each, least, most = 8, 32, 512
	if err := s.Check(symbols); err != nil {
		return nil, err
	}
	rng := rand.New(rand.NewPCG(seed, 0))
	for range min(max(each*len(symbols), least), most) {
		examples = append(examples, s.Draw(symbols, rng))
	}
	return examples, nil
}

// mostTransitions bounds states × symbols over all the examples of a sampler, where each is compiled whole.
// It admits order:conjuncts=7 in letterworld, whose diagnosis takes seconds and nearly 1 GB.
const mostTransitions = 1 << 23

// CheckWhole returns an error if a sampler's examples are too large to be compiled whole, without [Task.Factored].
// So that a refusal is quick, it compiles only the first eighth of them, and allows those an eighth of the room.
func CheckWhole(examples []*Task, symbols []string) error {
	const share = 8
	transitions := 0
	for _, task := range examples[:len(examples)/share] {
		states, err := statesUpTo(task.Formula, symbols, (mostTransitions/share-transitions)/len(symbols))
		if err != nil {
			return err
		}
		transitions += states * len(symbols)
		if transitions > mostTransitions/share {
			return fmt.Errorf("the machines of the sampler's %d tasks would have over %d transitions in all; lower its depth or its conjuncts, "+
				"or use eval with the usual end, which runs a conjunction as its parts: %w", len(examples), mostTransitions, automaton.ErrLimit)
		}
	}
	return nil
}

// statesUpTo returns the number of states of a conjunction. It adds one conjunct at a time, and stops once there are more than a limit.
func statesUpTo(f *ltlf.Formula, symbols []string, limit int) (states int, err error) {
	all := conjuncts(f)
	for n := 1; n <= len(all) && states <= limit; n++ {
		dfa, err := ltlf.Compile(join(ltlf.And, all[:n]), symbols)
		if err != nil {
			return 0, err
		}
		states = dfa.States()
	}
	return states, nil
}
