package agents

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"math/rand/v2"
	"slices"

	"github.com/nrm/nrm/agents/internal/seeds"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/spell"
	"github.com/nrm/nrm/neural/networks"
)

// encoder returns the name of the encoder of an agent that has been made.
func (s Settings) encoder() string { return cmp.Or(s.Encoder, networks.Frozen) }

func (s Settings) checkEncoder() error {
	switch {
	case s.Encoder != "" && !slices.Contains(networks.Encoders(), s.Encoder) && !networks.IsRetired(s.Encoder):
		return spell.Unknown("encoder", s.Encoder, networks.Encoders())
	case s.Encoder != "" && (s.Network != defaultNetwork || s.kind().Network != nil):
		return errors.New("an encoder is a choice for the " + defaultNetwork + " network alone")
	}
	return nil
}

// checkNewEncoder refuses an encoder that only stored runs may have.
func (s Settings) checkNewEncoder() error {
	if networks.IsRetired(s.Encoder) {
		return &SettingError{"only stored runs have the " + s.Encoder + " encoder", "encoder", networks.Convolutions}
	}
	return nil
}

// survey looks at an environment's pictures. It returns the settings with the encoder that suits them, unless they name one.
func survey(ctx context.Context, a *Agent, source envs.Source) (s Settings, noisy bool, err error) {
	s = a.Settings
	// A grounder that is given brings its own encoder.
	if err := s.checkNewEncoder(); err != nil && !a.Frozen() && !s.FineTune {
		return s, false, err
	}
	if a.Spec.Height*a.Spec.Width <= 1 {
		return s, false, nil
	}
	batch, _, err := source.Open(1)
	if err != nil {
		return s, false, err
	}
	found := networks.NewSurvey(a.Spec, randomFrames(ctx, a, batch, &stepInputs{}, seeds.Survey.Rand(s.Seed, 0), true, &err, func() bool { return true }))
	suits := s.Network == defaultNetwork && a.kind.Network == nil && !s.mitigates(disentangleName)
	// The cells encoder has nothing to show a policy but the readings of its agent's own grounder.
	suits = suits && (found.Encoder != networks.Cells || a.model != nil)
	// It also reads a picture alone, and a transition has its action beside that.
	suits = suits && (found.Encoder != networks.Cells || s.Reads != ReadsTransition)
	if s.Encoder == "" && suits && found.Encoder != networks.Frozen {
		s.Encoder = found.Encoder
	}
	return s, found.Noisy, errors.Join(err, batch.Close())
}

// mostTileTrials of a grounder on tiles may be stuck before the fault is taken to be the encoder's. They take about 100,000 steps.
const mostTileTrials = 2

// NeedsConvolutions reports whether the agent reads its pictures as tiles, and its grounder cannot fit the rewards from them.
// The grounder of tiles reads a few cells each by itself, so it misses a symbol that is a relation between cells.
func (t *Trainer) NeedsConvolutions() bool {
	a := t.agent
	readsTiles := a.Settings.Network == defaultNetwork && a.Settings.encoder() == networks.Frozen && a.Spec.Height*a.Spec.Width > 1
	return readsTiles && a.Grounds() && t.grounding.Trials() > mostTileTrials && !t.grounding.Fitted()
}

// randomFrames returns the frames of random play, for as long as step allows after each step. It notes the first error.
// If brief, episodes are cut after 1, 2, 4, 8 and 16 steps in turn, to show many layouts and some movement.
func randomFrames(ctx context.Context, a *Agent, batch envs.Batch, inputs *stepInputs, rng *rand.Rand, brief bool, failed *error, step func() bool) iter.Seq[[]byte] {
	const lengths = 5
	return func(yield func([]byte) bool) {
		for episode, more := 0, true; more && *failed == nil; episode++ {
			*failed = cmp.Or(*failed, playAtRandom(ctx, a, batch, rng, seeds.ForTraining, func(s *envs.RandomStep) bool {
				allowed := s.Step == 0 || step()
				more = yield(inputs.of(s.Step, s.Move)) && allowed
				return more && (!brief || s.Step < 1<<(episode%lengths) && !s.Ended())
			}))
		}
	}
}

// fitEncoder shows the encoder random play, of at most half of the steps that training may take.
func (t *Trainer) fitEncoder(ctx context.Context) (err error) {
	a := t.agent
	rng := seeds.Encoder.Rand(a.Settings.Seed, 0)
	frames := randomFrames(ctx, a, t.workers[0].batch, newStepInputs(a), rng, a.Settings.encoder() != networks.Frozen, &err, func() bool {
		a.Steps++
		return a.Steps < a.Settings.Cap()/2
	})
	// Floats are fitted on a fixed number of frames, which would otherwise be those of two or three long episodes.
	const framesOfEpisode = 200
	if a.Spec.FloatsAlone() && a.continuous() {
		frames = every(max(a.Spec.Horizon/framesOfEpisode, 1), frames)
	}
	a.network.Encoder().Fit(frames, rng)
	return err
}

// every yields the first of each n frames.
func every(n int, frames iter.Seq[[]byte]) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		count := 0
		for frame := range frames {
			if count%n == 0 && !yield(frame) {
				return
			}
			count++
		}
	}
}

// followGrounder has an encoder that shows the policy the grounder's readings take its latest weights. It reports whether there is one.
// Once a repair has renamed the symbols, the encoder keeps the names that the policy knows.
func followGrounder(a *Agent) bool {
	follower := networks.FollowerOf(a.network.Encoder())
	if follower == nil || a.model == nil || a.history.PolicyStates != nil {
		return false
	}
	follower.Follow(&a.model.Grounders[0].Weights)
	return true
}

// encodeAgain encodes the latest observation of every slot.
func (p *perception) encodeAgain() error {
	for slot := range p.observations {
		p.next(slot)
	}
	return p.update()
}
