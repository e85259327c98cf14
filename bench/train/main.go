// Command train times training as a whole process: beside peers, and on one core against all.
//
// A peer is a command that takes --seed, and prints a JSON object with its training time in "seconds".
// That of -peer also takes --task, --world and --agent. A row whose data is not given is left out.
//
//	go run ./bench/train -peer 'python peer.py' [GROUP...]
//
// The groups are wilds, paper, pictures and cores.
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
	nrm          = flag.String("nrm", "bin/nrm", "the nrm `PROGRAM`")
	peer         = flag.String("peer", "", "the `COMMAND` of the peer on tile worlds; with none, only nrm is timed")
	digitsPeer   = flag.String("digits-peer", "", "the `COMMAND` of the peer that reaches a success of 0.9 in digits")
	additionPeer = flag.String("addition-peer", "", "the `COMMAND` of the peer that reads 98% of digits, and so 96% of sums, from one-digit sums")
	data         = flag.String("data", "", "the `FOLDER` of MNIST's four files")
	sums         = flag.String("sums", "", "the `FOLDER` that examples/mnist/make_data.py wrote")
	seeds        = flag.Int("seeds", 5, "take the median of this many seeds")
)

func wanted(group string) bool { return flag.NArg() == 0 || slices.Contains(flag.Args(), group) }

func main() {
	flag.Parse()
	fmt.Println("| Job | Peer | Peer (s) | `nrm` (s) | Ratio |\n|---|---|--:|--:|--:|")
	if wanted("wilds") {
		figure13 := training("figure13", "wilds")
		compare([]job{{"`figure13`", figure13}, {"`figure13 --preset plain`", append(figure13, "--preset", "plain")}},
			tilePeer("figure13", "wilds", "nrm"), tilePeer("figure13", "wilds", "sb3"))
	}
	for i := 1; i <= 8 && wanted("paper"); i++ {
		task := "paper" + strconv.Itoa(i)
		compare([]job{{"`" + task + "`", training(task, "paper")}}, tilePeer(task, "paper", "nrm"))
	}
	if wanted("pictures") && *data != "" {
		compare([]job{{"`digits`", []string{"train", "digits", "--data", *data, "--until", "0.9"}}}, job{"PyTorch", strings.Fields(*digitsPeer)})
	}
	if sum := filepath.Join(*sums, "sum1"); wanted("pictures") && *sums != "" {
		ground := []string{"ground", sum + ".toml", "--data", sum + "-train.npz", "--test", sum + "-test.npz", "--until", "0.96"}
		compare([]job{{"addition", ground}}, job{"PyTorch", strings.Fields(*additionPeer)})
	}
	if wanted("cores") {
		fmt.Printf("\n| Task | World | 1 core (s) | %d cores (s) | Ratio | The machine's own |\n|---|---|--:|--:|--:|--:|\n", runtime.NumCPU())
		for _, task := range [][2]string{{"figure13", "wilds"}, {"letters", "letters"}, {"office3", "office"}, {"shapes", "shapes"}, {"paper2", "paper"}} {
			scale(task[0], task[1])
		}
	}
}

// job is the arguments of nrm, or the whole command of a peer.
type job struct {
	name string
	args []string
}

func training(task, world string) []string {
	return []string{"train", task, "--world", world, "--until", "0.95"}
}

func tilePeer(task, world, agent string) job {
	if *peer == "" {
		return job{}
	}
	return job{"`" + agent + "`", append(strings.Fields(*peer), "--task", task, "--world", world, "--agent", agent)}
}

// compare prints a row for each job and peer. They take turns on each seed, since a machine's speed drifts.
func compare(jobs []job, peers ...job) {
	peers = slices.DeleteFunc(peers, func(p job) bool { return len(p.args) == 0 })
	ours, theirs := make([][]float64, len(jobs)), make([][]float64, len(peers))
	for seed := range *seeds {
		for i, j := range jobs {
			ours[i] = append(ours[i], timeNRM(j.args, seed, runtime.NumCPU()))
		}
		for i, p := range peers {
			theirs[i] = append(theirs[i], timePeer(p.args, seed))
		}
	}
	for i, j := range jobs {
		if len(peers) == 0 {
			fmt.Printf("| %s | | | %.2f | |\n", j.name, median(ours[i]))
		}
		for k, p := range peers {
			fmt.Printf("| %s | %s | %.2f | %.2f | %.1f× |\n", j.name, p.name, median(theirs[k]), median(ours[i]), median(theirs[k])/median(ours[i]))
		}
	}
}

// scale times one core and all in turn, and each seed several times, since a machine's speed drifts by more than
// the gap to be measured. The machine's own ratio is that of separate runs side by side, which share nothing.
func scale(task, world string) {
	const repeats = 3
	cores, args := runtime.NumCPU(), training(task, world)
	ways := []func(seed int) float64{
		func(seed int) float64 { return timeNRM(args, seed, 1) },
		func(seed int) float64 { return timeNRM(args, seed, cores) },
		func(seed int) float64 {
			var runs sync.WaitGroup
			took := make([]float64, cores)
			for i := range took {
				runs.Go(func() { took[i] = timeNRM(args, seed, 1) })
			}
			runs.Wait()
			return median(took)
		},
	}
	medians := make([][]float64, len(ways))
	for seed := range *seeds {
		times := make([][]float64, len(ways))
		for range repeats {
			for i, way := range ways {
				times[i] = append(times[i], way(seed))
			}
		}
		for i := range ways {
			medians[i] = append(medians[i], median(times[i]))
		}
	}
	one, all, apart := median(medians[0]), median(medians[1]), median(medians[2])
	fmt.Printf("| `%s` | `%s` | %.3f | %.3f | %.2f× | %.2f× |\n", task, world, one, all, one/all, float64(cores)*one/apart)
}

func median(all []float64) float64 {
	slices.Sort(all)
	return (all[(len(all)-1)/2] + all[len(all)/2]) / 2
}

func timeNRM(args []string, seed, cores int) float64 {
	dir, err := os.MkdirTemp("", "nrm-bench")
	if err != nil {
		log.Fatal(err)
	}
	cmd := exec.Command(*nrm, slices.Concat(args, []string{"--seed", strconv.Itoa(seed), "--out", filepath.Join(dir, "run")})...)
	cmd.Env = append(os.Environ(), "GOMAXPROCS="+strconv.Itoa(cores))
	start := time.Now()
	output, err := cmd.CombinedOutput()
	took := time.Since(start)
	if _ = os.RemoveAll(dir); err != nil {
		log.Fatalf("%v: %v\n%s", cmd, err, output)
	}
	return took.Seconds()
}

func timePeer(command []string, seed int) float64 {
	words := slices.Concat(command, []string{"--seed", strconv.Itoa(seed)})
	result := struct {
		Solved  bool
		Seconds float64
	}{Solved: true}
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
