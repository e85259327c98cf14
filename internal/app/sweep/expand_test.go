package sweep

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nrm/nrm/automaton"
)

func write(t testing.TB, path, text string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
		t.Fatal(err)
	}
	return path
}

func expand(t testing.TB, text string) *Sweep {
	t.Helper()
	s, err := Expand(write(t, filepath.Join(t.TempDir(), "grid.toml"), text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// dump gives each run's values of some keys.
func dump(s *Sweep, keys ...string) string {
	var runs []string
	for _, r := range s.Runs {
		values := []string{r.Case, r.Method}
		for _, key := range keys {
			values = append(values, r.Keys.Text(key))
		}
		runs = append(runs, strings.Join(strings.Fields(strings.Join(values, " ")), " "))
	}
	return strings.Join(runs, "; ")
}

func TestExpand(t *testing.T) {
	for _, c := range []struct{ text, keys, want string }{
		{`task = "office1"`, "task world agent", "office1 office nrm"},
		{"task = ['paper1', 'paper2']\nagent = ['lstm', 'nrm']", "task agent", "paper1 lstm; paper1 nrm; paper2 lstm; paper2 nrm"},
		{`task = [['paper1', 'paper2'], 'paper3']`, "task", "paper1 + paper2; paper3"},
		{"task = 'F a'\nsymbols = ['a', 'b']", "symbols", "a + b"},
		{"task = 'F a'\nsymbols = [['a', 'b'], ['a', 'c']]", "symbols", "a + b; a + c"},
		{"task = 'F a'\nsteps = [1e5, 100_000, 7]", "steps", "100000; 7"},
		{"task = 'F a'\nalgo = ['a2c']", "epochs minibatches", "1 1"},
		{"task = 'F a'\nseed = [3, 9223372036854775807]", "seed", "3; 9223372036854775807"},
		{"task = 'F a'\nseeds = 4\n[[method]]\nseed = 2", "seed", "2"},
		{`task = "(("`, "task", "(("},
		{`
			steps = 5
			[[method]]
			name = "plain"
			[[case]]
			name = "A"
			task = "paper1"
			[[method]]
			agent = "oracle"
			steps = 7
			[[case]]
			task = ["paper2", "office1"]
			steps = 6`, "task agent steps",
			"A plain paper1 nrm 5; A paper1 oracle 7; plain paper2 nrm 6; plain office1 nrm 6; paper2 oracle 7; office1 oracle 7"},
	} {
		if got := dump(expand(t, c.text), strings.Fields(c.keys)...); got != c.want {
			t.Errorf("%s\ngave %s\nwant %s", c.text, got, c.want)
		}
	}
}

func TestExpandRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"":                                   "gives some runs no task",
		"task = []":                          "grid.toml:1: task lists no choices",
		"task = [[]]":                        "empty list",
		"# note\n\ntasks = 'a'":              `grid.toml:3: unknown key "tasks": did you mean "task"?`,
		"[[case]]\ntask = 'a'\ntitle = 'x'":  `grid.toml:3: unknown key "title"`,
		"task = 'a'\n[settings]\ngamma = 1":  "grid.toml:2: keys go at the top",
		"[case]\ntask = 'a'":                 "grid.toml:1: keys go at the top",
		"[[case]]\n[[case.method]]":          "grid.toml:2: keys go at the top",
		"case = [{task = 'a'}]":              "grid.toml:1: keys go at the top",
		"task.name = 'a'":                    "task must be text",
		"task = 'a'\ngamma = nan":            "grid.toml:2: gamma must be finite",
		"task = 'F a'\ngamma = [0.5, 2]":     "gamma must be from 0 to 1, not 2",
		"task = 'a'\nagent = 'orcale'":       `did you mean "oracle"?`,
		"task = 'a'\nobs = 'pixel'":          `did you mean "pixels"?`,
		"task = 'a'\nseeds = [1, 2]":         "write seed = [1, 2, 3]",
		"task = 'a'\nseeds = 0":              "grid.toml:2: seeds is how many",
		"task = 'a'\nseeds = 2\nseed = 1":    "grid.toml:3: give seeds (how many) or seed (which)",
		"task = 'a'\ntask = 'b'":             "already defined",
		"task = paper1":                      "grid.toml:1:8",
		"title = 3\ntask = 'a'":              "title must be text",
		"task = 'a'\nseeds = 100001":         automaton.ErrLimit.Error(),
		"task = ['a','b']\nseeds = 9e18":     automaton.ErrLimit.Error(),
		"task = 'a'\nsteps = 1979-05-27":     "steps must be a whole number",
		"task = 'a'\nagent = [['nrm', 'x']]": "agent must be text",
	} {
		if _, err := Expand(write(t, filepath.Join(t.TempDir(), "grid.toml"), text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}

func TestARunIsWhatItIsAndNotWhereItIs(t *testing.T) {
	seeds := func(s *Sweep) map[string]string {
		all := map[string]string{}
		for _, r := range s.Runs {
			all[r.Name] = r.Keys.Text("seed")
		}
		return all
	}
	small := expand(t, "task = ['paper1', 'paper2']\nseeds = 2\nsteps = 1000")
	// The same runs among others, in another order, with defaults spelled out.
	large := expand(t, `seeds = 3
		steps = 1e3
		world = "wilds"
		reward = "progress"
		[[case]]
		name = "some"
		obs = ["coords", "pixels"]
		task = ["paper3", "paper2", ["paper1"]]`)
	all, distinct := seeds(large), map[string]bool{}
	for name, seed := range seeds(small) {
		if all[name] != seed {
			t.Errorf("%s has seed %s, and %q in a larger sweep", name, seed, all[name])
		}
	}
	for _, seed := range all {
		distinct[seed] = true
	}
	if len(distinct) != 18 {
		t.Errorf("18 runs have %d seeds", len(distinct))
	}
	longer := expand(t, "task = ['paper1', 'paper2']\nseeds = 2\nsteps = 2000")
	if dump(longer, "seed") != dump(small, "seed") || longer.Runs[0].Name == small.Runs[0].Name {
		t.Error("another cap must give other runs of the same seeds")
	}
	// Names are how a later nrm finds the runs of this one, so they must never change.
	if got := small.Runs[0].Name + " " + small.Runs[0].Keys.Text("seed"); got != "paper1-nrm-r1-38e65960e190 2532460030" {
		t.Errorf("the first run is %s", got)
	}
}

func TestFilesAreFoundBesideTheSweepFile(t *testing.T) {
	dir := t.TempDir()
	path := write(t, filepath.Join(dir, "grid.toml"), "task = [['goal.ltlf', 'paper1']]\nworld = 'paper'")
	write(t, filepath.Join(dir, "paper"), "not the world")
	write(t, filepath.Join(dir, "paper1"), "not the task")
	var runs []Run
	for _, formula := range []string{"F gem\n", "F gem\r\n", "F door\n"} {
		write(t, filepath.Join(dir, "goal.ltlf"), formula)
		s, err := Expand(path)
		if err != nil {
			t.Fatal(err)
		}
		runs = append(runs, s.Runs[0])
	}
	if runs[0].Name != runs[1].Name || runs[0].Name == runs[2].Name {
		t.Errorf("a run must change with its task's text alone: %s, %s, %s", runs[0].Name, runs[1].Name, runs[2].Name)
	}
	keys, _ := locate(runs[0].Keys, dir)
	if !slices.Equal(keys.Words("task"), []string{filepath.Join(dir, "goal.ltlf"), "paper1"}) || keys.Text("world") != "paper" {
		t.Errorf("located %s", keys.Essence())
	}
}

func TestALineOfAFileIsFoundBesideTheSweepFile(t *testing.T) {
	dir := t.TempDir()
	path := write(t, filepath.Join(dir, "grid.toml"), "task = 'goals.ltlf:2'")
	var names []string
	for _, formulas := range []string{"F gem\nF door\n", "F gem\nF pickaxe\n"} {
		write(t, filepath.Join(dir, "goals.ltlf"), formulas)
		s, err := Expand(path)
		if err != nil {
			t.Fatal(err)
		}
		if keys, _ := locate(s.Runs[0].Keys, dir); !slices.Equal(keys.Words("task"), []string{filepath.Join(dir, "goals.ltlf:2")}) {
			t.Errorf("located %s", keys.Essence())
		}
		names = append(names, s.Runs[0].Name)
	}
	if names[0] == names[1] {
		t.Errorf("the run is still %s after its line changed", names[0])
	}
}

func TestShardsPartitionTheRuns(t *testing.T) {
	s := expand(t, "task = 'paper1'\nobs = ['pixels', 'coords']\nseeds = 11")
	for _, count := range []int{1, 2, 5, 30} {
		for first := range 2 {
			times := map[string]int{}
			for i := first; i < first+count; i++ {
				shard, err := ParseShard(fmt.Sprintf("%d/%d", i, count))
				part := shard.Select(s.Runs)
				if err != nil || len(part) < 22/count || len(part) > 22/count+1 {
					t.Errorf("shard %d/%d has %d runs (%v)", i, count, len(part), err)
				}
				for _, r := range part {
					times[r.Name]++
				}
			}
			if slices.ContainsFunc(s.Runs, func(r Run) bool { return times[r.Name] != 1 }) {
				t.Errorf("%d shards counted from %d give %v", count, first, times)
			}
		}
	}
	for _, text := range []string{"", "1", "3/2", "-1/2", "0/0", "a/b", "1/2/3"} {
		if _, err := ParseShard(text); err == nil {
			t.Errorf("%q was taken for a shard", text)
		}
	}
}

func FuzzExpand(f *testing.F) {
	f.Add("title = 't'\ntask = [['paper1', 'F a'], 'paper2']\nseeds = 2\n[[case]]\nsteps = 1e3\n[[method]]\nname = 'm'\nagent = ['nrm']")
	f.Add("[[case]]\n\"task\".a = 1\n[case.b]\ncase = 1")
	path := filepath.Join(f.TempDir(), "grid.toml")
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = ReadSettings(write(t, path, text))
		if s, err := Expand(path); err == nil && (len(s.Runs) == 0 || !filepath.IsLocal(s.Runs[0].Name)) {
			t.Errorf("expanded to %v", s.Runs)
		}
	})
}

func BenchmarkExpand(b *testing.B) {
	for _, seeds := range []int{5, 500} {
		b.Run(fmt.Sprint(48*seeds, " runs"), func(b *testing.B) {
			for b.Loop() {
				expand(b, fmt.Sprint("task = ['paper1', 'paper2', 'paper3', 'paper4']\nhidden = [8, 16, 32, 64]\nagent = ['nrm', 'oracle', 'lstm']\nseeds = ", seeds))
			}
		})
	}
}
