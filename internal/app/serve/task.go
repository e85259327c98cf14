package serve

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/tasks"
)

// Task follows the episodes of the caller's environment, and pays and ends them just as training does.
type Task struct {
	Task   *tasks.Task
	Reward automaton.Reward
	// Told lists the environment's symbols. With none, its own rewards pass through.
	Told    []string
	Horizon int
	// Symbols and Props choose the alphabet, as in training.
	Symbols []string
	Props   bool
	// Grounder, if not nil, gives the alphabet, and reads each observation for a belief that is told in place of the state.
	Grounder *Model
	// Counterfactual has each reply tell how its step would have gone from the other states.
	Counterfactual bool
}

type taskGreeting struct {
	Symbols  []string `json:"symbols"`
	States   int      `json:"states"`
	Grounder *Model   `json:"grounder"`
	// FullReward is what success pays.
	FullReward float64 `json:"full_reward"`
}

type taskReply struct {
	// State is the true one, or envs.Unknown. Belief is given with a grounder.
	State      int       `json:"state"`
	Belief     []float64 `json:"belief,omitempty"`
	Reward     float64   `json:"reward"`
	Terminated bool      `json:"terminated"`
	Truncated  bool      `json:"truncated"`
	// Success is nil until the episode ends, and where only inexact rewards tell of it.
	Success *bool `json:"success"`
	Laps    int   `json:"laps"`

	Counterfactuals []counterfactual `json:"counterfactuals,omitempty"`
}

// Serve answers resets and steps.
func (t Task) Serve(in io.Reader, out io.Writer) error {
	e, err := t.open()
	if err != nil {
		return err
	}
	m := e.task.Machine
	return answer(in, out, taskGreeting{m.Symbols, m.States(), t.Grounder, e.task.Scale}, e.handle)
}

func (t Task) open() (*episode, error) {
	if len(t.Told) == 0 && t.Grounder == nil {
		return nil, errors.New("the environment tells no symbols, so the task's state can be known only through a grounder")
	}
	e := &episode{grounder: t.Grounder}
	env, err := envs.Define(envs.Definition{
		Name: "wrapped", Spec: envs.Spec{Floats: 1, Actions: 1, Horizon: t.Horizon}, Symbols: t.Told,
		Open: func(int) (envs.Simulator, error) { return &e.relay, nil },
	})
	if err != nil {
		return nil, err
	}
	symbols, err := t.alphabet(env)
	if err != nil {
		return nil, err
	}
	compile := func(symbols []string) ([]*automaton.Machine, error) {
		m, err := t.Task.Machine(symbols, t.Reward)
		return []*automaton.Machine{m}, err
	}
	machines, err := compile(symbols)
	if err != nil {
		return nil, err
	}
	if machines[0].StepsToSuccess()[0] == automaton.Unreachable {
		return nil, fmt.Errorf("%s is unsatisfiable over the symbols %s: list any sets of atoms that it needs", t.Task.Name, strings.Join(symbols, ", "))
	}
	source, err := env.WithCompiler(compile).Source(machines, envs.Pixels)
	if err != nil {
		return nil, err
	}
	e.task = belief.NewTask(machines[0])
	if t.Counterfactual {
		e.imaginer = newImaginer(e.task, t.Grounder != nil)
	}
	e.batch, e.inspector, err = source.Open(1)
	return e, err
}

func (t Task) alphabet(env envs.Environment) ([]string, error) {
	if err := env.CheckSymbols(t.Task.Atoms()); err != nil {
		return nil, err
	}
	switch {
	case t.Grounder == nil && t.Props:
		return tasks.Subsets(t.Symbols, env.Symbols(), t.Task)
	case t.Grounder == nil:
		return tasks.Alphabet(t.Symbols, env.Symbols(), t.Task)
	case t.Props || len(t.Symbols) > 0:
		return nil, errors.New("the alphabet is the grounder's, so no other can be chosen")
	case t.Grounder.agent != nil && t.Grounder.agent.Settings.LearnsMachine():
		return nil, errors.New("the grounder's agent made up its own symbols, so it cannot read those of a task")
	}
	_, noGrounder := t.Grounder.readConverted(make([]byte, t.Grounder.Spec.Size()))
	_, lacksAtom := tasks.Alphabet(t.Grounder.Symbols, nil, t.Task)
	return t.Grounder.Symbols, cmp.Or(noGrounder, lacksAtom)
}

// episode is the state of a served task.
type episode struct {
	relay     relay
	batch     envs.Batch
	inspector envs.Inspector

	task          *belief.Task
	grounder      *Model
	belief, spare []float64
	imaginer      *imaginer // Nil unless counterfactual steps are asked for.
}

func (e *episode) handle(r *request) (reply taskReply, err error) {
	switch r.Op {
	case "reset":
		if states := e.task.Machine.States(); e.grounder != nil {
			e.belief, e.spare = make([]float64, states), make([]float64, states)
			e.task.Start(e.belief)
		}
		if e.imaginer != nil {
			e.imaginer.reset()
		}
		return taskReply{Belief: e.belief}, e.batch.Reset([]envs.Start{{}})
	case "step":
		return e.step(r)
	}
	return reply, unknownOp(r)
}

func (e *episode) step(r *request) (reply taskReply, err error) {
	e.relay.result = envs.Result{Atoms: r.Atoms, Reward: r.Reward, Terminated: r.Terminated, Truncated: r.Truncated, Failed: r.Failed}
	if r.Success != nil {
		e.relay.result.Outcome = map[bool]automaton.Outcome{true: automaton.Success, false: automaton.Failure}[*r.Success]
	}
	moves := []envs.Move{{}}
	if err := e.batch.Step(moves); err != nil {
		return reply, err
	}
	move, truth := moves[0], e.inspector.Truth(0)
	reply = taskReply{State: truth.State, Reward: move.Reward, Terminated: move.Terminated, Truncated: move.Truncated, Laps: truth.Laps}
	if (move.Terminated || move.Truncated) && !truth.Unjudged {
		reply.Success = &truth.Success
	}
	symbols, err := e.read(r.observation, truth)
	if err != nil {
		return reply, err
	}
	if e.imaginer != nil {
		reply.Counterfactuals = e.imaginer.step(move, symbols)
	}
	if e.grounder == nil {
		return reply, nil
	}
	belief.Grounded{}.Advance(e.spare, belief.Step{Task: e.task, Belief: e.belief, Symbols: symbols})
	if e.belief, e.spare = e.spare, e.belief; !move.Terminated {
		e.task.AssumeRunning(e.belief)
	}
	reply.Belief = e.belief
	return reply, nil
}

// read returns the grounder's reading of an observation or, with no grounder, the true symbol, one-hot.
func (e *episode) read(observation []byte, truth envs.Truth) ([]float64, error) {
	if e.grounder != nil {
		return e.grounder.read(observation)
	}
	symbols := make([]float64, len(e.task.Machine.Symbols))
	symbols[truth.Symbol] = 1
	return symbols, nil
}

// relay is the Simulator whose step is the one that the caller has just reported.
type relay struct{ result envs.Result }

func (*relay) Reset([]envs.Start) error { return nil }

func (r *relay) Step(_ []envs.Move, results []envs.Result) error {
	results[0] = r.result
	return nil
}

func (*relay) Observe(int, []byte) {}

func (*relay) Close() error { return nil }
