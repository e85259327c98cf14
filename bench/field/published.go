package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"
)

// figure is a published success rate and mean number of steps. It is zero where none was published.
type figure struct{ success, steps float64 }

func (f figure) String() string {
	if f == (figure{}) {
		return ""
	}
	return fmt.Sprintf("%g, %g", f.success, f.steps)
}

// published is a formula with DeepLTL's figure, from the files in its repository, and GenZ-LTL's, from its paper.
type published struct {
	formula       string
	deepLTL, genZ figure
}

// recurring is a formula with DeepLTL's mean number of accepting visits in an episode.
type recurring struct {
	formula string
	visits  float64
}

// benchmark is one of the worlds in which a single policy is judged on many formulas.
type benchmark struct {
	world, sampler  string
	steps, episodes int
	formulas        []published
	recurring       []recurring
	// families are samplers whose tasks it is also judged on.
	families []string
}

// Where a robot cannot leave a region at once, the second subgoal of a sampled task is often impossible. Those worlds train on single subgoals.
var benchmarks = []benchmark{
	{
		world: "letterworld", sampler: "mixed", steps: 500_000, episodes: 1000,
		formulas: []published{
			{"F(a & (!b U c)) & F d", figure{0.999, 9.66}, figure{0.98, 7.38}},
			{"F d & (!f U (d & F b))", figure{0.982, 7.26}, figure{1, 5.48}},
			{"F((a | c | j) & F b) & F(c & F d) & F k", figure{1, 12.23}, figure{}},
			{"!a U (b & (!c U (d & (!e U f))))", figure{0.969, 12.13}, figure{0.96, 8.61}},
			{"((a | b | c | d) -> F(e & F(f & F g))) U (h & F i)", figure{0.997, 9.48}, figure{0.98, 7.41}},
			{"F(d & (!(a | b) U (i & (!e U c)))) & F(!(f | g | h) U a)", figure{}, figure{0.99, 10.60}},
			{"F((k & ((!b | c) U f)) & (!(a | e | h) U g)) & F d", figure{}, figure{0.95, 7.48}},
			{"!(j | b | d) U (a & (!c U (f & F(g & (!d U e)))))", figure{}, figure{0.94, 10.97}},
			{"!(f | g) U (a & (!b U c) & F(d & (!e U f)))", figure{}, figure{0.93, 10.24}},
		},
		recurring: []recurring{{"GF(e & (!a U f))", 17.84}, {"GF a & GF b & GF c & GF d & G(!e & !f)", 3.05}},
		families:  []string{"order", "avoid", "global-avoid", "order:depth=15,conjuncts=1"},
	},
	{
		world: "flatworld", sampler: "mixed:depth=1", steps: 3_000_000, episodes: 500,
		formulas: []published{
			{"F((red & magenta) & F((blue & green) & F yellow))", figure{1, 79.7}, figure{}},
			{"F(orange & (!red U magenta))", figure{0.999, 52.8}, figure{}},
			{"(!red U (green & blue & aqua)) & F(orange & F(red & magenta))", figure{0.978, 71.8}, figure{}},
			{"((!yellow & !orange) U (green & blue)) & (!green U magenta)", figure{0.860, 43.9}, figure{}},
			{"(blue -> F magenta) U (yellow | ((green & blue) & F orange))", figure{0.996, 37.0}, figure{}},
		},
		recurring: []recurring{{"GF(blue & green) & GF(red & magenta)", 12.12}, {"GF(aqua & blue) & GF red & GF yellow & G !green", 6.98}},
	},
	{
		world: "zoneenv", sampler: "mixed:depth=1", steps: 5_000_000, episodes: 200,
		formulas: []published{
			{"F(green & (!blue U yellow)) & F magenta", figure{0.922, 303}, figure{}},
			{"F blue & (!blue U (green & F yellow))", figure{0.912, 300}, figure{0.99, 380}},
			{"F(blue | green) & F yellow & F magenta", figure{0.962, 260}, figure{}},
			{"!(magenta | yellow) U (blue & F green)", figure{0.901, 203}, figure{0.97, 253}},
			{"!green U ((blue | magenta) & (!green U yellow))", figure{0.912, 187}, figure{0.99, 250}},
			{"((green | blue) -> (!yellow U magenta)) U yellow", figure{0.978, 106}, figure{1, 136}},
			{"F(green & (!(blue | yellow) U (magenta & (!yellow U blue)))) & F(!green U yellow)", figure{0.91, 508}, figure{0.98, 436}},
			{"F((blue | green) & (!yellow U (blue & (!green U magenta)))) & F(yellow & (!blue U green))", figure{0.91, 473}, figure{0.98, 434}},
			{"!(magenta | yellow) U (blue & (!green U (yellow & F(green & (!blue U magenta)))))", figure{0.78, 524}, figure{0.97, 388}},
			{"F(blue & (!yellow U (green & F(yellow & (!(magenta | green) U blue)))))", figure{0.89, 515}, figure{0.99, 397}},
		},
		recurring: []recurring{{"GF blue & GF green", 4.16}, {"GF blue & GF green & GF yellow & G !magenta", 1.71}},
	},
}

// extras are the aids that act in an evaluation, and that the published methods lack.
const extras = "shield,temperature,caution,replanning"

// trainingArgs asks for the published setting: a sparse reward, and no training task that is equivalent to an evaluated one.
func (b benchmark) trainingArgs() []string {
	args := []string{"--world", b.world, "--sample", b.sampler, "--reward", "sparse", "--steps", strconv.Itoa(b.steps)}
	for _, p := range b.formulas {
		args = append(args, "--hold-out", p.formula)
	}
	return args
}

func (b benchmark) print() {
	t := train("`"+b.world+"`", b.trainingArgs()...)
	printTrainings(t)
	episodes := "--episodes=" + strconv.Itoa(b.episodes)
	b.printFormulas(t, episodes)
	header("Recurring task", "DeepLTL's visits", "Our laps", "Episodes with a violation or no lap", "We are")
	for _, r := range b.recurring {
		results := t.evaluate(r.formula, "--end=repeat", episodes)
		failures := interval(results, 3, func(r result) float64 { return 1 - r.Success })
		standing := "ahead"
		if mean(results, laps) < r.visits {
			standing = "**behind**"
		}
		row(code(r.formula), fmt.Sprint(r.visits), interval(results, 2, laps), failures, standing)
	}
	fmt.Println()
	if b.families == nil {
		return
	}
	header("`eval --sample`", "Success, steps", "Fewest steps", "The worst seed's success")
	for _, family := range b.families {
		results := t.evaluate("--sample", family, episodes)
		fewest := mean(results, func(r result) float64 { return r.OptimalSteps })
		row(code(family), scores(results), fmt.Sprintf("%.1f", fewest), fmt.Sprintf("%.3f", slices.Min(column(results, success))))
	}
	fmt.Println()
}

func (b benchmark) printFormulas(t training, episodes string) {
	header("Formula", "DeepLTL", "GenZ-LTL", "`nrm`", "We lose in")
	all, plain := make([]result, len(t.dirs)), make([]result, len(t.dirs))
	for _, p := range b.formulas {
		results := t.evaluate(p.formula, episodes)
		row(code(p.formula), p.deepLTL.String(), p.genZ.String(), scores(results), p.losses(figure{mean(results, success), mean(results, meanSteps)}))
		b.addShare(all, results)
		b.addShare(plain, t.evaluate(p.formula, episodes, "--without", extras))
	}
	row("Mean", "", "", scores(all), "")
	row("Mean, without our extras", "", "", scores(plain), "")
	fmt.Println()
}

// addShare adds one formula's results to each seed's means over the formulas.
func (b benchmark) addShare(means, results []result) {
	for seed, r := range results {
		means[seed].Success += r.Success / float64(len(b.formulas))
		means[seed].MeanSteps += r.MeanSteps / float64(len(b.formulas))
	}
}

// losses names what either published figure is better in, by the means alone. Success is compared to three places, as it is printed.
func (p published) losses(ours figure) string {
	const rounding = 0.0005
	slower := func(theirs figure) bool { return theirs.steps > 0 && ours.steps > theirs.steps }
	var lost []string
	if ours.success+rounding < max(p.deepLTL.success, p.genZ.success) {
		lost = append(lost, "**success**")
	}
	if slower(p.deepLTL) || slower(p.genZ) {
		lost = append(lost, "**steps**")
	}
	return strings.Join(lost, ", ")
}

func mean(results []result, field func(result) float64) float64 {
	return stat.Mean(column(results, field), nil)
}

func code(text string) string { return "`" + strings.ReplaceAll(text, "|", `\|`) + "`" }
