package agents

import (
	"context"
	"math"
	"slices"

	"github.com/nrm/nrm/rl"
)

// Progress is the state of training after a round. Its means are over the latest episodes.
//
// Success here proves nothing, since rewards correct the belief in training. Only an [Evaluation] does.
type Progress struct {
	Steps, Episodes int
	// Success is the lowest of the tasks' rates.
	Success, Return, Length float64
	rl.Losses
	// GrounderLoss is the negative log-likelihood of an episode that the grounder
	// learns from, and Surprise that of one that it has not yet learned from.
	GrounderLoss, Surprise float64
}

// tally keeps what the metrics and the stopping rule need.
type tally struct {
	Episodes int       `json:"episodes"`
	Recent   []outcome `json:"recent"`
	// NextExam is the step before which no evaluation is tried.
	NextExam int `json:"next_exam"`
	// Mastery rises from 0 to 1 as nearly all episodes come to end on a gain.
	Mastery float64 `json:"mastery"`
}

// recentEpisodes is the number of episodes that Progress averages.
const recentEpisodes = 200

func (t *tally) add(outcomes []outcome) {
	t.Episodes += len(outcomes)
	t.Recent = append(t.Recent, outcomes...)
	t.Recent = slices.Delete(t.Recent, 0, max(len(t.Recent)-recentEpisodes, 0))
}

// updateMastery moves a tenth of the way each round, since the first episodes to end are no fair sample.
func (t *tally) updateMastery() {
	var gained mean
	for _, o := range t.Recent {
		gained.count(o.Gained)
	}
	t.Mastery += 0.1 * (math.Pow(gained.value(), 4) - t.Mastery)
}

func (t *Trainer) progress(losses rl.Losses) Progress {
	p := Progress{Steps: t.agent.Steps, Episodes: t.tally.Episodes, Losses: losses}
	rates := make([]mean, len(t.agent.Machines))
	var total, length, surprise mean
	for _, o := range t.tally.Recent {
		rates[o.Task].count(o.Success)
		total.add(o.Return)
		length.add(float64(o.Length))
		surprise.add(o.Surprise)
	}
	p.Success, p.Return, p.Length, p.Surprise = slices.Min(values(rates)), total.value(), length.value(), surprise.value()
	if t.grounding != nil {
		p.GrounderLoss = t.grounding.loss
	}
	return p
}

const (
	// ConfirmEpisodes is the number of fresh episodes of each task that confirm a success rate.
	ConfirmEpisodes = 1000
	// trialEpisodes are played first, so that an agent well short of its goal costs little.
	trialEpisodes = 128
	// exploringSlack is how far below the goal training may be while evaluation, which explores less, is there.
	exploringSlack = 0.2
	// examSpacing is the share by which the steps grow between two tries.
	examSpacing = 0.1
	// settledSurprise is the surprise, in nats an episode, below which the grounder predicts new rewards.
	settledSurprise = 0.05
)

// due reports whether it is worth asking if the agent has reached its goal.
func (t *Trainer) due() bool {
	s, p := t.agent.Settings, t.progress(rl.Losses{})
	if !s.HasGoal() || t.grounding != nil && !t.grounding.mayStop(p.Surprise) || t.induction != nil && !t.induction.mayStop() {
		return false
	}
	return p.Steps >= t.tally.NextExam && p.Success > max(s.Goal()-exploringSlack, 0)
}

// confirm reports whether fresh episodes confirm the goal: their success rate must
// pass it by two standard errors, or one lucky try among many would end training.
func (t *Trainer) confirm(ctx context.Context) (e Evaluation, confirmed bool, err error) {
	goal := t.agent.Settings.Goal()
	bar := min(goal+2*math.Sqrt(goal*(1-goal)/ConfirmEpisodes), 1)
	if _, confirmed, err = t.examine(ctx, trialEpisodes, bar); confirmed {
		e, confirmed, err = t.examine(ctx, ConfirmEpisodes, bar)
	}
	if !confirmed && err == nil {
		t.tally.NextExam = int(float64(t.agent.Steps) * (1 + examSpacing))
	}
	return e, confirmed, err
}

// examine evaluates the agent on episodes that no other evaluation uses.
func (t *Trainer) examine(ctx context.Context, episodes int, bar float64) (e Evaluation, passed bool, err error) {
	if t.examiner == nil {
		if t.examiner, err = t.agent.newExaminer(t.source, t.agent.cores(), examSlots); err != nil {
			return e, false, err
		}
	}
	seed := random(t.agent.Settings.Seed, evaluationStream, uint64(t.agent.Steps)<<16|uint64(episodes)).Uint64()
	return t.examiner.evaluate(ctx, episodes, seed, bar)
}

// mean is a running average, which is 0 until something is added.
type mean struct{ sum, n float64 }

func (m *mean) add(x float64) { m.sum, m.n = m.sum+x, m.n+1 }

func (m *mean) count(happened bool) {
	if m.n++; happened {
		m.sum++
	}
}

func (m mean) value() float64 { return m.sum / max(m.n, 1) }

// known returns the average, or nil if nothing was added.
func (m mean) known() *float64 {
	if m.n == 0 {
		return nil
	}
	return new(m.value())
}

func values(means []mean) []float64 {
	all := make([]float64, len(means))
	for i, m := range means {
		all[i] = m.value()
	}
	return all
}
