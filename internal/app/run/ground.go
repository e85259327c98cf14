package run

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/agents/aids"
	"github.com/nrm/nrm/agents/offline"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/npy"
	"github.com/nrm/nrm/internal/version"
	"github.com/nrm/nrm/neural"
	"github.com/nrm/nrm/rscheck/static"
)

// Ground is what a manifest adds for a run that learns a grounder from a file of data, and has no world and no policy.
type Ground struct {
	// Static is nil for episodes. Verdicts and Rewards are as in an [offline.Task].
	Static   *static.Text           `json:"static,omitempty"`
	Verdicts bool                   `json:"verdicts,omitempty"`
	Rewards  *automaton.RewardModel `json:"reward_model,omitempty"`
	// FitsBetter is a form that gives the data's rewards clearly better than the one that the user named.
	FitsBetter automaton.Reward `json:"fits_better,omitempty"`
	Spec       envs.Spec        `json:"spec"`
	// Encoder is the one that was asked for, or chosen.
	Encoder string `json:"encoder,omitempty"`
	// Digest is that of the data, and TestDigest that of any test data. Test says where that came from, for people to read.
	Digest     string `json:"digest"`
	TestDigest string `json:"test_digest,omitempty"`
	Test       string `json:"test,omitempty"`
}

// groundData is what a process has read for such a run.
type groundData struct {
	task       *offline.Task
	data, test *offline.Data
	testPath   string
}

// IsDataFile reports whether a path is named as a file of data is, and not as a folder of images.
func IsDataFile(path string) bool { return strings.EqualFold(filepath.Ext(path), ".npz") }

// PrepareGround is Prepare for a request whose Data is a file.
func PrepareGround(ctx context.Context, request Request) (r *Run, err error) {
	if err := request.Check(); err != nil {
		return nil, err
	} else if request.World != "" || request.Grounder != "" || request.Settings.FineTune {
		return nil, errors.New("a grounder that learns from a file of data has no world, and starts from no other")
	}
	r = &Run{dataDir: request.Data, given: &agents.Given{}, Manifest: Manifest{
		Format: FormatVersion, Commit: version.Get().Commit, Backend: neural.Backend(), Obs: envs.Pixels, Settings: request.Settings,
		Props: request.Props, Data: request.Data, LabelDir: request.LabelDir, Ground: &Ground{},
	}}
	if request.Static != "" {
		err = r.readStatic(ctx, request)
	} else {
		err = r.readEpisodes(request)
	}
	if err != nil {
		return nil, err
	}
	settings := r.ground.data.Survey(r.Settings)
	r.Ground.Spec, r.Ground.Digest, r.Ground.Encoder, r.Aids = r.ground.data.Spec, r.ground.data.Digest, settings.Encoder, settings.DataAids()
	if request.Static != "" || !r.Input(r.Ground.Spec).FloatsAlone() {
		r.Aids = slices.DeleteFunc(r.Aids, func(aid string) bool { return aid == aids.Regions })
	}
	if r.LabelDir != "" {
		if r.given.Labels, err = ReadLabels(r.LabelDir, r.Input(r.Ground.Spec), r.Symbols()); err != nil {
			return nil, err
		}
	}
	if err := offline.Check(*r.ground.task, r.ground.data, settings, r.given.Labels); err != nil {
		return nil, err
	}
	err = r.UseTest(ctx, request.Test)
	r.recordTest()
	return r, err
}

// recordTest notes in the manifest which test data is in use, if any.
func (r *Run) recordTest() {
	r.Ground.Test, r.Ground.TestDigest = r.ground.testPath, ""
	if r.ground.test != nil {
		r.Ground.TestDigest = r.ground.test.Digest
	}
}

func (r *Run) readStatic(ctx context.Context, request Request) error {
	if len(request.Symbols) > 0 || request.Reward != "" || request.End != "" || request.Props {
		return errors.New("a static task's file gives its values and its label, so it takes no symbols, props, reward or end")
	}
	text, err := static.ReadText(request.Static)
	if err != nil {
		return err
	}
	r.Ground.Static = &text
	task, err := r.DataTask(ctx)
	if err != nil {
		return err
	}
	r.Tasks, r.Machines = []Task{{Name: request.Static, Text: task.Static.Label}}, task.Machines
	r.ground.data, err = offline.Read(request.Data, task, nil)
	return err
}

// readEpisodes reads the data, and fits the form and the scale of its rewards. A form that the request names is kept.
func (r *Run) readEpisodes(request Request) error {
	names, verdicts, err := offline.Peek(request.Data)
	if err != nil {
		return err
	}
	symbols, err := request.alphabet(names)
	if err != nil {
		return err
	}
	r.Ground.Verdicts = verdicts
	if verdicts && (request.Reward != "" || request.End != "") {
		return fmt.Errorf("%s has a verdict on each whole episode, so it takes no reward and no end", request.Data)
	}
	rewards := automaton.FormOrder(request.reward())
	if verdicts {
		// A verdict depends on acceptance alone, so the minimal automaton will do.
		rewards = []automaton.Reward{automaton.Distance}
	}
	forms, err := automaton.Forms(rewards, func(reward automaton.Reward) ([]*automaton.Machine, error) { return request.compile(symbols, reward) })
	if err != nil {
		return err
	}
	data, err := offline.ReadUnexplained(request.Data, offline.Task{Machines: forms[0].Machines, Verdicts: verdicts, Transitions: r.ReadsTransitions()})
	if err != nil {
		return err
	}
	form := data.FitForm(forms)
	if request.Reward != "" && form.Reward != request.Reward {
		r.Ground.FitsBetter, form = form.Reward, forms[0]
	}
	r.Machines = form.Machines
	for _, task := range request.Tasks {
		r.Tasks = append(r.Tasks, describeTask(task, symbols))
		if task.Formula != nil && !verdicts {
			r.Reward = form.Reward
		}
	}
	task := offline.Task{Machines: r.Machines, Verdicts: verdicts, Transitions: r.ReadsTransitions()}
	task.Rewards, err = data.FitRewards(task)
	r.ground.data, r.ground.task, r.Ground.Rewards = data, &task, task.Rewards
	if err == nil && request.LabelDir == "" && request.Settings.Labels == 0 {
		err = data.CheckTelling(task)
	}
	if err == nil {
		err = data.CheckTruth(task)
	}
	if err != nil && r.Ground.FitsBetter != "" {
		return fmt.Errorf("%w; the rewards do fit --reward %s", err, r.Ground.FitsBetter)
	}
	return err
}

// compile returns the machines of a request's tasks, with a reward for its formulas. Unlike an agent's, they may be done by doing nothing.
func (r Request) compile(symbols []string, reward automaton.Reward) (machines []*automaton.Machine, err error) {
	for _, task := range r.Tasks {
		own := reward
		if task.Formula == nil {
			own = r.Reward
		}
		machine, err := task.WithEnd(r.End).Machine(symbols, own)
		if err != nil {
			return nil, err
		}
		machines = append(machines, machine)
	}
	return machines, nil
}

// DataTask returns the task of a run that learns from data.
func (r *Run) DataTask(ctx context.Context) (offline.Task, error) {
	switch g := r.Ground; {
	case g == nil:
		return offline.Task{}, fmt.Errorf("%s was trained in a world, and not on a file of data", r.Dir)
	case r.ground.task != nil:
	case g.Static == nil:
		r.ground.task = &offline.Task{Machines: r.Machines, Verdicts: g.Verdicts, Rewards: g.Rewards}
	default:
		circuit, err := g.Static.Circuit(ctx)
		if err != nil {
			return offline.Task{}, err
		}
		r.ground.task = new(offline.StaticTask(circuit))
	}
	r.ground.task.Transitions = r.ReadsTransitions()
	return *r.ground.task, nil
}

// ReadData reads labelled data of the run's task, with frames such as it reads.
func (r *Run) ReadData(ctx context.Context, path string) (*offline.Data, error) {
	task, err := r.DataTask(ctx)
	if err != nil {
		return nil, err
	}
	return offline.Read(path, task, &r.Ground.Spec)
}

// UseOwnData gives a run that learns from data the file that it began with.
func (r *Run) UseOwnData(ctx context.Context, path string) (err error) {
	if path == "" && r.Ground != nil {
		return fmt.Errorf("%s learns from data, which a run does not store: give --data again (it was %s)", r.Dir, r.Data)
	} else if r.ground.data, err = r.ReadData(ctx, path); err != nil {
		return err
	} else if r.ground.data.Digest != r.Ground.Digest {
		return fmt.Errorf("%s holds other data than %s began with, which was in %s", path, r.Dir, r.Data)
	}
	r.dataDir = path
	return nil
}

// UseTest has the run scored on a file of data, and not on its own; "" changes nothing.
func (r *Run) UseTest(ctx context.Context, path string) (err error) {
	if path != "" {
		r.ground.testPath = path
		r.ground.test, err = r.ReadData(ctx, path)
	}
	return err
}

// DataInUse returns what a run that learns from data has been given. Test is nil if it is scored on its own data.
func (r *Run) DataInUse() (data, test *offline.Data) { return r.ground.data, r.ground.test }

// Model reads the grounder in the run's latest checkpoint. That of a run with a world can only predict.
func (r *Run) Model(ctx context.Context) (*offline.Model, error) {
	if r.Ground == nil {
		agent, err := r.Agent()
		if err != nil {
			return nil, err
		}
		grounder, err := agent.Grounder()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", r.Dir, err)
		}
		return &offline.Model{Grounder: grounder, Task: offline.Task{Machines: r.Machines, Transitions: r.ReadsTransitions()}}, nil
	}
	task, err := r.DataTask(ctx)
	if err != nil {
		return nil, err
	}
	saved, err := r.checkpointBytes()
	if err != nil {
		return nil, err
	}
	model, err := offline.Load(saved, task)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.Path(CheckpointFile), err)
	}
	return model, r.checkOwn(model.Settings, model.Machines)
}

// fileDiffers reports whether a file of data has another digest than one that is known.
func fileDiffers(path, digest string) (changed bool) {
	_ = npy.With(path, func(f *npy.File) error { // One that cannot be read is for its worker to report.
		changed = digest != "" && f.Digest() != digest
		return nil
	})
	return changed
}
