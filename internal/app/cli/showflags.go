package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/nrm/nrm/replays"
)

// showFlags holds the flags of the commands that take a RUN or a REPLAY.
type showFlags struct{ runFlags }

func (f *showFlags) bind(cmd *cobra.Command) {
	cmd.ValidArgsFunction = cobra.FixedCompletions([]string{"replay"}, cobra.ShellCompDirectiveFilterFileExt)
	f.runFlags.bind(cmd)
	f.other.bind(cmd)
}

// show is the episodes of a run or of a replay.
type show struct {
	setting *replays.Setting
	feed    replays.Feed
	// count is 0 for a run, whose episodes never end.
	count int
	close func() error
}

// open opens a folder as a run and a file as a replay. A run that is followed plays each episode with its newest agent.
func (f *showFlags) open(ctx context.Context, cmd *cobra.Command, path string, follow bool) (show, error) {
	info, err := os.Stat(path)
	if err != nil {
		return show{}, fmt.Errorf("no run or replay: %w", err)
	}
	if info.IsDir() {
		return f.openRun(ctx, path, follow)
	}
	for _, name := range []string{"world", "data", "seed"} {
		if cmd.Flags().Changed(name) {
			return show{}, fmt.Errorf("--%s is for a run: a replay holds episodes that are already played", name)
		}
	}
	if f.other.given() {
		return show{}, errors.New("tasks are for a run: a replay holds episodes that are already played")
	}
	r, err := replays.ReadFile(path)
	if err != nil {
		return show{}, err
	}
	return show{&r.Setting, r.Episode, len(r.Episodes), func() error { return nil }}, nil
}

func (f *showFlags) openRun(ctx context.Context, dir string, follow bool) (show, error) {
	r, err := f.other.open(dir, f.seed)
	if err != nil {
		return show{}, err
	}
	if err := f.world.apply(ctx, r); err != nil {
		return show{}, err
	}
	rollouts, err := r.Rollouts(f.seed)
	if err != nil {
		return show{}, err
	}
	feed := func(number int) (*replays.Episode, error) {
		if follow {
			_ = rollouts.Refresh() // a folder that is moved or damaged leaves the agent that was read before
		}
		e, err := rollouts.Episode(ctx, number)
		if err != nil {
			return nil, err
		}
		steps, ended := rollouts.Trained()
		if e.Note = "trained for " + thousands(steps) + " steps"; !ended {
			e.Note += " so far"
		}
		return e, nil
	}
	return show{rollouts.Setting, feed, 0, rollouts.Close}, nil
}
