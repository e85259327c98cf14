package tasks

import "github.com/nrm/nrm/ltlf"

// nfaBuilder collects an automaton from a file, in which states and guards go by their text.
type nfaBuilder struct {
	ltlf.NFA
	guards           []*ltlf.Formula
	stateOf, guardOf map[string]int
}

func newNFABuilder() *nfaBuilder {
	return &nfaBuilder{stateOf: map[string]int{}, guardOf: map[string]int{}}
}

// state returns the number of a state, which it adds if it is new.
func (b *nfaBuilder) state(name string) int {
	q, ok := b.stateOf[name]
	if !ok {
		q, b.stateOf[name] = len(b.States), len(b.States)
		b.States = append(b.States, nil)
	}
	return q
}

// guard returns the number of the guard with some text, and whether f was added as that guard.
func (b *nfaBuilder) guard(text string, f *ltlf.Formula) (number int, added bool) {
	number, known := b.guardOf[text]
	if !known {
		number, b.guardOf[text] = len(b.guards), len(b.guards)
		b.guards = append(b.guards, f)
	}
	return number, !known
}

// formula returns the automaton in which the chosen moves accept.
func (b *nfaBuilder) formula(name string, accepts func(from int, m ltlf.Move) bool) *ltlf.Formula {
	nfa := &ltlf.NFA{Starts: b.Starts, States: make([][]ltlf.Move, len(b.States))}
	for q, moves := range b.States {
		for _, m := range moves {
			m.Accepts = accepts(q, m)
			nfa.States[q] = append(nfa.States[q], m)
		}
	}
	return &ltlf.Formula{Op: ltlf.Automaton, Name: name, NFA: nfa, Args: b.guards}
}
