package ltlf

import "slices"

// Separate returns a shortest trace that satisfies just one of two formulas, or
// nil if they are equivalent. With props, any set of the symbols may hold at a
// step, as for CompileProps; without, exactly one does, as for Compile.
func Separate(f, g *Formula, symbols []string, props bool) ([][]string, error) {
	differ := apply(Not, apply(Iff, f, g))
	if !props {
		return shortestListed(differ, symbols)
	}
	s, err := CompileProps(differ, symbols)
	if err != nil {
		return nil, err
	}
	var trace [][]string
	for _, letter := range s.Witness() {
		step := make([]string, len(letter))
		for i, atom := range letter {
			step[i] = s.Atoms[atom]
		}
		trace = append(trace, step)
	}
	return trace, nil
}

func shortestListed(f *Formula, symbols []string) (trace [][]string, err error) {
	d, err := Compile(f, symbols)
	if err != nil {
		return nil, err
	}
	distance := d.Distances(d.Accepting)
	for q := 0; distance[q] > 0; {
		s := slices.IndexFunc(d.Row(q), func(r int32) bool { return distance[r] == distance[q]-1 })
		trace, q = append(trace, []string{symbols[s]}), d.Step(q, s)
	}
	return trace, nil
}
