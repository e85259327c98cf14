package tasks

import (
	"bufio"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/ianaindex"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/textfile"
)

// This file reads event logs in XES (IEEE 1849).

const (
	// nameKey is the attribute that names an event's activity, and a trace's case.
	nameKey = "concept:name"
	// maxLogBytes is several times the largest logs of the BPI Challenges, and stops a small archive that never ends.
	maxLogBytes = 8 << 30
)

// xesElement is a trace or an event. Attributes within attributes are not read, since they describe something else.
type xesElement struct {
	Strings []struct {
		Key   string `xml:"key,attr"`
		Value string `xml:"value,attr"`
	} `xml:"string"`
	Events []xesElement `xml:"event"`
}

func (e *xesElement) name() string {
	for _, attribute := range e.Strings {
		if attribute.Key == nameKey {
			return strings.TrimSpace(attribute.Value)
		}
	}
	return ""
}

func looksLikeXML(text *bufio.Reader) bool {
	head, _ := text.Peek(text.Size()) // A shorter file gives all that it has.
	head = bytes.TrimSpace(head)
	return bytes.HasPrefix(head, []byte("<?xml")) || bytes.HasPrefix(head, []byte("<log")) || bytes.HasPrefix(head, []byte("<!"))
}

// parseXES holds one trace's XML at a time, since a log may be gigabytes of attributes.
func parseXES(path string, text io.Reader) ([]Trace, error) {
	limited := &io.LimitedReader{R: text, N: maxLogBytes}
	decoder := xml.NewDecoder(limited)
	decoder.CharsetReader = decodeCharset
	traces, err := decodeLog(decoder)
	if limited.N == 0 {
		return nil, fmt.Errorf("%s is over %d GiB: %w", path, maxLogBytes>>30, automaton.ErrLimit)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return traces, nil
}

func decodeLog(decoder *xml.Decoder) (traces []Trace, err error) {
	for inLog := false; ; {
		line, _ := decoder.InputPos()
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return traces, nil
		} else if err != nil {
			return nil, err
		}
		start, isStart := token.(xml.StartElement)
		switch {
		case !isStart:
		case start.Name.Local == "log":
			inLog = true
		case !inLog:
			return nil, fmt.Errorf("line %d: an event log in XES begins with <log>, and this file with <%.40s>", line, start.Name.Local)
		case start.Name.Local == "event":
			return nil, fmt.Errorf("line %d: this event is in no trace", line)
		case start.Name.Local == "trace":
			var trace Trace
			trace, err = decodeTrace(decoder, start, line)
			traces = append(traces, trace)
		default:
			err = decoder.Skip()
		}
		if err != nil {
			return nil, err
		}
	}
}

func decodeTrace(decoder *xml.Decoder, start xml.StartElement, line int) (Trace, error) {
	var element xesElement
	if err := decoder.DecodeElement(&element, &start); err != nil {
		return Trace{}, err
	}
	trace := Trace{Line: line, Case: element.name()}
	if len(element.Events) == 0 {
		return trace, fmt.Errorf("line %d: the trace has no event, and a trace needs at least one step", line)
	}
	for i, event := range element.Events {
		if textfile.PlainName(event.name()) == "" {
			return trace, fmt.Errorf("line %d: event %d of this trace has no %s, which names its activity", line, i+1, nameKey)
		}
		trace.Activities = append(trace.Activities, event.name())
	}
	return trace, nil
}

func decodeCharset(name string, text io.Reader) (io.Reader, error) {
	// UTF-16 has been decoded by its byte-order mark, or the declaration could not have been read.
	if strings.HasPrefix(strings.ToLower(name), "utf") {
		return text, nil
	}
	encoding, err := ianaindex.IANA.Encoding(name)
	if err != nil || encoding == nil {
		return nil, errors.New("save the file as UTF-8")
	}
	return encoding.NewDecoder().Reader(text), nil
}
