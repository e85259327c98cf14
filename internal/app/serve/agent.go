package serve

import (
	"errors"
	"io"
	"math"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/envs/spaces"
	"github.com/nrm/nrm/internal/app/run"
)

// Model is a run's agent, with what a caller needs to give it observations.
type Model struct {
	Agent *agents.Agent `json:"-"`
	// If Spec has a Conversion, the caller sends the environment's own observations, as version 3 of the protocol does.
	Spec    envs.Spec      `json:"spec"`
	Actions *spaces.Action `json:"actions"`
	Symbols []string       `json:"symbols"`
	// Spaces is as in an [envs.Definition]. Outside says that the run's world was a program.
	Spaces  string `json:"spaces"`
	Outside bool   `json:"outside"`

	converter, forBytes *spaces.Converter
	converted           []byte
}

// NewModel describes the agent of a run.
func NewModel(r *run.Run, agent *agents.Agent) *Model {
	symbols := agent.Symbols()
	if learned := agent.Learned(); learned != nil {
		symbols = learned[0].Symbols
	}
	return &Model{Agent: agent, Spec: agent.Spec, Actions: agent.Spec.ActionSpace(), Symbols: symbols, Spaces: r.Spaces, Outside: r.FromProgram()}
}

// observation converts what the caller sent. A value outside its bounds is clipped, as it was in training.
func (m *Model) observation(sent []byte) ([]byte, error) {
	conversion := m.Spec.Conversion
	if conversion == nil {
		return sent, nil
	}
	if m.converter == nil {
		m.prepare(conversion)
	}
	_, err := m.converter.Receive(m.converted, sent)
	if errors.Is(err, spaces.ErrClipped) && m.forBytes != nil {
		_, err = m.forBytes.Receive(m.converted, sent)
	}
	if errors.Is(err, spaces.ErrClipped) {
		err = nil
	}
	return m.converted, err
}

// prepare makes the converters. A grounder that learned from a file of pictures from 0 to 1 also takes them from 0 to 255.
func (m *Model) prepare(conversion *spaces.Conversion) {
	m.converter, m.converted = conversion.Converter(), make([]byte, m.Spec.Size())
	asBytes, err := spaces.OfData(conversion.Parts[0].Shape, "uint8", spaces.Seen{Greatest: math.MaxUint8, Whole: true})
	if err != nil || conversion.Action != nil {
		return
	}
	if adopted, ok := conversion.For(asBytes); ok {
		m.forBytes = adopted.Converter()
	}
}

// read returns the probability of each symbol in what the caller sent.
func (m *Model) read(sent []byte) ([]float64, error) {
	obs, err := m.observation(sent)
	if err != nil {
		return nil, err
	}
	return m.Agent.Read(obs)
}

// act returns the elements of the environment's action.
func (m *Model) act(sent []byte) ([]float64, error) {
	obs, err := m.observation(sent)
	if err != nil {
		return nil, err
	}
	action, err := m.Agent.Act(obs)
	if err != nil {
		return nil, err
	}
	return m.Actions.Values(action.Index, action.Control), nil
}

type agentReply struct {
	Action        []float64 `json:"action,omitempty"`
	Probabilities []float64 `json:"probabilities,omitempty"`
}

// Agent serves an agent's Reset, Act and Read.
func Agent(in io.Reader, out io.Writer, m *Model) error {
	return answer(in, out, m, func(r *request) (reply agentReply, err error) {
		switch r.Op {
		case "reset":
			err = m.Agent.Reset(r.Task, r.Seed)
		case "act":
			reply.Action, err = m.act(r.observation)
		case "read":
			reply.Probabilities, err = m.read(r.observation)
		default:
			err = unknownOp(r)
		}
		return reply, err
	})
}
