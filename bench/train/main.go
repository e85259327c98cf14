// Command train times training as a whole process: beside peers, and on one core against all.
//
// A peer prints a JSON object with its training time in "seconds". A row whose data is not given is left out.
//
//	go run ./bench/train -python PYTHON -data MNIST -sums FOLDER [GROUP...]
//
// The groups are mnist and cores.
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
	nrm       = flag.String("nrm", "bin/nrm", "the nrm `PROGRAM`")
	python    = flag.String("python", "python3", "a `PROGRAM` that has PyTorch and Gymnasium, for the peers")
	data      = flag.String("data", "", "the `FOLDER` of MNIST's four files")
	sums      = flag.String("sums", "", "the `FOLDER` that examples/mnist/make_data.py wrote")
	seeds     = flag.Int("seeds", 9, "take the median of this many seeds")
	firstSeed = flag.Int("first-seed", 0, "the first of the seeds")
)

func wanted(group string) bool { return flag.NArg() == 0 || slices.Contains(flag.Args(), group) }

func main() {
	flag.Parse()
	if wanted("mnist") && *data != "" {
		fmt.Println("| Job | Peer (s) | `nrm` (s) | Ratio |\n|---|--:|--:|--:|")
		compare("`digits`", "digits_peer.py", "train", "digits", "--data", *data, "--until", "0.9")
	}
	if wanted("mnist") && *data != "" && *sums != "" {
		sum := filepath.Join(*sums, "sum1")
		compare("addition", "addition_peer.py", "ground", sum+".toml", "--data", sum+"-train.npz", "--test", sum+"-test.npz", "--until", "0.96")
	}
	if wanted("cores") {
		fmt.Printf("\n| Task | World | 1 core (s) | %d cores (s) | Ratio | The machine's own |\n|---|---|--:|--:|--:|--:|\n", runtime.NumCPU())
		for _, task := range [][2]string{{"figure13", "wilds"}, {"letters", "letters"}, {"office3", "office"}, {"shapes", "shapes"}, {"paper2", "paper"}} {
			scale(task[0], task[1])
		}
	}
}

func training(task, world string) []string {
	return []string{"train", task, "--world", world, "--until", "0.95"}
}

// compare prints the median times of a peer and of nrm with some arguments. They take turns on each seed, since a machine's speed drifts.
func compare(name, peer string, args ...string) {
	var ours, theirs []float64
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		ours = append(ours, timeNRM(args, seed, runtime.NumCPU()))
		theirs = append(theirs, timePeer([]string{*python, filepath.Join("bench", "suite", peer), "--data", *data}, seed))
	}
	fmt.Printf("| %s | %.2f | %.2f | %.1f× |\n", name, median(theirs), median(ours), median(theirs)/median(ours))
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
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Env = append(os.Environ(), "NRM_BINARY="+*nrm) // A peer has nrm compile its task.
	var errorText strings.Builder
	cmd.Stderr = &errorText
	output, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(output, &result)
	}
	if err != nil {
		log.Fatalf("%v: %v\n%s", words, err, &errorText)
	}
	if !result.Solved {
		log.Printf("%v gave up, so its time is a lower bound", words)
	}
	return result.Seconds
}
