package cli

import (
	"encoding/json"
	"testing"

	"github.com/nrm/nrm/internal/app/run"
)

func TestRetrainAdviceGivesTheSameTask(t *testing.T) {
	for keys, want := range map[string]string{
		`{"task": "paper8", "world": "paper", "until": 0.9}`: "nrm train paper8 --world paper --until 0.9 --mitigate labels --labels 20",
		// Spot's X is weak.
		`{"task": "F(gem & X door)", "dialect": "spot"}`:                                   "nrm train 'F(gem & WX door)' --world wilds --mitigate labels --labels 20",
		`{"task": "F gem", "symbols": ["gem", "key", "pickaxe", "lava", "door", "empty"]}`: "nrm train 'F gem' --symbols gem,key,pickaxe,lava,door,empty --world wilds --mitigate labels --labels 24",
	} {
		var k run.Keys
		if err := json.Unmarshal([]byte(keys), &k); err != nil {
			t.Fatal(err)
		}
		request, err := k.Request()
		if err != nil {
			t.Fatal(err)
		}
		r, err := run.Prepare(t.Context(), request)
		if err != nil {
			t.Fatal(err)
		}
		if got := collapseAdvice(r)[1]; got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
