package aids

// Forfeit withholds what the environment's own reward adds to a step that ends the episode with the task undone.
// Many simulators pay a bonus at their own goal. Success ends an episode before that, so the bonus would make failing pay best.
const Forfeit = "forfeit"

var forfeitAid = Aid{
	Name:    Forfeit,
	Applies: func(a *Agent) bool { return a.EnvReward > 0 },
	New: func(*Agent) Hooks {
		return Hooks{AfterStep: func(s *Step) {
			if s.Terminated && !s.Succeeded {
				s.Reward -= max(s.EnvReward, 0)
			}
		}}
	},
}
