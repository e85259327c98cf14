// Package run keeps a training run in a folder: its settings, metrics, checkpoint and result.
package run

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/envs/spaces"
	"github.com/nrm/nrm/ltlf"
	"github.com/nrm/nrm/neural"
)

// FormatVersion is the version of a run's folder. Version 2 added the aids, and ends other than acceptance.
// Version 3 added the progress reward, fitted forms of reward and conversions of spaces.
const FormatVersion = 3

// The files of a run's folder.
const (
	ManifestFile   = "run.json"
	MetricsFile    = "metrics.csv"
	CheckpointFile = "checkpoint.zip"
	ResultFile     = "result.json"
	// envStepsFile holds the steps that the environment has taken, while the run is unfinished. They are kept
	// out of the checkpoint, which is the same whether or not the run was ever stopped.
	envStepsFile = "env_steps.json"
	lockFile     = ".lock"
)

// Manifest is all that defines a run. It refers to no file outside the run's folder.
type Manifest struct {
	Format int `json:"format"`
	// Commit is that of the nrm that began the run.
	Commit string `json:"commit"`
	// Backend is where the networks last ran. Early runs lack it.
	Backend string `json:"backend,omitempty"`
	// Changes lists each resume that had another program or backend.
	Changes []Change `json:"changes,omitempty"`
	// Scripts holds the SHA-256 of each script that a program's command named at the start.
	Scripts map[string]string `json:"scripts,omitempty"`
	Tasks   []Task            `json:"tasks"`
	// WorldName is the [PublicName] of the world. It is for people to read, and is never loaded or run.
	WorldName string           `json:"world_name"`
	Obs       envs.Observation `json:"obs"`
	// Spaces is as in an [envs.Definition].
	Spaces string `json:"spaces,omitempty"`
	// Conversion is how an outside environment's observations become the agent's, in whichever world the run is opened.
	Conversion *spaces.Conversion `json:"conversion,omitempty"`
	// Patch, if not 0, is that of the grounder which the run was given, and replaces an outside environment's.
	Patch int `json:"patch,omitempty"`
	// Reward is "" if every task is a hand-written machine.
	Reward   automaton.Reward `json:"reward,omitempty"`
	Settings agents.Settings  `json:"settings"`
	// Aids lists the training aids that were on.
	Aids []string `json:"aids"`
	// Encoder is the one that training chose, if the settings name none and it is not the frozen one.
	Encoder string `json:"encoder,omitempty"`
	// Reads is agents.ReadsTransition if the settings leave that open, and training or a given grounder has called for it.
	Reads string `json:"reads,omitempty"`
	// Props says that the alphabet is every set of the atoms.
	Props bool `json:"props,omitempty"`
	// Dropped lists the atoms that the alphabet leaves out, since no task names them and their sets are too many.
	Dropped []string `json:"dropped_atoms,omitempty"`
	// Grounder and LabelDir say where the contents of GivenFile came from, and Repaired which run this one
	// is a repair of. Like WorldName, they are never opened again.
	Grounder string `json:"grounder,omitempty"`
	LabelDir string `json:"label_dir,omitempty"`
	Repaired string `json:"repaired,omitempty"`
	// Data is the folder that the world's data set came from, for people to read. World holds its digest.
	Data string `json:"data,omitempty"`
	// Ground is nil unless the run learns from a file of data, which Data then names.
	Ground *Ground `json:"ground,omitempty"`
	// World is nil for an outside environment.
	World    *envs.World          `json:"world,omitempty"`
	Machines []*automaton.Machine `json:"machines"`
}

// Change says that training went on from a step with another "world" or "backend".
type Change struct {
	Step int    `json:"step"`
	Key  string `json:"key"`
	From string `json:"from"`
	To   string `json:"to"`
}

// recordChanges brings the manifest up to date with this process, which trains from a step. It reports whether anything differed.
func (r *Run) recordChanges(step int) bool {
	before := len(r.Changes)
	update := func(key string, stored *string, now string) {
		if *stored != now && *stored != "" {
			r.Changes = append(slices.Clip(r.Changes), Change{step, key, *stored, now})
		}
		*stored = now
	}
	unknown := r.Backend == ""
	update("backend", &r.Backend, neural.Backend())
	if r.World == nil && r.Ground == nil {
		update("world", &r.WorldName, PublicName(r.env.Name()))
		unknown, r.Spaces = unknown || r.Spaces != r.WorldSpaces(), r.WorldSpaces()
		unknown, r.Conversion = unknown || !r.Conversion.Same(r.worldConversion()), r.worldConversion()
	}
	return unknown || len(r.Changes) > before
}

// Task describes the task of one of a run's machines.
type Task struct {
	// Name is the task as it was typed, and Text as it was read.
	Name  string   `json:"name"`
	Text  string   `json:"text"`
	Notes []string `json:"notes,omitempty"`
	// Source is the text of a machine's or an automaton's file. Early runs lack it.
	Source string `json:"source,omitempty"`
	// States holds the names that a hand-written machine gives its states.
	States []string `json:"states,omitempty"`
	// Atoms holds those that a hand-written machine names.
	Atoms []string `json:"atoms,omitempty"`
}

// Run is a training run.
type Run struct {
	// Dir is its folder, or "" before Create.
	Dir string
	Manifest
	// Notify, if not nil, is told what training finds out that the user should know.
	Notify func(note string)

	// trained, if not nil, is the run that With made this one of. Pooled says that its tasks are a sampler's.
	trained *Run
	pooled  bool

	ground  groundData
	env     envs.Environment
	source  envs.Source
	dataDir string        // The folder that env has its data set from.
	given   *agents.Given // Nil until it is read.
	unlock  func() error  // Nil unless this process may write the folder.
	created bool          // Whether this process began the run.
	// rewardOpen says that the user named no reward, so that any may be taken which the environment turns out to pay.
	rewardOpen bool
	// earlierEnvSteps is the number of steps that the environment took for this run in earlier processes.
	earlierEnvSteps int
	newStop         bool // Whether SetStop has made a change that is not yet stored.
}

// Open reads the run in a folder.
func Open(dir string) (*Run, error) {
	r := &Run{Dir: dir}
	data, err := os.ReadFile(r.Path(ManifestFile))
	if err != nil {
		return nil, fmt.Errorf("%s is not a run's folder: %w", dir, err)
	}
	err = json.Unmarshal(data, &r.Manifest)
	if r.Format > FormatVersion {
		return nil, fmt.Errorf("%s has format version %d, and this nrm reads up to %d: upgrade it", dir, r.Format, FormatVersion)
	}
	if err == nil {
		err = r.check()
	}
	if err != nil {
		return nil, fmt.Errorf("%s is cut or damaged: %w", r.Path(ManifestFile), err)
	}
	if err := r.Settings.Check(); err != nil {
		return nil, fmt.Errorf("%s is damaged, or names a part that only another program registers: %w", r.Path(ManifestFile), err)
	}
	if r.World != nil {
		r.env = r.World
	}
	if r.Settings = r.Settings.Upgrade(r.Format); r.Format == 1 {
		r.Aids = r.Settings.AidsOfVersion1()
	}
	r.Format = FormatVersion
	for i := range r.Tasks {
		r.Tasks[i].Text = ltlf.Requote(r.Tasks[i].Text)
	}
	r.recoverConversion()
	r.WorldName = PublicName(r.WorldName) // Early runs stored the command.
	return r, nil
}

func (m *Manifest) check() error {
	if m.Format < 1 || len(m.Tasks) == 0 || len(m.Tasks) != len(m.Machines) {
		return errors.New("it lacks a format version, or a machine for each task")
	}
	for _, machine := range m.Machines {
		if machine == nil {
			return errors.New("a machine is null")
		}
		if err := machine.Check(); err != nil {
			return err
		}
	}
	return nil
}

// Path returns the path of one of the run's files.
func (r *Run) Path(file string) string { return filepath.Join(r.Dir, file) }

// Symbols returns the run's alphabet.
func (r *Run) Symbols() []string { return r.Machines[0].Symbols }

// UseWorld puts the world that a --world argument names in place of the stored one; "" keeps the run's own.
// The context is as for envs.Load.
func (r *Run) UseWorld(ctx context.Context, arg string) (err error) {
	if arg == "" && r.env == nil && slices.Contains(envs.WorldNames(), r.WorldName) {
		arg = r.WorldName
	}
	if arg != "" {
		r.source, r.dataDir = nil, ""
		r.env, err = envs.Load(ctx, arg)
	}
	if arg != "" && err == nil {
		r.followConversion()
	}
	return err
}

// Source returns the run's environment, paying by its machines.
func (r *Run) Source() (source envs.Source, err error) {
	if r.Ground != nil {
		return nil, r.noPolicy()
	}
	if err := r.UseWorld(context.Background(), ""); err != nil {
		return nil, err
	}
	if r.env == nil {
		return nil, fmt.Errorf("%s was trained in an outside environment, which is neither stored nor registered: give --world again (it was %s)", r.Dir, r.WorldName)
	}
	if r.source == nil {
		if custom, ok := r.env.(*envs.Custom); ok {
			r.env = custom.WithCompiler(r.compile)
		}
		r.source, err = r.env.Source(r.Machines, r.Obs)
	}
	if errors.Is(err, envs.ErrNoData) && r.Data != "" {
		return nil, fmt.Errorf("%s shows a data set, which a run does not store: give --data again (it was %s)", r.Dir, r.Data)
	}
	return r.source, err
}

// noPolicy returns the error for playing a run that learned from data.
func (r *Run) noPolicy() error {
	return fmt.Errorf("%s: %w; `nrm train TASK --grounder RUN` trains one, and `nrm ground --resume RUN` trains the grounder on", r.Dir, agents.ErrNoPolicy)
}

// ErrNoCheckpoint says that a run has saved no agent yet.
var ErrNoCheckpoint = errors.New("no checkpoint yet")

// Agent reads the agent in the run's latest checkpoint.
func (r *Run) Agent() (*agents.Agent, error) {
	if r.trained != nil {
		agent, err := r.trained.Agent()
		if err != nil {
			return nil, err
		}
		return r.retask(agent)
	} else if r.Ground != nil {
		return nil, r.noPolicy()
	}
	checkpoint, err := r.checkpoint()
	if err != nil {
		return nil, err
	}
	agent, err := agents.Load(checkpoint)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.Path(CheckpointFile), err)
	}
	if err := r.checkOwn(agent.Settings, agent.Machines); err != nil {
		return nil, err
	}
	if r.Conversion != nil && r.Conversion.Layout().Reads(agent.Spec.Layout()) {
		agent.Spec.Conversion = r.Conversion
	}
	return agent, agent.SetWorld(r.World)
}

// OpenGrounder reads the grounder in the run's latest checkpoint, whether it learned in a world or from data.
func (r *Run) OpenGrounder(ctx context.Context) (*agents.Grounder, error) {
	model, err := r.Model(ctx)
	if err != nil {
		return nil, err
	}
	return model.Grounder, model.Ready(ctx)
}

// checkOwn refuses the settings and machines of a checkpoint that was trained for another run, as when a checkpoint is copied in.
func (r *Run) checkOwn(settings agents.Settings, machines []*automaton.Machine) error {
	same := func(a, b *automaton.Machine) bool {
		return r.Settings.LearnsMachine() || slices.Equal(a.Symbols, b.Symbols) && a.States() == b.States()
	}
	if settings.Agent != r.Settings.Agent || settings.Seed != r.Settings.Seed || !slices.EqualFunc(machines, r.Machines, same) {
		return fmt.Errorf("%s belongs to another run than %s", r.Path(CheckpointFile), r.Path(ManifestFile))
	}
	return nil
}

func (r *Run) checkpoint() (*bytes.Reader, error) {
	data, err := r.checkpointBytes()
	return bytes.NewReader(data), err
}

func (r *Run) checkpointBytes() ([]byte, error) {
	data, err := os.ReadFile(r.Path(CheckpointFile))
	if !errors.Is(err, fs.ErrNotExist) {
		return data, err
	}
	if _, err := os.Stat(r.Path(ResultFile)); err == nil {
		return nil, fmt.Errorf("%s is finished, but its %s is missing: put it back, or train a new run in another folder", r.Dir, CheckpointFile)
	}
	return nil, r.Resumable(fmt.Errorf("%s has %w: `%s` trains it", r.Dir, ErrNoCheckpoint, r.ResumeCommand()))
}
