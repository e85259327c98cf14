package agents

import (
	"bytes"
	"context"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/nrm/nrm/agents/aids"
	"github.com/nrm/nrm/agents/diagnose"
	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/rscheck"
)

// The symbols of wilds.
const pickaxe, lava, door, gem, empty = 0, 1, 2, 3, 4

// trained is a trained agent and the episodes that it kept, on which other grounders can learn with no more play.
type trained struct {
	game    setup
	trainer *Trainer
}

func newTrained(task string, seed uint64) func(testing.TB) trained {
	once := sync.OnceValue(func() trained {
		game, s := setUp("wilds", envs.Pixels, "", task), DefaultSettings("", "")
		// Its policy is lent to agents that have no trained shield.
		s.Until, s.Steps, s.Without = 0.95, 100_000, []string{aids.Shield, aids.Discount}
		s.Seed = seed
		trainer := orPanic(NewTrainer(game, game.machines, s))
		orPanic(trainer.Train(context.Background(), nil))
		return trained{game, trainer}
	})
	return func(t testing.TB) trained {
		if testing.Short() {
			t.Skip("needs a trained agent")
		}
		return once()
	}
}

// The rewards of figure13 let pickaxe and gem swap, and those of paper8 let door and gem collapse.
// On the episodes of about one seed in sixteen, reconstruction also splits lava in two.
var swapping, collapsing = newTrained("figure13", 0), newTrained("paper8", 1)

// using returns settings with some losses and mitigations.
func using(s Settings, methods ...string) Settings {
	for _, name := range methods {
		if slices.Contains(Losses(), name) {
			s.Loss = name
		} else {
			s.Mitigate = append(s.Mitigate, name)
		}
	}
	return s
}

// retraining is a new grounder's training on the episodes of a trained agent. Its agent has that one's policy.
type retraining struct {
	*grounding.Trainer
	agent *Agent
}

func (c trained) retrain(methods ...string) retraining {
	teacher := c.trainer.Agent()
	a := orPanic(newAgent(teacher.Spec, teacher.Machines, using(teacher.Settings, methods...)))
	a.network.Encoder().Weights().SetVector(teacher.network.Encoder().Weights().Vector())
	a.policy.(*neuralPolicy).Weights().SetVector(teacher.policy.(*neuralPolicy).Weights().Vector())
	if err := (Given{}).label(context.Background(), a, c.game); err != nil {
		panic(err)
	}
	g := newGroundingTrainer(a)
	g.Buffer = c.trainer.grounding.Buffer
	return retraining{g, a}
}

func (r retraining) after(steps int) retraining {
	r.Steps, r.Restarts = 1, false
	for range steps {
		if err := r.Learn(context.Background()); err != nil {
			panic(err)
		}
	}
	return r
}

func (c trained) diagnose(a *Agent) diagnose.Diagnosis {
	return orPanic(a.Diagnose(context.Background(), c.game, DiagnoseOptions{Frames: 50}))
}

// fittingSteps is enough for a grounder to fit a trained's episodes.
const fittingSteps = 80

func TestEachMethodChangesWhatItIsMeantTo(t *testing.T) {
	c := collapsing(t)
	plain := c.diagnose(c.retrain().after(fittingSteps).agent)
	doubt := func(d diagnose.Diagnosis, symbols ...int) (sum float64) {
		for _, symbol := range symbols {
			sum += d.Readings.Entropy()[symbol] / float64(len(symbols))
		}
		return sum
	}
	if plain.TaskAccuracy < 0.95 || plain.Readings.Collapse() == 0 {
		t.Fatalf("the likelihood alone should fit the task and collapse door and gem: %+v", plain.Grounding)
	}
	decides := func(d diagnose.Diagnosis) bool { return doubt(d, door, gem) < doubt(plain, door, gem)/2 }
	parts := func(d diagnose.Diagnosis) bool { return d.Readings.Collapse() == 0 }
	for name, holds := range map[string]func(diagnose.Diagnosis) bool{
		"fuzzy":     decides, // "door or gem" is truer with one of them certain.
		"abduction": decides,
		"labels":    func(d diagnose.Diagnosis) bool { return d.Verdict == rscheck.Grounded && d.Labels == 5 },
		"entropy": func(d diagnose.Diagnosis) bool {
			return doubt(d, door, gem) > max(doubt(plain, door, gem), 0.6) || parts(d)
		},
		"smoothing":      func(d diagnose.Diagnosis) bool { return doubt(d, empty) > 5*doubt(plain, empty) },
		"reconstruction": parts,
		"contrastive":    parts,
	} {
		// A term that is too strong does its harm only after the rewards fit.
		if d := c.diagnose(c.retrain(name).after(3 * fittingSteps).agent); d.TaskAccuracy < 0.95 || !holds(d) {
			t.Errorf("%s: %+v, with entropies %.3f; without it, %.3f", name, d.Grounding, d.Readings.Entropy(), plain.Readings.Entropy())
		}
	}
}

// The loss is the likelihood's and the predictor's together, so it is small only if both are.
func TestSemanticLossTrainsThePredictorAndTheGrounder(t *testing.T) {
	c := collapsing(t)
	g := c.retrain("semantic")
	early := g.after(10).Loss(0)
	if d := c.diagnose(g.after(2 * fittingSteps).agent); d.TaskAccuracy < 0.95 || g.Loss(0) > early/10 {
		t.Errorf("task accuracy %g, and the loss went from %g to %g", d.TaskAccuracy, early, g.Loss(0))
	}
}

func TestPriorsHelpRareSymbolsEarly(t *testing.T) {
	c := collapsing(t)
	probabilityOfRare := func(methods ...string) (sum float64) {
		readings := c.diagnose(c.retrain(methods...).after(12).agent).Readings
		for _, symbol := range []int{pickaxe, lava, door, gem} {
			for _, probabilities := range readings[symbol] {
				sum += 1 - probabilities[empty]
			}
		}
		return sum
	}
	if with, without := probabilityOfRare("priors"), probabilityOfRare(); with < 1.05*without {
		t.Errorf("items are noticed %g times with priors, and %g without", with, without)
	}
}

func TestDisentangleNamesEveryCellAlike(t *testing.T) {
	for _, methods := range [][]string{nil, {"disentangle"}} {
		g := swapping(t).retrain(methods...).after(5)
		a, frame := g.agent, g.Buffer.DrawFrame(rand.New(rand.NewPCG(1, 1)))
		cells := a.Spec.Height / a.Spec.Patch * (a.Spec.Width / a.Spec.Patch)
		// With no preference among places, only a classifier that is not shared can tell where a thing is.
		for _, p := range a.model.Grounders[0].Weights.Params() {
			if p.Size()%cells == 0 && p.Size() < a.network.Encoder().Size() {
				clear(p.Values())
			}
		}
		mirrored := slices.Clone(frame)
		for feature := range slices.Chunk(mirrored, cells) {
			slices.Reverse(feature)
		}
		both := grounding.NewReaders(1, 2, a.model.Grounders[0])[0].Read(nil, [][]float32{frame, mirrored})
		if alike := math.Abs(both[empty]-both[5+empty]) < 1e-5; alike != (methods != nil) {
			t.Errorf("with %v, a frame and its mirror image are read as %.5f", methods, both)
		}
	}
}

func TestAwareAgentsDoubtExactlyWhereAShortcutIs(t *testing.T) {
	c := swapping(t)
	for _, name := range []string{"bears", "mixture", "diffusion"} {
		g := c.retrain(name)
		for range 100 {
			if err := g.Learn(t.Context()); err != nil || g.Converged() {
				break
			}
		}
		d := c.diagnose(g.agent)
		entropy := d.Reported.Entropy()
		if min(entropy[pickaxe], entropy[gem]) < 0.5 || max(entropy[lava], entropy[door], entropy[empty]) > 0.2 {
			t.Errorf("%s: entropies %.2f", name, entropy)
		}
		var common []string
		for _, sampled := range d.Samples.Groundings {
			if sampled.Share > 0.2 {
				common = append(common, strings.Join(sampled.Misreads, ", "))
			}
		}
		slices.Sort(common)
		if d.Samples.Fit < 0.95 || !slices.Equal(common, []string{"", "gem as pickaxe, pickaxe as gem"}) {
			t.Errorf("%s: samples %+v", name, d.Samples)
		}
	}
}

func TestMethodsCombineResumeAndKeepTheirBits(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, c := range []struct {
		methods string
		game    setup
	}{
		{"semantic labels reconstruction contrastive priors disentangle diffusion", setUp("wilds", envs.Pixels, "", "figure13", "paper3")},
		{"fuzzy entropy smoothing reconstruction", setUp("paper", envs.Coords, "", "paper8")},
		{"bears", setUp("paper", envs.Coords, "", "F pickaxe")},
		{"abduction labels mixture", setUp("shapes", envs.Coords, "", "shapes")},
	} {
		s := using(small("nrm"), strings.Fields(c.methods)...)
		if c.methods == "bears" {
			s.GrounderSteps = 100 // So that the last member starts.
		}
		begin := func(source envs.Source) *Trainer {
			trainer := playRounds(orPanic(NewTrainer(source, c.game.machines, s)), 7)
			return playRounds(trainer, 1)
		}
		runtime.GOMAXPROCS(1)
		unbroken := playRounds(begin(c.game), 2)
		runtime.GOMAXPROCS(5)
		// Past its labels, no method may need the truth.
		resumed := playRounds(orPanic(Resume(t.Context(), bytes.NewReader(saved(begin(c.game).Save)), lying(c.game))), 2)
		last, untrained := len(unbroken.agent.model.Grounders)-1, orPanic(newAgent(c.game.Spec(), c.game.machines, s))
		if slices.Equal(unbroken.agent.model.Grounders[last].Weights.Vector(), untrained.model.Grounders[last].Weights.Vector()) ||
			!bytes.Equal(saved(resumed.Agent().Save), saved(unbroken.Agent().Save)) {
			t.Errorf("%s: a resumed run went another way", c.methods)
		}
	}
}

func TestLabelBudgetIsSpreadAndCounted(t *testing.T) {
	game, s := setUp("paper", envs.Coords, "", "paper8"), using(small("nrm"), "labels")
	s.Labels = 7
	if got := orPanic(NewTrainer(game, game.machines, s)).Agent().model.Labels.Symbols; !slices.Equal(got, []int{0, 1, 2, 3, 4, 0, 1}) {
		t.Errorf("labelled %v", got)
	}
	s.Labels = 0
	given := Given{Labels: []Label{{Symbol: "gem", Obs: make([]byte, game.Spec().Size())}}}
	if got := orPanic(NewTrainerWith(t.Context(), game, game.machines, s, given)).Agent().model.Labels.Symbols; !slices.Equal(got, []int{gem}) {
		t.Errorf("with a label given, labelled %v", got)
	}
}

func TestUnsuitableMethodsAreRefused(t *testing.T) {
	game := setUp("paper", envs.Coords, "", "paper8")
	type rewardsOnly struct{ envs.Source }
	for want, change := range map[string]func(*Settings){
		`did you mean "bears"`:     func(s *Settings) { s.Mitigate = []string{"bear"} },
		`did you mean "fuzzy"`:     func(s *Settings) { s.Loss = "fuzy" },
		"choose one":               func(s *Settings) { s.Mitigate = []string{"bears", "diffusion"} },
		"set mitigate to labels":   func(s *Settings) { s.Labels = 3 },
		"has no grounder":          func(s *Settings) { s.Agent, s.Loss = "lstm", "fuzzy" },
		"cut into cells":           func(s *Settings) { s.Mitigate = []string{"disentangle"} },
		"set grounder":             func(s *Settings) { s.FineTune = true },
		"does not tell its symbol": func(s *Settings) { s.Mitigate = []string{"labels"} },
	} {
		s := small("nrm")
		change(&s)
		if err := Check(rewardsOnly{game}, game.machines, s, Given{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func BenchmarkGrounderStep(b *testing.B) {
	for _, name := range slices.Concat(Losses(), Mitigations()) {
		b.Run(name, func(b *testing.B) {
			g := swapping(b).retrain(name)
			for b.Loop() {
				g.after(1)
			}
		})
	}
}
