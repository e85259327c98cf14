// Command train times `nrm train --until 0.95` as a whole process: beside a peer, and on one core against all.
//
// The peer is a command that takes --task, --world, --agent and --seed, and prints
// a JSON object with "solved" and its training time in "seconds":
//
//	go run ./bench/train -peer 'python peer.py'
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

var (
	nrm   = flag.String("nrm", "bin/nrm", "the nrm `PROGRAM`")
	peer  = flag.String("peer", "", "the peer's `COMMAND`; with none, only nrm is timed")
	seeds = flag.Int("seeds", 5, "take the median of this many seeds")
)

func main() {
	flag.Parse()
	fmt.Println("| Task | World | Peer's agent | Peer (s) | nrm (s) | Ratio |\n|---|---|---|---|---|---|")
	compare("figure13", "wilds", "nrm", "sb3")
	for i := 1; i <= 8; i++ {
		compare("paper"+strconv.Itoa(i), "paper", "nrm")
	}
	fmt.Printf("\n| Task | World | 1 core (s) | %d cores (s) | Ratio | The machine's own |\n|---|---|--:|--:|--:|--:|\n", runtime.NumCPU())
	for _, task := range [][2]string{{"figure13", "wilds"}, {"letters", "letters"}, {"office3", "office"}, {"shapes", "shapes"}, {"paper2", "paper"}} {
		scale(task[0], task[1])
	}
}

// scale times one core and all in turn, and each seed several times, since a machine's speed drifts by more than
// the gap to be measured. The machine's own ratio is that of separate runs side by side, which share nothing.
func scale(task, world string) {
	const repeats = 3
	cores := runtime.NumCPU()
	ways := []func(seed string) float64{
		func(seed string) float64 { return timeNRM(task, world, seed, 1) },
		func(seed string) float64 { return timeNRM(task, world, seed, cores) },
		func(seed string) float64 {
			var runs sync.WaitGroup
			took := make([]float64, cores)
			for i := range took {
				runs.Go(func() { took[i] = timeNRM(task, world, seed, 1) })
			}
			runs.Wait()
			return middle(took)
		},
	}
	medians := make([][]float64, len(ways))
	for seed := range *seeds {
		times := make([][]float64, len(ways))
		for range repeats {
			for i, way := range ways {
				times[i] = append(times[i], way(strconv.Itoa(seed)))
			}
		}
		for i := range ways {
			medians[i] = append(medians[i], middle(times[i]))
		}
	}
	one, all, apart := middle(medians[0]), middle(medians[1]), middle(medians[2])
	fmt.Printf("| `%s` | `%s` | %.3f | %.3f | %.2f× | %.2f× |\n", task, world, one, all, one/all, float64(cores)*one/apart)
}

func compare(task, world string, agents ...string) {
	ours := median(func(seed string) float64 { return timeNRM(task, world, seed, runtime.NumCPU()) })
	if *peer == "" {
		fmt.Printf("| `%s` | `%s` | | | %.2f | |\n", task, world, ours)
		return
	}
	for _, agent := range agents {
		theirs := median(func(seed string) float64 { return timePeer(task, world, agent, seed) })
		fmt.Printf("| `%s` | `%s` | `%s` | %.2f | %.2f | %.1f× |\n", task, world, agent, theirs, ours, theirs/ours)
	}
}

func median(seconds func(seed string) float64) float64 {
	all := make([]float64, *seeds)
	for seed := range all {
		all[seed] = seconds(strconv.Itoa(seed))
	}
	return middle(all)
}

func middle(all []float64) float64 {
	slices.Sort(all)
	return (all[(len(all)-1)/2] + all[len(all)/2]) / 2
}

func timeNRM(task, world, seed string, cores int) float64 {
	dir, err := os.MkdirTemp("", "nrm-bench")
	if err != nil {
		log.Fatal(err)
	}
	cmd := exec.Command(*nrm, "train", task, "--world", world, "--until", "0.95", "--seed", seed, "--out", filepath.Join(dir, "run"))
	cmd.Env = append(os.Environ(), "GOMAXPROCS="+strconv.Itoa(cores))
	start := time.Now()
	output, err := cmd.CombinedOutput()
	took := time.Since(start)
	if _ = os.RemoveAll(dir); err != nil {
		log.Fatalf("%v: %v\n%s", cmd, err, output)
	}
	return took.Seconds()
}

func timePeer(task, world, agent, seed string) float64 {
	words := append(strings.Fields(*peer), "--task", task, "--world", world, "--agent", agent, "--seed", seed)
	var result struct {
		Solved  bool
		Seconds float64
	}
	output, err := exec.Command(words[0], words[1:]...).Output()
	if err == nil {
		err = json.Unmarshal(output, &result)
	}
	if err != nil {
		log.Fatalf("%v: %v", words, err)
	}
	if !result.Solved {
		log.Printf("%v gave up, so its time is a lower bound", words)
	}
	return result.Seconds
}
