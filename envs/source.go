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
