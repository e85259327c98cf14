package replays_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/nrm/nrm/replays"
)

func TestAnUnpackedOrEditedReplayOpens(t *testing.T) {
	file, err := os.ReadFile("office.replay")
	if err != nil {
		t.Fatal(err)
	}
	want, _ := replays.Read(bytes.NewReader(file))
	packed, _ := gzip.NewReader(bytes.NewReader(file))
	text, _ := io.ReadAll(packed)
	marked := "\ufeff" + string(text) + "\r\n"
	for how, data := range map[string][]byte{"unpacked": text, "marked": []byte(marked), "marked and packed": pack(marked)} {
		if got, err := replays.Read(bytes.NewReader(data)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: another replay, or %v", how, err)
		}
	}
	if _, err := replays.Read(bytes.NewReader(text[:500])); err == nil || !strings.Contains(err.Error(), "corrupt: unexpected end") {
		t.Errorf("a cut one gave %v", err)
	}
}
