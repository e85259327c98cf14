package diagnose

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/ltlf"
	"github.com/nrm/nrm/rscheck"
	"github.com/nrm/nrm/tasks"
)

var symbols = []string{"pickaxe", "lava", "door", "gem", "empty"}

func orPanic[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func machinesOf(task string) []*automaton.Machine {
	return []*automaton.Machine{orPanic(orPanic(tasks.Parse(task, ltlf.Default)).Machine(symbols, ""))}
}

func mapsOf(task string) *rscheck.Maps {
	return orPanic(rscheck.Solve(context.Background(), rscheck.Problem{Machines: machinesOf(task)}))
}

func sure(symbol int) []float64 {
	probabilities := make([]float64, len(symbols))
	probabilities[symbol] = 1
	return probabilities
}

// This grounder reads pickaxes as gems, and gems as pickaxes, and was shown no lava.
func Example() {
	readings := Readings{{sure(3)}, nil, {sure(2)}, {sure(0)}, {sure(4)}}
	d, err := Diagnose(context.Background(), &grounding.Model{}, Evidence{Own: readings, Maps: mapsOf("figure13")})
	fmt.Println(d.Verdict, d.Kind, symbols[d.Unmet[0]], err)
	// Output: shortcut map lava <nil>
}

// The grounder reads half of the doors as empty, which no map describes.
func TestAShortcutOfContextFitsEveryGroupOfEpisodes(t *testing.T) {
	const task, lava, door, empty = "F door & G !lava", 1, 2, 4
	m := machinesOf(task)[0]
	episodes := func(n int, random bool, truth, read []int) []Episode {
		e, q := Episode{Random: random, True: truth, Read: read}, 0
		for _, symbol := range truth {
			var signal automaton.Signal
			signal, q = m.Signal(q, symbol)
			e.Signals, e.Success = append(e.Signals, signal), m.Accepting(q)
		}
		return slices.Repeat([]Episode{e}, n)
	}
	successes, idle := episodes(100, false, []int{empty, door}, []int{empty, door}), episodes(100, true, []int{empty}, []int{empty})
	falls := func(right, wrong int) []Episode {
		return slices.Concat(episodes(right, true, []int{lava}, []int{lava}), episodes(wrong, true, []int{lava}, []int{empty}))
	}
	for want, all := range map[string][]Episode{
		"shortcut context":             slices.Concat(successes, idle, falls(19, 1)),
		"unlearned, by a small group":  slices.Concat(successes, idle, falls(2, 1)),
		"unlearned, with nothing paid": idle,
	} {
		readings := Readings{{sure(0)}, {sure(lava)}, {sure(door), sure(empty)}, {sure(3)}, {sure(empty)}}
		d := orPanic(judge(t.Context(), mapsOf(task), []*automaton.Probabilistic{m.Probabilistic()}, readings, func() ([]Episode, error) { return all, nil }))
		if got := strings.TrimSpace(d.Verdict + " " + d.Kind); got != strings.Split(want, ",")[0] {
			t.Errorf("got %s from %+v, want %s", got, d.Groups, want)
		}
	}
}

// Truthful answers must find whichever admitted map was learned.
func TestRepairFindsEveryAdmittedMap(t *testing.T) {
	for _, task := range []string{"figure13", "paper2", "paper6", "F pickaxe & F lava & F door & F gem"} {
		maps := mapsOf(task)
		for learned := range maps.All() {
			var readings [][]float64
			for frame := range 15 {
				readings = append(readings, sure(learned[frame%5]))
			}
			repair := orPanic(identify(t.Context(), maps, symbols, []int{0, 1, 2, 3, 4}, readings, nil, 20, func(frame int) (int, error) { return frame % 5, nil }))
			oneToOne := len(slices.Compact(slices.Sorted(slices.Values(learned)))) == 5
			if oneToOne != repair.Complete() || oneToOne && !slices.Equal(repair.from, learned) || !oneToOne && len(repair.Collapsed) == 0 {
				t.Errorf("%s, learned as %v: %+v", task, learned, repair)
			}
		}
	}
}

// This grounder reads doors and gems as half one and half the other, so neither output has a clear frame.
func TestRepairFindsSymbolsBetweenWhichAGrounderWavers(t *testing.T) {
	wavering := []float64{0, 0, 0.55, 0.45, 0}
	readings := [][]float64{sure(0), sure(1), wavering, wavering, sure(4)}
	p := orPanic(identify(t.Context(), mapsOf("F(pickaxe & F(door | gem)) & G !lava"), symbols, []int{0, 1, 2, 3, 4}, readings, nil, 20, func(frame int) (int, error) { return frame, nil }))
	if got := fmt.Sprint(p.Collapsed, p.Unseen); got != "[[door gem]] []" {
		t.Errorf("collapsed and unseen are %s", got)
	}
}

func TestCompareMachines(t *testing.T) {
	truth := machinesOf("paper7")
	// True symbols are pickaxe, lava, door, gem and empty. The learned ones are empty, lava, pickaxe and door.
	learned := []*automaton.Machine{truth[0].Rename([]string{"empty", "s1", "s2", "s3"}, []int{4, 1, 0, 2})}
	pickaxe, lava, door, empty := []float64{0, 0, 1, 0}, []float64{0, 1, 0, 0}, []float64{0, 0, 0, 1}, []float64{1, 0, 0, 0}
	for name, want := range map[string]struct {
		shares   [][]float64
		shown    []int
		trace    []int
		accuracy float64
	}{
		"a renaming":       {[][]float64{pickaxe, lava, door, empty, {0.5, 0.25, 0.25, 0}}, []int{0, 1, 2, 3, 4}, nil, 0.9},
		"gem read as lava": {[][]float64{pickaxe, lava, door, lava, empty}, []int{0, 1, 2, 3, 4}, []int{0, 3}, 0.8},
		"no door shown":    {[][]float64{pickaxe, lava, {0, 0, 0, 0}, empty, empty}, []int{0, 1, 3, 4}, nil, 1},
	} {
		var c MachineDiagnosis
		if c.compareMachines(learned, truth, want.shares, want.shown); !slices.Equal(c.Trace, want.trace) || math.Abs(c.Accuracy-want.accuracy) > 1e-12 {
			t.Errorf("%s: trace %v and accuracy %g", name, c.Trace, c.Accuracy)
		}
	}
}

func TestMeasuresWorkedByHand(t *testing.T) {
	r := Readings{
		{{1, 0, 0}, {0.75, 0.25, 0}},
		{{0.75, 0.25, 0}, {0.75, 0.25, 0}, {0.25, 0.75, 0}},
		nil,
	}
	quarter := -0.25*math.Log(0.25) - 0.75*math.Log(0.75)
	got := []float64{r.F1(), r.Collapse(), r.CalibrationError(), r.Entropy()[0], r.Entropy()[1]}
	// F1 is 2·2/(4+2) and 2·1/(1+3). Four frames have confidence 0.75, and two of them are right.
	if want := []float64{(2.0/3 + 0.5) / 2, 0.5, 4.0 / 5 * 0.25, quarter / 2, quarter}; !floats.EqualApprox(got, want, 1e-12) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestShortcutRiskIsWhatTheRewardsDoNotShow(t *testing.T) {
	risk := func(image ...int) Risk {
		var r Readings
		for _, as := range image {
			probabilities := slices.Repeat([]float64{1e-6}, 5)
			probabilities[as] = 1 - 4e-6
			r = append(r, [][]float64{probabilities})
		}
		return RiskOfWalks(machinesOf("figure13"), r, r, rand.New(rand.NewPCG(1, 1)))
	}
	right, swapped, wrong := risk(0, 1, 2, 3, 4), risk(3, 1, 2, 0, 4), risk(4, 4, 4, 4, 4)
	// Two symbols in five cost −log 1e-6 each.
	if right.Concept > 1e-5 || swapped.Reward > 1e-5 || math.Abs(swapped.Shortcut+0.4*math.Log(1e-6)) > 0.5 || wrong.Reward < 5 {
		t.Errorf("right %+v, swapped %+v, wrong %+v", right, swapped, wrong)
	}
}
