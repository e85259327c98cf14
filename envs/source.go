package envs

// WorldOf returns the grid world of a Source, or nil if it has none.
func WorldOf(source Source) *World {
	if game, ok := source.(interface{ World() *World }); ok {
		return game.World()
	}
	return nil
}

// StepsTaken returns the number of steps that a Source's environment has taken since it was loaded,
// in all of its batches and in any random play of its own. It is 0 for a Source that this package did not make.
func StepsTaken(source Source) int {
	if counted, ok := source.(interface{ stepsTaken() int }); ok {
		return counted.stepsTaken()
	}
	return 0
}

func (p *product) stepsTaken() int { return int(p.world.steps.Load()) }

// HasEnvRewards reports whether a Source's moves have an EnvReward.
func HasEnvRewards(source Source) bool {
	paying, ok := source.(interface{ hasEnvRewards() bool })
	return ok && paying.hasEnvRewards()
}

func (p *product) hasEnvRewards() bool { return p.world.EnvRewards && !p.world.Spec.OwnRewards }

// Fewest returns the fewest steps to success in the episode with a seed. Where an episode goes on past acceptance, they are
// the steps to the first acceptance or lap. It returns false if the Source cannot plan, or if no way fits within the horizon.
func Fewest(source Source, task int, seed uint64) (steps int, ok bool) {
	planner, plans := source.(interface {
		Fewest(task int, seed uint64) (int, bool)
	})
	if !plans {
		return 0, false
	}
	return planner.Fewest(task, seed)
}
