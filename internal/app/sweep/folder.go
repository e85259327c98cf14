package sweep

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/app/run"
	"github.com/nrm/nrm/internal/safefile"
)

// FormatVersion is the version of a sweep's manifest.
const FormatVersion = 1

// ManifestFile lists the runs in a sweep's folder.
const ManifestFile = "sweep.json"

// failuresDir holds the error of each run whose last try failed.
const failuresDir = "failures"

// Open reads the manifest in a sweep's folder. The error is fs.ErrNotExist if there is none.
func Open(dir string) (*Sweep, error) {
	path := filepath.Join(dir, ManifestFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	// A manifest that names no default is from when that was the distance reward.
	s := &Sweep{Dir: dir, DefaultReward: automaton.Distance}
	err = json.Unmarshal(data, s)
	if s.Format > FormatVersion {
		return nil, fmt.Errorf("%s has format version %d, and this nrm reads up to %d: upgrade it", path, s.Format, FormatVersion)
	}
	if err == nil && (s.Format < 1 || len(s.Runs) == 0 || slices.ContainsFunc(s.Runs, func(r Run) bool { return !filepath.IsLocal(r.Name) })) {
		err = errors.New("it lacks a format version, runs or a run's name")
	}
	if err == nil && !slices.Contains(automaton.EpisodeRewards, s.DefaultReward) {
		err = fmt.Errorf("its default reward, %q, is unknown", s.DefaultReward)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is cut or damaged: %w; delete it, and `nrm sweep` writes it again", path, err)
	}
	return s, nil
}

// LookIn gives an expanded sweep its folder, and the defaults of any sweep that is there. It writes nothing.
func (s *Sweep) LookIn(dir string) error {
	s.Dir = dir
	old, err := Open(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case old.DefaultReward != s.DefaultReward || old.OpenAlgo != s.OpenAlgo:
		return s.expand(old.DefaultReward, old.OpenAlgo)
	}
	return nil
}

// UseFolder gives an expanded sweep its folder, and writes the manifest there unless it is there already.
// The file may have gained runs since. Only if drop is set may it have lost runs that were begun, or have outdated ones.
func (s *Sweep) UseFolder(ctx context.Context, dir string, drop bool) (err error) {
	s.Dir = dir
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	if err := s.checkFolder(); err != nil {
		return err
	}
	unlock, err := run.LockFolder(ctx, dir, true)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, unlock()) }()
	if err := s.LookIn(dir); err != nil {
		return err
	}
	old, err := Open(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	} else if err == nil {
		if lost := s.keepDefaults(old); len(lost) > 0 && !drop {
			return fmt.Errorf("%s holds runs that %s does not give (%d, such as %s): choose another --out, or pass --drop to leave them out of its reports",
				dir, s.File, len(lost), lost[0])
		}
	}
	if err := s.dropOutdated(ctx, drop); err != nil {
		return err
	}
	stored := Sweep{Format: s.Format, Title: s.Title, DefaultReward: s.DefaultReward, OpenAlgo: s.OpenAlgo, Runs: make([]Run, len(s.Runs))}
	for i, r := range s.Runs {
		stored.Runs[i] = r.Public()
	}
	if old != nil && s.Title == old.Title && slices.EqualFunc(stored.Runs, old.Runs, Run.sameEntry) {
		return nil
	}
	return safefile.WriteJSON(filepath.Join(dir, ManifestFile), stored)
}

// Public returns the run with its world's public name in place of a command, which may hold a secret.
func (r Run) Public() Run {
	if world := r.Keys.Text("world"); run.PublicName(world) != world {
		r.Keys = merge(r.Keys, run.Keys{"world": encode(run.PublicName(world))})
	}
	return r
}

func (r Run) sameEntry(other Run) bool {
	return r.Name == other.Name && r.Case == other.Case && r.Method == other.Method && r.Keys.Text("world") == other.Keys.Text("world")
}

// checkFolder refuses a folder that is in use for something else.
func (s *Sweep) checkFolder() error {
	entries, err := os.ReadDir(s.Dir)
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == ManifestFile }) {
		return nil
	}
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Type().IsRegular() && !strings.HasPrefix(e.Name(), ".") }) {
		return fmt.Errorf("%s holds files that are not a sweep's: choose another --out", s.Dir)
	}
	return err
}

// keepDefaults keeps the defaults that an earlier expansion chose, since another version of nrm
// may have others. It returns the runs that were begun and that the sweep no longer has.
func (s *Sweep) keepDefaults(old *Sweep) (lost []string) {
	index := make(map[string]int, len(s.Runs))
	for i, r := range s.Runs {
		index[r.Name] = i
	}
	for _, r := range old.Runs {
		if i, kept := index[r.Name]; kept {
			// A manifest is a stored file, so it never chooses what is opened or run.
			defaults := merge(r.Keys)
			for _, key := range pathKeys {
				delete(defaults, key)
			}
			s.Runs[i].Keys = merge(s.Runs[i].Keys, defaults)
		} else if state, _ := s.State(r); state == Finished || state == Unfinished {
			lost = append(lost, r.Name)
		}
	}
	return lost
}

// State is how far a run has come.
type State string

// The states of a run.
const (
	Missing    State = "missing"
	Unfinished State = "unfinished"
	Failed     State = "failed"
	Finished   State = "finished"
	// Outdated is a run for which [Sweep.ChangedInput] names something. State does not look for that.
	Outdated State = "outdated"
)

// Path returns a run's folder.
func (s *Sweep) Path(r Run) string { return filepath.Join(s.Dir, r.Name) }

func (s *Sweep) failurePath(r Run) string { return filepath.Join(s.Dir, failuresDir, r.Name+".txt") }

// State tells how far a run has come and, if it failed, why.
func (s *Sweep) State(r Run) (state State, reason string) {
	if _, err := run.ReadResult(s.Path(r)); err == nil {
		return Finished, ""
	}
	if text, err := os.ReadFile(s.failurePath(r)); err == nil {
		return Failed, run.Redact(strings.TrimSpace(string(text)), r.Keys.Text("world")) // Early sweeps stored the command.
	}
	if _, err := os.Stat(filepath.Join(s.Path(r), run.ManifestFile)); err == nil {
		return Unfinished, ""
	}
	return Missing, ""
}

// noteFailure keeps why a run failed, for reports. A nil failure clears the note.
func (s *Sweep) noteFailure(r Run, failure error) error {
	path := s.failurePath(r)
	if failure == nil {
		return os.RemoveAll(path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	// No lock is held here, and a second writer has the same to say.
	return os.WriteFile(path, fmt.Appendln(nil, failure), 0o666)
}
