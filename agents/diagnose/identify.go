package diagnose

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/rscheck"
)

// Identify has frames labelled until the admitted maps leave no doubt which one a grounder has learned. Its arguments are
// those of [PlanRepair]. It returns, for each symbol, the outputs that it may be read as, or nil if the labels fit no admitted map.
// Outputs that the tasks treat alike count as one, since nothing keeps a grounder from wavering between them.
// Unsure lists the symbols that more labels would have settled.
func Identify(ctx context.Context, maps *rscheck.Maps, showable []int, readings [][]float64, given map[int]int, budget int, ask Ask) (outputs [][]int, unsure []int, err error) {
	alike := alikeOf(maps)
	pooled := vec.Matrix(len(readings), len(alike))
	for frame, probabilities := range readings {
		for output, p := range probabilities {
			pooled[frame][alike[output][0]] += p
		}
	}
	l := newActiveLabeller(maps, showable, pooled)
	contradicted, err := l.take(ctx, given)
	for ended := false; err == nil && !contradicted; budget-- {
		if outputs, err = l.candidates(ctx); err != nil {
			break
		}
		unsure = nil
		for symbol, open := range outputs {
			if len(open) > 1 {
				unsure = append(unsure, symbol)
			}
			outputs[symbol] = nil
			for _, output := range open {
				outputs[symbol] = slices.Concat(outputs[symbol], alike[output])
			}
		}
		if ended || budget < 1 || unsure == nil {
			return outputs, unsure, nil
		}
		ended = true
		contradicted, err = l.ask(ctx, 1, func(frame int) (int, error) {
			symbol, err := ask(frame)
			ended = errors.Is(err, io.EOF)
			return symbol, err
		})
	}
	return nil, nil, err
}

// alikeOf returns, for each symbol, those that the tasks treat as they treat it, itself included.
func alikeOf(maps *rscheck.Maps) [][]int {
	groups := maps.Alike()
	alike := make([][]int, len(slices.Concat(groups...)))
	for _, group := range groups {
		for _, symbol := range group {
			alike[symbol] = group
		}
	}
	return alike
}
