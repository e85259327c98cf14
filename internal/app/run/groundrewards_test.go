package run

import (
	"bytes"
	"encoding/json"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/npy"
)

// logged is one step of F(key & F door). A frame is one number: the symbol's place, and a fraction that no other frame has.
type logged struct {
	before, after, reward float32
	terminal, timeout     bool
	symbol                int32
}

func keyThenDoor() (steps []logged) {
	const horizon, empty = 8, 2
	rng := rand.New(rand.NewPCG(1, 1))
	for range 100 {
		before, state := empty+rng.Float32()/4, int32(0)
		for step := 0; step < horizon && state < 2; step++ {
			s := logged{before: before, symbol: min(rng.Int32N(5), empty)}
			s.after = float32(s.symbol) + rng.Float32()/4
			if s.symbol == state {
				s.reward = 50
				state++
			}
			s.terminal, s.timeout = state == 2, state < 2 && step == horizon-1
			steps, before = append(steps, s), s.after
		}
	}
	return steps
}

// logFile is the arrays of a file, before they have their names.
type logFile map[string]*npy.Array

func arrayOf[T float32 | bool | int32](steps []logged, value func(logged) T, shape ...int) *npy.Array {
	var values []T
	for _, s := range steps {
		values = append(values, value(s))
	}
	return npy.New("", values, append([]int{len(values)}, shape...)...)
}

func fileOf(steps []logged, without ...string) logFile {
	file := logFile{
		"observations":      arrayOf(steps, func(s logged) float32 { return s.before }, 1),
		"next_observations": arrayOf(steps, func(s logged) float32 { return s.after }, 1),
		"rewards":           arrayOf(steps, func(s logged) float32 { return s.reward }),
		"terminals":         arrayOf(steps, func(s logged) bool { return s.terminal }),
		"timeouts":          arrayOf(steps, func(s logged) bool { return s.timeout }),
		"symbols":           arrayOf(steps, func(s logged) int32 { return s.symbol }),
	}
	for _, name := range without {
		delete(file, name)
	}
	return file
}

func edited(steps []logged, edit func(row int, s *logged)) []logged {
	steps = slices.Clone(steps)
	for row := range steps {
		edit(row, &steps[row])
	}
	return steps
}

func paidAtGoal(steps []logged, reward float32) []logged {
	return edited(steps, func(_ int, s *logged) {
		s.reward = 0
		if s.terminal {
			s.reward = reward
		}
	})
}

func (f logFile) prepare(t *testing.T, keys string) (*Run, error) {
	var arrays []*npy.Array
	for _, name := range slices.Sorted(maps.Keys(f)) {
		f[name].Name = name
		arrays = append(arrays, f[name])
	}
	var contents bytes.Buffer
	path := filepath.Join(t.TempDir(), "log.npz")
	check(t, npy.WriteAll(&contents, arrays...))
	check(t, os.WriteFile(path, contents.Bytes(), 0o666))
	all := Keys{"task": []byte(`"F(key & F door)"`), "data": must(json.Marshal(path))}
	check(t, json.Unmarshal([]byte("{"+keys+"}"), &all))
	return PrepareGround(t.Context(), must(all.Request()))
}

func TestGroundFitsTheFormOfTheRewards(t *testing.T) {
	const carried = `"symbols": ["key", "door+key", "empty"]`
	steps := keyThenDoor()
	for name, c := range map[string]struct {
		file         logFile
		keys         string
		want, better automaton.Reward
	}{
		"subgoals":                 {fileOf(steps), "", automaton.Progress, ""},
		"1 at the goal":            {fileOf(paidAtGoal(steps, 1)), "", automaton.Sparse, ""},
		"as much as the key":       {fileOf(paidAtGoal(steps, 50)), "", automaton.Sparse, ""},
		"as much as a set would":   {fileOf(paidAtGoal(steps, 100), "symbols"), carried, automaton.Sparse, ""},
		"subgoals with a set":      {fileOf(steps, "symbols"), carried, automaton.Progress, ""},
		"a named form is kept":     {fileOf(paidAtGoal(steps, 1), "symbols"), `"reward": "distance"`, automaton.Distance, automaton.Sparse},
		"one array for both ends":  {fileOf(edited(paidAtGoal(steps, 1), func(_ int, s *logged) { s.timeout = s.timeout || s.terminal }), "terminals"), "", automaton.Sparse, ""},
		"frames that were redrawn": {fileOf(edited(steps, func(_ int, s *logged) { s.before += 10 })), "", automaton.Progress, ""},
	} {
		r, err := c.file.prepare(t, c.keys)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if r.Reward != c.want || r.Ground.FitsBetter != c.better {
			t.Errorf("%s: the reward is %s, and %q fits better", name, r.Reward, r.Ground.FitsBetter)
		}
	}
}

func TestGroundNamesWhatIsWrongWithAFile(t *testing.T) {
	steps := keyThenDoor()
	autoreset := func(steps []logged) []logged {
		return edited(steps, func(row int, s *logged) { s.after = steps[min(row+1, len(steps)-1)].before })[:len(steps)-1]
	}
	untimed := func(steps []logged) []logged {
		return slices.DeleteFunc(slices.Clone(steps), func(s logged) bool { return s.timeout })
	}
	shuffled := paidAtGoal(steps, 1)
	rand.New(rand.NewPCG(2, 2)).Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	for name, c := range map[string]struct {
		file logFile
		want string
	}{
		"no reward":         {fileOf(paidAtGoal(steps, 0)), "every reward is 0"},
		"only a step cost":  {fileOf(edited(steps, func(_ int, s *logged) { s.reward = -1 }), "symbols"), "teach no symbol"},
		"swapped symbols":   {fileOf(edited(steps, func(_ int, s *logged) { s.symbol = []int32{1, 0, 2}[s.symbol] })), "true symbols contradict rewards"},
		"one wrong reward":  {fileOf(edited(steps, func(row int, s *logged) { s.reward += float32(7 * max(1-row, 0)) })), "rewards, row 0"},
		"qlearning":         {fileOf(untimed(autoreset(steps)), "timeouts", "symbols"), "qlearning_dataset"},
		"qlearning, sparse": {fileOf(untimed(autoreset(paidAtGoal(steps, 100))), "timeouts", "symbols"), "qlearning_dataset"},
		"reset frames":      {fileOf(autoreset(steps)), "resets itself"},
		"missing ends":      {fileOf(paidAtGoal(steps, 1), "timeouts", "symbols"), "ends are missing"},
		"a replay buffer":   {fileOf(shuffled, "symbols"), "out of order"},
		"no last frames":    {fileOf(steps, "next_observations"), "as in Minari"},
	} {
		if _, err := c.file.prepare(t, ""); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %s", name, err, c.want)
		}
	}
}

func TestGroundReadsMinarisNames(t *testing.T) {
	steps := keyThenDoor()
	var frames []float32
	for row, s := range steps {
		if row == 0 || steps[row-1].terminal || steps[row-1].timeout {
			frames = append(frames, s.before)
		}
		frames = append(frames, s.after)
	}
	plain := fileOf(steps)
	want, _ := must(plain.prepare(t, "")).DataInUse()
	renamed, joined := fileOf(steps, "terminals", "timeouts"), fileOf(steps, "terminals", "timeouts", "next_observations")
	joined["observations"] = npy.New("", frames, len(frames), 1)
	for _, file := range []logFile{renamed, joined} {
		file["terminations"], file["truncations"] = plain["terminals"], plain["timeouts"]
		if got, _ := must(file.prepare(t, "")).DataInUse(); got.Examples() != want.Examples() || got.Frames() != want.Frames() {
			t.Errorf("it has %d episodes of %d frames", got.Examples(), got.Frames())
		}
	}
}
