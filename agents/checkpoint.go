package agents

import (
	"errors"
	"fmt"
	"io"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/parallel"
	"github.com/nrm/nrm/neural"
)

// FormatVersion is the version of the files that Save writes.
const FormatVersion = 1

// header is the entry agent.json: all that it takes to lay out the agent's networks.
type header struct {
	Format   int                  `json:"format"`
	Steps    int                  `json:"steps"`
	Settings Settings             `json:"settings"`
	Spec     envs.Spec            `json:"spec"`
	Machines []*automaton.Machine `json:"machines"`
}

// Save writes the agent as a zip file that Load reads.
func (a *Agent) Save(w io.Writer) error {
	archive := neural.CreateArchive(w)
	a.save(archive)
	return archive.Close()
}

func (a *Agent) save(archive *neural.Archive) {
	neural.KeepValue(archive, "agent", &header{FormatVersion, a.Steps, a.Settings, a.Spec, a.Machines})
	a.keepWeights(archive)
}

func (a *Agent) keepWeights(archive *neural.Archive) {
	a.encoder.fitted().Keep(archive, "encoder")
	if a.table != nil {
		neural.KeepValue(archive, "table", a.table)
	} else {
		a.policy.weights.Keep(archive, "policy")
	}
	if a.grounder != nil {
		a.keepGrounder(archive)
	}
	if a.kind.induces {
		a.keepOdds(archive)
	}
}

// Load reads an agent that Agent.Save or Trainer.Save wrote.
func Load(r io.Reader) (*Agent, error) {
	a, _, err := load(r)
	return a, err
}

func load(r io.Reader) (*Agent, *neural.Archive, error) {
	data, err := io.ReadAll(r)
	if err != nil {
		return nil, nil, err
	}
	archive := neural.OpenArchive(data)
	var h header
	neural.KeepValue(archive, "agent", &h)
	if h.Format > FormatVersion {
		return nil, nil, fmt.Errorf("the agent has format version %d, and this nrm reads up to %d: upgrade it", h.Format, FormatVersion)
	}
	if err := archive.Err(); err != nil {
		return nil, nil, damaged(err)
	}
	a, err := newAgent(h.Spec, h.Machines, h.Settings)
	if err != nil {
		return nil, nil, damaged(err)
	}
	a.Steps = h.Steps
	a.keepWeights(archive)
	return a, archive, damaged(archive.Err())
}

func damaged(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("not a saved agent, or a cut or damaged one: %w", err)
}

// Save writes the agent and the whole state of its training. Call it between rounds.
func (t *Trainer) Save(w io.Writer) error {
	archive := neural.CreateArchive(w)
	t.agent.save(archive)
	var state trainingState
	for _, p := range t.practices {
		state.Shards = append(state.Shards, p.state())
	}
	if t.grounding != nil {
		state.Library = t.grounding.library.recipes()
	}
	t.keep(archive, &state)
	return archive.Close()
}

// trainingState holds the episodes of a trainer as recipes. Their frames would be a thousand times larger.
type trainingState struct {
	Shards  []shardState `json:"shards"`
	Library []recipe     `json:"library"`
}

type shardState struct {
	Begun int      `json:"begun"`
	Plays []recipe `json:"plays"`
	// These came from earlier weights, so playing again would not bring them back.
	Beliefs   [][]float64 `json:"beliefs"`
	Standings []standing  `json:"standings"`
}

func (t *Trainer) keep(archive *neural.Archive, state *trainingState) {
	neural.KeepValue(archive, "training/episodes", state)
	neural.KeepValue(archive, "training/tally", &t.tally)
	t.atlas.keep(archive, "training/atlas")
	t.learner.Keep(archive, "training/policy")
	if t.grounding != nil {
		t.grounding.keep(archive, "training/grounder")
	}
	if t.induction != nil {
		neural.KeepValue(archive, "training/revision", &t.induction.latest)
	}
}

// Resume returns the trainer that Trainer.Save wrote. In an environment whose
// episodes follow from their seeds, it goes on to the same bits as if it had never stopped.
func Resume(r io.Reader, source envs.Source) (*Trainer, error) {
	a, archive, err := load(r)
	if err != nil {
		return nil, err
	}
	t, err := openTrainer(a, source)
	if err != nil {
		return nil, err
	}
	t.compile()
	var state trainingState
	t.keep(archive, &state)
	if err = damaged(archive.Err()); err == nil {
		err = t.restore(state)
	}
	if err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

func (t *Trainer) restore(state trainingState) error {
	if len(state.Shards) != len(t.practices) {
		return damaged(errors.New("the number of shards is wrong"))
	}
	if t.grounding == nil {
		state.Library = nil
	}
	episodes, slots := make([]*episode, len(state.Library)), len(t.practices[0].plays)
	err := parallel.Try(len(t.practices), func(i int) error {
		p := t.practices[i]
		for first := i * slots; first < len(episodes); first += len(t.practices) * slots {
			n := min(len(episodes)-first, slots)
			if err := p.replay(state.Library[first:][:n]); err != nil {
				return err
			}
			for slot, play := range p.plays[:n] {
				episodes[first+slot] = play.episode
			}
		}
		return p.restore(state.Shards[i])
	})
	if err != nil {
		return err
	}
	for _, e := range episodes {
		t.shelve(e)
	}
	return nil
}

func (p *practice) state() shardState {
	s := shardState{Begun: p.begun}
	for slot, play := range p.plays {
		s.Plays, s.Beliefs, s.Standings = append(s.Plays, play.recipe), append(s.Beliefs, p.minds[slot].belief), append(s.Standings, play.standing)
	}
	return s
}

func (p *practice) restore(s shardState) error {
	if n := len(p.plays); len(s.Plays) != n || len(s.Beliefs) != n || len(s.Standings) != n {
		return damaged(errors.New("the number of episodes in progress is wrong"))
	}
	if err := p.replay(s.Plays); err != nil {
		return err
	}
	p.begun = s.Begun
	for slot := range p.plays {
		copy(p.minds[slot].belief, s.Beliefs[slot])
		p.plays[slot].standing = s.Standings[slot]
	}
	return nil
}

// replay plays a recipe in each of the first slots, to get its signals and features back.
func (p *practice) replay(recipes []recipe) error {
	for slot, r := range recipes {
		if r.Task < 0 || r.Task >= len(p.agent.Machines) {
			return damaged(fmt.Errorf("there is no task %d", r.Task))
		}
		p.open(slot, r.Task, r.Seed)
	}
	for step := 0; len(p.starts)+len(p.moves) > 0; step++ {
		moves, err := p.act()
		if err != nil {
			return err
		}
		for _, move := range moves {
			p.record(move)
		}
		for slot, r := range recipes {
			if step < len(r.Actions) && !p.plays[slot].Ended {
				p.move(slot, r.Actions[step])
			}
		}
	}
	return nil
}
