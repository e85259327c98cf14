package tasks

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const cafeLog = `<?xml version="1.0" encoding="UTF-8"?>
<log xmlns="http://www.xes-standard.org/">
  <global scope="event"><string key="concept:name" value="__INVALID__"/></global>
  <string key="concept:name" value="the log"/>
  <trace>
    <string key="concept:name" value="one"/>
    <event><string key="note" value="x"><string key="concept:name" value="Serve"/></string><string key="concept:name" value="Café"/></event>
    <event><string key="concept:name" value="Café+Serve"/></event>
    <event><string key="concept:name" value="Serve"/></event>
  </trace>
  <trace>
    <event><string key="concept:name" value="Serve"/></event>
    <event><string key="concept:name" value="Café"/></event>
  </trace>
</log>`

var cafeSymbols = []string{"Café", "Serve", "empty"}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return packed.String()
}

func eventLogs() map[string]string {
	return map[string]string{
		"XES":            cafeLog,
		"gzipped XES":    gzipped(cafeLog),
		"XES in Latin-1": strings.NewReplacer("UTF-8", "ISO-8859-1", "é", "\xe9").Replace(cafeLog),
		"XES in UTF-16":  must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.Replace(cafeLog, "UTF-8", "UTF-16", 1))),
		"mixed cases":    "case,activity\n1,Café\n2,Serve\n1,Pay\n2,Cafe\u0301\n1,Serve\n",
		"gzipped CSV":    gzipped("Case ID;Activity\r\n1;Café\r\n1;Pay\r\n1;Serve\r\n2;Serve\r\n2;Café\r\n"),
		"time zones": ",concept:name,time:timestamp,case:concept:name\n0,Serve,2024-01-01 10:00:00+00:00,1\n1,Café,2024-01-01T10:30:00.5+02:00,1\n" +
			"2,Pay,2024-01-01 09:00:00Z,1\n3,Serve,2024-01-02,2\n4,Café,2024-01-02,2\n",
		"days first": "case,activity,timestamp\n1,Serve,01.02.2024 9:00\n1,Café,02.01.2024 9:00\n1,Pay,13.01.2024 9:00\n2,Serve,1.1.2024 9:00\n2,Café,1.1.2024 10:00\n",
		"numbers":    "episode,step,event\n1,10,Serve\n1,2,Café\n1,9,Pay\n2,0,Serve\n2,1,Café\n",
	}
}

func TestEventLogs(t *testing.T) {
	for name, text := range eventLogs() {
		got, err := ReadEpisodes(writeFile(t, "log", text), cafeSymbols)
		if fmt.Sprint(got) != "[[0 2 1] [1 0]]" {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
	traces := must(ReadTraces(writeFile(t, "log", cafeLog), NewLetters(cafeSymbols[:2], true)))
	if traces[0].Case != "one" || traces[1].Line != 11 || !slices.Equal(OtherActivities(traces), []string{"Café+Serve"}) {
		t.Errorf("got %v", traces)
	}
	got, err := ReadEpisodes(writeFile(t, "log", "case,activity\nactivity,case"), []string{"case", "activity"})
	if fmt.Sprint(got) != "[[0 1] [1 0]]" {
		t.Errorf("symbols that look like a header gave %v, %v", got, err)
	}
}

func TestAFullWidthCaseIsTheSameCase(t *testing.T) {
	got, err := ReadEpisodes(writeFile(t, "log", "case,activity\n12,a\n１２,b"), []string{"a", "b"})
	if fmt.Sprint(got) != "[[0 1]]" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestFaultsInEventLogs(t *testing.T) {
	for text, want := range map[string]string{
		cafeLog[:400]:                                        "unexpected EOF",
		gzipped(cafeLog)[:100]:                               "unexpected EOF",
		"<?xml version='1.0'?><pnml/>":                       "begins with <log>",
		"<log/>":                                             "holds no trace",
		"<log>\n<trace/></log>":                              "line 2: the trace has no event",
		"<log><trace><event/></trace></log>":                 "event 1 of this trace has no concept:name",
		"<log><event/></log>":                                "in no trace",
		"id,activity\n1,Serve":                               "none of cases",
		"case,activity\n":                                    "holds no trace",
		"case,activity\n1,Serve\n,Serve":                     ":3: case is blank",
		"case,activity,time\n1,a,1\n1,b,later":               `:3: time is "later"`,
		"case,activity,time\n1,a,01/02/2024\n1,b,02/01/2024": "the day or the month first",
	} {
		_, err := ReadEpisodes(writeFile(t, "log", text), cafeSymbols)
		wantError(t, text, err, want)
	}
	_, err := ReadEpisodes(writeFile(t, "log", "case,activity\n1,Pay"), cafeSymbols[:2])
	wantError(t, "an alphabet with no empty", err, `unknown symbol "Pay"`)
}

func FuzzEventLog(f *testing.F) {
	for _, text := range eventLogs() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		letters := NewLetters(cafeSymbols, false)
		traces, _ := parseTraces("log", strings.NewReader(text), letters)
		for _, trace := range traces {
			if len(trace.Steps) == 0 {
				t.Errorf("the trace on line %d is empty", trace.Line)
			}
			for i := range trace.Activities {
				if !slices.Contains(cafeSymbols, trace.Steps[i]) {
					t.Errorf("the activity %q became %q", trace.Activities[i], trace.Steps[i])
				}
			}
		}
	})
}
