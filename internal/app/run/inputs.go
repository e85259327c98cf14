package run

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"reflect"
	"slices"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/envs"
)

// ChangedInput names an input that is not what it was when the run began, or returns "". The inputs are
// the files that some keys lead to: a world's sprites, data set or scripts, labelled images, and a donor's grounder.
// One that is gone counts as the same, since the run has its own copy. No program is started.
func (r *Run) ChangedInput(keys Keys) (string, error) {
	world := keys.Text("world")
	scripts := scriptDigests(world)
	for _, name := range slices.Sorted(maps.Keys(scripts)) {
		if was, known := r.Scripts[name]; known && was != scripts[name] {
			return "the script " + name, nil
		}
	}
	if r.World != nil && r.Obs == envs.Pixels && !slices.Contains(envs.WorldNames(), world) {
		if now, err := envs.LoadWorld(world); err == nil && !bytes.Equal(sprites(now), sprites(r.World)) {
			return "the sprites of " + world, nil
		}
	}
	if dir := keys.Text("data"); dir != "" && r.dataDiffers(dir) {
		return "the data set in " + dir, nil
	}
	if path := keys.Text("test"); r.Ground != nil && fileDiffers(path, r.Ground.TestDigest) {
		return "the test data in " + path, nil
	}
	given, err := r.Given()
	if err != nil {
		return "", err
	}
	if dir := keys.Text("label_dir"); dir != "" && r.labelsDiffer(dir, given.Labels) {
		return "the images in " + dir, nil
	}
	if dir := keys.Text("grounder"); dir != "" && donorDiffers(dir, given.Grounder) {
		return "the grounder of " + dir, nil
	}
	return "", nil
}

// sprites returns a world's sprites as a run stores them.
func sprites(w *envs.World) json.RawMessage {
	var stored struct{ Sprites json.RawMessage }
	data, _ := json.Marshal(w) // A world that was built encodes.
	_ = json.Unmarshal(data, &stored)
	return stored.Sprites
}

func (r *Run) labelsDiffer(dir string, was []agents.Label) bool {
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		return false
	}
	// The agent knows the size of a program's frames, with no need to start the program.
	var spec envs.Spec
	if r.Ground != nil {
		spec = r.Ground.Spec
	} else if source, err := r.Source(); err == nil {
		spec = source.Spec()
	} else if agent, err := r.Agent(); err == nil {
		spec = agent.Spec
	} else {
		return false
	}
	now, err := ReadLabels(dir, r.Input(spec), r.Symbols())
	return err != nil || !reflect.DeepEqual(now, was)
}

func donorDiffers(dir string, was *agents.Grounder) bool {
	donor, err := Open(dir)
	if err != nil {
		return false
	}
	now, err := donor.OpenGrounder(context.Background())
	if err != nil {
		return false
	}
	if was.Spec.Conversion == nil {
		now.Spec.Conversion = nil // That of an early run is recovered when it is opened.
	}
	var a, b bytes.Buffer
	was.SetWorld(donor.World)
	err = errors.Join(agents.Given{Grounder: now}.Save(&a), agents.Given{Grounder: was}.Save(&b))
	return err != nil || !bytes.Equal(a.Bytes(), b.Bytes())
}
