package spell

import "testing"

func TestNearestCountsCharactersAndNotBytes(t *testing.T) {
	for name, want := range map[string]string{"tsak": "task", "tâsk": "task", "дверь": "", "鍵と扉": ""} {
		if got, _ := Nearest(name, []string{"any", "task", "door"}); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
