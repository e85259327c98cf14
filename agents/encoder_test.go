package agents

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/nrm/nrm/agents/aids"
	"github.com/nrm/nrm/agents/diagnose"
	"github.com/nrm/nrm/agents/playback"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/envs/plane"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/ltlf"
	"github.com/nrm/nrm/neural/networks"
	"github.com/nrm/nrm/tasks"
)

// drawn is a source and the machine that pays in it.
type drawn struct {
	envs.Source
	machines []*automaton.Machine
}

func draw(env envs.Environment, formula string) drawn {
	machines := []*automaton.Machine{orPanic(orPanic(tasks.Parse(formula, ltlf.Default)).Machine(env.Symbols(), ""))}
	return drawn{orPanic(env.Source(machines, envs.Pixels)), machines}
}

func zones(formula string) drawn { return draw(orPanic(plane.Zones()), formula) }

// strokes returns a world whose symbols are strokes that are level, upright or slanted, each anywhere in its cell and never twice the same.
func strokes(t *testing.T, more string) drawn {
	const side, each = 16, 150
	dir, rng := t.TempDir(), rand.New(rand.NewPCG(1, 1))
	for class, angle := range []float64{0, math.Pi / 2, math.Pi / 4} {
		for i := range each {
			picture, x, y := image.NewGray(image.Rect(0, 0, side, side)), 5+6*rng.Float64(), 5+6*rng.Float64()
			sin, cos := math.Sincos(angle + 0.3*(rng.Float64()-0.5))
			for p := range picture.Pix {
				dx, dy := float64(p%side)-x, float64(p/side)-y
				if math.Abs(dx*cos+dy*sin) < 5 {
					picture.Pix[p] = byte(255 * max(1-math.Abs(dx*sin-dy*cos)/1.5, 0))
				}
			}
			var file bytes.Buffer
			path := filepath.Join(dir, fmt.Sprint(class), fmt.Sprint(i, ".png"))
			for _, err := range []error{png.Encode(&file, picture), os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, file.Bytes(), 0o666)} {
				if err != nil {
					t.Fatal(err)
				}
			}
		}
	}
	world := orPanic(envs.ParseWorld("strokes.toml", more+`
horizon = 30
size = [5, 5]
wrap = true
view = "centred"
window = 5
cell = 16
legend = {L = "level", U = "upright", S = "slanted"}
place = {level = 2, upright = 2, slanted = 2}
looks = {level = ["data:0"], upright = ["data:1"], slanted = ["data:2"], empty = ["blank"], "@" = ["corner"]}`))
	return draw(orPanic(envs.WithData(world, dir)), "F(level & F upright) & G !slanted")
}

func TestTheEncoderSuitsTheFrames(t *testing.T) {
	if testing.Short() {
		t.Skip("other tests run the same goroutines in less time")
	}
	check := func(name string, d drawn, want string, noisy bool) {
		a := orPanic(NewTrainer(d.Source, d.machines, small(""))).Agent()
		if a.Settings.Encoder != want || a.noisy != noisy {
			t.Errorf("%s: the encoder is %q, and noisy is %v", name, a.Settings.Encoder, a.noisy)
		}
	}
	for _, name := range []string{"paper", "wilds", "letters", "letterworld", "office", "craft", "shapes"} {
		world := orPanic(envs.LoadWorld(name))
		text, _ := envs.WorldText(name)
		check(name, draw(world, "F "+world.Symbols()[0]), "", bytes.Contains([]byte(text), []byte("\nnoise = ")))
	}
	board := orPanic(envs.ParseWorld("board.toml", "size = [7, 7]\nlegend = {G = \"gem\", L = \"lava\"}\nplace = {gem = 2, lava = 3}"))
	check("a board", draw(board, "F gem"), networks.Convolutions, false)
	check("zones", zones("F red"), networks.Convolutions, false)
	check("strokes", strokes(t, ""), networks.Cells, false)
	check("noisy strokes", strokes(t, "noise = 0.05"), networks.Cells, true)
}

// A perception shares the encoder's convolutions, and must notice when the grounder's have changed apart from them.
func TestAPerceptionReadsAsTheGrounderDoes(t *testing.T) {
	d, s := zones("F red"), small("")
	s.Encoder = networks.Convolutions
	rng := rand.New(rand.NewPCG(0, 0))
	a := orPanic(scrambled(d.Spec(), d.machines, s, rng))
	p := newPerceptions(a, a.network.Encoder(), a.model.Grounders, 1, 1)[0]
	frame := make([]byte, d.Spec().Size())
	for i := range frame {
		frame[i] = byte(rng.Uint32())
	}
	check := func(what string) {
		if err := p.perceive(frame); err != nil {
			t.Fatal(err)
		}
		got, want := p.readings(0)[0], orPanic(a.model.Read(frame))
		if !floats.EqualApprox(got, want, 1e-5) {
			t.Errorf("%s: the reading is %v, and the grounder's %v", what, got, want)
		}
	}
	for i, param := range a.model.Grounders[0].Weights.Params() {
		followGrounder(a)
		if !p.attention.IsFollowed() {
			t.Fatal("the frame would pass through the convolutions twice")
		}
		check("with the encoder's layers")
		for j := range param.Values() {
			param.Values()[j] += 0.05 * float32(rng.NormFloat64())
		}
		check(fmt.Sprintf("with array %d changed", i))
	}
}

func TestANewRunCannotHaveARetiredEncoder(t *testing.T) {
	d, s := zones("F red"), small("")
	s.Encoder = networks.Centred
	if _, err := NewTrainer(d.Source, d.machines, s); err == nil || !strings.Contains(err.Error(), "set encoder to convolutions") {
		t.Errorf("got %v", err)
	}
}

// With no grounder of its own, a baseline would see the picture through untrained layers.
func TestABaselineSeesThroughLayersThatLearn(t *testing.T) {
	if testing.Short() {
		t.Skip("other tests run the same goroutines in less time")
	}
	d := zones("F red")
	for _, kind := range []string{"oracle", "reactive"} {
		trainer := orPanic(NewTrainer(d.Source, d.machines, small(kind)))
		before := trainer.agent.network.Encoder().Weights().Vector()
		a := copyOf(playRounds(trainer, 6).Agent())
		if a.Grounds() || slices.Equal(a.network.Encoder().Weights().Vector(), before) {
			t.Errorf("%s: it grounds is %v, or its encoder has not changed", kind, a.Grounds())
		}
	}
}

// The agent is the only white thing in zones, so the pixels tell where it is.
func checkMapsFindTheAgentAndTheRedZone(t *testing.T, a *Agent, source envs.Source) {
	t.Helper()
	mapsOf := a.NewMapper()
	var found, onRed, elsewhere vec.Mean
	err := a.Play(t.Context(), source, evaluationEpisodes(a, 0, 20), func(m *Moment) {
		if m.Step != 0 {
			return
		}
		maps := mapsOf(m.Move.Obs)
		attended := slices.Index(maps.Attention, slices.Max(maps.Attention))
		red := maps.Atoms[slices.IndexFunc(maps.Atoms, func(atom playback.AtomMap) bool { return atom.Name == "red" })]
		near := false
		for i, pixel := range slices.Collect(slices.Chunk(m.Move.Obs, 3)) {
			row, column := i/a.Spec.Width/maps.Side, i%a.Spec.Width/maps.Side
			if slices.Min(pixel) > 200 {
				near = near || math.Hypot(float64(row-attended/maps.Columns), float64(column-attended%maps.Columns)) < 2
			} else if level := float64(red.Places[row*maps.Columns+column]); pixel[0] > 200 && pixel[1] < 100 {
				onRed.Add(level)
			} else {
				elsewhere.Add(level)
			}
		}
		found.Count(near)
	})
	if err != nil || found.Value() < 0.8 || onRed.Value() < 4*elsewhere.Value() {
		t.Errorf("it finds the agent in %.2f of the frames, and red's map is %.0f on red and %.0f elsewhere (%v)", found.Value(), onRed.Value(), elsewhere.Value(), err)
	}
}

func TestLearnedEncodersLearn(t *testing.T) {
	if testing.Short() {
		t.Skip("trains to the end")
	}
	for name, d := range map[string]drawn{"strokes": strokes(t, ""), "zones": zones("F red")} {
		s := DefaultSettings("", "")
		s.Until, s.Steps, s.EvalEvery = 0.9, 100_000, -1
		trainer := orPanic(NewTrainer(d.Source, d.machines, s))
		result := orPanic(trainer.Train(t.Context(), nil))
		if diagnosis := orPanic(trainer.Agent().Diagnose(t.Context(), d.Source, DiagnoseOptions{Frames: 100})); !result.Solved || diagnosis.TaskAccuracy < 0.9 {
			t.Errorf("%s: success %.2f after %d steps, task accuracy %.2f", name, result.Success, result.Steps, diagnosis.TaskAccuracy)
		}
		if name == "zones" {
			checkMapsFindTheAgentAndTheRedZone(t, trainer.Agent(), d.Source)
		}
		checkRepairHelps(t, trainer.Agent(), d.Source, 0.85)
	}
}

// checkRepairHelps repairs a copy of an agent. Once saved and loaded, it must still succeed, and read no worse.
func checkRepairHelps(t *testing.T, trained *Agent, source envs.Source, success float64) {
	t.Helper()
	a, before := copyOf(trained), orPanic(trained.Diagnose(t.Context(), source, DiagnoseOptions{Frames: 50}))
	repair := orPanic(a.Repair(t.Context(), source, diagnose.RepairOptions{Budget: 8, Context: true}))
	a = copyOf(a)
	after, e := orPanic(a.Diagnose(t.Context(), source, DiagnoseOptions{Frames: 50})), orPanic(a.Evaluate(t.Context(), source, 200, 0))
	if e.Success < success || after.Accuracy < before.Accuracy-0.02 || after.TaskAccuracy < 0.9 || after.Labels != len(repair.Labels) {
		t.Errorf("success %.2f, and accuracy from %.2f to %.2f (%.2f on the task), by %+v", e.Success, before.Accuracy, after.Accuracy, after.TaskAccuracy, repair)
	}
}

func TestLearnedEncodersKeepTheirBits(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for name, d := range map[string]drawn{"strokes": strokes(t, ""), "zones": zones("F(red | blue) & G !green")} {
		finish := func(trainer *Trainer) []byte {
			evaluation := orPanic(playRounds(trainer, 3).Agent().Evaluate(t.Context(), d.Source, 6, 0))
			return append(saved(trainer.Save), orPanic(json.Marshal(evaluation))...)
		}
		runtime.GOMAXPROCS(1)
		unbroken := playRounds(orPanic(NewTrainer(d.Source, d.machines, small(""))), 6)
		checkpoint := saved(unbroken.Save)
		want := finish(unbroken)
		runtime.GOMAXPROCS(3)
		if !bytes.Equal(finish(orPanic(Resume(t.Context(), bytes.NewReader(checkpoint), d.Source))), want) {
			t.Errorf("%s: a resumed agent went another way on more cores", name)
		}
	}
}

func TestAVisitToAHazardServesTheGrounderAloneAndOutlastsACheckpoint(t *testing.T) {
	if testing.Short() {
		t.Skip("other tests run the same goroutines in less time")
	}
	d := zones("F(red | blue | yellow | aqua) & G !green")
	trainer := orPanic(NewTrainer(d.Source, d.machines, small("")))
	visited := func() bool { return len(trainer.records) > trainer.statistics.Episodes }
	visiting := func() bool {
		return slices.ContainsFunc(trainer.workers[0].episodes, func(e liveEpisode) bool { return e.OffTask && !e.Ended })
	}
	for round := 0; !visited() || !visiting(); round++ {
		if round == 40 {
			t.Fatalf("the grounder has %d episodes, and the statistics have %d", len(trainer.records), trainer.statistics.Episodes)
		}
		playRounds(trainer, 1)
	}
	resumed := orPanic(Resume(t.Context(), bytes.NewReader(saved(trainer.Save)), d.Source))
	if !bytes.Equal(saved(playRounds(resumed, 1).Save), saved(playRounds(trainer, 1).Save)) {
		t.Error("a resumed agent went another way")
	}
}

func TestEachAidForPicturesChangesSomething(t *testing.T) {
	if testing.Short() {
		t.Skip("other tests run the same goroutines in less time")
	}
	for aid, d := range map[string]drawn{aids.Jitter: strokes(t, ""), aids.Repeats: strokes(t, ""), aids.Motion: zones("F red"), aids.Forecast: zones("F red"), aids.HardFrames: zones("F red"), aids.SmoothNoise: zones("F red"), aids.Discount: zones("F red")} {
		train := func(without ...string) ([]float32, float64) {
			s := small("")
			s.Without = without
			a := playRounds(orPanic(NewTrainer(d.Source, d.machines, s)), 3).Agent()
			return weightsOf(a), *orPanic(a.Evaluate(t.Context(), d.Source, 2, 0)).BeliefCalibration
		}
		with, calibration := train()
		if without, other := train(aid); slices.Equal(with, without) || calibration == other {
			t.Errorf("%s changes nothing", aid)
		}
	}
}

func TestALearnedGrounderTransfersAndTakesLabels(t *testing.T) {
	d := strokes(t, "")
	donor := playRounds(orPanic(NewTrainer(d.Source, d.machines, using(small(""), "labels"))), 3).Agent()
	heir := playRounds(orPanic(NewTrainerWith(t.Context(), d.Source, d.machines, small(""), Given{Grounder: orPanic(copyOf(donor).Grounder())})), 2).Agent()
	frame := make([]byte, d.Spec().Size())
	d.Source.(envs.Prober).Probe(1, 5, frame)
	if got, want := orPanic(heir.Read(frame)), orPanic(donor.Read(frame)); !slices.Equal(got, want) || donor.LabelsUsed() != 4 {
		t.Errorf("read %v, and its donor %v with %d labels", got, want, donor.LabelsUsed())
	}
}
