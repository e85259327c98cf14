package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/nrm/nrm/internal/app/run"
	"github.com/nrm/nrm/replays/player"
	"github.com/nrm/nrm/replays/window"
)

func init() { register(newWatch) }

type watchFlags struct {
	showFlags
	size   sizeFlag
	paused bool
}

func newWatch() *cobra.Command {
	f := watchFlags{size: windowSize}
	cmd := &cobra.Command{
		Use:     "watch RUN|REPLAY [TASK...]",
		GroupID: groupAgents,
		Short:   "Watch an agent or a replay in a window",
		Long: `Watch opens a window on the world, the frame that the agent sees, the symbol that
it takes that for, its belief over the automaton's states, and its policy.

A run plays the episodes that eval does, each with the newest checkpoint, so
you can watch one that is still training. A replay needs no model.

Space pauses, the arrows step, M goes to the next misread symbol, F to the next
failure, and H lists the other keys.

` + otherTasksHelp,
		Example: `  nrm watch runs/first
  nrm watch runs/letters '!a U (b & F c)'
  nrm watch replays/swap.replay --paused`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			f.other.args = args[1:]
			return f.watch(cmd, args[0])
		},
	}
	f.bind(cmd)
	f.size.bind(cmd, "the window's first size")
	cmd.Flags().BoolVar(&f.paused, "paused", false, "open at the first step, and wait")
	return cmd
}

func (f *watchFlags) watch(cmd *cobra.Command, path string) (err error) {
	ctx, stop := interruptible(cmd)
	defer stop()
	instead := fmt.Sprintf("Without a window, `nrm record %s --out episode.gif` draws the same picture into a file.", shellWord(path))
	s, err := f.open(ctx, cmd, path, true)
	if err == nil || errors.Is(err, run.ErrNoCheckpoint) {
		if noDisplay := window.Check(); noDisplay != nil {
			return noWindow(noDisplay, instead)
		}
	}
	if errors.Is(err, run.ErrNoCheckpoint) {
		fmt.Fprintf(cmd.ErrOrStderr(), "Waiting for training to save a first checkpoint in %s (Ctrl-C stops waiting).\n", path)
	}
	for errors.Is(err, run.ErrNoCheckpoint) {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(250 * time.Millisecond):
			s, err = f.open(ctx, cmd, path, true)
		}
	}
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.close()) }()
	p, err := player.Watch(s.setting, s.feed, s.count)
	if err != nil {
		return err
	}
	if !f.paused {
		p.Toggle()
	}
	return showWindow(ctx, cmd, p, f.size, instead)
}
