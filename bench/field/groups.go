package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/nrm/nrm/envs"
)

type group struct {
	name  string
	print func()
}

func groups() []group {
	return []group{{"letterworld", letterworld}, {"flatworld", flatworld}, {"pictures", pictures}, {"environments", environments}}
}

// published is a formula, with DeepLTL's success and steps on it: means over the per-seed files in its repository.
type published struct{ formula, deepLTL string }

// drawable is the formula to which the mixed sampler can draw an equivalent. A test in cmd/nrm checks the docs' tables for this.
const drawable = "F d & (!f U (d & F b))"

func printFormulas(formulas []published, trainings ...training) {
	names := []string{"Formula", "DeepLTL"}
	for _, t := range trainings {
		names = append(names, t.name)
	}
	header(names...)
	for _, p := range formulas {
		cells := []string{"`" + strings.ReplaceAll(p.formula, "|", `\|`) + "`", p.deepLTL}
		if p.formula == drawable {
			cells[0] += " †"
		}
		for _, t := range trainings {
			cells = append(cells, scores(t.evaluate(p.formula)))
		}
		row(cells...)
	}
	fmt.Println()
}

// permutedLetters writes letterworld with each letter drawn as the fifth after it.
func permutedLetters() (path string) {
	text, _ := envs.WorldText("letterworld")
	text += "\n[looks]\n"
	for i := range 12 {
		text += fmt.Sprintf("%c = [\"%c\"]\n", 'a'+i, 'a'+(i+5)%12)
	}
	path = filepath.Join(*out, "permuted.toml")
	if err := os.MkdirAll(*out, 0o777); err != nil {
		log.Fatal(err)
	} else if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		log.Fatal(err)
	}
	return path
}

func letterworld() {
	usual := train("`letterworld`", "--sample", "mixed", "--world", "letterworld", "--steps", "500000")
	permuted := train("letters permuted", "--sample", "mixed", "--world", permutedLetters(), "--steps", "500000")
	printTrainings(usual, permuted)
	printFormulas([]published{
		{"F(a & (!b U c)) & F d", "0.999, 9.66"},
		{drawable, "0.982, 7.26"},
		{"F((a | c | j) & F b) & F(c & F d) & F k", "1.000, 12.23"},
		{"!a U (b & (!c U (d & (!e U f))))", "0.969, 12.13"},
		{"((a | b | c | d) -> F(e & F(f & F g))) U (h & F i)", "0.997, 9.48"},
	}, usual, permuted)
	header("`eval --sample`", "Success, steps")
	for _, sampler := range []string{
		"order:depth=15,conjuncts=1", "order:conjuncts=12", "avoid:depth=6,conjuncts=1", "avoid:depth=1-2,conjuncts=3",
		"global-avoid:depth=6,conjuncts=1", "global-avoid:conjuncts=3",
	} {
		row("`"+sampler+"`", scores(usual.evaluate("--sample", sampler)))
	}
	fmt.Println()
}

func flatworld() {
	told := train("`flatworld`, oracle", "--sample", "mixed", "--world", "flatworld", "--steps", "1500000", "--agent", "oracle")
	untold := train("`flatworld`, no labels", "--sample", "mixed", "--world", "flatworld", "--steps", "3000000")
	printTrainings(told, untold)
	printFormulas([]published{
		{"F((red & magenta) & F((blue & green) & F yellow))", "1.000, 79.7"},
		{"F(orange & (!red U magenta))", "0.999, 52.8"},
		{"(!red U (green & blue & aqua)) & F(orange & F(red & magenta))", "0.978, 71.8"},
		{"((!yellow & !orange) U (green & blue)) & (!green U magenta)", "0.860, 43.9"},
		{"(blue -> F magenta) U (yellow | ((green & blue) & F orange))", "0.996, 37.0"},
	}, told, untold)
}

func gymnasium(example string) string {
	return "exec:" + *python + " python/nrm_gym.py examples/gymnasium/" + example
}

func pictures() {
	// A fixed number of steps, since --until would choose the stop by the test images.
	digits := train("`digits`", "digits", "--data", *data, "--steps", "250000")
	printTrainings(digits,
		train("`zones`", "F(red & F blue) & G !green", "--world", "zones", "--steps", "400000"),
		train("Garden", "F(pond & F lawn) & G !nettles", "--world", gymnasium("garden.py:Garden"), "--until", "0.95", "--steps", "400000"),
		train("Harbour", "F(buoy & F dock) & G !reef", "--world", gymnasium("harbour.py:Harbour"), "--until", "0.95", "--steps", "400000"),
		train("DoorKey-8x8", "F(key & F(door & F goal))", "--world", gymnasium(`doorkey.py:DoorKey --kwargs '{"size": 8}'`), "--until", "0.95"))
	printLingering(digits)
}

func environments() {
	patrol := train("patrol", "F(door & F pickaxe) & G !gem", "--end", "repeat", "--steps", "500000")
	printTrainings(
		train("`flatworld`, one task", "F((red & magenta) & F(blue & green)) & G !yellow", "--world", "flatworld", "--until", "0.95"),
		train("Pendulum", "F(fast & F(upright & slow))", "--world", gymnasium("swing.py:Pendulum"), "--algo", "ppo", "--until", "0.95", "--steps", "300000"),
		train("MountainCar", "F(left & F summit)", "--world", gymnasium("swing.py:MountainCar"), "--algo", "ppo", "--until", "0.95", "--steps", "300000"),
		train("safety", "F door & G !lava & G(gem -> F door)", "--end", "horizon", "--until", "0.95", "--steps", "500000"), patrol)
	fmt.Printf("Laps of the patrol: %s\n\n", spread(patrol.results, 1, func(r result) float64 { return r.Laps }))
}
