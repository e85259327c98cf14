package serve

import (
	"context"
	"errors"
	"io"
	"math"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/agents/offline"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/envs/spaces"
	"github.com/nrm/nrm/internal/app/run"
)

// Model is a run's agent, with what a caller needs to give it observations. A run that learned from data has a grounder in its place.
type Model struct {
	agent *agents.Agent
	data  *offline.Model
	// If Spec has a Conversion, the caller sends the environment's own observations, as version 3 of the protocol does.
	Spec    envs.Spec      `json:"spec"`
	Actions *spaces.Action `json:"actions"`
	Symbols []string       `json:"symbols"`
	// Spaces is as in an [envs.Definition]. Outside says that the run's world was a program.
	Spaces  string `json:"spaces"`
	Outside bool   `json:"outside"`

	converter, forBytes *spaces.Converter
	converted           []byte
	// transitions says that the grounder reads those.
	transitions bool
}

// OpenModel reads the agent or the grounder of a run.
func OpenModel(ctx context.Context, r *run.Run) (m *Model, err error) {
	m = &Model{transitions: r.ReadsTransitions(), Spaces: r.Spaces, Outside: r.FromProgram()}
	if r.Ground != nil {
		m.data, err = r.Model(ctx)
		if err != nil {
			return nil, err
		}
		m.Spec, m.Actions, m.Symbols = m.data.Spec, m.data.Spec.ActionSpace(), m.data.Symbols()
		return m, m.data.Ready(ctx)
	}
	m.agent, err = r.Agent()
	if err != nil {
		return nil, err
	}
	m.Spec, m.Actions, m.Symbols = m.agent.Spec, m.agent.Spec.ActionSpace(), m.agent.Symbols()
	if learned := m.agent.Learned(); learned != nil {
		m.Symbols = learned[0].Symbols
	}
	return m, nil
}

// Mix has the model read by the mixture of its audit.
func (m *Model) Mix(ctx context.Context) error {
	if m.agent != nil {
		return m.agent.Mix(ctx, nil, 0)
	}
	m.data.Mix()
	return m.data.Ready(ctx)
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
	return m.readConverted(obs)
}

func (m *Model) readConverted(obs []byte) ([]float64, error) {
	if m.transitions {
		return nil, errors.New("its grounder reads transitions, and not single observations: use `nrm predict`, or an export")
	}
	if m.agent == nil {
		return m.data.Read(obs)
	}
	return m.agent.Read(obs)
}

// act returns the elements of the environment's action.
func (m *Model) act(sent []byte, mask []bool) ([]float64, error) {
	obs, err := m.observation(sent)
	if err != nil {
		return nil, err
	}
	action, err := m.agent.ActMasked(obs, mask)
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
		if m.agent == nil && (r.Op == "reset" || r.Op == "act") {
			return reply, agents.ErrNoPolicy
		}
		switch r.Op {
		case "reset":
			err = m.agent.Reset(r.Task, r.Seed)
		case "act":
			reply.Action, err = m.act(r.observation, r.Mask)
		case "read":
			reply.Probabilities, err = m.read(r.observation)
		default:
			err = unknownOp(r)
		}
		return reply, err
	})
}
