// Command context measures shortcuts of context in five Gymnasium environments. For each seed it audits, trains,
// diagnoses, and repairs: once as `nrm repair` does, and several times with random labels.
//
//	go run ./bench/context -python python3 [-mitigate persistence]
//
// It runs from the root of the repository, and needs Gymnasium and MiniGrid.
package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/agents/diagnose"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/envs/exec"
	"github.com/nrm/nrm/internal/app/audit"
	"github.com/nrm/nrm/internal/safefile"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/ltlf"
	"github.com/nrm/nrm/rscheck"
	"github.com/nrm/nrm/tasks"
)

var (
	python   = flag.String("python", "python3", "a Python that has Gymnasium and MiniGrid")
	first    = flag.Int("first", 11, "the first seed: those below 11 and above 100 were used in tuning")
	seeds    = flag.Int("seeds", 10, "the number of seeds")
	only     = flag.String("only", "", "measure just these environments, as `a,b`")
	mitigate = flag.String("mitigate", "", "train with this mitigation, and repair nothing")
	draws    = flag.Int("draws", 2, "the number of repairs with random labels for each seed")
	keep     = flag.String("keep", "", "keep the trained agents in this `FOLDER`, and use those that are there")
)

var cases = []struct{ name, env, task string }{
	{"boots", "examples/gymnasium/boots.py:Boots", "F(shod & F summit)"},
	{"doorkey", "examples/gymnasium/doorkey.py:DoorKey", "F(key & F(door & F goal))"},
	{"lantern", "examples/gymnasium/lantern.py:Lantern", "F(lit & F cave)"},
	{"kettle", "examples/gymnasium/kettle.py:Kettle", "F(hot & F table)"},
	{"stamp", "examples/gymnasium/stamp.py:Stamp", "F(inked & F letter)"},
}

const (
	// budget is that of `nrm repair`. Random labelling is followed for longer, and counts as needing randomBudget if that is too few.
	budget, randomBudget = 20, 100
	episodes             = 200
)

var ctx = context.Background()

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// setting is one environment with its task, and what the audit says of it before any training.
type setting struct {
	name     string
	source   envs.Source
	machines []*automaton.Machine
	checks   *rscheck.Checks
}

func open(name, class, formula string) setting {
	env := must(envs.Load(ctx, exec.Prefix+*python+" -B python/nrm_gym.py "+class))
	s := setting{name: name, machines: []*automaton.Machine{must(must(tasks.Parse(formula, ltlf.Default)).Machine(env.Symbols(), automaton.Distance))}}
	s.source = must(env.Source(s.machines, envs.Pixels))
	play := audit.NewPlay(s.source.Spec(), s.machines)
	check(play.AtRandom(ctx, s.source, 1, audit.PlaySteps))
	s.checks = must(rscheck.FindChecks(ctx, rscheck.Problem{Machines: s.machines, Support: play.Support()}))
	return s
}

// train returns a saved agent.
func (s setting) train(seed int) []byte {
	path := filepath.Join(*keep, fmt.Sprintf("%s-%s-%d.zip", s.name, *mitigate, seed))
	if saved, err := os.ReadFile(path); err == nil && *keep != "" {
		return saved
	}
	settings := agents.DefaultSettings("", "")
	settings.Seed, settings.Until, settings.Steps, settings.Mitigate = uint64(seed), 0.95, 200_000, strings.Fields(*mitigate)
	trainer := must(agents.NewTrainer(s.source, s.machines, settings))
	must(trainer.Train(ctx, nil))
	var saved bytes.Buffer
	check(trainer.Agent().Save(&saved))
	check(trainer.Close())
	if *keep != "" {
		check(safefile.Write(path, saved.Bytes()))
	}
	return saved.Bytes()
}

// grounded is the verdict's test, with no episodes played.
func (s setting) grounded(a *agents.Agent) bool {
	confusion := vec.Matrix(len(a.Symbols()), len(a.Symbols()))
	obs := make([]byte, a.Spec.Size())
	for symbol := range a.Symbols() {
		for i := range uint64(agents.DiagnosisFrames) {
			if s.source.(envs.Prober).Probe(symbol, envs.HeldOut|i, obs) {
				confusion[symbol][vec.Argmax(must(a.Read(obs)))]++
			}
		}
	}
	return rscheck.AtomsGrounded(rscheck.ScoreAtoms(a.Symbols(), confusion))
}

// repair returns the repaired agent, and the labels after which it was first grounded, or the whole budget and one. Random labelling stops there.
func (s setting) repair(saved []byte, options diagnose.RepairOptions) (a *agents.Agent, used, needed int) {
	a, needed = must(agents.Load(bytes.NewReader(saved))), options.Budget+1
	if s.grounded(a) {
		needed = 0
	}
	options.Context, options.AfterLabel = true, func(labels int) bool {
		if labels < needed && s.grounded(a) {
			needed = labels
		}
		return !options.Random || needed > labels
	}
	if options.Random && needed == 0 {
		return a, 0, 0
	}
	return a, len(must(a.Repair(ctx, s.source, options)).Labels), needed
}

// lowest writes the lowest recall and the lowest precision of any atom.
func lowest(atoms []rscheck.AtomScore) string {
	recall, precision := 1.0, 1.0
	for _, atom := range atoms {
		recall, precision = min(recall, atom.Recall), min(precision, atom.Precision)
	}
	return fmt.Sprintf("%.2f, %.2f", recall, precision)
}

func (s setting) measure(seed int) (needed, random float64) {
	saved := s.train(seed)
	a := must(agents.Load(bytes.NewReader(saved)))
	d := must(a.Diagnose(ctx, s.source, agents.DiagnoseOptions{Frames: agents.DiagnosisFrames, Examples: true}))
	var named, misreadings, unnamedSteps int
	for _, r := range d.States {
		for _, m := range r.Misreadings {
			if misreadings++; slices.Contains(s.checks.Free(r.Place), m.As) {
				named++
			} else {
				unnamedSteps += m.Steps
			}
		}
	}
	fmt.Printf("| %s | %d | %d | %.3f | %s | %.3f | %s | %d of %d (%d) |", s.name, seed, a.Steps, must(a.Evaluate(ctx, s.source, episodes, 0)).Success,
		strings.TrimSpace(d.Verdict+" "+d.Kind), d.Accuracy, lowest(d.Atoms), named, misreadings, unnamedSteps)
	defer fmt.Println()
	if *mitigate != "" {
		return 0, 0
	}
	a, used, fewest := s.repair(saved, diagnose.RepairOptions{Budget: budget})
	d = must(a.Diagnose(ctx, s.source, agents.DiagnoseOptions{Frames: agents.DiagnosisFrames}))
	var randomly []int
	for draw := range *draws {
		_, _, n := s.repair(saved, diagnose.RepairOptions{Budget: randomBudget, Random: true, Seed: uint64(seed**draws + draw)})
		randomly, random = append(randomly, min(n, randomBudget)), random+float64(min(n, randomBudget))/float64(*draws)
	}
	fmt.Printf(" %d | %s | %.3f | %s | %.3f | %d | %v |", used, d.Verdict, d.Accuracy, lowest(d.Atoms),
		must(a.Evaluate(ctx, s.source, episodes, 0)).Success, fewest, randomly)
	return float64(fewest), random
}

func main() {
	flag.Parse()
	fmt.Println("| Environment | Seed | Steps | Success | Verdict | Accuracy | Lowest recall, precision | Misreadings named (steps of the rest) " +
		"| Labels used | Then | Accuracy | Lowest recall, precision | Success | Labels needed | At random |")
	fmt.Println(strings.Repeat("|---", 15) + "|")
	var means []string
	for _, c := range cases {
		if *only != "" && !slices.Contains(strings.Split(*only, ","), c.name) {
			continue
		}
		s := open(c.name, c.env, c.task)
		var needed, random vec.Mean
		for seed := *first; seed < *first+*seeds; seed++ {
			n, r := s.measure(seed)
			needed.Add(n)
			random.Add(r)
		}
		means = append(means, fmt.Sprintf("%s needs %.1f labels on average, and %.1f at random.", c.name, needed.Value(), random.Value()))
	}
	if *mitigate == "" {
		fmt.Printf("\n%s\n", strings.Join(means, "\n"))
	}
}
