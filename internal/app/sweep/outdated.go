package sweep

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/app/run"
	"github.com/nrm/nrm/internal/parallel"
)

// droppedDir holds the runs that were outdated, so that new ones can take their names.
const droppedDir = "dropped"

// ChangedInput names a file that a run of an expanded sweep was begun with and that has changed since, or returns "".
// A run's name covers the text of its task and world files. This covers what those and its other keys lead to.
func (s *Sweep) ChangedInput(r Run) string {
	if r.Keys.Text("data")+r.Keys.Text("grounder")+r.Keys.Text("label_dir") == "" && slices.Contains(envs.WorldNames(), r.Keys.Text("world")) {
		return ""
	}
	stored, err := run.Open(s.Path(r))
	if err != nil {
		return "" // It was not begun, or its worker will say how it is damaged.
	}
	keys, _ := locate(r.Keys, filepath.Dir(s.File))
	input, err := stored.ChangedInput(keys)
	if err != nil {
		return "its " + run.GivenFile
	}
	return input
}

// dropOutdated moves the outdated runs aside or, unless drop is set, refuses them.
func (s *Sweep) dropOutdated(ctx context.Context, drop bool) error {
	inputs := make([]string, len(s.Runs))
	parallel.For(len(s.Runs), func(i int) {
		if ctx.Err() == nil {
			inputs[i] = s.ChangedInput(s.Runs[i])
		}
	})
	for i, r := range s.Runs {
		if err := ctx.Err(); err != nil {
			return err
		} else if inputs[i] == "" {
			continue
		}
		if !drop {
			return fmt.Errorf("%s holds runs, such as %s, that were begun before a change to %s: choose another --out, or pass --drop to move them to %s and train them again",
				s.Dir, r.Name, inputs[i], filepath.Join(s.Dir, droppedDir))
		}
		if err := s.moveAside(ctx, r); err != nil {
			return err
		}
	}
	return nil
}

func (s *Sweep) moveAside(ctx context.Context, r Run) error {
	// The lock only shows that no process is training the run. Windows cannot move a folder with an open file.
	unlock, err := run.LockFolder(ctx, s.Path(r), false)
	if err != nil {
		return err
	}
	parent := filepath.Join(s.Dir, droppedDir)
	if err := errors.Join(unlock(), os.MkdirAll(parent, 0o777)); err != nil {
		return err
	}
	for n := 1; ; n++ {
		target := filepath.Join(parent, fmt.Sprintf("%s-%d", filepath.Base(r.Name), n))
		if _, err := os.Lstat(target); err != nil {
			return os.Rename(s.Path(r), target)
		}
	}
}
