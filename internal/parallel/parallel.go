// Package parallel spreads short jobs over the cores.
//
// Training makes thousands of jobs of a tenth of a millisecond, which is less than waking a
// thread takes. So a core that runs out of work looks for more for a moment before it sleeps.
package parallel

import (
	"cmp"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// spinTime is how long an idle core looks for work: longer than the gaps within a round of training.
const spinTime = time.Millisecond

// Do calls each job, as For does.
func Do(jobs ...func()) { For(len(jobs), func(i int) { jobs[i]() }) }

// Try is For with jobs that may fail. All are run, and the error is that of the first in order to fail.
func Try(n int, job func(i int) error) error {
	errs := make([]error, n)
	For(n, func(i int) { errs[i] = job(i) })
	return cmp.Or(errs...)
}

// For calls job(0) to job(n−1) on all cores, and returns when all have returned. Calls may nest.
// While it waits it does other calls' jobs, so hold no lock that any job takes.
func For(n int, job func(i int)) {
	cores := runtime.GOMAXPROCS(0)
	if min(n, cores) <= 1 {
		for i := range n {
			job(i)
		}
		return
	}
	b := &batch{job: job, size: int64(n), finished: make(chan struct{})}
	publish(b, cores)
	for i := 0; b.take(); i++ {
		b.do(i)
	}
	unpublish(b)
	if steal(b.done); !b.done() {
		// Another worker may be started on the core that this leaves free.
		pool.workers.Add(-1)
		<-b.finished
		pool.workers.Add(1)
	}
}

// batch is the jobs of one call of For. The caller takes them from the front and others
// from the back, so that in call after call a job tends to find its data in its core's cache.
type batch struct {
	job                     func(i int)
	size                    int64
	taken, stolen, returned atomic.Int64
	finished                chan struct{}
}

func (b *batch) untaken() bool { return b.taken.Load() < b.size }

func (b *batch) done() bool { return b.returned.Load() == b.size }

func (b *batch) take() bool { return b.taken.Add(1) <= b.size }

func (b *batch) do(i int) {
	if b.job(i); b.returned.Add(1) == b.size {
		close(b.finished)
	}
}

// pool is the worker goroutines that share the jobs of the callers of For.
var pool struct {
	sync.Mutex
	// open lists the batches that may have jobs left, oldest first. It is replaced and never changed, so reading takes no lock.
	open atomic.Pointer[[]*batch]
	// idle counts the workers and callers that are looking for work.
	workers, idle atomic.Int64
}

func openBatches() []*batch {
	if open := pool.open.Load(); open != nil {
		return *open
	}
	return nil
}

// publish offers a batch to the pool, and starts any workers that it lacks.
func publish(b *batch, cores int) {
	pool.Lock()
	defer pool.Unlock()
	pool.open.Store(new(append(slices.Clip(openBatches()), b)))
	for range min(b.size-1-pool.idle.Load(), int64(cores)-1-pool.workers.Load()) {
		pool.workers.Add(1)
		go work()
	}
}

func unpublish(b *batch) {
	pool.Lock()
	defer pool.Unlock()
	pool.open.Store(new(slices.DeleteFunc(slices.Clone(openBatches()), func(other *batch) bool { return other == b })))
}

// work runs jobs until there has been nothing to do for a while.
func work() {
	for retired := false; !retired; {
		steal(func() bool { return false })
		// A batch published just now has counted on this worker.
		pool.Lock()
		if retired = !slices.ContainsFunc(openBatches(), (*batch).untaken); retired {
			pool.workers.Add(-1)
		}
		pool.Unlock()
	}
}

// steal runs any batch's jobs, until stop reports true or it has found none for spinTime.
// It does not call runtime.Gosched, which moves goroutines between threads, and so puts threads to sleep.
func steal(stop func() bool) {
	pool.idle.Add(1)
	defer pool.idle.Add(-1)
	for busy := time.Now(); !stop() && time.Since(busy) < spinTime; {
		open := openBatches()
		at := slices.IndexFunc(open, (*batch).untaken)
		if at < 0 {
			yield()
			continue
		}
		if b := open[at]; b.take() {
			pool.idle.Add(-1)
			b.do(int(b.size - b.stolen.Add(1)))
			pool.idle.Add(1)
			busy = time.Now()
		}
	}
}
