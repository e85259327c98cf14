package aids

import "github.com/nrm/nrm/agents/belief"

// Running conditions the belief on the episode not having ended. An agent is asked to act only while that is so.
const Running = "running"

var runningAid = Aid{
	Name:    Running,
	Applies: trainsGrounder,
	New:     func(*Agent) Hooks { return Hooks{Condition: (*belief.Task).AssumeRunning} },
}
