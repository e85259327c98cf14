package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	_ "github.com/nrm/nrm/envs/plane"   // registers flatworld and zones
	_ "github.com/nrm/nrm/envs/zoneenv" // registers zoneenv
	"github.com/nrm/nrm/internal/spell"
	"github.com/nrm/nrm/internal/version"
	"github.com/nrm/nrm/ltlf"
	"github.com/nrm/nrm/neural"
	"github.com/nrm/nrm/rscheck"
	"github.com/nrm/nrm/tasks"
)

// Request is what a user asks to have trained. An empty Symbols, Obs or Reward means the default.
// A field's toml tag makes it a key of sweeps and of settings files.
type Request struct {
	Tasks   []*tasks.Task
	Symbols []string         `toml:"symbols"`
	World   string           `toml:"world"`
	Data    string           `toml:"data"`
	Obs     envs.Observation `toml:"obs"`
	Reward  automaton.Reward `toml:"reward"`
	End     automaton.End    `toml:"end"`
	Props   bool             `toml:"props"`
	// Grounder is the folder of a run to take the grounder from, and LabelDir one of labelled images.
	Grounder string `toml:"grounder"`
	LabelDir string `toml:"label_dir"`
	// Where Data is a file, Test may name another to score on, and Static a static task's file in place of Tasks.
	Test     string `toml:"test"`
	Static   string
	Settings agents.Settings
	// Named lists the keys that the user gave. If it is not nil, a simulator chooses the defaults of the others.
	Named []string
	// DefaultReward stands for an empty Reward in place of progress, in a sweep that was begun under another default.
	DefaultReward automaton.Reward
}

// reward returns the reward that the request names, or else the one that holds unless the environment or the data pays another.
func (r Request) reward() automaton.Reward {
	return cmp.Or(r.Reward, r.DefaultReward, automaton.Progress)
}

// Check refuses what is wrong whatever the tasks and the world are.
func (r Request) Check() error {
	switch {
	case r.Settings.Sample != "" && len(r.Tasks) > 0:
		return errors.New("a run has either tasks or a sampler: train on the sampler alone, and then give the tasks to eval")
	case r.Reward == automaton.Accept:
		return errors.New("the accept reward is for audits only: train with progress, distance or sparse")
	case r.Reward != "" && !slices.Contains(automaton.EpisodeRewards, r.Reward):
		return spell.Unknown("reward", string(r.Reward), automaton.RewardNames(automaton.EpisodeRewards))
	case r.Obs != "" && !slices.Contains(envs.Observations(), string(r.Obs)):
		return spell.Unknown("obs", string(r.Obs), envs.Observations())
	}
	return cmp.Or(r.End.Check(), r.Settings.Check())
}

// alphabet returns the symbols of the request's tasks, given any that its world or its data names.
func (r Request) alphabet(named []string) ([]string, error) {
	if r.Props {
		return tasks.Subsets(r.Symbols, named, r.Tasks...)
	}
	return tasks.Alphabet(r.Symbols, named, r.Tasks...)
}

// surveyLayouts is the number of layouts planned before training: enough to notice 1 in 100 that is unsolvable.
const surveyLayouts = 1000

// Prepare turns a request into a run that has no folder yet, or says why it could not be trained.
func Prepare(ctx context.Context, request Request) (*Run, error) {
	if err := request.checkBeforeWorld(); err != nil {
		return nil, err
	} else if IsDataFile(request.Data) {
		return nil, fmt.Errorf("%s is for `nrm ground`: the data of a world is a folder of images", request.Data)
	} else if request.Test != "" {
		return nil, errors.New("test is for a grounder that learns from data, an .npz file")
	}
	env, err := envs.Load(ctx, request.World)
	if err == nil {
		env, err = envs.WithData(env, request.Data)
	}
	if err != nil {
		return nil, err
	}
	request.Settings = request.settingsFor(env)
	r := &Run{env: env, Manifest: Manifest{
		Format: FormatVersion, Commit: version.Get().Commit, Backend: neural.Backend(), Scripts: scriptDigests(request.World),
		WorldName: PublicName(env.Name()), Obs: cmp.Or(request.Obs, envs.Pixels), Settings: request.Settings, Aids: request.Settings.Aids(), Props: request.Props,
	}}
	r.World, _ = env.(*envs.World)
	r.Data, r.dataDir = request.Data, request.Data
	r.Spaces = r.WorldSpaces()
	for _, task := range request.Tasks {
		if err := env.CheckSymbols(task.Atoms()); err != nil {
			return nil, fmt.Errorf("%s: %w", task.Name, err)
		}
	}
	symbols, err := r.chooseAlphabet(request)
	if err != nil {
		return nil, err
	}
	if request.Settings.Sample != "" {
		r.Settings.SampleReward = request.Reward
		if request.Tasks, err = examples(request.Settings.Sample, symbols, request.Settings.Seed); err != nil {
			return nil, err
		}
	}
	for _, task := range request.Tasks {
		if task.Formula != nil {
			r.Reward = request.reward()
		} else if request.Reward != "" {
			return nil, fmt.Errorf("--reward does not apply to %s, which has rewards of its own", task)
		}
		if err := r.addTask(task.WithEnd(request.End), symbols, false); err != nil {
			return nil, err
		}
	}
	if err := r.readGiven(request); err != nil {
		return nil, err
	}
	source, err := r.Source()
	if err != nil {
		return nil, err
	}
	r.rewardOpen = request.Reward == "" && r.Reward != "" && source.Spec().OwnRewards && !r.Settings.LearnsMachine()
	return r, r.checkSolvable(ctx)
}

// addTask compiles a task, unless no agent could be judged on it.
func (m *Manifest) addTask(task *tasks.Task, symbols []string, factored bool) error {
	if err := ltlf.CheckSymbols(symbols, task.Atoms()); err != nil {
		return fmt.Errorf("%s: %w", task.Name, err)
	}
	compile, reward, stored := task.Machine, m.Reward, describeTask(task, symbols)
	if task.Formula == nil {
		reward = ""
	} else if factored {
		compile = task.Factored
	}
	machine, err := compile(symbols, reward)
	if err != nil {
		return err
	}
	if err := trainable(machine); err != nil {
		if note := recurringNote(task, machine); note != "" {
			err = fmt.Errorf("%w. %s", err, note)
		}
		return fmt.Errorf("%s %w", task.Name, err)
	}
	if machine.Starts == nil {
		stored.Notes = Notes(task, machine)
	}
	m.Tasks, m.Machines = append(m.Tasks, stored), append(m.Machines, machine)
	return nil
}

func describeTask(task *tasks.Task, symbols []string) Task {
	stored := Task{Name: task.Name, Text: task.String(), Source: task.Source, States: task.StateNames(symbols)}
	if task.Formula == nil {
		stored.Atoms = task.Atoms()
	}
	return stored
}

func trainable(m *automaton.Machine) error {
	distances := m.StepsToSuccess()
	if slices.ContainsFunc(append([]int{0}, m.Starts...), func(q int) bool { return distances[q] == automaton.Unreachable }) {
		return errors.New("is unsatisfiable: no trace of these symbols is accepted")
	}
	if empty := slices.Index(m.Symbols, automaton.Empty); empty >= 0 && m.Starts == nil && m.End != automaton.EndHorizon && m.SucceedsOnRepeating(empty) {
		return errors.New("is satisfied by empty steps alone, so any agent would look solved: add a goal, as in `F gem & G !lava`, or for a task of staying safe use --end horizon")
	}
	return nil
}

// checkAlphabetSize refuses an alphabet that is too large for the diagnosis which ends a run. A grounder
// for it could also take gigabytes, since both its features and its outputs grow with the alphabet.
func (r *Run) checkAlphabetSize(source envs.Source) error {
	_, tellsSymbols := source.(envs.Prober)
	diagnosed := tellsSymbols && r.Settings.Grounds() && !r.Settings.LearnsMachine()
	if !diagnosed || len(r.Symbols()) <= rscheck.MaxSymbols {
		return nil
	}
	hint := "list fewer symbols"
	if r.Props {
		hint = "leave out --props, and the alphabet is the symbols and sets that the world shows"
	}
	return fmt.Errorf("the alphabet has %d symbols, and a grounder can be diagnosed on at most %d; %s: %w", len(r.Symbols()), rscheck.MaxSymbols, hint, automaton.ErrLimit)
}

// checkSolvable plans a sample of layouts, and refuses a goal that they rule out.
func (r *Run) checkSolvable(ctx context.Context) error {
	source, err := r.Source()
	if err != nil {
		return err
	}
	if err := r.checkAlphabetSize(source); err != nil {
		return err
	}
	given, err := r.Given()
	if err != nil {
		return err
	}
	if err := agents.Check(source, r.Machines, r.Settings, given); err != nil {
		return err
	}
	game, ok := source.(*envs.Game)
	if !ok || r.Settings.Sample != "" {
		return nil
	}
	for i := range r.Tasks {
		task := &r.Tasks[i]
		switch s, err := game.SurveyContext(ctx, i, surveyLayouts); {
		case err != nil:
			return err
		case s.Solvable() == 0:
			return fmt.Errorf("%s is impossible in %s: %s", task.Name, r.WorldName, s.Problem())
		case r.Settings.HasGoal() && s.Solvable() < r.Settings.Goal():
			return fmt.Errorf("%s cannot reach a success of %g in %s: %s; set --until below %.3g, or give --steps alone",
				task.Name, r.Settings.Goal(), r.WorldName, s.Problem(), s.Solvable())
		case s.Problem() != "":
			if note := "In " + r.WorldName + ", " + s.Problem() + "."; !slices.Contains(task.Notes, note) {
				task.Notes = append(task.Notes, note)
			}
		}
	}
	return nil
}
