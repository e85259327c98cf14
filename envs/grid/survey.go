package grid

import (
	"context"
	"fmt"
	"strings"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/parallel"
)

// Survey is what the planner found for one task on a sample of layouts.
type Survey struct {
	// Layouts is the size of the sample: 1 in a world that is not random.
	Layouts int `json:"layouts"`
	// NoPath counts the layouts with no way to success at all, and TooFar those with none within the horizon.
	NoPath int `json:"no_path"`
	TooFar int `json:"too_far"`
	// Undecided counts the layouts on which the search met a limit. They count as solvable, by their lower bound.
	Undecided int `json:"undecided"`
	// MeanSteps is the mean of the fewest steps over the solvable layouts.
	MeanSteps float64 `json:"mean_steps"`
	// Longest is the most steps that a layout needs, whatever the horizon.
	Longest int `json:"longest"`
	Horizon int `json:"horizon"`
	// OutOfReach lists the symbols that matter to the task and that no step can read.
	OutOfReach []string `json:"out_of_reach,omitempty"`
}

const (
	// surveyors bounds the searches that run at once, since each may be large.
	surveyors = 4
	// maxSurveyed bounds layouts × cells × machine states, which is about a second of searching.
	maxSurveyed = 64 << 20
	// layersCost is roughly how many times slower the search to the horizon is than the one to acceptance.
	layersCost = 100
)

// Survey plans a task on a sample of layouts, the same sample each time.
// Where the map and the machine are large, it takes fewer layouts than were asked for.
func (p *Planner) Survey(ctx context.Context, task, layouts int) (Survey, error) {
	m := p.machines[task]
	work := m.States() * len(p.world.fixed)
	if goesOn(m) {
		work *= layersCost
	}
	layouts = min(layouts, maxSurveyed/work)
	if !p.world.Random() || layouts < 1 {
		layouts = 1
	}
	plans := make([]plan, layouts)
	parallel.For(min(layouts, surveyors), func(first int) {
		for i := first; i < layouts && ctx.Err() == nil; i += surveyors {
			plans[i] = p.plan(task, uint64(i))
		}
	})
	if err := ctx.Err(); err != nil {
		return Survey{}, err
	}
	s, total := Survey{Layouts: layouts, Horizon: p.world.Horizon()}, 0
	for _, found := range plans {
		s.Longest = max(s.Longest, found.steps)
		switch {
		case found.steps == automaton.Unreachable:
			s.NoPath++
		case found.steps > s.Horizon:
			s.TooFar++
		case found.bound:
			s.Undecided++
			fallthrough
		default:
			total += found.steps
		}
	}
	if solvable := s.Layouts - s.NoPath - s.TooFar; solvable > 0 {
		s.MeanSteps = float64(total) / float64(solvable)
	} else if s.NoPath > 0 {
		class, _ := automaton.Alike(p.machines[task])
		for k, symbol := range p.world.symbols {
			if class[p.symbolOf[k]] != class[p.symbolOf[p.world.empty()]] && !p.world.Probe(k, 0, func(*Walk) {}) {
				s.OutOfReach = append(s.OutOfReach, symbol)
			}
		}
	}
	return s, nil
}

// Solvable returns the share of the layouts that can be solved: the best success rate there is.
func (s Survey) Solvable() float64 { return float64(s.Layouts-s.NoPath-s.TooFar) / float64(s.Layouts) }

// Problem says in words what share of the layouts cannot be solved and why, or is "" if all can.
func (s Survey) Problem() string {
	where := func(count int) string {
		switch {
		case s.Layouts == 1:
			return ""
		case count == s.Layouts:
			return fmt.Sprintf("in all %d sampled layouts, ", count)
		}
		return fmt.Sprintf("in %d of %d sampled layouts (%.1f%%), ", count, s.Layouts, 100*float64(count)/float64(s.Layouts))
	}
	var causes []string
	if s.NoPath > 0 {
		causes = append(causes, where(s.NoPath)+"no walk from the start does the task")
	}
	if len(s.OutOfReach) > 0 {
		causes = append(causes, "the agent cannot reach "+strings.Join(s.OutOfReach, " or "))
	}
	if s.TooFar > 0 {
		need := "up to "
		if s.Layouts == 1 {
			need = ""
		}
		causes = append(causes, fmt.Sprintf("%sthe task takes %s%d steps, and the horizon is %d", where(s.TooFar), need, s.Longest, s.Horizon))
	}
	if s.Undecided > 0 {
		causes = append(causes, where(s.Undecided)+"the planner met its limit, so the task may be unsolvable and its fewest steps are a lower bound")
	}
	return strings.Join(causes, "; ")
}
