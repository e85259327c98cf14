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

	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/neural"
	"github.com/nrm/nrm/rscheck"
)

// The symbols of wilds.
const pickaxe, lava, door, gem, empty = 0, 1, 2, 3, 4

// classroom is a trained agent and the episodes that it kept, on which other grounders can learn with no more play.
type classroom struct {
	game    setup
	trainer *Trainer
}

func newClassroom(task string) func(testing.TB) classroom {
	trained := sync.OnceValue(func() classroom {
		game, s := setUp("wilds", envs.Pixels, "", task), DefaultSettings("", "")
		s.Until, s.Steps = 0.95, 100_000
		trainer := orPanic(NewTrainer(game, game.machines, s))
		orPanic(trainer.Train(context.Background(), nil))
		return classroom{game, trainer}
	})
	return func(t testing.TB) classroom {
		if testing.Short() {
			t.Skip("needs a trained agent")
		}
		return trained()
	}
}

// The rewards of figure13 let pickaxe and gem swap, and those of paper8 let door and gem collapse.
var swapping, collapsing = newClassroom("figure13"), newClassroom("paper8")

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

// enrol returns a new grounder's training on the classroom's episodes. Its agent has the classroom's policy.
func (c classroom) enrol(methods ...string) *grounding {
	teacher := c.trainer.Agent()
	a := orPanic(newAgent(teacher.Spec, teacher.Machines, using(teacher.Settings, methods...)))
	a.encoder.fitted().SetVector(teacher.encoder.fitted().Vector())
	a.policy.weights.SetVector(teacher.policy.weights.Vector())
	if err := a.label(c.game, Given{}); err != nil {
		panic(err)
	}
	g := newGrounding(a)
	g.library = c.trainer.grounding.library
	return g
}

func (g *grounding) after(steps int) *grounding {
	for range steps {
		g.step(g.library)
	}
	return g
}

func (c classroom) diagnose(a *Agent) Diagnosis {
	return orPanic(a.Diagnose(context.Background(), c.game, 50, 0))
}

// checkGradient compares a gradient with central differences, along itself and along parts of itself.
func checkGradient(t *testing.T, network *neural.Weights, gradient []float32, value func() float64) {
	t.Helper()
	const step = 2e-3
	start, weights, rng := network.Vector(), network.Vector(), rand.New(rand.NewPCG(1, 1))
	defer network.SetVector(start)
	for _, kept := range []float64{1, 0.3, 0.3} {
		direction, want := make([]float64, len(weights)), 0.0
		for i, x := range gradient {
			if rng.Float64() < kept {
				direction[i] = float64(x)
				want = math.Hypot(want, direction[i])
			}
		}
		at := func(distance float64) float64 {
			for i := range weights {
				weights[i] = start[i] + float32(distance*direction[i]/want)
			}
			network.SetVector(weights)
			return value()
		}
		if got := (at(step) - at(-step)) / (2 * step); !(math.Abs(got-want) < 0.02*want) {
			t.Errorf("the slope is %g by differences, and %g by the gradient", got, want)
		}
	}
}

func TestEveryTermHasItsGradient(t *testing.T) {
	for _, m := range slices.Concat(losses(), mitigations()) {
		if m.part.term == nil {
			continue
		}
		t.Run(m.name, func(t *testing.T) {
			g := swapping(t).enrol(m.name).after(12)
			p, networks := g.pupils[len(g.pupils)-1], append([]*grounder{g.agent.grounder}, g.agent.members...)
			l, term := p.lessons[0], p.terms[len(p.terms)-1:]
			value := func() float64 {
				l.study(g.library, term, random(1, groundingStream, 0))
				return l.loss
			}
			value()
			weights, gradient := &networks[len(networks)-1].weights, l.gradient
			if u, ok := term[0].(*unmasking); ok {
				weights, gradient = &u.weights, u.adam.Shards[0]
			}
			checkGradient(t, weights, slices.Clone(gradient), value)
		})
	}
}

// lessonSteps is enough for a grounder to fit a classroom's episodes.
const lessonSteps = 80

func TestEachMethodChangesWhatItIsMeantTo(t *testing.T) {
	c := collapsing(t)
	plain := c.diagnose(c.enrol().after(lessonSteps).agent)
	doubt := func(d Diagnosis, symbols ...int) (sum float64) {
		for _, symbol := range symbols {
			sum += d.Readings.Entropy()[symbol] / float64(len(symbols))
		}
		return sum
	}
	if plain.TaskAccuracy < 0.95 || plain.Readings.Collapse() == 0 {
		t.Fatalf("the likelihood alone should fit the task and collapse door and gem: %+v", plain.Grounding)
	}
	decides := func(d Diagnosis) bool { return doubt(d, door, gem) < doubt(plain, door, gem)/2 }
	parts := func(d Diagnosis) bool { return d.Readings.Collapse() == 0 }
	for name, holds := range map[string]func(Diagnosis) bool{
		"fuzzy":          decides, // "door or gem" is truer with one of them certain.
		"abduction":      decides,
		"labels":         func(d Diagnosis) bool { return d.Verdict == rscheck.Grounded && d.Labels == 5 },
		"entropy":        func(d Diagnosis) bool { return doubt(d, door, gem) > max(doubt(plain, door, gem), 0.6) || parts(d) },
		"smoothing":      func(d Diagnosis) bool { return doubt(d, empty) > 5*doubt(plain, empty) },
		"reconstruction": parts,
		"contrastive":    parts,
	} {
		// A term that is too strong does its harm only after the rewards fit.
		if d := c.diagnose(c.enrol(name).after(3 * lessonSteps).agent); d.TaskAccuracy < 0.95 || !holds(d) {
			t.Errorf("%s: %+v, with entropies %.3f; without it, %.3f", name, d.Grounding, d.Readings.Entropy(), plain.Readings.Entropy())
		}
	}
}

func TestSemanticLossTeachesThePredictorAndTheGrounder(t *testing.T) {
	c := collapsing(t)
	g := c.enrol("semantic")
	predictorLoss := func() float64 {
		g.lessons[0].study(g.library, []term{stateless(g.terms[0].(*semantic).predict)}, random(1, groundingStream, 0))
		return g.lessons[0].loss
	}
	before := predictorLoss()
	if d := c.diagnose(g.after(lessonSteps).agent); d.TaskAccuracy < 0.95 || predictorLoss() > before/5 {
		t.Errorf("task accuracy %g, and the predictor's loss went from %g to %g", d.TaskAccuracy, before, predictorLoss())
	}
}

func TestPriorsHelpRareSymbolsEarly(t *testing.T) {
	c := collapsing(t)
	chanceOfRare := func(methods ...string) (sum float64) {
		readings := c.diagnose(c.enrol(methods...).after(12).agent).Readings
		for _, symbol := range []int{pickaxe, lava, door, gem} {
			for _, chances := range readings[symbol] {
				sum += 1 - chances[empty]
			}
		}
		return sum
	}
	if with, without := chanceOfRare("priors"), chanceOfRare(); with < 1.05*without {
		t.Errorf("items are noticed %g times with priors, and %g without", with, without)
	}
}

func TestDisentangleNamesEveryCellAlike(t *testing.T) {
	for _, methods := range [][]string{nil, {"disentangle"}} {
		g := swapping(t).enrol(methods...).after(5)
		a, l := g.agent, g.lessons[0]
		cells := a.Spec.Height / a.Spec.Patch * (a.Spec.Width / a.Spec.Patch)
		// With no preference among places, only a classifier that is not shared can tell where a thing is.
		for _, p := range a.grounder.weights.Params() {
			if p.Size()%cells == 0 && p.Size() < a.encoder.size() {
				clear(p.Values())
			}
		}
		mirrored := slices.Clone(l.frames[0])
		for feature := range slices.Chunk(mirrored, cells) {
			slices.Reverse(feature)
		}
		both := l.extra([][]float32{l.frames[0], mirrored})
		if alike := math.Abs(both.prior[empty]-both.prior[5+empty]) < 1e-5; alike != (methods != nil) {
			t.Errorf("with %v, a frame and its mirror image are read as %.5f", methods, both.prior)
		}
	}
}

func TestAwareAgentsDoubtExactlyWhereAShortcutIs(t *testing.T) {
	c := swapping(t)
	for _, name := range []string{"bears", "mixture", "diffusion"} {
		g := c.enrol(name)
		for range 100 {
			if g.learn(); g.mayStop(0) {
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

// Running the machine on the mean reading would take a pickaxe that is stepped on twice for both items.
func TestEachVoiceKeepsItsOwnBelief(t *testing.T) {
	a := swapping(t).enrol("mixture").agent
	p, m := a.newPanel(Episode{}), a.Machines[0]
	for range 2 {
		p.advance([][]float64{{pickaxe: 1, empty: 0}})
	}
	if p.symbols[gem] != 0.5 || p.belief[m.Step(0, pickaxe)] != 0.5 || p.belief[m.Step(0, gem)] != 0.5 {
		t.Errorf("symbols %v, belief %v", p.symbols, p.belief)
	}
}

func TestMethodsCombineResumeAndKeepTheirBits(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, c := range []struct {
		methods string
		game    setup
	}{
		{"semantic labels reconstruction contrastive priors disentangle diffusion", setUp("wilds", envs.Pixels, "", "figure13", "paper3")},
		{"fuzzy entropy smoothing reconstruction bears", setUp("paper", envs.Coords, "", "paper8")},
		{"abduction labels mixture", setUp("shapes", envs.Coords, "", "shapes")},
	} {
		s := using(small("nrm"), strings.Fields(c.methods)...)
		begin := func(source envs.Source) *Trainer {
			trainer := playRounds(orPanic(NewTrainer(source, c.game.machines, s)), 7)
			for _, p := range trainer.grounding.pupils[:len(trainer.grounding.pupils)-1] {
				p.adam.Steps += ripeSteps // So that an ensemble's last member starts.
			}
			return playRounds(trainer, 1)
		}
		runtime.GOMAXPROCS(1)
		unbroken := playRounds(begin(c.game), 2)
		runtime.GOMAXPROCS(5)
		// Past its labels, no method may need the truth.
		resumed := playRounds(orPanic(Resume(bytes.NewReader(saved(begin(c.game).Save)), liar{Game: c.game.Game})), 2)
		if unbroken.grounding.adam.Steps == 0 || !bytes.Equal(saved(resumed.Agent().Save), saved(unbroken.Agent().Save)) {
			t.Errorf("%s: a resumed run went another way", c.methods)
		}
	}
}

func TestLabelBudgetIsSpreadAndCounted(t *testing.T) {
	game, s := setUp("paper", envs.Coords, "", "paper8"), using(small("nrm"), "labels")
	s.Labels = 7
	if got := orPanic(NewTrainer(game, game.machines, s)).Agent().history.Labelled; !slices.Equal(got, []int{0, 1, 2, 3, 4, 0, 1}) {
		t.Errorf("labelled %v", got)
	}
	s.Labels = 0
	given := Given{Labels: []Label{{"gem", make([]byte, game.Spec().Size())}}}
	if got := orPanic(NewTrainerWith(game, game.machines, s, given)).Agent().history.Labelled; !slices.Equal(got, []int{gem}) {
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
		"add --mitigate labels":    func(s *Settings) { s.Labels = 3 },
		"has no grounder":          func(s *Settings) { s.Agent, s.Loss = "lstm", "fuzzy" },
		"cut into cells":           func(s *Settings) { s.Mitigate = []string{"disentangle"} },
		"add --grounder":           func(s *Settings) { s.FineTune = true },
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
			g := swapping(b).enrol(name)
			for b.Loop() {
				g.after(1)
			}
		})
	}
}
