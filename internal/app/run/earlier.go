package run

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/nrm/nrm/internal/safefile"
)

// earlierFolder holds a run as it was each time that it had finished and was then trained further.
const earlierFolder = "earlier"

// reopen takes away the result of a run that is about to train on from a number of steps. Further training can
// make an agent worse, so a finished run is first copied to a folder of its own, which every command can open.
func (r *Run) reopen(steps int) error {
	if _, err := os.Stat(r.Path(ResultFile)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	kept := filepath.Join(r.Path(earlierFolder), strconv.Itoa(steps))
	if err := os.MkdirAll(kept, 0o777); err != nil {
		return err
	}
	// The manifest is last, since it makes the folder a run.
	for _, name := range []string{CheckpointFile, GivenFile, MetricsFile, ResultFile, ManifestFile} {
		data, err := os.ReadFile(r.Path(name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		if err := safefile.Write(filepath.Join(kept, name), data); err != nil {
			return err
		}
	}
	r.notify(fmt.Sprintf("The run as it had finished is kept in %s.", kept))
	return os.Remove(r.Path(ResultFile))
}
