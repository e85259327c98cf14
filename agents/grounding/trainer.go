package grounding

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/neural/archive"
	"github.com/nrm/nrm/neural/networks"
)

// Trainer trains the grounders of a Model, on the episodes of play in its Buffer or on a Dataset. A step draws
// episodes, reads their frames, scores the readings by each loss, and moves the weights against the gradient of the sum.
type Trainer struct {
	Settings
	Buffer Buffer
	// Machines holds that of each task. They may be replaced between calls.
	Machines []*automaton.Probabilistic

	model   *Model
	members []*member
	jitter  jitter // Nil without that setting.
	pace    pace
	// decaySteps is where annealing begins on play.
	decaySteps   int
	regionSearch regionSearch
	// regionReader reads with the regions and without them. It is nil until their first review.
	regionReader *Reader
	// The rest is for a Dataset, which is nil on play. Best holds the weights of the best trial that has been given up.
	dataset  *datasetSource
	progress progress
	best     []float32
}

// progress is where training on a Dataset stands.
type progress struct {
	// Member is the first grounder whose training has not ended.
	Member int `json:"member"`
	// Frames counts those that have been learned from, each as often as it was used.
	Frames int `json:"frames"`
	// TrialStart and SearchEnd are that count when the member's present trial began, and when its search ended.
	TrialStart int `json:"trial_start"`
	SearchEnd  int `json:"search_end"`
}

// jitter writes a frame's features with a random change that keeps its symbol.
type jitter func(to, from []float32, rng *rand.Rand)

// NewTrainer returns a trainer of a model, which learns from its Buffer unless it is given a Dataset. Learn needs at least one loss.
func NewTrainer(model *Model, machines []*automaton.Probabilistic, losses []NewLoss, settings Settings) *Trainer {
	t := &Trainer{Settings: settings, Machines: machines, model: model, pace: playPace, decaySteps: decaySteps}
	if settings.HardFrames {
		t.Steps *= hardSpeedup
		t.decaySteps *= hardSpeedup
	}
	if model.Grounders[0].Attention() != nil {
		t.decaySteps = attentionDecaySteps
	}
	t.Buffer = Buffer{Uniform: !settings.Strata, Merges: settings.Merge, CountsOnce: settings.Repeats}
	if settings.Jitter {
		t.jitter = networks.JitterOf(model.Encoder())
	}
	for _, g := range model.Grounders {
		t.members = append(t.members, newMember(t, g, losses))
	}
	return t
}

// UseDataset has the trainer learn from a Dataset, and not from its Buffer. A later call changes the episodes, and training goes on.
func (t *Trainer) UseDataset(d Dataset) {
	source := newDatasetSource(d, t.Settings)
	if t.dataset != nil {
		source.drawn = t.dataset.drawn
		t.dataset = source
		return
	}
	t.dataset, t.pace, t.best = source, datasetPace, t.members[0].grounder.Weights.Vector()
	for _, m := range t.members {
		m.search.Due = reviewSteps // The first review costs a pass over some frames, and untrained weights need none.
	}
}

// Add puts an episode in the Buffer, and returns those that it leaves no room for.
func (t *Trainer) Add(e *Episode) (dropped []*Episode) {
	if t.HardFrames {
		e.fitReadings(t.members[0].grounder.Symbols())
	}
	return t.Buffer.Add(e, cmp.Or(e.Machine, t.Machines[e.Task]))
}

// Learn takes one round's gradient steps. The members of an ensemble start one after another, since each must differ from
// groundings that have already taken shape. On play a member starts once those before it fit, and on a Dataset once they have ended.
//
// If the context ends within a round, the trainer may be saved, but would not go on to the same bits.
func (t *Trainer) Learn(ctx context.Context) error {
	if t.dataset == nil && t.Buffer.Empty() {
		return nil
	}
	for _, m := range t.members[t.progress.Member:] {
		m.review()
		spent, err := t.round(ctx, m)
		if err == nil && t.Regions && t.dataset == nil && m.index == 0 {
			t.countRound()
		}
		if spent {
			t.EndMember()
		}
		hasShape := t.dataset == nil && (m.fitted() || m.converged())
		if err != nil || !hasShape {
			return err
		}
	}
	return nil
}

// round takes one grounder's steps. It reports whether the grounder has spent its frames of a Dataset.
func (t *Trainer) round(ctx context.Context, m *member) (spent bool, err error) {
	var from source = &t.Buffer
	if t.dataset != nil {
		from = t.dataset
	} else if t.HardFrames {
		from = remembered{&t.Buffer}
	}
	m.takeLatest()
	defer m.takeMean()
	for range t.steps(m) {
		if ctx.Err() != nil {
			return false, context.Cause(ctx)
		}
		spent, err := m.step(from)
		if spent || err != nil {
			return spent, err
		}
		if every := t.pace.averageEvery; every > 0 && m.trialSteps()%every == 0 {
			m.updateMean()
		}
		if t.dataset == nil && m.index > 0 && m.converged() {
			break
		}
	}
	return false, nil
}

// Frames counts the frames of a Dataset that have been learned from, each as often as it was used.
func (t *Trainer) Frames() int { return t.progress.Frames }

// Member returns the grounder that is being trained on a Dataset, or their number once all have ended. On play it is 0.
func (t *Trainer) Member() int { return t.progress.Member }

// Ended reports whether every grounder's training on a Dataset has ended.
func (t *Trainer) Ended() bool { return t.progress.Member == len(t.members) }

// TrialSteps counts the gradient steps of the present grounder since its last restart.
func (t *Trainer) TrialSteps() int { return t.present().trialSteps() }

func (t *Trainer) present() *member { return t.members[min(t.progress.Member, len(t.members)-1)] }

// EndMember ends the present grounder's training on a Dataset, and begins that of the next.
func (t *Trainer) EndMember() {
	if t.progress.Member == 0 {
		t.ReviewRegions()
	}
	t.present().noteMap()
	frames := t.progress.Frames
	t.progress = progress{Member: t.progress.Member + 1, Frames: frames, TrialStart: frames, SearchEnd: frames}
}

// Reopen has the last grounder train on, if training on a Dataset has ended. It is not restarted, and its weights are averaged anew.
func (t *Trainer) Reopen() {
	if !t.Ended() {
		return
	}
	t.progress.Member--
	m := t.present()
	m.search.Ended, m.search.Start = true, m.adam.Steps-t.Steps
}

const (
	// A grounder that fits takes 1/fittedSlowdown of the steps, to keep up with new episodes.
	fittedSlowdown = 8
	// lateSpeedup multiplies the steps of an ensemble's later members, which start late.
	lateSpeedup = 8
)

// steps returns the number in a round. A mitigation has work left when the rewards fit, and gets them all.
func (t *Trainer) steps(m *member) int {
	switch converging := t.Converge && !m.converged(); {
	case t.dataset != nil:
	case m.index > 0 && converging:
		return lateSpeedup * t.Steps
	case m.index > 0 || t.Frozen || m.fitted() && len(m.losses) == 1 && !converging:
		return (t.Steps + fittedSlowdown - 1) / fittedSlowdown
	}
	return t.Steps
}

// soft reports whether fitting is judged by misread episodes, as it must be where noise leaves the rewards in doubt.
func (t *Trainer) soft() bool {
	return t.Soft || slices.ContainsFunc(t.Machines, func(p *automaton.Probabilistic) bool { return !p.Sharp() })
}

// Loss returns a moving mean of one grounder's first loss, for an episode.
func (t *Trainer) Loss(member int) float64 { return t.members[member].loss }

// Fitted reports whether the first grounder explains the episodes in the Buffer.
func (t *Trainer) Fitted() bool { return t.members[0].fitted() }

// HadTime reports whether the first grounder fits and its regions have settled, or else
// whether it has had enough steps to fit an easy task: a third more than it takes at its full learning rate.
func (t *Trainer) HadTime() bool {
	return t.Fitted() && !t.regionSearch.Unsettled || 3*t.TrialSteps() >= 4*t.decaySteps
}

// Trials counts the starts of the first grounder: 1, and one more for each restart.
func (t *Trainer) Trials() int { return t.members[0].search.Restarts + 1 }

// Settled reports whether it explains new episodes too, given their mean negative log-likelihood.
func (t *Trainer) Settled(freshNLL float64) bool {
	return t.Fitted() && (t.soft() || freshNLL < fittedLoss)
}

// Converged reports whether every grounder is trained well past fitting.
func (t *Trainer) Converged() bool {
	return !slices.ContainsFunc(t.members, func(m *member) bool { return !m.converged() })
}

// Supervise trains the first grounder on a symbol for each step of some episodes, until its
// cross-entropy for an episode is below a goal or for a number of steps. It leaves Loss as it was.
func (t *Trainer) Supervise(episodes []*Episode, symbols [][]int, goal float64, steps int) error {
	buffer, wanted := Buffer{Uniform: t.Buffer.Uniform}, map[*Episode][]int{}
	for i, e := range episodes {
		buffer.Add(e, t.Machines[e.Task])
		wanted[e] = symbols[i]
	}
	m := *t.members[0] // The copy shares the weights and the optimiser.
	m.loss, m.losses = 1, []Loss{LossFunc(func(b *Batch) (loss float64) {
		for _, s := range b.Episodes {
			for step, symbol := range wanted[s.Episode] {
				loss += s.CrossEntropy(step, symbol, 1)
			}
		}
		return loss
	})}
	for ; steps > 0 && m.loss > goal; steps-- {
		if _, err := m.step(&buffer); err != nil {
			return err
		}
	}
	return nil
}

// Checkpoint saves or restores all that training carries between calls, but for the weights and the Buffer.
func (t *Trainer) Checkpoint(a *archive.Archive, name string) {
	for i, m := range t.members {
		m.checkpoint(a, archive.Indexed(name, i))
	}
	if t.dataset == nil {
		if t.Regions && a.Holds(name+"/regions") {
			archive.Value(a, name+"/regions", &t.regionSearch)
		}
		return
	}
	archive.Value(a, name+"/progress", &t.progress)
	archive.Value(a, name+"/drawn", &t.dataset.drawn)
	archive.Array(a, name+"/best", t.best)
	t.checkProgress(a)
}

func (t *Trainer) checkProgress(a *archive.Archive) {
	if t.progress.Member < 0 || t.progress.Member > len(t.members) || t.progress.Frames < 0 || t.dataset.drawn < 0 {
		t.progress = progress{}
		a.Fail(errors.New("the state of its training is damaged"))
	}
}
