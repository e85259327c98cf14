package run

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"

	"github.com/nrm/nrm/agents"
)

func TestNormalize(t *testing.T) {
	for _, c := range []struct{ key, value, want string }{
		{"task", `"paper1"`, `["paper1"]`},
		{"gamma", `1`, `1`},
		{"gamma", `0.50`, `0.5`},
		{"steps", `1.5`, `steps must be a whole number, not 1.5`},
		{"steps", `"many"`, `steps must be a whole number, not "many"`},
		{"seed", `-1`, `seed must be a whole number from 0 up, not -1`},
		{"agent", `3`, `agent must be text in quotes, not 3`},
		{"task", `[1]`, `task must be text in quotes or a list of such, not [1]`},
		{"learning-rate", `1`, `unknown key "learning-rate": did you mean "learning_rate"?`},
	} {
		got, err := Normalize(c.key, json.RawMessage(c.value))
		if err != nil {
			got = []byte(err.Error())
		}
		if string(got) != c.want {
			t.Errorf("%s = %s gave %s, want %s", c.key, c.value, got, c.want)
		}
	}
}

// A setting with no toml tag could be stored, but never swept.
func TestEverySettingIsAKey(t *testing.T) {
	var stored map[string]json.RawMessage
	check(t, json.Unmarshal(must(json.Marshal(agents.DefaultSettings("", ""))), &stored))
	for name := range maps.Keys(stored) {
		if !slices.Contains(KeyNames(), name) {
			t.Errorf("%s is no key", name)
		}
	}
}

func TestEssenceFollowsTheAlgorithmsDefaults(t *testing.T) {
	keys := Keys{"task": []byte(`["paper1","F gem"]`), "algo": []byte(`"a2c"`), "obs": []byte(`"pixels"`), "reward": []byte(`"progress"`), "hidden": []byte(`7`)}
	if got, want := must(keys.Complete()).Essence().String(), "task=paper1 + F gem, agent=nrm, algo=a2c, hidden=7"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
