package agents

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/ltlf"
	"github.com/nrm/nrm/rscheck"
)

// guessedHall has nine cells. Its detector gives the atom that sees puts in each cell, and each of its outputs is wrong one time in ten.
type guessedHall struct {
	sees map[int]string
	cell int
	rng  *rand.Rand
}

// No task here names the mat.
var hallAtoms = map[int]string{0: "key", 6: "mat", 8: "door"}

func (h *guessedHall) Reset(_ int, seed uint64, obs []byte) error {
	h.rng = rand.New(rand.NewPCG(seed, 0))
	h.cell = 3 + h.rng.IntN(3)
	h.look(obs)
	return nil
}

func (h *guessedHall) look(obs []byte) {
	clear(obs)
	obs[h.cell] = 255
}

func (h *guessedHall) Step(action int, obs []byte) (envs.Result, error) {
	h.cell = min(max(h.cell+2*action-1, 0), 8)
	h.look(obs)
	result := envs.Result{Symbol: hallAtoms[h.cell]}
	if h.sees == nil {
		return result, nil
	}
	result.Detected = map[string]float64{}
	for _, atom := range []string{"key", "mat", "door"} {
		if (h.sees[h.cell] == atom) == (h.rng.IntN(10) > 0) {
			result.Detected[atom] = 1
		}
	}
	return result, nil
}

func guessedWorld(sees map[int]string) world {
	spec := envs.Spec{Height: 1, Width: 1, Channels: 9, Actions: 2, Horizon: 30}
	env := orPanic(envs.NewCustom("hall", spec, []string{"key", "mat", "door"}, func() (envs.Env, error) { return &guessedHall{sees: sees}, nil }))
	machines := []*automaton.Machine{orPanic(ltlf.Machine(orPanic(ltlf.Parse("F(key & F door)", ltlf.Default)), env.Symbols(), ""))}
	return world{orPanic(env.Source(machines, envs.Pixels)), machines}
}

func trainOnGuesses(t *testing.T, w world, steps int) *Trainer {
	s := DefaultSettings("", "")
	s.Envs, s.Steps, s.EvalEvery = 16, steps, -1
	trainer := w.trainer(s)
	t.Cleanup(func() { _ = trainer.Close() })
	orPanic(trainer.Train(t.Context(), nil))
	return trainer
}

func weakAtoms(atoms []rscheck.AtomScore) (names []string) {
	for _, atom := range atoms {
		if atom.BelowFloor() {
			names = append(names, atom.Name)
		}
	}
	return names
}

func TestADetectorTeachesAndTheRewardsCorrectIt(t *testing.T) {
	if testing.Short() {
		t.Skip("trains to the end")
	}
	for name, c := range map[string]struct {
		sees map[int]string
		// grounded lists the atoms that must be, and called what the detector must be said to call the key.
		grounded []string
		called   string
	}{
		"noisy":   {hallAtoms, []string{"key", "door", "mat"}, ""},
		"swapped": {map[int]string{0: "door", 6: "mat", 8: "key"}, []string{"key", "door", "mat"}, "door"},
		"biased":  {map[int]string{0: "key", 1: "key", 7: "door", 8: "door"}, []string{"key", "door"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := guessedWorld(c.sees)
			a := copyOf(trainOnGuesses(t, w, 20_000).Agent())
			d := orPanic(a.Diagnose(t.Context(), w.source, DiagnoseOptions{Frames: 20}))
			if slices.ContainsFunc(weakAtoms(d.Atoms), func(atom string) bool { return slices.Contains(c.grounded, atom) }) {
				t.Errorf("the grounder has %v", d.Atoms)
			}
			check := orPanic(a.CheckDetector(t.Context()))
			key, mat := check.Atoms[0], check.Atoms[1]
			if key.Called != c.called || (key.Found > 0.8) != (c.called == "") || mat.Paid != 0 || len(check.Unshown) == 0 {
				t.Errorf("the rewards show %+v", check)
			}
			if recall := d.Detector[0].Recall; (recall > 0.8) != (c.called == "") || recall > 0.97 {
				t.Errorf("the detector has %v", d.Detector)
			}
		})
	}
}

func TestWithNoDetectorAnAtomThatTheTaskIgnoresIsNotLearned(t *testing.T) {
	w := guessedWorld(nil)
	a := trainOnGuesses(t, w, 20_000).Agent()
	d := orPanic(a.Diagnose(t.Context(), w.source, DiagnoseOptions{Frames: 20}))
	if !slices.Contains(weakAtoms(d.Atoms), "mat") || d.Detector != nil || orPanic(a.CheckDetector(t.Context())) != nil {
		t.Errorf("got %v and %v", d.Atoms, d.Detector)
	}
}

func TestARunWithADetectorResumesExactly(t *testing.T) {
	w := guessedWorld(hallAtoms)
	whole := trainOnGuesses(t, w, 2000)
	resumed := orPanic(Resume(t.Context(), bytes.NewReader(saved(whole.Save)), w.source))
	defer func() { _ = resumed.Close() }()
	for _, trainer := range []*Trainer{whole, resumed} {
		orPanic(trainer.Round(t.Context(), 8))
	}
	if !bytes.Equal(saved(whole.Save), saved(resumed.Save)) {
		t.Error("the checkpoints differ")
	}
}
