package agents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/agents/induce"
	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/parallel"
	"github.com/nrm/nrm/neural/networks"
)

// Check returns the error that NewTrainerWith would give for settings that do not suit an environment.
func Check(source envs.Source, machines []*automaton.Machine, settings Settings, given Given) error {
	_, err := newAgentFor(source, machines, settings, given)
	return err
}

func newAgentFor(source envs.Source, machines []*automaton.Machine, settings Settings, given Given) (*Agent, error) {
	if settings.LearnsMachine() && settings.Check() == nil {
		if slices.ContainsFunc(machines, func(m *automaton.Machine) bool { return !endsAtAcceptance(m) }) {
			return nil, fmt.Errorf("the %s agent learns a machine from how episodes end, so they must end at acceptance", settings.Agent)
		}
		machines = blankMachines(len(machines), settings.MaxSymbols)
	}
	if given.Grounder != nil && settings.Encoder == "" {
		settings.Encoder = given.Grounder.Settings.Encoder
	}
	if given.Grounder != nil {
		settings.Reads = cmp.Or(settings.Reads, given.Grounder.Settings.Reads)
		settings.outputPerSet = given.Grounder.Settings.outputPerSet
		settings.followThresholds(given.Grounder.Settings.hasThresholds())
	}
	a, err := newAgent(source.Spec(), machines, withinCopies(settings, source.Spec()))
	if err != nil {
		return nil, err
	}
	if _, tellsSymbols := source.(envs.Prober); a.kind.Inspects && !tellsSymbols {
		return nil, fmt.Errorf("the %s agent is given the truth, and this environment tells only rewards", settings.Agent)
	}
	if _, err := newSampler(a, source); err != nil {
		return nil, err
	}
	if a.Grounds() && !a.kind.LearnsMachine {
		a.history.World = envs.WorldOf(source)
	}
	if err = cmp.Or(checkMemory(a), settings.checkEnvReward(source), given.handTo(a, source)); err == nil && a.kind.Check != nil {
		err = a.kind.Check(source)
	}
	return a, err
}

const (
	// maxFeatures admits a 640×480 picture in patches of 8. A step costs in proportion to the features, and the last evaluation alone takes up to 1,000 horizons of them.
	maxFeatures = 80_000
	// maxRolloutFloats (2 GiB) bounds the features of a rollout.
	maxRolloutFloats = 1 << 29
)

// checkMemory refuses observations that are too large to learn from in reasonable time and memory.
func checkMemory(a *Agent) error {
	s, features := a.Settings, a.network.Encoder().Size()
	switch {
	case a.kind.Policy != nil:
	case features > maxFeatures && a.Spec.Height*a.Spec.Width > 1 && s.Network == defaultNetwork:
		return fmt.Errorf(`a frame (%s) has %d features, over %d; in a world file use view = "centred", and otherwise shrink the picture or use larger patches`,
			a.Spec.DescribeObservations(), features, maxFeatures)
	case features > maxRolloutFloats/(s.Envs*s.Rollout):
		return fmt.Errorf("a rollout of %d × %d frames, with %d features each, takes over %d GiB; lower envs or rollout",
			s.Envs, s.Rollout, features, 4*maxRolloutFloats>>30)
	}
	return nil
}

// NewTrainer returns a trainer for a new agent. The source must pay by the given machines.
func NewTrainer(source envs.Source, machines []*automaton.Machine, settings Settings) (*Trainer, error) {
	return NewTrainerWith(context.Background(), source, machines, settings, Given{})
}

// NewTrainerWith is NewTrainer for an agent that may start with labelled frames or another's grounder.
func NewTrainerWith(ctx context.Context, source envs.Source, machines []*automaton.Machine, settings Settings, given Given) (*Trainer, error) {
	a, err := newAgentFor(source, machines, settings, given)
	if err != nil {
		return nil, err
	}
	surveyed, noisy, err := survey(ctx, a, source)
	if err == nil && given.Grounder == nil && surveyed.Encoder != settings.Encoder {
		a, err = newAgentFor(source, machines, surveyed, given)
	}
	if err != nil {
		return nil, err
	}
	a.noisy = noisy
	a.startAids(settings.aidsTurnedOn())
	return openTrainer(a, source, func(t *Trainer) (err error) {
		parallel.Do(func() {
			// A grounder reads nothing that the cells encoder fits.
			if given.Grounder == nil || a.Settings.Encoder == networks.Cells {
				err = t.fitEncoder(ctx)
			}
		}, t.compile)
		if err != nil {
			return err
		}
		t.schedule()
		followGrounder(a)
		if err := given.label(ctx, a, source); err != nil {
			return err
		}
		return t.begin(ctx)
	})
}

// Continue returns a trainer that goes on from an agent's weights and the state of its aids, with new episodes and optimisers. It shares the agent.
func Continue(ctx context.Context, a *Agent, source envs.Source) (*Trainer, error) {
	return openTrainer(a, source, func(t *Trainer) error {
		t.compile()
		t.schedule()
		return t.begin(ctx)
	})
}

// openTrainer opens the environments, and has start do the rest.
func openTrainer(a *Agent, source envs.Source, start func(*Trainer) error) (*Trainer, error) {
	s := a.Settings
	sampler, err := newSampler(a, source)
	if err != nil {
		return nil, err
	}
	all, err := openVecEnvs(a, source, s.Shards, s.Envs/s.Shards, true)
	if err != nil {
		return nil, err
	}
	t := &Trainer{agent: a, source: source, sampler: sampler, records: map[*grounding.Episode]*record{}}
	if source.Spec().OwnRewards && !a.kind.LearnsMachine {
		t.rewards = &rewardFitter{}
		setRewards(a, cmp.Or(a.Rewards, &automaton.RewardModel{Scale: 1}))
	}
	a.Spec.OwnRewards = source.Spec().OwnRewards
	for i, v := range all {
		t.workers = append(t.workers, &Worker{vecEnv: v, trainer: t, shard: i, episodes: make([]liveEpisode, v.Slots())})
	}
	for _, name := range s.Callbacks {
		newCallback, _ := callbackRegistry.lookup(name)
		t.callbacks = append(t.callbacks, newCallback(s))
	}
	if err := start(t); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

// compile makes the learners of the policy, the grounder and the machines.
func (t *Trainer) compile() {
	a := t.agent
	t.learner = a.policy.Learner(t.workers)
	if a.model != nil {
		t.grounding = newGroundingTrainer(a)
	}
	if a.kind.LearnsMachine {
		t.induction = &induction{embedder: induce.NewEmbedder(a.model.Grounders[0], a.Settings.Shards, seeds.Induction.Rand(a.Settings.Seed, 0))}
	}
}

// begin finds out whether episodes can be played again, and starts one in every slot.
func (t *Trainer) begin(ctx context.Context) (err error) {
	if t.deterministic, err = envs.Deterministic(ctx, t.source); err != nil {
		return err
	}
	return parallel.Try(len(t.workers), func(i int) error { return t.workers[i].beginAll() })
}

func (w *Worker) beginAll() error {
	for slot := range w.episodes {
		if err := w.begin(slot); err != nil {
			return err
		}
	}
	_, err := w.step()
	return err
}
