package ltlf

import "github.com/nrm/nrm/internal/spell"

// Dialect names a syntax. The zero Dialect is this package's own.
type Dialect uint8

const (
	// Default accepts the spellings on which other tools agree, and refuses the rest.
	Default Dialect = iota
	// Spot is the syntax of Spot's ltlf2dfa and ltlfsynt.
	Spot
	// LTLf2DFA is the syntax of the Python package ltlf2dfa.
	LTLf2DFA
	// Lydia is the LTLf syntax of Lydia and LydiaSyft.
	Lydia
	// Prefix puts each operator before its operands, as LBT, Spot's --lbt and Lang2LTL do.
	Prefix
)

// DialectNames returns the name of each Dialect, in order.
func DialectNames() []string { return []string{"default", "spot", "ltlf2dfa", "lydia", "prefix"} }

// String returns the dialect's name.
func (d Dialect) String() string { return DialectNames()[d] }

// ParseDialect returns the dialect of a name.
func ParseDialect(name string) (Dialect, error) {
	for d, known := range DialectNames() {
		if name == known {
			return Dialect(d), nil
		}
	}
	return Default, spell.Unknown("dialect", name, DialectNames())
}

// grouping says how a chain of operators of one level is read.
type grouping uint8

const (
	toLeft grouping = iota
	toRight
	toRightUnmixed // to the right, and only if the operators are all the same
	noChain
	flat     // one node with many arguments
	allEqual // a <-> b <-> c says that all three agree
)

// binding says how tightly a binary operator binds: level 1 is the loosest.
type binding struct {
	level    int
	grouping grouping
}

// These operators are in no Formula: applyBinary writes them with others.
const (
	pastRelease = Iff + 1 + iota
	xor
)

var bindings = [...][xor + 1]binding{
	Default: {
		Iff: {1, noChain}, Implies: {1, noChain}, Or: {2, flat}, And: {3, flat},
		Until: {4, toRightUnmixed}, Release: {4, toRightUnmixed}, WeakUntil: {4, toRightUnmixed}, StrongRelease: {4, toRightUnmixed},
		Since: {4, toRightUnmixed},
	},
	Spot: {
		Iff: {1, toRight}, Implies: {1, toRight}, Or: {2, flat}, xor: {3, toLeft}, And: {4, flat},
		Until: {5, toRight}, Release: {5, toRight}, WeakUntil: {5, toRight}, StrongRelease: {5, toRight},
	},
	LTLf2DFA: {
		Iff: {1, allEqual}, Implies: {2, toLeft}, Or: {3, flat}, And: {4, flat}, Until: {5, toRight}, Since: {5, toRight}, Release: {6, toRight},
		pastRelease: {6, toRight},
	},
	Lydia: {
		Iff: {1, toLeft}, Implies: {2, toRight}, Until: {3, toLeft}, Release: {4, toLeft}, Or: {5, flat}, And: {6, flat},
	},
}
