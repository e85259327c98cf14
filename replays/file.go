package replays

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/nrm/nrm/automaton"
)

// Version is the version of the file format that Write writes. Read reads earlier ones too.
// Version 2 added floats, choices, continuous actions, laps and pictures.
const Version = 2

// MaxBytes bounds a replay once unpacked. It holds about 20,000 steps of noisy
// frames, hours of watching, and keeps a small file from filling memory.
const MaxBytes = 256 << 20

const formatName = "nrm-replay"

var byteOrderMark = []byte("\ufeff")

// ErrTooLong is returned for a replay of more than MaxBytes.
var ErrTooLong = fmt.Errorf("a replay holds at most %d MiB, unpacked: %w", MaxBytes>>20, automaton.ErrLimit)

// stamp opens every file. Its meaning never changes, so that any version can tell any other.
type stamp struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

type document struct {
	stamp
	*Replay
}

// Write writes the replay as JSON packed with gzip. It refuses one that Read would refuse.
func (r *Replay) Write(w io.Writer) error {
	if err := r.check(); err != nil {
		return err
	}
	text, err := json.Marshal(document{stamp{formatName, Version}, r})
	if err != nil {
		return err
	}
	if len(text) > MaxBytes {
		return ErrTooLong
	}
	packed := gzip.NewWriter(w)
	if _, err := packed.Write(text); err != nil {
		return err
	}
	return packed.Close()
}

// Read reads a replay and checks all of it, so that whatever it returns can be drawn.
func Read(from io.Reader) (*Replay, error) {
	text, err := unpack(from)
	if err != nil {
		return nil, err
	}
	file := document{Replay: new(Replay)}
	// A field of the wrong type does not stop the decoder, so another version's stamp is still read.
	err = json.Unmarshal(text, &file)
	_, badSyntax := errors.AsType[*json.SyntaxError](err)
	switch {
	case badSyntax && bytes.Contains(text, []byte(formatName)):
	case file.Format != formatName:
		return nil, fmt.Errorf("not a replay: it holds no JSON object whose format is %q", formatName)
	case file.Version < 1 || file.Version > Version:
		return nil, fmt.Errorf("the replay is of format version %d, and this nrm reads up to version %d", file.Version, Version)
	case err == nil:
		err = file.check()
	}
	if err != nil {
		return nil, fmt.Errorf("the replay is corrupt: %w", err)
	}
	return file.Replay, nil
}

// unpack also takes the bare JSON, as a browser's download or an edit with jq leaves it.
func unpack(from io.Reader) (_ []byte, err error) {
	var text bytes.Buffer
	buffered := bufio.NewReader(from)
	if start, _ := buffered.Peek(len(byteOrderMark) + 1); bytes.HasPrefix(bytes.TrimPrefix(start, byteOrderMark), []byte("{")) {
		from = buffered
	} else if from, err = gzip.NewReader(buffered); errors.Is(err, gzip.ErrHeader) {
		return nil, errors.New("not a replay: it does not start as a gzip file or a JSON object does")
	}
	if err == nil {
		_, err = text.ReadFrom(io.LimitReader(from, MaxBytes+1))
	}
	_, unreadable := errors.AsType[*os.PathError](err)
	switch {
	case unreadable:
		return nil, err
	case errors.Is(err, io.EOF):
		return nil, errors.New("the file is empty")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("the replay is cut short: copy or record it again")
	case err != nil:
		return nil, fmt.Errorf("the replay is corrupt: %w", err)
	case text.Len() > MaxBytes:
		return nil, ErrTooLong
	}
	return bytes.TrimPrefix(text.Bytes(), byteOrderMark), nil
}

// ReadFile reads the replay in a file.
func ReadFile(path string) (*Replay, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	replay, err := Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return replay, nil
}
