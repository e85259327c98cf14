package diagnose

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/nrm/nrm/rscheck"
)

// Identify has frames labelled until the admitted maps leave no doubt which one a grounder has learned. Its arguments are
// those of [PlanRepair]. It returns, for each symbol, the outputs that it may be read as, or nil if the labels fit no admitted map.
// It spends no label on finding out whether an output holds two symbols, since the map says so.
func Identify(ctx context.Context, maps *rscheck.Maps, showable []int, readings [][]float64, given map[int]int, budget int, ask Ask) (outputs [][]int, err error) {
	l := newActiveLabeller(maps, showable, readings)
	contradicted, err := l.take(ctx, given)
	for ended := false; err == nil && !contradicted; budget-- {
		if outputs, err = l.candidates(ctx); err != nil || ended || budget < 1 || !slices.ContainsFunc(outputs, func(o []int) bool { return len(o) > 1 }) {
			return outputs, err
		}
		ended = true
		contradicted, err = l.ask(ctx, 1, func(frame int) (int, error) {
			symbol, err := ask(frame)
			ended = errors.Is(err, io.EOF)
			return symbol, err
		})
	}
	return nil, err
}
