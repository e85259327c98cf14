package run

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/internal/safefile"
	"github.com/nrm/nrm/tasks"
)

// exportFormat is the version of an export's machines.json.
const exportFormat = 1

const grounderFile, machinesFile = "grounder.onnx", "machines.json"

// exportedMachines is what machinesFile holds.
type exportedMachines struct {
	Format int `json:"format"`
	// Names holds the text of each task.
	Names []string `json:"names"`
	agents.Export
}

// Export writes the run's agent in a folder, which must be new or empty, and returns the files' paths.
func (r *Run) Export(ctx context.Context, dir string) (paths []string, err error) {
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return nil, fmt.Errorf("%s is not empty: choose another folder", dir)
	}
	export := r.exportAgent
	if r.Ground != nil {
		export = r.exportModel
	}
	files, err := export(ctx)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		paths = append(paths, filepath.Join(dir, name))
		if err := safefile.Write(filepath.Join(dir, name), files[name]); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

// exportModel returns the files of a run that learned from data.
func (r *Run) exportModel(ctx context.Context) (map[string][]byte, error) {
	model, err := r.Model(ctx)
	if err != nil {
		return nil, err
	}
	e := exportedMachines{Format: exportFormat}
	if e.Export, err = model.Export(ctx); err != nil {
		return nil, err
	}
	for _, task := range r.Tasks {
		e.Names = append(e.Names, task.Text)
	}
	machines, err := json.Marshal(e)
	return map[string][]byte{grounderFile: e.Grounder, machinesFile: machines}, err
}

func (r *Run) exportAgent(context.Context) (map[string][]byte, error) {
	agent, err := r.Agent()
	if err != nil {
		return nil, err
	}
	e := exportedMachines{Format: exportFormat}
	if e.Export, err = agent.Export(); err != nil {
		return nil, err
	}
	files := map[string][]byte{"policy.onnx": e.Policy}
	if e.Grounder != nil {
		files[grounderFile] = e.Grounder
	}
	for i, task := range e.Tasks {
		e.Names = append(e.Names, r.Tasks[i].Text)
		// A task's file cannot say that episodes go on past acceptance, and a sampler's examples would take hundreds.
		if task.Machine.End != "" || r.pooled || agent.Generalises() && r.trained == nil {
			continue
		}
		if files[fmt.Sprintf("task%d.toml", i)], err = tasks.EncodeTOML(task.Machine.Graph()); err != nil {
			return nil, err
		}
	}
	files[machinesFile], err = json.Marshal(e)
	return files, err
}
