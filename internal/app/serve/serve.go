// Package serve answers the Python package step by step, for an agent or for a task.
//
// The server writes a line of JSON that describes what it serves, and then one for each request. A request is a line
// of JSON, and the bytes of an observation if it announces them. Both sides ship together, so this has no version.
package serve

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/nrm/nrm/envs"
)

// request holds the fields of every operation.
type request struct {
	Op    string `json:"op"`
	Bytes int    `json:"bytes"`
	// These are for a reset.
	Task int    `json:"task"`
	Seed uint64 `json:"seed"`
	// Mask is for an act.
	Mask []bool `json:"mask"`
	// These tell a task of its environment's step.
	Atoms      []string `json:"atoms"`
	Reward     float64  `json:"reward"`
	Terminated bool     `json:"terminated"`
	Truncated  bool     `json:"truncated"`
	Failed     bool     `json:"failed"`
	Success    *bool    `json:"success"`

	observation []byte
}

// failure answers a request that was refused. The server goes on.
type failure struct {
	Error string `json:"error"`
	// UnlistedSet says that the error is an [envs.ErrUnlistedSet].
	UnlistedSet bool `json:"unlisted_set,omitempty"`
}

// maxBytes is above any observation that an environment may have.
const maxBytes = 1 << 29

// answer greets, and then answers requests until they end.
func answer[G, R any](in io.Reader, out io.Writer, greeting G, handle func(*request) (R, error)) error {
	reader, encoder := bufio.NewReaderSize(in, 1<<16), json.NewEncoder(out)
	var observation []byte
	for err := encoder.Encode(greeting); ; {
		if err != nil {
			return err
		}
		var line []byte
		if line, err = reader.ReadBytes('\n'); errors.Is(err, io.EOF) {
			return nil
		}
		var r request
		if err := errors.Join(err, json.Unmarshal(line, &r)); err != nil {
			return fmt.Errorf("reading a request: %w", err)
		} else if r.Bytes < 0 || r.Bytes > maxBytes {
			return fmt.Errorf("a request announces %d bytes", r.Bytes)
		}
		observation = slices.Grow(observation[:0], r.Bytes)[:r.Bytes]
		if _, err := io.ReadFull(reader, observation); err != nil {
			return fmt.Errorf("reading an observation: %w", err)
		}
		r.observation = observation
		if reply, refusal := handle(&r); refusal != nil {
			err = encoder.Encode(failure{refusal.Error(), errors.Is(refusal, envs.ErrUnlistedSet)})
		} else {
			err = encoder.Encode(reply)
		}
	}
}

func unknownOp(r *request) error { return fmt.Errorf("unknown operation %q", r.Op) }
