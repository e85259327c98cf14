package run

import (
	"context"
	"io/fs"
	"os"
	"reflect"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/replays"
)

// Rollouts plays a run's agent on its evaluation episodes, to be shown. It must be closed after use.
type Rollouts struct {
	Setting *replays.Setting
	*replays.Camera

	run   *Run
	seed  uint64
	agent *agents.Agent
	// loaded is the checkpoint's file as it was just before the agent was read from it.
	loaded fs.FileInfo
}

// Rollouts reads the run's latest agent, to play the episodes that an evaluation with this seed does.
func (r *Run) Rollouts(seed uint64) (*Rollouts, error) {
	x := &Rollouts{run: r, seed: seed}
	if err := x.Refresh(); err != nil {
		return nil, err
	}
	source, err := r.Source()
	if err != nil {
		return nil, err
	}
	shown := make([]replays.Task, len(r.Tasks))
	for i, task := range r.Tasks {
		shown[i] = replays.NewTask(task.Name, task.Text, r.Machines[i], task.States)
	}
	for i, m := range x.agent.Learned() {
		shown[i].Learned = m
	}
	x.Setting, x.Camera = replays.NewSetting(r.Settings.Agent, shown, source), replays.NewCamera(source)
	return x, nil
}

// Refresh reads the agent again if training has saved a newer one. If that fails, the old agent stays.
// So does one whose learned machines have since changed, for the Setting shows them.
func (x *Rollouts) Refresh() error {
	file, _ := os.Stat(x.run.Path(CheckpointFile)) // reading the file reports what is wrong with it
	if file != nil && os.SameFile(file, x.loaded) && file.ModTime().Equal(x.loaded.ModTime()) {
		return nil
	}
	agent, err := x.run.Agent()
	if err != nil {
		return err
	}
	if x.loaded = file; x.agent == nil || reflect.DeepEqual(agent.Learned(), x.agent.Learned()) {
		x.agent = agent
	}
	return nil
}

// Episode plays the episode with a number, counted from 0.
func (x *Rollouts) Episode(ctx context.Context, number int) (*replays.Episode, error) {
	return x.Record(ctx, x.agent, x.agent.EvaluationEpisode(x.seed, number))
}

// Trained returns how many steps the agent has trained for, and whether the run has ended.
func (x *Rollouts) Trained() (steps int, ended bool) {
	_, err := os.Stat(x.run.Path(ResultFile))
	return x.agent.Steps, err == nil
}
