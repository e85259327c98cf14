package audit

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nrm/nrm/replays"
)

func TestShippedSuitePasses(t *testing.T) {
	suite, err := RunSuite(t.Context(), "../../../examples/audit.toml", Spec{})
	if err != nil || !suite.Passed || len(suite.Audits) != 3 {
		t.Errorf("suite %+v, error %v", suite, err)
	}
}

func TestEpisodesOfAReplayFollowTheAlphabetByName(t *testing.T) {
	const path = "../../../replays/swap.replay"
	replay, err := replays.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	symbols := []string{"empty", "gem", "spare", "door", "lava", "pickaxe"}
	episodes, err := readEpisodes(path, symbols)
	if err != nil || len(episodes) != len(replay.Episodes) {
		t.Fatalf("%d episodes, error %v", len(episodes), err)
	}
	for i, episode := range replay.Episodes {
		for n, step := range episode.Steps[1:] {
			if got, want := symbols[episodes[i][n]], replay.Symbols()[step.Symbol]; got != want {
				t.Fatalf("episode %d, step %d: %s, want %s", i, n+1, got, want)
			}
		}
	}
	if _, err := readEpisodes(path, symbols[1:]); err == nil {
		t.Error("a replay with a symbol outside the alphabet was read")
	}
}

func TestAColumnOfStepsIsNoted(t *testing.T) {
	path := filepath.Join(t.TempDir(), "column.txt")
	if err := os.WriteFile(path, []byte("pickaxe\ngem\ndoor\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	spec := Spec{Settings: Settings{Traces: path}}
	spec.Tasks, _ = spec.parse([]string{"figure13"})
	if r, err := Run(t.Context(), spec); err != nil || !strings.Contains(r.Notes[0], "just one step") {
		t.Errorf("report %+v, error %v", r, err)
	}
}
