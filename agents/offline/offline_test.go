package offline_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/agents/diagnose"
	"github.com/nrm/nrm/agents/offline"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/npy"
	"github.com/nrm/nrm/ltlf"
	"github.com/nrm/nrm/rscheck"
	"github.com/nrm/nrm/rscheck/static"
	"github.com/nrm/nrm/tasks"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

const frameSize = 8

// framesOf shows each symbol as a noisy one-hot vector of bytes.
func framesOf(symbols []int32) (frames []uint8) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, symbol := range symbols {
		for i := range int32(frameSize) {
			if frames = append(frames, uint8(rng.IntN(60))); i == symbol {
				frames[len(frames)-1] += 190
			}
		}
	}
	return frames
}

// save writes arrays, of which a later one takes the place of an earlier one of its name.
func save(dir string, arrays ...*npy.Array) string {
	slices.Reverse(arrays)
	slices.SortStableFunc(arrays, func(a, b *npy.Array) int { return strings.Compare(a.Name, b.Name) })
	var file bytes.Buffer
	path := filepath.Join(dir, "data.npz")
	return must(path, errors.Join(npy.WriteAll(&file, slices.CompactFunc(arrays, func(a, b *npy.Array) bool { return a.Name == b.Name })...), os.WriteFile(path, file.Bytes(), 0o666)))
}

// sums returns the inputs, the labels and the concepts of some pairs, each 40 times.
func sums(pairs ...int32) []*npy.Array {
	var labels []int32
	concepts := slices.Repeat(pairs, 40)
	for pair := range slices.Chunk(concepts, 2) {
		labels = append(labels, pair[0]+pair[1])
	}
	return []*npy.Array{npy.New("inputs", framesOf(concepts), len(labels), 2, frameSize), npy.New("labels", labels), npy.New("concepts", concepts, len(labels), 2)}
}

func staticTask(toml string) offline.Task {
	return offline.StaticTask(must(static.Text{Path: "task.toml", TOML: "concepts = ['a', 'b']\nlabel = 'a + b'\n" + toml}.Circuit(context.Background())))
}

// This learns three values from the sums of pairs of them.
func Example() {
	ctx, dir := context.Background(), must(os.MkdirTemp("", "sums"))
	defer func() { _ = os.RemoveAll(dir) }()
	task := staticTask("values = [0, 1, 2]")
	data := must(offline.Read(save(dir, sums(0, 0, 0, 1, 1, 2)...), task, nil))
	trainer := must(offline.NewTrainer(ctx, task, data, nil, data.Survey(offline.DefaultSettings()), nil))
	if err := trainer.Train(ctx, nil); err != nil {
		log.Panic(err)
	}
	score := must(trainer.Score(ctx, data))
	fmt.Println(score.LabelAccuracy, score.Diagnosis.Verdict)
	// Output: 1 grounded
}

const halfValues, halfSeen = "values = [0, 1, 2, 3, 4]\n", "seen = [[0, 0], [0, 1], [2, 3], [2, 4]]"

func half() []*npy.Array { return sums(0, 0, 0, 1, 2, 3, 2, 4) }

func newTrainer(t *testing.T, task offline.Task, data *offline.Data, seed uint64, mitigate ...string) *offline.Trainer {
	s := offline.DefaultSettings()
	s.Seed, s.Mitigate, s.Steps = seed, mitigate, 30_000
	return must(offline.NewTrainer(t.Context(), task, data, nil, s, nil))
}

func trained(t *testing.T, trainer *offline.Trainer, data *offline.Data) offline.Score {
	return must(trainer.Score(t.Context(), must(data, trainer.Train(t.Context(), nil))))
}

func TestOneLabelUndoesACollapse(t *testing.T) {
	task := staticTask(halfValues)
	data, retrained := must(offline.Read(save(t.TempDir(), half()...), task, nil)), 0
	for seed := range uint64(3) {
		trainer := newTrainer(t, task, data, seed)
		if s, audit := trained(t, trainer, data), must(trainer.Audit(t.Context())); s.LabelAccuracy < 1 || !s.Diagnosis.Admitted || audit.Count().Int64() != 3 || !audit.OfData {
			t.Fatalf("seed %d: %v of the labels, %+v, among %v maps", seed, s.LabelAccuracy, s.Diagnosis.Grounding, audit.Count())
		}
		trainer, repair, err := trainer.Repair(t.Context(), data, nil, diagnose.RepairOptions{Budget: 20}, nil)
		if d := trained(t, must(trainer, err), data).Diagnosis; len(repair.Labels) != 1 || d.Labels != 1 || !repair.Complete() || d.Verdict != rscheck.Grounded {
			t.Errorf("seed %d: %+v left %+v", seed, repair, d.Grounding)
		} else if repair.Retrained {
			retrained++
		}
	}
	if retrained == 0 {
		t.Error("no seed had a shortcut")
	}
}

func TestAMixtureDoubtsWhatTheAuditDoes(t *testing.T) {
	task := staticTask(halfValues + halfSeen)
	data := must(offline.Read(save(t.TempDir(), half()...), task, nil))
	trainer, saved := newTrainer(t, task, data, 0, "mixture"), new(bytes.Buffer)
	d := trained(t, trainer, data).Diagnosis
	loaded, frame := must(offline.Load(must(saved, trainer.Save(saved)).Bytes(), task)), framesOf([]int32{4})
	if _, err := loaded.Read(frame); err == nil {
		t.Error("it was read with no maps")
	} else if _, err := agents.Load(saved); !errors.Is(err, agents.ErrNoPolicy) {
		t.Errorf("loading it as an agent gives %v", err)
	} else if got := must(loaded.Read(must(frame, loaded.Ready(t.Context())))); math.Abs(got[4]-1./3) > 0.02 {
		t.Errorf("a 4 is read as %v", got)
	}
	for symbol, want := range []float64{1, 1, 1. / 3, 1. / 3, 1. / 3} {
		if got := d.Reported[symbol][0][symbol]; math.Abs(got-want) > 0.02 {
			t.Errorf("%d has %v, want %v", symbol, got, want)
		}
	}
	// If the first of tied symbols were always the likeliest, the error would be 1/12.
	if d.Reported.CalibrationError() > 0.07 || d.Samples.Fit < 1 {
		t.Error(d.Reported.CalibrationError(), d.Samples)
	}
}

func TestAnEnsembleFindsEachMapAndCountsItOnce(t *testing.T) {
	if testing.Short() {
		t.Skip("trains five grounders to the end")
	}
	task := staticTask(halfValues)
	data, s := must(offline.Read(save(t.TempDir(), half()...), task, nil)), offline.DefaultSettings()
	s.Mitigate = []string{"bears"}
	trainer, saved := must(offline.NewTrainer(t.Context(), task, data, nil, s, nil)), new(bytes.Buffer)
	trained(t, trainer, data)
	loaded := must(offline.Load(must(saved, trainer.Save(saved)).Bytes(), task))
	d := must(loaded.Score(t.Context(), data)).Diagnosis
	// Five equal shares could not make a third.
	for symbol, want := range []float64{1, 1, 1. / 3, 1. / 3, 1. / 3} {
		if got := d.Reported[symbol][0][symbol]; math.Abs(got-want) > 0.02 {
			t.Errorf("%d has %v, want %v", symbol, got, want)
		}
	}
	if read := must(loaded.Read(framesOf([]int32{4}))); math.Abs(read[4]-1./3) > 0.02 {
		t.Errorf("the agent reads %v", read)
	}
	if d.Samples.Sequences != 3*100 || d.Samples.Fit < 1 {
		t.Error(d.Samples)
	}
	// A mixture takes the ensemble's place.
	loaded.Mix()
	if _, err := loaded.Score(t.Context(), data); err != nil {
		t.Error(err)
	}
}

func weights(trainer *offline.Trainer) (all []float32) {
	for _, g := range trainer.Grounders {
		all = append(all, g.Weights.Vector()...)
	}
	return all
}

func TestWeightsDependOnNeitherStopsNorTheTruth(t *testing.T) {
	task := staticTask(halfValues)
	told, untold := must(offline.Read(save(t.TempDir(), half()...), task, nil)), must(offline.Read(save(t.TempDir(), half()[:2]...), task, nil))
	for _, mitigation := range []string{"bears", "mixture", "reconstruction"} {
		whole, stopped := newTrainer(t, task, told, 1, mitigation), newTrainer(t, task, untold, 1, mitigation)
		trained(t, whole, told)
		for err := context.Canceled; errors.Is(err, context.Canceled); {
			ctx, cancel := context.WithCancel(t.Context())
			err = stopped.Train(ctx, func(agents.Progress) error { cancel(); return nil })
			var saved bytes.Buffer
			stopped = must(offline.Resume(t.Context(), must(&saved, stopped.Save(&saved)).Bytes(), task, untold, nil))
			cancel()
		}
		if !slices.Equal(weights(whole), weights(stopped)) || whole.Steps > 30_000 || whole.Steps < 29_000 {
			t.Errorf("%s: the weights differ, after %d and %d steps", mitigation, whole.Steps, stopped.Steps)
		}
	}
}

// The two concepts look alike, and only their place says which values they have.
func TestEachConceptHasItsOwnValues(t *testing.T) {
	task, arrays := staticTask("values_of = {a = [0, 10], b = [0, 1, 2]}"), sums(0, 0, 0, 1, 0, 2, 1, 0, 1, 1, 1, 2)
	data := must(offline.Read(save(t.TempDir(), arrays[0], npy.New("labels", slices.Repeat([]float32{0, 1, 2, 10, 11, 12}, 40))), task, nil))
	for _, loss := range agents.Losses() {
		s := offline.DefaultSettings()
		s.Loss, s.Steps, s.Mitigate = loss, 8000, []string{"entropy"}
		trainer := must(offline.NewTrainer(t.Context(), task, data, nil, s, nil))
		trained(t, trainer, data)
		got, shape, err := trainer.Predict(t.Context(), data)
		if last := got[len(got)-6:]; err != nil || !slices.Equal(shape, []int{240, 2, 3}) || last[1] < 0.9 || last[2] != 0 || last[5] < 0.9 {
			t.Errorf("%s: got %v of shape %v, %v", loss, last, shape, err)
		}
	}
}

func TestVectorsOfBytesReadAlikeInAnyDtype(t *testing.T) {
	task, bits, whole := staticTask("values = [0, 1]"), []uint8{0, 1, 200, 0}, []int64{0, 1, 200, 0}
	data := must(offline.Read(save(t.TempDir(), npy.New("inputs", bits, 1, 2, 2), npy.New("labels", []int32{1})), task, nil))
	model := newTrainer(t, task, data, 0)
	predict := func(inputs *npy.Array) (all []float32, err error) {
		d, err := offline.ReadFrames(save(t.TempDir(), inputs), task, data.Spec)
		if err == nil {
			all, _, err = model.Predict(t.Context(), d)
		}
		return all, err
	}
	trained(t, model, data)
	if got, want := must(predict(npy.New("inputs", whole, 1, 2, 2))), must(predict(npy.New("inputs", bits, 1, 2, 2))); !slices.Equal(got, want) {
		t.Errorf("int64 gives %v, and uint8 %v", got, want)
	}
	if _, err := predict(npy.New("inputs", []float32{0, 0.5, 1, 0}, 1, 2, 2)); err == nil || !strings.Contains(err.Error(), "row 0: it holds 0.5") {
		t.Error(err)
	}
}

func formulaTask(formula string, verdicts bool) offline.Task {
	return offline.Task{Verdicts: verdicts, Machines: []*automaton.Machine{must(must(tasks.Parse(formula, ltlf.Default)).Machine([]string{"a", "b"}, automaton.Distance))}}
}

// verdicts returns the arrays of some words of a and b.
func verdicts(words []string, accepts func(string) bool) []*npy.Array {
	var symbols []int32
	var ends, accepted []bool
	for _, word := range slices.Repeat(words, 10) {
		for i, letter := range word {
			symbols, ends = append(symbols, letter-'a'), append(ends, i == len(word)-1)
		}
		accepted = append(accepted, accepts(word))
	}
	return []*npy.Array{npy.New("next_observations", framesOf(symbols), len(symbols), frameSize), npy.New("terminals", ends), npy.New("accepted", accepted), npy.New("symbols", symbols)}
}

func TestVerdicts(t *testing.T) {
	response := func(w string) bool { return strings.HasSuffix(w, "b") }
	for _, c := range []struct {
		formula, words string
		accepts        func(string) bool
	}{
		{"G(a -> F b)", "a b aa ab ba bb bab bba", response},
		{"G(a -> F b)", "ab bb aab", response}, // The verdicts of their prefixes are not given.
		{"F a <-> F b", "a b aa ab ba bb", func(w string) bool { return strings.Contains(w, "a") && strings.Contains(w, "b") }},
	} {
		task, words, want := formulaTask(c.formula, true), strings.Fields(c.words), 0
		for _, image := range []string{"ab", "ba", "aa", "bb"} {
			if !slices.ContainsFunc(words, func(w string) bool {
				return c.accepts(w) != c.accepts(strings.NewReplacer("a", image[:1], "b", image[1:]).Replace(w))
			}) {
				want++
			}
		}
		data := must(offline.Read(save(t.TempDir(), verdicts(words, c.accepts)...), task, nil))
		trainer := newTrainer(t, task, data, 0)
		s := trained(t, trainer, data)
		if maps := must(trainer.Audit(t.Context())).Count(); maps.Int64() != int64(want) || s.LabelAccuracy < 1 || !s.Diagnosis.Admitted {
			t.Errorf("%s on %s: %v maps, want %d; %v of the verdicts; %+v", c.formula, c.words, maps, want, s.LabelAccuracy, s.Diagnosis.Grounding)
		}
	}
}

func TestFaultsNameTheArrayAndTheRow(t *testing.T) {
	nan := make([]float64, 160*2*frameSize)
	nan[5*2*frameSize+3] = math.NaN()
	labels := func(row int, label float32) *npy.Array {
		all := make([]float32, 160)
		all[row] = label
		return npy.New("labels", all)
	}
	sum, sequence := staticTask(halfValues), formulaTask("F(a & X b)", true)
	paid, words := formulaTask("F(a & X b)", false), verdicts([]string{"a", "ab"}, func(w string) bool { return w == "ab" })
	rewards := slices.Repeat([]float32{50, 50, 50}, 10)
	rewards[7] = 12
	for _, c := range []struct {
		want   string
		task   offline.Task
		arrays []*npy.Array
	}{
		{"no array labels", sum, half()[:1]},
		{"labels, row 3: it is missing", sum, append(half(), npy.New("labels", []int32{0, 1, 5}))},
		{"labels, row 7: the label 9 is impossible", sum, append(half(), labels(7, 9))},
		{"labels, row 8: the label NaN is impossible", sum, append(half(), labels(8, float32(math.NaN())))},
		{"labels, row 9: 33554432 is too large", sum, append(half(), labels(9, 1<<25))},
		{"inputs, row 5: it holds NaN", sum, append(half(), npy.New("inputs", nan, 160, 2, frameSize))},
		{"must be (examples, 2, …)", sum, append(half(), npy.New("inputs", nan, 160, 4, 4))},
		{"concepts, row 0: 5 is no value", sum, append(half(), npy.New("concepts", slices.Repeat([]int32{5}, 320), 160, 2))},
		{"it holds episodes", sum, words},
		{"static task's file", sequence, half()},
		{"no array terminals", sequence, words[:1]},
		{"accepted, row 0: true is impossible", sequence, append(words[:2:2], npy.New("accepted", slices.Repeat([]bool{true}, 20)))},
		{"accepted, row 20: it is one too many", sequence, append(words[:2:2], npy.New("accepted", make([]bool, 30)))},
		{"symbols, row 0: \"c\" is not among", sequence, append(words[:3:3], npy.Strings("symbols", slices.Repeat([]string{"c"}, 30)))},
		{"rewards, row 7: a reward of 12", paid, append(words[:2:2], npy.New("rewards", rewards))},
	} {
		if _, err := offline.Read(save(t.TempDir(), slices.Clone(c.arrays)...), c.task, nil); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestOwnRewardsAreFitted(t *testing.T) {
	task, words := formulaTask("F(a & X b)", false), verdicts([]string{"bb", "bab"}, func(string) bool { return false })
	data := must(offline.ReadUnexplained(save(t.TempDir(), words[0], words[1], npy.New("rewards", slices.Repeat([]float32{-0.1, -0.1, -0.1, 0.4, 0.4}, 10))), task))
	if model := must(data.FitRewards(task)); math.Abs(model.Scale-0.01) > 1e-5 || math.Abs(model.Cost-0.1) > 1e-5 {
		t.Errorf("got %v", model)
	}
}

// The second test set has the labels of other examples, so no grounder could reach the goal on it.
func TestTestDataDoesNotChooseTheStop(t *testing.T) {
	task, s := staticTask(halfValues), offline.DefaultSettings()
	data := must(offline.Read(save(t.TempDir(), half()...), task, nil))
	wrong := must(offline.Read(save(t.TempDir(), half()[0], sums(2, 3, 2, 4, 0, 0, 0, 1)[1]), task, nil))
	s.Until = 0.9
	var steps []int
	for _, test := range []*offline.Data{data, wrong} {
		trainer := must(offline.NewTrainer(t.Context(), task, data, test, s, nil))
		if score := trained(t, trainer, data); score.LabelAccuracy < s.Until {
			t.Errorf("it stopped at %v", score.LabelAccuracy)
		}
		steps = append(steps, trainer.Steps)
	}
	if steps[0] != steps[1] || steps[0] > 20_000 {
		t.Errorf("it stopped after %v frames", steps)
	}
}

// These labels are noise, which a grounder can learn by heart and never predict.
func TestLearningByHeartDoesNotReachAGoal(t *testing.T) {
	const examples, size = 500, 256
	rng := rand.New(rand.NewPCG(1, 1))
	inputs, labels := make([]float32, examples*size), make([]int32, examples)
	for i := range inputs {
		inputs[i], labels[i/size] = float32(rng.NormFloat64()), rng.Int32N(2)
	}
	task := offline.StaticTask(must(static.Text{Path: "task.toml", TOML: "concepts = ['a']\nlabel = 'a'\nvalues = [0, 1]"}.Circuit(t.Context())))
	data, s := must(offline.Read(save(t.TempDir(), npy.New("inputs", inputs, examples, 1, size), npy.New("labels", labels)), task, nil)), offline.DefaultSettings()
	s.Until, s.Steps = 0.85, 30_000
	trainer := must(offline.NewTrainer(t.Context(), task, data, nil, s, nil))
	if score := trained(t, trainer, data); score.LabelAccuracy < s.Until || trainer.Steps < 29_000 {
		t.Errorf("it stopped after %d frames, with %v of its own labels", trainer.Steps, score.LabelAccuracy)
	}
}

// Parity treats 0 and 2 alike, and 1 and 3, so only labelled frames of each can part them.
func TestRepairPartsSymbolsThatTheTaskTreatsAlike(t *testing.T) {
	task := offline.StaticTask(must(static.Text{Path: "task.toml", TOML: "concepts = ['a', 'b']\nlabel = '(a + b) % 2'\nvalues = [0, 1, 2, 3]"}.Circuit(t.Context())))
	var pairs, labels []int32
	for pair := range int32(16) {
		pairs, labels = append(pairs, pair/4, pair%4), append(labels, (pair/4+pair%4)%2)
	}
	data := must(offline.Read(save(t.TempDir(), append(sums(pairs...), npy.New("labels", slices.Repeat(labels, 40)))...), task, nil))
	for seed, budget := range []int{20, 20, 20, 2} {
		trainer := newTrainer(t, task, data, uint64(seed))
		before := trained(t, trainer, data).Diagnosis
		trainer, repair, err := trainer.Repair(t.Context(), data, nil, diagnose.RepairOptions{Budget: budget}, nil)
		after, enough := trained(t, must(trainer, err), data).Diagnosis, budget > 2
		if before.Verdict != rscheck.Shortcut || repair.Complete() != enough || enough && after.Verdict != rscheck.Grounded {
			t.Errorf("seed %d: %d labels take %s to %s, with %v unsure", seed, len(repair.Labels), before.Verdict, after.Verdict, repair.Unsure)
		}
	}
}

type worldCallback struct{}

func (worldCallback) AfterRound(*agents.Trainer, agents.Progress) error { return nil }

type stopper struct{ worldCallback }

func (stopper) AfterDataRound(g *agents.Grounder, _ agents.Progress) error {
	if g.Steps > 5000 {
		return agents.ErrStop
	}
	return nil
}

func init() {
	agents.RegisterCallback("world-only", func(agents.Settings) agents.Callback { return worldCallback{} })
	agents.RegisterCallback("stopper", func(agents.Settings) agents.Callback { return stopper{} })
}

func TestACallbackEndsTrainingOnData(t *testing.T) {
	task, s := staticTask(halfValues), offline.DefaultSettings()
	data := must(offline.Read(save(t.TempDir(), half()...), task, nil))
	s.Callbacks = []string{"stopper"}
	trainer := must(offline.NewTrainer(t.Context(), task, data, nil, s, nil))
	trained(t, trainer, data)
	// A round is 32 steps of two shards of 64 frames.
	if trainer.Steps != 2*4096 {
		t.Errorf("it stopped after %d frames", trainer.Steps)
	}
	s.Callbacks = []string{"world-only"}
	if err := offline.Check(task, data, s, nil); err == nil || !strings.Contains(err.Error(), "AfterDataRound") {
		t.Errorf("a callback that needs a world gives %v", err)
	}
}

// A key that is held looks unlike one that is picked up, and no reward checks how it is read.
func TestAShortcutOfContextInDataIsRepaired(t *testing.T) {
	const key, door, empty, heldKey = 0, 1, 2, 3
	machine := must(must(tasks.Parse("F(key & F door)", ltlf.Default)).Machine([]string{"key", "door", "empty"}, automaton.Distance))
	var looks, symbols []int32
	var rewards []float32
	var ends []bool
	for episode := range 100 {
		own := slices.Concat([]int32{door, empty}[episode%3:], []int32{key}, slices.Repeat([]int32{heldKey}, 1+episode%4), []int32{empty, door}[episode%2:])
		q := 0
		for step, look := range own {
			symbol := int(look % heldKey)
			looks, symbols = append(looks, look), append(symbols, int32(symbol))
			rewards, ends = append(rewards, float32(machine.Reward(q, symbol))), append(ends, step == len(own)-1)
			q = machine.Step(q, symbol)
		}
	}
	task := offline.Task{Machines: []*automaton.Machine{machine}}
	path := save(t.TempDir(), npy.New("next_observations", framesOf(looks), len(looks), frameSize), npy.New("rewards", rewards), npy.New("terminals", ends), npy.New("symbols", symbols))
	data := must(offline.Read(path, task, nil))
	trainer := newTrainer(t, task, data, 0)
	before := trained(t, trainer, data).Diagnosis
	trainer, repair, err := trainer.Repair(t.Context(), data, nil, diagnose.RepairOptions{Budget: 20, Context: true}, nil)
	after := trained(t, must(trainer, err), data).Diagnosis
	if before.Kind != diagnose.Context || after.Verdict != rscheck.Grounded || !repair.Tuned || !repair.Complete() {
		t.Errorf("%d labels take %s %s to %s: tuned %v, complete %v", len(repair.Labels), before.Verdict, before.Kind, after.Verdict, repair.Tuned, repair.Complete())
	}
}
