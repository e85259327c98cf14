package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/gofrs/flock"

	"github.com/nrm/nrm/internal/safefile"
)

// ErrBusy says that another process is writing a run.
var ErrBusy = errors.New("another process is training it")

// Create gives a prepared run its folder, which must be new or empty, and locks it.
func (r *Run) Create(dir string) error {
	r.Dir = dir
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	// Look before locking, to leave nothing in a folder that is not ours.
	if err := r.checkEmpty(); err != nil {
		return err
	}
	return r.lockAnd(context.Background(), false, r.begin)
}

// CreateOrResume is Create, unless the folder holds a run, which then takes the prepared
// one's place. If another process has the folder, wait says whether to wait for it.
func (r *Run) CreateOrResume(ctx context.Context, dir string, wait bool) error {
	r.Dir = dir
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	return r.lockAnd(ctx, wait, func() error {
		if err := r.reload(); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return r.begin()
	})
}

// Lock takes the right to write an opened run, until Unlock or the end of the process.
func (r *Run) Lock() error { return r.lockAnd(context.Background(), false, r.reload) }

// lockAnd locks the folder and does some first work in it. If that fails, the folder is left unlocked.
func (r *Run) lockAnd(ctx context.Context, wait bool, first func() error) (err error) {
	if r.unlock, err = LockFolder(ctx, r.Dir, wait); err != nil {
		return err
	}
	if err := first(); err != nil {
		return errors.Join(err, r.Unlock())
	}
	return nil
}

func (r *Run) begin() error {
	if err := r.checkEmpty(); err != nil {
		return err
	}
	r.created = true
	if err := r.saveGiven(); err != nil {
		return err
	}
	return safefile.WriteJSON(r.Path(ManifestFile), r.Manifest)
}

// reload reads the manifest, which the lock's last holder may have written.
func (r *Run) reload() error {
	stored, err := Open(r.Dir)
	if err != nil {
		return err
	}
	if r.Manifest, r.given = stored.Manifest, nil; stored.env != nil && r.dataDir == "" {
		r.env, r.source = stored.env, nil
	}
	return nil
}

func (r *Run) checkEmpty() error {
	entries, err := os.ReadDir(r.Dir)
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == ManifestFile }) {
		refusal := fmt.Errorf("%s already holds a run, which is never overwritten: choose another --out", r.Dir)
		stored, err := Open(r.Dir)
		if err != nil {
			return refusal
		}
		if stored.World == nil && r.env != nil && PublicName(r.env.Name()) == stored.WorldName {
			stored.env = r.env
		}
		return stored.Resumable(fmt.Errorf("%w, or go on with `%s`", refusal, stored.ResumeCommand()))
	}
	// A run that died before it had a manifest may have left these.
	ours := []string{lockFile, safefile.Draft(ManifestFile)}
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == lockFile }) {
		ours = append(ours, GivenFile, safefile.Draft(GivenFile))
	}
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !slices.Contains(ours, e.Name()) }) {
		return fmt.Errorf("%s is not empty: choose another --out", r.Dir)
	}
	return err
}

// Slug returns a short form of some text that is safe in any file's name.
func Slug(text string) string {
	const longest = 40
	slug := strings.Join(strings.FieldsFunc(text, func(c rune) bool {
		return c > unicode.MaxASCII || !unicode.IsLetter(c) && !unicode.IsDigit(c)
	}), "-")
	return cmp.Or(strings.TrimRight(slug[:min(len(slug), longest)], "-"), "task")
}

// CreateUnder is Create in a new folder below parent, named for what the run is.
func (r *Run) CreateUnder(parent string) error {
	if err := os.MkdirAll(parent, 0o777); err != nil {
		return err
	}
	name := fmt.Sprintf("%s-%s-s%d", Slug(filepath.Base(r.Tasks[0].Name)), r.Settings.Agent, r.Settings.Seed)
	for n, dir := 2, filepath.Join(parent, name); ; n, dir = n+1, filepath.Join(parent, fmt.Sprintf("%s-%d", name, n)) {
		if err := os.Mkdir(dir, 0o777); err == nil {
			return r.Create(dir)
		} else if !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
}

// LockFolder takes a folder's lock, which the system frees if the process dies. Unless it may wait, it fails with ErrBusy.
func LockFolder(ctx context.Context, dir string, wait bool) (unlock func() error, err error) {
	// NFS grants an exclusive lock only on a file that is open for writing.
	lock := flock.New(filepath.Join(dir, lockFile), flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
	locked, err := lock.TryLock()
	if err == nil && !locked && wait {
		locked, err = lock.TryLockContext(ctx, time.Second/20)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", dir, err)
	}
	if !locked {
		return nil, fmt.Errorf("%s: %w", dir, ErrBusy)
	}
	return lock.Unlock, nil
}

// Unlock lets other processes write the run.
func (r *Run) Unlock() error {
	unlock := r.unlock
	r.unlock = nil
	return unlock()
}

// CheckNew returns the error that Create would give for a folder that is in use, and changes nothing.
func CheckNew(dir string) error {
	if err := (&Run{Dir: dir}).checkEmpty(); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
