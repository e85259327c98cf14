//go:build unix

package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/nrm/nrm/agents"
)

func run(name string, args ...string) job { return job{name, args} }

// train runs a fixed number of steps, and then the usual evaluation and diagnosis.
func train(name, steps, task string, args ...string) job {
	return run(name, append([]string{"train", task, "--steps", steps}, args...)...)
}

// join formats each number below n, and puts a separator between them.
func join(n int, format, separator string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(parts, separator)
}

// manySymbols is a torus with one cell each of n symbols, s0 and on.
func manySymbols(n, side, horizon int) string {
	text := fmt.Sprintf("horizon = %d\nsize = [%d, %[2]d]\nwrap = true\nview = \"centred\"\nwindow = 7\nnoise = 0.1\n[legend]\n", horizon, side)
	for i := range n {
		text += fmt.Sprintf("%q = \"s%d\"\n", string(rune('À'+i)), i)
	}
	return text + "[place]\n" + join(n, "s%d = 1", "\n") + "\n"
}

func groups() []group {
	sweep := func(seeds int) string {
		return fmt.Sprintf("task = \"paper8\"\nworld = \"paper\"\nuntil = 0.95\nseeds = %d\n", seeds)
	}
	all := []group{
		{name: "start-up", jobs: []job{run("`version`", "version")}},
		{name: "compile", jobs: []job{
			run("6 states", "compile", "figure13"),
			run("1,024 states, as SVG", "compile", join(10, "F s%d", " & "), "--format", "svg"),
			run("65,536 states, `--props`", "compile", join(16, "F s%d", " & "), "--props", "--stats"),
		}},
		{name: "audit", jobs: []job{
			run("5 symbols, `--repair`", "audit", "figure13", "--repair"),
			run("300 symbols, `--repair`", "audit", "F(s0 & F s1) & G !s2", "--symbols", join(300, "s%d", ","), "--repair"),
			run("in `office`", "audit", "office3", "--world", "office"),
			run("64 symbols, 4,097 states", "audit", join(12, "F s%d", " & ")+" & "+join(51, "G !h%d", " & ")),
		}},
		{name: "train, 20k steps", jobs: trainings()},
		{name: "train, large", files: map[string]string{"ten.toml": manySymbols(10, 7, 150), "many.toml": manySymbols(63, 9, 75), "long.toml": manySymbols(4, 15, 1000)}, jobs: []job{
			train("1,024 states, 20k steps", "20000", join(10, "F s%d", " & "), "--world", "ten.toml"),
			train("64 symbols, 20k steps", "20000", "F(s0 & F s1) & G !s2", "--world", "many.toml"),
			train("horizon 1,000, 20k steps", "20000", "F(s0 & F s1) & G !s2", "--world", "long.toml"),
			train("`flnrm` on 17 states, 20k steps", "20000", "letters", "--agent", "flnrm"),
			train("200k steps", "200000", "figure13"),
			train("2M steps", "2000000", "figure13"),
		}},
		{name: "sampled tasks", jobs: []job{
			run("train, 20k steps", "train", "--sample", "mixed", "--world", "letterworld", "--steps", "20000"),
			run("train, 200k steps", "train", "--sample", "mixed", "--world", "letterworld", "--steps", "200000", "--out", "run"),
			run("`eval`, a new formula", "eval", "run", "F(a & (!b U c)) & F d"),
			run("`eval`, 12 conjuncts", "eval", "run", "--sample", "order:conjuncts=12"),
		}},
		{name: "no grid", jobs: []job{
			train("`zones`, 20k steps", "20000", "F(red & F green)", "--world", "zones"),
			train("`zones`, 200k steps", "200000", "F(red & F green)", "--world", "zones", "--out", "run"),
			run("`zones`, `repair`", "repair", "run"),
			train("floats in `flatworld`, 20k steps", "20000", "F(red & F green)", "--world", "flatworld"),
			train("floats in `flatworld`, 200k steps", "200000", "F(red & F green)", "--world", "flatworld"),
		}},
		{name: "a run", jobs: []job{
			train("20k steps, a checkpoint each round", "20000", "figure13", "--checkpoint-every", "0s", "--out", "run"),
			run("resume for 1k more", "train", "--resume", "run", "--steps", "21000"),
			run("`eval`, 1,000 episodes", "eval", "run"),
			run("`eval`, 10,000 episodes", "eval", "run", "--episodes", "10000"),
			run("`diagnose`", "diagnose", "run"),
			run("`repair`", "repair", "run"),
			run("`record`, 3 episodes", "record", "run", "--out", "3.replay"),
			run("`record`, 100 episodes", "record", "run", "--out", "100.replay", "--episodes", "100"),
			run("`record`, GIF of 1", "record", "run", "--out", "1.gif"),
			run("`record`, GIF of 10", "record", "run", "--out", "10.gif", "--episodes", "10"),
		}},
		{name: "sweep", files: map[string]string{"10.toml": sweep(10), "100.toml": sweep(100)}, jobs: []job{
			run("10 runs", "sweep", "10.toml"), run("their report", "report", "runs/10"),
			run("100 runs", "sweep", "100.toml"), run("their report", "report", "runs/100"),
		}},
	}
	if python := os.Getenv("NRM_PYTHON"); python != "" {
		return append(all, outside(python))
	}
	log.Print("set NRM_PYTHON to a Python with Gymnasium to time the protocol too")
	return all
}

func trainings() (jobs []job) {
	add := func(flag, value string, more ...string) {
		jobs = append(jobs, train(fmt.Sprintf("`--%s %s`", flag, value), "20000", "figure13", append(more, "--"+flag, value)...))
	}
	for _, kind := range agents.Kinds() {
		if kind == "qrm" {
			add("agent", kind, "--world", "paper")
		} else {
			add("agent", kind)
		}
	}
	add("algo", "a2c")
	add("obs", "coords")
	add("reward", "sparse")
	for _, loss := range agents.Losses()[1:] {
		add("loss", loss)
	}
	for _, mitigation := range agents.Mitigations() {
		add("mitigate", mitigation)
	}
	add("network", "cnn", "--world", "paper")
	return jobs
}

func outside(python string) group {
	root, err := filepath.Abs(".")
	if err != nil {
		log.Fatal(err)
	}
	world := fmt.Sprintf("exec:%q %q %q", python, root+"/python/nrm_gym.py", root+"/examples/gymnasium/courier.py:Courier")
	return group{name: "Gymnasium", jobs: []job{
		train("20k steps", "20000", "F(parcel & F house) & G !dog", "--world", world),
		train("200k steps", "200000", "F(parcel & F house) & G !dog", "--world", world),
	}}
}
