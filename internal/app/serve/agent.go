package serve

import (
	"io"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/app/run"
)

// Model is a run's agent, with what a caller needs to give it observations.
type Model struct {
	Agent   *agents.Agent `json:"-"`
	Spec    envs.Spec     `json:"spec"`
	Symbols []string      `json:"symbols"`
	// Spaces is as in an [envs.Definition]. Outside says that the run's world was a program.
	Spaces  string `json:"spaces"`
	Outside bool   `json:"outside"`
}

// NewModel describes the agent of a run.
func NewModel(r *run.Run, agent *agents.Agent) *Model {
	symbols := agent.Symbols()
	if learned := agent.Learned(); learned != nil {
		symbols = learned[0].Symbols
	}
	return &Model{agent, agent.Spec, symbols, r.Spaces, r.FromProgram()}
}

type agentReply struct {
	Action        int       `json:"action"`
	Control       []float32 `json:"control,omitempty"`
	Probabilities []float64 `json:"probabilities,omitempty"`
}

// Agent serves an agent's Reset, Act and Read.
func Agent(in io.Reader, out io.Writer, m *Model) error {
	return answer(in, out, m, func(r *request) (reply agentReply, err error) {
		switch r.Op {
		case "reset":
			err = m.Agent.Reset(r.Task, r.Seed)
		case "act":
			var action agents.Action
			action, err = m.Agent.Act(r.observation)
			reply.Action, reply.Control = action.Index, action.Control
		case "read":
			reply.Probabilities, err = m.Agent.Read(r.observation)
		default:
			err = unknownOp(r)
		}
		return reply, err
	})
}
