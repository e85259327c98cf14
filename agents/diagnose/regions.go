package diagnose

import "github.com/nrm/nrm/agents/grounding"

// newRegionSearch returns a trainer that serves only to review a grounder's regions, on its labels and on the widest pool.
// It returns nil if the grounder can have no regions.
func newRegionSearch(s Subject) *grounding.Trainer {
	if !s.Model.CanHaveRegions() {
		return nil
	}
	pool := s.Pool
	if s.Wide.Count > 0 {
		pool = s.Wide
	}
	settings := s.Tuning
	settings.Regions, settings.Strata = true, true
	search := grounding.NewTrainer(s.Model, s.Paying, nil, settings)
	for _, episode := range pool.episodesOf(s.Model.NewFrameEncoders(1)[0].Features(pool.Observations)) {
		search.Add(episode)
	}
	return search
}
