package exec

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
)

// The values of a greeting's "copies".
const together, apart = "together", "apart"

// launcher starts the processes of a program's batches.
type launcher struct {
	Program
	ctx context.Context
	own dialect
	// spare, if not nil, is a process that has greeted and that no batch is using. While the program loads, it is lent and not stopped.
	spare *child
	// apart says that each copy has a process of its own.
	apart bool
	// steps counts those that were taken to find that out.
	steps int
}

// open returns the Simulator of a batch.
func (l *launcher) open(slots int, d dialect) (envs.Simulator, error) {
	if !l.apart {
		return l.connect(slots, d)
	}
	return envs.Spread(slots, slots, func(slots int) (envs.Simulator, error) { return l.connect(slots, d) })
}

// connect returns the Simulator of one process.
func (l *launcher) connect(slots int, d dialect) (envs.Simulator, error) {
	if lent := l.spare; lent != nil {
		l.spare = nil
		return borrowed{newConnection(lent, d, slots, true), func() { l.spare = lent }}, nil
	}
	c, err := l.start(l.ctx)
	if err != nil {
		return nil, err
	}
	return newConnection(c, d, slots, false), nil
}

// borrowed is a connection whose child outlives it.
type borrowed struct {
	*connection
	giveBack func()
}

func (b borrowed) Close() error {
	if b.broken != nil {
		return b.connection.Close()
	}
	b.giveBack()
	return nil
}

func (l *launcher) stopSpare() {
	if l.spare != nil {
		l.spare.stop(true)
		l.spare = nil
	}
}

// arrange decides whether copies may share a process. If not, it returns how many a user of the environment may keep open.
// Only the adapter's copies are tested: any other program makes its own, and answers for them.
func (l *launcher) arrange() (copies int, err error) {
	asked := l.own.expected.Copies
	if asked == together || asked == "" && l.own.spec.Conversion == nil {
		return 0, nil
	}
	inProcess := sharing{how: "it asks for that"}
	if asked == "" {
		inProcess, _, err = l.test()
	}
	if err != nil || inProcess.how == "" {
		return 0, err
	}
	l.stopSpare() // It has held two copies.
	l.apart = true
	across, memory, err := l.test()
	switch {
	case err != nil:
		return 0, err
	case across.certain:
		return 0, fmt.Errorf("its copies disturb each other even in separate processes (%s): give each its own server, port or files, "+
			"since training and evaluation keep several copies open", across.how)
	case across.how != "":
		l.warn("its copies may disturb each other even in separate processes, or it changes from one episode to the next: " + across.how)
	}
	copies, err = copiesThatFit(memory, freeMemory())
	if err == nil {
		l.note(fmt.Sprintf("each copy of the environment gets a process of its own, because %s. Memory allows %d to train at once.", inProcess.how, copies))
	}
	return copies, err
}

// test plays two copies as they are now arranged. If they are apart, it also returns the bytes of memory that the first then takes.
func (l *launcher) test() (found sharing, memory int64, err error) {
	quiet := l.own
	quiet.noteClipping = func() {}
	first, err := l.connect(2, quiet)
	if err != nil {
		return found, 0, err
	}
	x := experiment{simulator: first, spec: l.own.spec, openOther: func() (envs.Simulator, int, error) {
		if !l.apart {
			return first, 1, nil
		}
		other, err := l.connect(1, quiet)
		return other, 0, err
	}}
	found, err = x.run()
	l.steps += x.steps
	if own, ok := first.(*connection); ok {
		memory = memoryOfGroup(own.child.cmd.Process.Pid)
	}
	if l.apart && x.other != nil {
		err = errors.Join(err, x.other.Close())
	}
	return found, memory, errors.Join(cmp.Or(l.ctx.Err(), err), first.Close())
}

// copiesThatFit returns how many processes of some size each user of the environment may keep, as a power of two.
func copiesThatFit(each, free int64) (int, error) {
	// Training, an evaluation and random play may each have copies open at once. A third of the memory is left for the learner and the rest.
	const users, usedShare = 3, 2.0 / 3
	if users*each > free {
		return 0, fmt.Errorf("each of its copies needs a process of %d MiB, a run needs %d of them, and %d MiB are free: %w", each>>20, users, free>>20, automaton.ErrLimit)
	}
	copies := 1
	for float64(2*int64(copies)*users*each) <= usedShare*float64(free) {
		copies *= 2
	}
	return copies, nil
}
