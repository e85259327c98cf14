package rscheck

import (
	"flag"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/nrm/nrm/automaton"
)

// forAll checks a property on random problems, the same ones in every run unless rapid's flags say otherwise.
func forAll(t *testing.T, property func(t *rapid.T, p Problem, maps *Maps, want [][]int)) {
	checks := "600"
	if testing.Short() {
		checks = "150"
	}
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": checks, "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			if err := f.Value.Set(value); err != nil {
				t.Fatal(err)
			}
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		p := drawProblem(t, rapid.SampledFrom([]int{4, 5, 3, 2}).Draw(t, "symbols"))
		maps, err := Solve(t.Context(), p)
		if err != nil {
			t.Fatal(err)
		}
		property(t, p, maps, bruteForce(p))
	})
}

func contains(maps [][]int, image []int) bool {
	_, found := slices.BinarySearchFunc(maps, image, slices.Compare)
	return found
}

func TestMapsAgreeWithBruteForce(t *testing.T) {
	forAll(t, func(t *rapid.T, p Problem, maps *Maps, want [][]int) {
		if got := maps.Count().Int64(); got != int64(len(want)) {
			t.Fatalf("count %d, want %d", got, len(want))
		}
		k := len(p.Symbols())
		listed := slices.Collect(maps.All())
		if !slices.Equal(listed[0], identity[int](k)) {
			t.Fatalf("the list starts with %v", listed[0])
		}
		if slices.SortFunc(listed, slices.Compare); !slices.EqualFunc(listed, want, slices.Equal) {
			t.Fatalf("listed %v, want %v", listed, want)
		}
		pairs := make([]int64, k*k)
		for _, image := range want {
			for s, to := range image {
				pairs[s*k+to]++
			}
		}
		for i, n := range pairs {
			if got := maps.Pair(i/k, i%k).Int64(); got != n {
				t.Fatalf("%d maps read %d as %d, want %d", got, i/k, i%k, n)
			}
		}
		if image := maps.Sample(rand.New(rand.NewPCG(1, uint64(len(want))))); !contains(want, image) {
			t.Fatalf("sampled %v, which is not admitted", image)
		}
	})
}

func TestPruningRulesChangeNoCount(t *testing.T) {
	forAll(t, func(t *rapid.T, p Problem, _ *Maps, want [][]int) {
		for _, off := range []rules{{noTerminal: true}, {noSelfLoops: true}, {noSymmetry: true}, {noLookahead: true}} {
			if got := solveWithout(t, p, off).Count().Int64(); got != int64(len(want)) {
				t.Fatalf("%+v: count %d, want %d", off, got, len(want))
			}
		}
	})
}

// supports reports whether some walk of the support reads the trace.
func supports(g *Support, trace []int) bool {
	if g == nil {
		return true
	}
	nodes := g.Starts
	for _, s := range trace {
		var next []int32
		for _, node := range nodes {
			for _, edge := range g.Edges[node] {
				if int(edge.Symbol) == s && !slices.Contains(next, edge.To) {
					next = append(next, edge.To)
				}
			}
		}
		nodes = next
	}
	return len(nodes) > 0 && (g.Horizon == 0 || len(trace) <= g.Horizon)
}

// checkWitness replays a witness, and demands that none be shorter.
func checkWitness(t *rapid.T, p Problem, image []int, w *Witness) {
	m := p.Machines[w.Task]
	q, r := 0, 0
	for i, s := range w.Trace {
		if i > 0 && !p.All && m.Terminal(q) {
			t.Fatalf("witness %v goes on after termination", w.Trace)
		}
		paid, mapped := m.Reward(q, s), m.Reward(r, image[s])
		q, r = m.Step(q, s), m.Step(r, image[s])
		differs := paid != mapped || m.HandWritten() && m.Terminal(q) != m.Terminal(r)
		if paid != w.True.Rewards[i] || mapped != w.Mapped.Rewards[i] || differs != (i == len(w.Trace)-1) {
			t.Fatalf("witness %+v of %v is wrong at step %d", w, image, i)
		}
	}
	if !supports(p.Support, w.Trace) {
		t.Fatalf("witness %v is not supported", w.Trace)
	}
	for _, m := range p.Machines {
		if n := newTester(p).firstDifference(m, image); n > 0 && n < len(w.Trace) {
			t.Fatalf("witness %v is longer than %d", w.Trace, n)
		}
	}
}

func TestCheckGivesShortestWitnesses(t *testing.T) {
	forAll(t, func(t *rapid.T, p Problem, _ *Maps, want [][]int) {
		k := len(p.Symbols())
		// A change to an admitted map is harder to refute than a random map.
		image := slices.Clone(rapid.SampledFrom(want).Draw(t, "map"))
		image[rapid.IntRange(0, k-1).Draw(t, "from")] = rapid.IntRange(0, k-1).Draw(t, "to")
		refusal, err := Check(t.Context(), p, image)
		if err != nil || (refusal == nil) != contains(want, image) {
			t.Fatalf("map %v: refusal %+v, error %v", image, refusal, err)
		}
		if refusal != nil && refusal.Witness != nil {
			checkWitness(t, p, image, refusal.Witness)
		}
	})
}

func TestTransferAgreesWithBruteForce(t *testing.T) {
	forAll(t, func(t *rapid.T, p Problem, maps *Maps, want [][]int) {
		target := drawProblem(t, len(p.Symbols()))
		b, err := maps.Transfer(t.Context(), target)
		if err != nil {
			t.Fatal(err)
		}
		target.Pins, target.Injective = nil, false
		breaking := slices.DeleteFunc(want, newTester(target).admits)
		if b.Breaking.Int64() != int64(len(breaking)) {
			t.Fatalf("%v maps break, want %d", b.Breaking, len(breaking))
		}
		if len(breaking) > 0 {
			if !contains(breaking, b.Example) {
				t.Fatalf("example %v does not break", b.Example)
			}
			checkWitness(t, target, b.Example, b.Witness)
		}
	})
}

func TestJudgeFindsTheBestAdmittedMap(t *testing.T) {
	forAll(t, func(t *rapid.T, p Problem, maps *Maps, want [][]int) {
		k := len(p.Symbols())
		confusion := rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom([]float64{0, 0, 1, 2, 7, 50}), k, k), k, k).Draw(t, "confusion")
		confusion[0][0]++
		fit := func(image []int) float64 {
			sum, shown := 0.0, 0.0
			for s, row := range confusion {
				right, all := 0.0, 0.0
				for learned, n := range row {
					if all += n; maps.model.classOf[learned] == maps.model.classOf[image[s]] {
						right += n
					}
				}
				if all > 0 {
					sum, shown = sum+right/all, shown+1
				}
			}
			return sum / shown
		}
		g, err := maps.Judge(t.Context(), confusion)
		if err != nil {
			t.Fatal(err)
		}
		best, admitted := 0.0, false
		for _, image := range want {
			best = max(best, fit(image))
			admitted = admitted || slices.EqualFunc(image, g.Mapping, func(to, learned int) bool { return to == learned || learned == Unshown })
		}
		if !contains(want, g.BestAdmitted) || math.Abs(fit(g.BestAdmitted)-best) > 1e-7 || math.Abs(g.TaskAccuracy-best) > 1e-7 || g.Admitted != admitted {
			t.Fatalf("got %+v, want task accuracy %v and admitted %v", g, best, admitted)
		}
	})
}

func TestSummaryTellsTheTruth(t *testing.T) {
	forAll(t, func(t *rapid.T, p Problem, maps *Maps, want [][]int) {
		sum, err := maps.Summary(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		number := func(name string) int { return slices.Index(p.Symbols(), name) }
		// The summary must allow just the readings that some admitted map has.
		said := map[[2]int]bool{}
		for _, m := range sum.Misreadings {
			for _, s := range m.Symbols {
				for _, to := range m.As {
					said[[2]int{number(s), number(to)}] = true
				}
			}
		}
		for _, group := range slices.Concat(sum.Swaps, sum.Collapses) {
			for _, s := range group {
				for _, to := range group {
					said[[2]int{number(s), number(to)}] = true
				}
			}
		}
		for s, name := range p.Symbols() {
			safe := true
			for to := range p.Symbols() {
				happens := slices.ContainsFunc(want, func(image []int) bool { return image[s] == to })
				if safe = safe && (to == s || !happens); to != s && happens != said[[2]int{s, to}] {
					t.Fatalf("reading %d as %d: happens is %v, but the summary is %+v", s, to, happens, sum)
				}
			}
			if safe != slices.Contains(sum.Safe, name) {
				t.Fatalf("%s: safe is %v, but the summary is %+v", name, safe, sum)
			}
		}
		for _, group := range sum.Collapses {
			if !slices.ContainsFunc(want, func(image []int) bool {
				return !slices.ContainsFunc(group, func(name string) bool { return image[number(name)] != image[number(group[0])] })
			}) {
				t.Fatalf("no map collapses %v", group)
			}
		}
	})
}

// fewestLabels tries every set of symbols.
func fewestLabels(k int, maps [][]int) int {
	fewest := k
	for set := range 1 << k {
		left := 0
		for _, image := range maps {
			if movedSet(image)&set == 0 {
				left++
			}
		}
		if left == 1 {
			fewest = min(fewest, bits.OnesCount(uint(set)))
		}
	}
	return fewest
}

func movedSet(image []int) (set int) {
	for s, to := range image {
		if s != to {
			set |= 1 << s
		}
	}
	return set
}

func TestRepairsLeaveOnlyTheIdentity(t *testing.T) {
	forAll(t, func(t *rapid.T, p Problem, maps *Maps, want [][]int) {
		labels, err := maps.Labels(t.Context())
		if fewest := fewestLabels(len(p.Symbols()), want); err != nil || !labels.Smallest || len(labels.Symbols) != fewest {
			t.Fatalf("labels %+v, error %v; want %d", labels, err, fewest)
		}
		pinned := p
		pinned.Pins = slices.Concat(p.Pins, labels.Symbols)
		if left := bruteForce(pinned); len(left) != 1 {
			t.Fatalf("labels %v leave %v", labels, left)
		}
		extra, err := maps.ExtraTasks(t.Context(), automaton.Sparse, p.Support)
		if err != nil {
			t.Fatal(err)
		}
		for _, m := range (auditCase{Formulas: extra.Formulas, Symbols: p.Symbols(), Reward: automaton.Sparse}).problem(t).Machines {
			if m, err = m.WithEnd(p.Machines[0].End); err != nil {
				t.Fatal(err)
			}
			p.Machines = append(slices.Clip(p.Machines), m)
		}
		if left := len(bruteForce(p)); extra.Left.Int64() != int64(left) || p.Support == nil && left != 1 {
			t.Fatalf("extra tasks %+v leave %d maps", extra, left)
		}
	})
}

func TestHittingSetIsSmallest(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	const k = 9
	for range 300 {
		var sets [][]int
		images := [][]int{identity[int](k)}
		for range rng.IntN(25) {
			set, image := rng.Perm(k)[:2+rng.IntN(3)], identity[int](k)
			for _, s := range set {
				image[s] = none
			}
			sets, images = append(sets, set), append(images, image)
		}
		hit, smallest := hittingSet(t.Context(), sets)
		missed := slices.ContainsFunc(sets, func(set []int) bool {
			return !slices.ContainsFunc(set, func(s int) bool { return slices.Contains(hit, s) })
		})
		if want := fewestLabels(k, images); missed || !smallest || len(hit) != want {
			t.Fatalf("%v is hit by %v, want %d members", sets, hit, want)
		}
	}
}
