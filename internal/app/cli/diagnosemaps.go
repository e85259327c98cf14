package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/neural/networks"
	"github.com/nrm/nrm/replays/picture"
)

// The sheet of maps shows mappedEpisodes episodes, each at the step mappedStep or else at its last.
const mappedEpisodes, mappedStep = 4, 3

// drawMaps writes a picture of where an agent's grounder looks, and of what it takes each place for.
func drawMaps(ctx context.Context, agent *agents.Agent, source envs.Source, seed uint64, file outFlag) error {
	mapsOf := agent.NewMapper()
	if mapsOf == nil {
		return errors.New("--maps needs an agent that reads named symbols with the " + networks.Convolutions + " encoder")
	}
	rows := make([]picture.MapRow, mappedEpisodes)
	episodes := make([]agents.Episode, mappedEpisodes)
	for i := range episodes {
		episodes[i] = agent.EvaluationEpisode(seed, i)
	}
	err := agent.Play(ctx, source, episodes, func(m *agents.Moment) {
		if m.Step <= mappedStep {
			rows[m.Index] = picture.MapRow{Frame: slices.Clone(m.Move.Obs), Maps: mapsOf(m.Move.Obs)}
		}
	})
	if err != nil {
		return err
	}
	return file.writePNG(picture.MapSheet(agent.Spec, rows))
}
