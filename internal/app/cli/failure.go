package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/nrm/nrm/internal/app/run"
)

// failureVariable, if set, names a file that takes a command's error as JSON, in place of standard error.
// The Python package uses it, so that it need not pick the error out of the progress, nor read its words.
const failureVariable = "NRM_FAILURE_FILE"

// failurePath takes the variable out of the environment, so that no process that this one starts writes the file.
var failurePath = sync.OnceValue(func() string {
	path := os.Getenv(failureVariable)
	_ = os.Unsetenv(failureVariable)
	return path
})

// failure is what that file holds.
type failure struct {
	Message string `json:"message"`
	// Resume is the folder of a run that can be trained further, and ResumeCommand is how the message says so.
	Resume        string `json:"resume,omitempty"`
	ResumeCommand string `json:"resume_command,omitempty"`
}

// reportFailure tells whoever ran the command of the error that ends it.
func reportFailure(stderr io.Writer, err error) {
	f := failure{Message: withFlags(err)}
	if resumable, ok := errors.AsType[*run.ResumableError](err); ok {
		f.Resume, f.ResumeCommand = resumable.Dir, resumable.Command
	}
	// The file is never created, so a caller that has removed it is left none.
	file, err := os.OpenFile(failurePath(), os.O_WRONLY, 0)
	if err == nil {
		err = errors.Join(json.NewEncoder(file).Encode(f), file.Close())
	}
	if err != nil {
		fmt.Fprintln(stderr, "nrm:", f.Message)
	}
}
