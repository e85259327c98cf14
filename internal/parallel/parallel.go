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

// linger is how long an idle core looks for work: longer than the gaps within a round of training.
const linger = time.Millisecond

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
	post(b, cores)
	for i := 0; b.take(); i++ {
		b.do(i)
	}
	withdraw(b)
	if lendHand(b.done); !b.done() {
		// A helper may be hired for the core that this leaves free.
		crew.helpers.Add(-1)
		<-b.finished
		crew.helpers.Add(1)
	}
}

// batch is the jobs of one call of For. The caller takes them from the front and others
// from the back, so that in call after call a job tends to find its data in its core's cache.
type batch struct {
	job                   func(i int)
	size                  int64
	taken, lent, returned atomic.Int64
	finished              chan struct{}
}

func (b *batch) untaken() bool { return b.taken.Load() < b.size }

func (b *batch) done() bool { return b.returned.Load() == b.size }

func (b *batch) take() bool { return b.taken.Add(1) <= b.size }

func (b *batch) do(i int) {
	if b.job(i); b.returned.Add(1) == b.size {
		close(b.finished)
	}
}

// crew is the goroutines that help the callers of For.
var crew struct {
	sync.Mutex
	// open lists the batches that may have jobs left, oldest first. It is replaced and never changed, so reading takes no lock.
	open atomic.Pointer[[]*batch]
	// idle counts the helpers and callers that are looking for work.
	helpers, idle atomic.Int64
}

func openBatches() []*batch {
	if open := crew.open.Load(); open != nil {
		return *open
	}
	return nil
}

// post shows a batch to the crew, and hires what helpers it lacks.
func post(b *batch, cores int) {
	crew.Lock()
	defer crew.Unlock()
	crew.open.Store(new(append(slices.Clip(openBatches()), b)))
	for range min(b.size-1-crew.idle.Load(), int64(cores)-1-crew.helpers.Load()) {
		crew.helpers.Add(1)
		go help()
	}
}

func withdraw(b *batch) {
	crew.Lock()
	defer crew.Unlock()
	crew.open.Store(new(slices.DeleteFunc(slices.Clone(openBatches()), func(other *batch) bool { return other == b })))
}

// help works until there has been nothing to do for a while.
func help() {
	for dismissed := false; !dismissed; {
		lendHand(func() bool { return false })
		// A batch posted just now has counted on this helper.
		crew.Lock()
		if dismissed = !slices.ContainsFunc(openBatches(), (*batch).untaken); dismissed {
			crew.helpers.Add(-1)
		}
		crew.Unlock()
	}
}

// lendHand does any batch's jobs, until it is needed elsewhere or has found none for a while.
// It does not call runtime.Gosched, which moves goroutines between threads, and so puts threads to sleep.
func lendHand(needed func() bool) {
	crew.idle.Add(1)
	defer crew.idle.Add(-1)
	for busy := time.Now(); !needed() && time.Since(busy) < linger; {
		open := openBatches()
		at := slices.IndexFunc(open, (*batch).untaken)
		if at < 0 {
			yield()
			continue
		}
		if b := open[at]; b.take() {
			crew.idle.Add(-1)
			b.do(int(b.size - b.lent.Add(1)))
			crew.idle.Add(1)
			busy = time.Now()
		}
	}
}
