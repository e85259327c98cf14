package parallel

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestEachJobRunsOnceUnderNestingAndManyCallers(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, cores := range []int{1, 2, 7} {
		runtime.GOMAXPROCS(cores)
		var callers sync.WaitGroup
		for range 3 {
			callers.Go(func() {
				for n := range 12 {
					runs := make([]int, n*n)
					For(n, func(i int) { For(n, func(j int) { runs[i*n+j]++ }) })
					for job, count := range runs {
						if count != 1 {
							t.Errorf("on %d cores, job %d of %d ran %d times", cores, job, n*n, count)
						}
					}
				}
			})
		}
		callers.Wait()
	}
}

// Jobs that wait for each other return only if they do run at once, also after the pool has gone to sleep.
func TestJobsRunAtOnce(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	meet := func() {
		var all sync.WaitGroup
		all.Add(3)
		For(3, func(int) { all.Done(); all.Wait() })
	}
	for _, pause := range []time.Duration{0, spinTime / 2, spinTime, 5 * spinTime} {
		time.Sleep(pause)
		meet()
		Do(func() {}, func() { time.Sleep(pause); meet() })
	}
}

func TestWorkersLeaveWhenThereIsNoWork(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	For(8, func(int) { time.Sleep(2 * spinTime) })
	for deadline := time.Now().Add(time.Minute); pool.workers.Load() != 0 || len(openBatches()) > 0; time.Sleep(spinTime) {
		if time.Now().After(deadline) {
			t.Fatalf("%d workers and %d batches are left", pool.workers.Load(), len(openBatches()))
		}
	}
}

func TestTryRunsAllAndReturnsTheFirstError(t *testing.T) {
	var runs atomic.Int32
	errs := []error{nil, errors.New("first"), nil, errors.New("second")}
	err := Try(len(errs), func(i int) error { runs.Add(1); return errs[i] })
	if got := fmt.Sprint(err, runs.Load()); got != "first 4" {
		t.Errorf("got %s, want first 4", got)
	}
}
