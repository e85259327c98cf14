package exec

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nrm/nrm/internal/tail"
)

const (
	// maxLine bounds a line from a child: a reply for 10,000 slots takes under half of it.
	maxLine = 1 << 20
	// maxGreeting leaves room for spaces that bound each pixel of a picture by itself.
	maxGreeting = 32 * maxLine
	// exitGrace is how long a child has to end by itself once its pipes have closed.
	exitGrace = 2 * time.Second
	// cancelGrace is how long a child serves on after a cancellation: enough to finish a round for the last checkpoint.
	cancelGrace = 1500 * time.Millisecond
	// The watchdog counts ticks and not time, so that a job suspended for an hour does not wake to a timeout.
	ticksToTimeout = 10
	idle           = -1
)

// child is a running Program.
type child struct {
	ctx     context.Context
	cmd     *exec.Cmd
	stdin   *os.File
	stdout  *os.File
	reader  *bufio.Reader
	stderr  tail.Writer
	timeout time.Duration

	waited             atomic.Int32 // the ticks for which an answer has been awaited, or idle
	timedOut           atomic.Bool
	exited             chan struct{} // closed once the process has ended and its standard error has been read
	stopped            chan struct{}
	killed             chan struct{}
	stopOnce, killOnce sync.Once
}

func (p Program) start(ctx context.Context) (_ *child, err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	c := &child{ctx: ctx, cmd: shellCommand(p.Command), timeout: p.Timeout, exited: make(chan struct{}), stopped: make(chan struct{}), killed: make(chan struct{})}
	c.waited.Store(idle)
	c.cmd.Stderr, c.cmd.WaitDelay = &c.stderr, exitGrace/2
	if p.Stderr != nil {
		c.cmd.Stderr = io.MultiWriter(&c.stderr, p.Stderr)
	}
	// Unlike those of StdinPipe and StdoutPipe, these pipes stay open after the shell
	// has ended: with the child's last line in one, or for a command that outlives it.
	var childIn, childOut *os.File
	if childIn, c.stdin, err = os.Pipe(); err != nil {
		return nil, err
	}
	defer func() { _ = childIn.Close() }()
	if c.stdout, childOut, err = os.Pipe(); err != nil {
		return nil, errors.Join(err, c.stdin.Close())
	}
	defer func() { _ = childOut.Close() }()
	c.cmd.Stdin, c.cmd.Stdout, c.reader = childIn, childOut, bufio.NewReaderSize(c.stdout, maxLine)

	started := make(chan error)
	go func() {
		// Linux ties the child's life to the thread that starts it.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := c.cmd.Start()
		if started <- err; err == nil {
			_ = c.cmd.Wait() // The outcome is read from ProcessState.
			close(c.exited)
		}
	}()
	if err := <-started; err != nil {
		return nil, errors.Join(err, c.stdin.Close(), c.stdout.Close())
	}
	go c.watchdog()
	go c.killOnCancel()
	return c, nil
}

// watch starts the clock on an answer, and returns the function that stops it.
func (c *child) watch() (done func()) {
	c.waited.Store(0)
	return func() { c.waited.Store(idle) }
}

func (c *child) watchdog() {
	ticker := time.NewTicker(max(c.timeout/ticksToTimeout, time.Millisecond))
	defer ticker.Stop()
	for {
		select {
		case <-c.stopped:
			return
		case <-ticker.C:
		}
		if ticks := c.waited.Load(); ticks != idle && c.waited.CompareAndSwap(ticks, ticks+1) && ticks >= ticksToTimeout {
			c.timedOut.Store(true)
			c.kill()
			return
		}
	}
}

func (c *child) killOnCancel() {
	select {
	case <-c.killed:
		return
	case <-c.ctx.Done():
	}
	select {
	case <-c.killed:
	case <-time.After(cancelGrace):
		c.kill()
	}
}

// kill ends the child and whatever it started, and wakes any read or write that waits on it.
func (c *child) kill() {
	c.killOnce.Do(func() {
		close(c.killed)
		killTree(c.cmd.Process)
		_, _ = c.stdin.Close(), c.stdout.Close()
	})
}

// stop kills the child, after giving one that has behaved the time to end at the close of its input.
func (c *child) stop(behaved bool) {
	c.stopOnce.Do(func() {
		close(c.stopped)
		_ = c.stdin.Close()
		if behaved {
			c.awaitExit()
		}
		c.kill()
		<-c.exited
	})
}

func (c *child) awaitExit() bool {
	select {
	case <-c.exited:
		return true
	case <-time.After(exitGrace):
		return false
	}
}

// readLine returns the next line, of at most some bytes. It is valid until the next read.
func (c *child) readLine(most int) ([]byte, error) {
	var start []byte
	line, err := c.reader.ReadSlice('\n')
	for errors.Is(err, bufio.ErrBufferFull) {
		start = append(start, line...)
		if len(start) >= most {
			return nil, fmt.Errorf("it sent %d bytes with no end of line", most)
		}
		line, err = c.reader.ReadSlice('\n')
	}
	if start != nil {
		line = append(start, line...)
	}
	return line, c.explain(err)
}

func (c *child) readFull(into []byte) error {
	_, err := io.ReadFull(c.reader, into)
	return c.explain(err)
}

// explain turns a failure to read into what became of the child.
func (c *child) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case c.ctx.Err() != nil:
		return c.ctx.Err()
	case c.timedOut.Load():
		return fmt.Errorf("no answer in %v, so it was stopped; it must flush its output, and %s allows more time", c.timeout, TimeoutVariable)
	case !c.awaitExit():
		return errors.New("it closed its standard output")
	case wasInterrupted(c.cmd.ProcessState):
		// A scheduler signals every process of a job, and this one may be the first to go.
		return fmt.Errorf("it was told to stop (%v): %w", c.cmd.ProcessState, context.Canceled)
	}
	if words := c.stderr.LastLine(); len(words) > 0 {
		return fmt.Errorf("it ended (%v) after saying %.300q", c.cmd.ProcessState, words)
	}
	return fmt.Errorf("it ended (%v)", c.cmd.ProcessState)
}
