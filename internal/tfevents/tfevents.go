// Package tfevents writes scalars in the event files that TensorBoard reads.
//
// A file is a sequence of TFRecords, each holding an Event protocol buffer. The
// few fields needed are encoded with protowire, which spares the binary a protobuf runtime.
package tfevents

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"math/bits"
	"os"
	"path/filepath"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

// The numbers of the fields, from TensorFlow's event.proto and summary.proto.
const (
	eventWallTime, eventStep, eventFileVersion, eventSummary, eventSessionLog = 1, 2, 3, 5, 7
	sessionStatus                                                             = 1
	summaryValue                                                              = 1
	valueTag, valueSimple                                                     = 1, 2
)

// Header returns the record that begins a file.
func Header(at time.Time) []byte {
	return appendRecord(nil, appendBytes(wallTime(at), eventFileVersion, []byte("brain.Event:2")))
}

// Append adds a record that gives each tag its value at a step. It leaves out a NaN.
func Append(file []byte, at time.Time, step int64, tags []string, values []float64) []byte {
	var summary, value []byte
	for i, tag := range tags {
		if !math.IsNaN(values[i]) {
			value = appendBytes(value[:0], valueTag, []byte(tag))
			value = protowire.AppendTag(value, valueSimple, protowire.Fixed32Type)
			value = protowire.AppendFixed32(value, math.Float32bits(float32(values[i])))
			summary = appendBytes(summary, summaryValue, value)
		}
	}
	event := appendInt(wallTime(at), eventStep, step)
	return appendRecord(file, appendBytes(event, eventSummary, summary))
}

func wallTime(at time.Time) []byte {
	seconds := float64(at.UnixMicro()) / 1e6
	return protowire.AppendFixed64(protowire.AppendTag(nil, eventWallTime, protowire.Fixed64Type), math.Float64bits(seconds))
}

func appendInt(message []byte, field protowire.Number, n int64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(message, field, protowire.VarintType), uint64(n))
}

func appendBytes(message []byte, field protowire.Number, data []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(message, field, protowire.BytesType), data)
}

func appendRecord(file, data []byte) []byte {
	length := binary.LittleEndian.AppendUint64(nil, uint64(len(data)))
	for _, part := range [][]byte{length, data} {
		sum := crc32.Checksum(part, crc32.MakeTable(crc32.Castagnoli))
		file = binary.LittleEndian.AppendUint32(append(file, part...), bits.RotateLeft32(sum, -15)+0xa282ead8)
	}
	return file
}

const prefix, suffix = "events.out.tfevents.", ".nrm"

// statusStart is SessionLog.START.
const statusStart = 1

// appendRestart adds a record which tells TensorBoard to forget the points from a step on.
func appendRestart(file []byte, at time.Time, step int64) []byte {
	event := appendInt(wallTime(at), eventStep, step)
	return appendRecord(file, appendBytes(event, eventSessionLog, appendInt(nil, sessionStatus, statusStart)))
}

// Continue begins an event file for the records after a step, and returns it open. If it has
// written none in the folder before, the file starts with history, the records up to that step.
//
// Earlier files stay as they are. TensorBoard holds one open, and moves on only to a name that sorts later.
func Continue(dir string, step int64, history []byte) (*os.File, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	now := time.Now()
	name, records := fmt.Sprintf("%s%010d.%09d", prefix, now.Unix(), now.Nanosecond()), history
	for _, e := range entries {
		if earlier, ours := strings.CutSuffix(e.Name(), suffix); ours && strings.HasPrefix(earlier, prefix) {
			// The earlier file may come from a machine whose clock is ahead.
			name = max(name, earlier+"0")
			// TensorBoard takes the first such record of a run for its start, and acts only on later ones.
			records = appendRestart(appendRestart(nil, now, step+1), now, step+1)
		}
	}
	file, err := os.Create(filepath.Join(dir, name+suffix))
	if err != nil {
		return nil, err
	}
	if _, err := file.Write(append(Header(now), records...)); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
