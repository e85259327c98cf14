package audit

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/spell"
	"github.com/nrm/nrm/replays"
	"github.com/nrm/nrm/tasks"
)

// readEpisodes returns the true symbols of each episode in a replay or a file of traces.
func readEpisodes(path string, symbols []string) (episodes [][]int, err error) {
	if !strings.EqualFold(filepath.Ext(path), ".replay") {
		return tasks.ReadEpisodes(path, symbols)
	}
	replay, err := replays.ReadFile(path)
	if err != nil {
		return nil, err
	}
	for _, episode := range replay.Episodes {
		var trace []int
		// Nothing is read at the reset.
		for _, step := range episode.Steps[1:] {
			if step.Symbol == envs.Unknown {
				return nil, fmt.Errorf("%s does not hold the true symbols, since its environment never told them", path)
			}
			name := replay.Symbols()[step.Symbol]
			s := automaton.IndexOf(symbols, name)
			if s < 0 {
				return nil, fmt.Errorf("%s: %w", path, spell.Unknown("symbol", name, symbols))
			}
			trace = append(trace, s)
		}
		episodes = append(episodes, trace)
	}
	return episodes, nil
}
