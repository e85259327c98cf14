package aids

// HardFrames has a grounder learn from the frames that it has read worst, and not from whole episodes.
// Most frames of an episode are easy, and to read them takes most of a step's time. Package grounding carries it out.
const HardFrames = "hard-frames"

var hardFramesAid = Aid{
	Name: HardFrames,
	Applies: func(a *Agent) bool {
		// Another loss may need every frame. A machine that is being learned changes what the remembered readings mean.
		if !a.TrainsGrounder || !a.LikelihoodAlone || a.LearnsMachine {
			return false
		}
		// On given tasks, an off-policy learner needs so few steps that it would wait for the edges of regions.
		waits := a.OffPolicy() && !a.Sampled && a.Continuous && a.Spec.FloatsAlone()
		return trainsAttention(a) || waits
	},
	New: noHooks,
}
