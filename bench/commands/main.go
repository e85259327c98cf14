//go:build unix

// Command commands times each feature of nrm as a whole process, on a usual input
// and on a far larger one, and prints its wall time, CPU time and peak memory.
//
//	go run ./bench/commands -only train
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"syscall"
	"time"
)

// job is a command line. The jobs of one group run in order, in one folder.
type job struct {
	name string
	args []string
}

type group struct {
	name  string
	files map[string]string
	jobs  []job
}

func main() {
	nrm := flag.String("nrm", "bin/nrm", "the nrm `PROGRAM`")
	only := flag.String("only", "", "run the groups whose name matches this `REGEXP`")
	flag.Parse()
	program, err := filepath.Abs(*nrm)
	if err != nil {
		log.Fatal(err)
	}
	chosen, err := regexp.Compile(*only)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("| Group | Job | Wall (s) | CPU (s) | Memory (MB) |\n|---|---|---|---|---|")
	for _, g := range groups() {
		if chosen.MatchString(g.name) {
			if err := g.run(program); err != nil {
				log.Fatal(err)
			}
		}
	}
}

func (g group) run(nrm string) error {
	dir, err := os.MkdirTemp("", "nrm-bench")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	for name, text := range g.files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			return err
		}
	}
	for _, j := range g.jobs {
		cmd := exec.Command(nrm, j.args...)
		cmd.Dir = dir
		start := time.Now()
		// Exit code 1 is a finding, such as a repair that leaves some doubt.
		if output, err := cmd.CombinedOutput(); err != nil && cmd.ProcessState.ExitCode() != 1 {
			return fmt.Errorf("%s, %s: %w\n%s", g.name, j.name, err, output)
		}
		wall, state := time.Since(start), cmd.ProcessState
		peak := float64(state.SysUsage().(*syscall.Rusage).Maxrss)
		if runtime.GOOS != "darwin" {
			peak *= 1024
		}
		fmt.Printf("| %s | %s | %.2f | %.2f | %.0f |\n", g.name, j.name, wall.Seconds(), (state.UserTime() + state.SystemTime()).Seconds(), peak/1e6)
	}
	return nil
}
