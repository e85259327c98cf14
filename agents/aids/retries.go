package aids

// Retries plays half of the failed episodes of sampled tasks again, so that the few hard tasks are met more often.
const Retries = "retries"

var retriesAid = Aid{
	Name:    Retries,
	Applies: isSampled,
	New: func(*Agent) Hooks {
		return Hooks{BeginEpisode: func(s *Start) {
			if s.LastFailed && s.Rand.IntN(2) == 0 {
				s.Seed = s.LastSeed
			}
		}}
	},
}
