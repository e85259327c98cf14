// Command field trains on the field's benchmarks with default settings, and prints their tables for docs/results.md.
//
//	go run ./bench/field -data MNIST [GROUP...]
//
// The groups are letterworld, flatworld, zoneenv, pictures and environments. Runs are kept in -out, and a finished one is not trained again.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/nrm/nrm/rscheck"
)

var (
	nrm    = flag.String("nrm", "bin/nrm", "the nrm `PROGRAM`")
	python = flag.String("python", "python3", "a `PROGRAM` that has Gymnasium, and MiniGrid for DoorKey")
	data   = flag.String("data", "", "the `FOLDER` of MNIST's four files")
	out    = flag.String("out", "runs/field", "the `FOLDER` to keep the runs in")
	seeds  = flag.Int("seeds", 5, "the number of seeds, from 0")
	jobs   = flag.Int("jobs", 1, "the number of seeds at once, which share the cores")
)

func main() {
	flag.Parse()
	for _, g := range groups() {
		if flag.NArg() == 0 || slices.Contains(flag.Args(), g.name) {
			fmt.Printf("## %s\n\n", g.name)
			g.print()
		}
	}
}

// result holds the fields of the JSON of train and of eval that the tables show.
type result struct {
	Steps, Success, Seconds, Laps float64
	MeanSteps                     float64 `json:"mean_steps"`
	OptimalSteps                  float64 `json:"optimal_steps"`
	RewardAccuracy                float64 `json:"reward_accuracy"`
	Calibration                   float64 `json:"belief_calibration_error"`
	EnvSteps                      float64 `json:"env_steps"`
	Verdict                       string
	Accuracy                      float64
	TaskGrounded                  bool `json:"task_grounded"`
	Atoms                         []rscheck.AtomScore
	ruledOut                      float64 // See linger.
}

// ask runs nrm. An exit code of 1 only says that a goal was missed.
func ask(args ...string) (r result) {
	command := exec.Command(*nrm, append(args, "--json")...)
	command.Env = append(os.Environ(), fmt.Sprint("GOMAXPROCS=", max(runtime.GOMAXPROCS(0) / *jobs, 1)))
	output, err := command.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() != 1 {
		log.Fatalf("nrm %q: %s", args, exit.Stderr)
	} else if !ok && err != nil {
		log.Fatal(err)
	}
	if err := json.Unmarshal(output, &r); err != nil {
		log.Fatal(err)
	}
	return r
}

// training is the runs of one case, a seed each.
type training struct {
	name    string
	dirs    []string
	results []result
}

// eachSeed returns the results of some work on each seed.
func eachSeed(work func(seed int) result) []result {
	results := make([]result, *seeds)
	var group errgroup.Group
	group.SetLimit(*jobs)
	for seed := range results {
		group.Go(func() error {
			results[seed] = work(seed)
			return nil
		})
	}
	_ = group.Wait() // Work that fails ends the program.
	return results
}

func train(name string, args ...string) (t training) {
	t.name = name
	for seed := range *seeds {
		t.dirs = append(t.dirs, filepath.Join(*out, fmt.Sprint(strings.NewReplacer("`", "", ",", "", " ", "-").Replace(name), "-", seed)))
	}
	t.results = eachSeed(func(seed int) (r result) {
		stored, err := os.ReadFile(filepath.Join(t.dirs[seed], "result.json"))
		if err == nil && json.Unmarshal(stored, &r) == nil {
			return r
		}
		return ask(slices.Concat([]string{"train", "--seed", strconv.Itoa(seed), "--out", t.dirs[seed]}, args)...)
	})
	return t
}

func (t training) evaluate(args ...string) []result {
	return eachSeed(func(seed int) result { return ask(append([]string{"eval", t.dirs[seed]}, args...)...) })
}

func column(results []result, field func(result) float64) (values []float64) {
	for _, r := range results {
		values = append(values, field(r))
	}
	return values
}

// interval writes a mean, and the half width of its 95% interval by Student's t.
func interval(results []result, digits int, field func(result) float64) string {
	mean, deviation := stat.MeanStdDev(column(results, field), nil)
	n := float64(len(results))
	return fmt.Sprintf("%.*f ± %.*f", digits, mean, digits, distuv.StudentsT{Sigma: 1, Nu: max(n-1, 1)}.Quantile(0.975)*deviation/math.Sqrt(n))
}

// spread writes a median, and the least and the most.
func spread(results []result, digits int, field func(result) float64) string {
	values := slices.Sorted(slices.Values(column(results, field)))
	return fmt.Sprintf("%.*f (%.*f–%.*f)", digits, values[len(values)/2], digits, values[0], digits, values[len(values)-1])
}

func success(r result) float64 { return r.Success }

func meanSteps(r result) float64 { return r.MeanSteps }

func laps(r result) float64 { return r.Laps }

func scores(results []result) string {
	return interval(results, 3, success) + ", " + interval(results, 1, meanSteps)
}

func row(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

func header(cells ...string) {
	row(cells...)
	fmt.Println(strings.Repeat("|---", len(cells)) + "|")
}

func printTrainings(all ...training) {
	header("Training", "Steps (k)", "`env_steps` (k)", "Seconds", "Success", "Reward accuracy", "Calibration error", "Verdicts",
		"`task_grounded`", "Accuracy", "Lowest recall", "Lowest precision")
	for _, t := range all {
		var verdicts []string
		for _, verdict := range []string{"grounded", "shortcut", "unlearned"} {
			if n := len(slices.DeleteFunc(slices.Clone(t.results), func(r result) bool { return r.Verdict != verdict })); n > 0 {
				verdicts = append(verdicts, fmt.Sprint(n, " ", verdict))
			}
		}
		cells := []string{
			t.name,
			spread(t.results, 0, func(r result) float64 { return r.Steps / 1000 }),
			spread(t.results, 0, func(r result) float64 { return r.EnvSteps / 1000 }),
			spread(t.results, 0, func(r result) float64 { return r.Seconds }),
			spread(t.results, 3, success),
			spread(t.results, 3, func(r result) float64 { return r.RewardAccuracy }),
			spread(t.results, 3, func(r result) float64 { return r.Calibration }),
			strings.Join(verdicts, ", "),
		}
		row(append(cells, grounderCells(t.results)...)...)
	}
	fmt.Println()
}

// grounderCells are empty for an agent with no grounder, and for kept runs that have no figures by atom.
func grounderCells(results []result) []string {
	if slices.ContainsFunc(results, func(r result) bool { return len(r.Atoms) == 0 }) {
		return []string{"", "", "", ""}
	}
	grounded := 0
	for _, r := range results {
		if r.TaskGrounded {
			grounded++
		}
	}
	lowest := func(figure func(rscheck.AtomScore) float64) string {
		return spread(results, 2, func(r result) float64 {
			least := 1.0
			for _, atom := range r.Atoms {
				least = min(least, figure(atom))
			}
			return least
		})
	}
	return []string{
		fmt.Sprint(grounded, " of ", len(results)),
		spread(results, 2, func(r result) float64 { return r.Accuracy }),
		lowest(func(atom rscheck.AtomScore) float64 { return atom.Recall }),
		lowest(func(atom rscheck.AtomScore) float64 { return atom.Precision }),
	}
}
