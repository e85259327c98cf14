package exec

import (
	"bytes"
	"errors"
	"os"
	osexec "os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	. "github.com/nrm/nrm/envs"
	. "github.com/nrm/nrm/envs/internal/envtest"

	"github.com/nrm/nrm/internal/pytest"
)

const courierTask = "F(parcel & F house) & G !dog"

func adapter(t testing.TB, args string) Program {
	return Program{Command: `"` + pytest.Python(t) + `" -B ../../python/nrm_gym.py ` + args}
}

// programStory tells the story of a program on the task F a, less the program's own name.
func programStory(t *testing.T, p Program) (told string) {
	if env, err := p.Connect(t.Context()); err != nil {
		told = err.Error()
	} else {
		told = Story(Must(env.Source(Machines("F a", []string{"a", "empty"}), Pixels)))
	}
	return strings.Replace(told, strconv.Quote(Prefix+p.Command), "", 1)
}

func sample(kwargs string) string {
	return `testdata/samples.py:Sample --kwargs "{` + strings.ReplaceAll(kwargs, `'`, `\"`) + `}"`
}

// The example pays its rewards by hand, so it is an oracle for those that we compute from its symbols.
func TestCourierPaysTheSameBothWays(t *testing.T) {
	t.Parallel()
	machines := Machines(courierTask, []string{"parcel", "house", "dog", "empty"})
	var reports []Report
	for _, class := range []string{"Courier", "PaidCourier"} {
		env := Must(adapter(t, "../../examples/gymnasium/courier.py:"+class).Connect(t.Context()))
		r := Must(Check(t.Context(), env, machines, 1500))
		if r.Violation != "" || r.Warnings != nil || r.Spec.Size() != 20*20*3 || r.Spec.Patch != 4 || r.Spec.Horizon != 30 || r.Successes == 0 || !slices.Equal(r.Rewards, []float64{-150, -100, 0, 50}) {
			t.Errorf("%s: %+v", class, r)
		}
		reports = append(reports, r)
	}
	if a, b := reports[0], reports[1]; a.Steps != b.Steps || a.Episodes != b.Episodes || a.Successes != b.Successes {
		t.Errorf("from symbols %+v\nfrom rewards %+v", a, b)
	}
}

func floats(values ...float32) []byte {
	obs := make([]byte, 4*len(values))
	PutFloats(obs, values...)
	return obs
}

func TestAdapterObservations(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		args, shows string
		want        []byte
	}{
		{sample("") + " --bytes", "a vector of length 6", []byte{0, 255, 0, 64, 255, 191}},
		{sample("'point': 'planes'") + " --bytes", "1×5×3, in patches of 1", []byte{255, 0, 0, 255, 0, 51, 255, 0, 102, 255, 0, 153, 255, 0, 204}},
		{sample("'point': 'grey'") + " --key image --shrink 2", "2×2×1, in patches of 2", []byte{0, 2, 8, 10}},
		{sample("") + " --render", "1×2×3, in patches of 1", bytes.Repeat([]byte{9}, 6)},
		{"FrozenLake-v1", "a vector of length 16", append([]byte{255}, make([]byte, 15)...)},
		{sample(""), "a float vector of length 6", floats(0, 1, 0, -1, 99, 1)},
		{sample("'point': 'planes'"), "1×5×3 floats, in patches of 1", floats(1, 0, 0, 1, 0, 0.2, 1, 0, 0.4)},
		{sample("'point': 'wide'"), "a float vector of length 1", floats(1 << 24)},
		{sample("'point': 'stack'"), "1×2×6, in patches of 1", []byte{0, 1, 2, 6, 7, 8, 3, 4, 5, 9, 10, 11}},
		{sample("'point': 'stack'") + " --axes tchw", "2×3×2, in patches of 1", []byte{0, 6, 1, 7, 2, 8, 3, 9, 4, 10, 5, 11}},
		// The text's first value is worked out with b2sum: the digests of go, on and "go on" begin with 56, 3d, 3a.
		{sample("'point': 'grey'"), "4×4×1, in patches of 4, and a float vector of length 32", append([]byte{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}, floats(205.0/128)...)},
	} {
		source := Must(Must(adapter(t, c.args).Connect(t.Context())).Source(Machines("F a", []string{"a", "empty"}), Pixels))
		batch, _, _ := source.Open(1)
		obs := make([]byte, source.Spec().Size())
		err := errors.Join(batch.Reset([]Start{{Obs: obs}}), batch.Step([]Move{{Action: 1}}), batch.Close())
		if shows := source.Spec().DescribeObservations(); err != nil || shows != c.shows || !bytes.HasPrefix(obs, c.want) {
			t.Errorf("%s: got %s, %v, %v", c.args, shows, obs, err)
		}
	}
}

// The sample pays the sum of its action's values, times 1, 10 and 100 in turn.
func TestAdapterActions(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		actions, takes string
		control        []float32
		want           float64
	}{
		{"box", "3 continuous", []float32{0.5, -1, 1}, 7.5 - 10 + 700},
		{"several", "3×4", []float32{2, 3}, 1 + 30},
		{"switches", "2×2", []float32{0, 1}, 10},
	} {
		source := Must(Must(adapter(t, sample("'actions': '"+c.actions+"'")).Connect(t.Context())).Source(Machines("F a", []string{"a", "empty"}), Pixels))
		batch, _, _ := source.Open(1)
		moves := []Move{{Control: c.control}}
		err := errors.Join(batch.Reset([]Start{{}}), batch.Step(moves), batch.Close())
		if takes := source.Spec().DescribeActions(); err != nil || takes != c.takes || moves[0].Reward != c.want {
			t.Errorf("%s: takes %s, paid %v, %v", c.actions, takes, moves[0].Reward, err)
		}
	}
}

func TestHorizonOverridesAnInnerTimeLimit(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]string{"": "[0 0] truncated", " --horizon 4": "[0 0 0 0] truncated"} {
		if got := programStory(t, adapter(t, "testdata/samples.py:limited"+args)); got != want {
			t.Errorf("%q: %s", args, got)
		}
	}
}

func TestAwkwardEnvironmentsPassTheCheck(t *testing.T) {
	t.Parallel()
	for class, want := range map[string]string{
		"WideBounds": "a float vector of length 1", "EndlessIntegers": "a float vector of length 1", "LargeFloats": "a float vector of length 1",
		"Planes": "20×20×8, in patches of 10", "Stack": "20×20×6, in patches of 10", "Mission": "a float vector of length 37",
		"TwoLevers": "a vector of length 5", "Boots": "a float vector of length 8",
	} {
		r := Must(Check(t.Context(), Must(adapter(t, "testdata/environments.py:"+class).Connect(t.Context())), nil, 300))
		if r.Violation != "" || r.Warnings != nil || !r.Deterministic || r.Spec.DescribeObservations() != want {
			t.Errorf("%s shows %s: %+v", class, r.Spec.DescribeObservations(), r)
		}
	}
}

func TestAdapterListsSymbolsHoweverTheyAreWritten(t *testing.T) {
	t.Parallel()
	for _, written := range []string{"'ant, bee, cat, dog'", "['dog', 'bee', 'ant', 'cat']"} { // the sample makes a set of a list
		if got := Must(adapter(t, sample("'symbols': "+written)).Connect(t.Context())).Symbols(); strings.Join(got, " ") != "ant bee cat dog empty" {
			t.Errorf("%s: got %q", written, got)
		}
	}
	if got := Must(adapter(t, sample("'symbols': 'ant'")+` --symbols ""`).Connect(t.Context())).Symbols(); got != nil {
		t.Errorf("asked for none, got %q", got)
	}
}

func TestAdapterLoadsAFileOfAnyNameAndWarnsOfClipping(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"json.py", "my.env.py"} {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, Must(os.ReadFile("testdata/samples.py")), 0o600); err != nil {
			t.Fatal(err)
		}
		var said strings.Builder
		program := adapter(t, `"`+path+`:Sample" --bytes`)
		program.Stderr = &said
		if story := programStory(t, program); strings.Count(said.String(), "is clipped") != 1 {
			t.Errorf("%s: got %s, and it said %q", name, story, &said)
		}
	}
}

func TestAdapterErrors(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]string{
		sample("'fault': 'raise'"):                    "ValueError: no such move",
		sample("'fault': 'exit'"):                     "it ended (exit status 3)",
		sample("'fault': 'reward'"):                   "the reward is nan",
		sample("'fault': 'nan', 'point': 'planes'"):   "an observation holds a NaN",
		sample("'fault': 'shape', 'point': 'planes'"): "wrong shape: an observation has (3, 2, 5), and its space has (3, 1, 5)",
		sample("") + " --symbols a":                   `info has no "symbol"`,
		sample("'fault': 'number'") + " --symbols a":  `info["symbol"] is 3: give a name, a list of the names that hold, or None`,
		sample("'fault': 'gym'"):                      "step must return (observation, reward, terminated, truncated, info)",
		sample("'point': 'huge'"):                     "an integer past 16777216",
		sample("'point': 'stray'"):                    "an observation is 5, which is not in its space",
		sample("'point': 'grey'") + " --axes chw":     "has 3 axes",
		sample("") + " --kwargs size=5":               "is not a JSON object",
		sample("") + " --key c":                       "--key c: the observation is no Dict with that entry",
		sample("") + " --shrink -1":                   "--shrink: invalid positive value",
		"testdata/samples.py:Simple":                  "has no class or function Simple",
		"testdata/samples.py:forgetful":               "gave a NoneType",
		"absent.py:Env":                               "no file absent.py",
	} {
		if got := programStory(t, adapter(t, args)); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", args, got, want)
		}
	}
}

func BenchmarkGymnasium(b *testing.B) {
	env := Must(adapter(b, "../../examples/gymnasium/courier.py:Courier").Connect(b.Context()))
	Benchmark(b, Must(env.Source(Machines(courierTask, env.Symbols()), Pixels)), 32, true)
}

func TestControlExamplesTellTheirRegions(t *testing.T) {
	t.Parallel()
	for class, c := range map[string]struct{ task, symbols string }{
		"Pendulum":    {"F(fast & F(upright & slow))", "fast slow upright fast+upright slow+upright empty"},
		"MountainCar": {"F(left & F summit)", "left summit empty"},
	} {
		env := Must(adapter(t, "../../examples/gymnasium/swing.py:"+class).Connect(t.Context()))
		r := Must(Check(t.Context(), env, Machines(c.task, env.Symbols()), 1000))
		if symbols := strings.Join(env.Symbols(), " "); symbols != c.symbols || r.Violation != "" || r.Warnings != nil || !r.Deterministic || r.Successes == 0 {
			t.Errorf("%s tells %s: %+v", class, symbols, r)
		}
	}
}

// The example draws with another Taxi than the one that moves, so its frames are held to that one's own.
func TestTaxiShowsWhatGymnasiumRenders(t *testing.T) {
	t.Parallel()
	script := osexec.Command(pytest.Python(t), "-B", "testdata/taxi_frames.py")
	script.Env = append(os.Environ(), "PYTHONPATH=../../examples/gymnasium")
	if said, err := script.CombinedOutput(); bytes.Contains(said, []byte("pygame is not installed")) && os.Getenv("CI") == "" {
		t.Skip("needs pygame")
	} else if err != nil {
		t.Errorf("%v: %s", err, said)
	}
}
