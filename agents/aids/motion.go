package aids

import "github.com/nrm/nrm/neural/networks"

// Motion trains the grounder's attention to find the place whose change tells the action, which is where the agent is.
// Rewards alone are too rare to find it soon. Package grounding carries it out.
const Motion = "motion"

var motionAid = Aid{Name: Motion, Applies: trainsAttention, New: noHooks}

func trainsAttention(a *Agent) bool { return a.TrainsGrounder && a.Encoding == networks.Convolutions }
