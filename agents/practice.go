package agents

import (
	"math"
	"math/rand/v2"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/rl"
)

// practice is one shard of training episodes, shown to the policy's learner as an rl.Env.
type practice struct {
	*senses
	// truth only ever fills in outcome.Success.
	truth envs.Inspector
	atlas *atlas
	tally *tally
	shard int
	begun int // Episodes so far.
	plays []play
	spare [][]float32 // Room for features, from episodes that the library has dropped.

	// What has happened since the trainer last took it.
	passages []passage
	finished []*episode
	outcomes []outcome
}

// play is an episode in progress.
type play struct {
	*episode
	standing
}

// standing is the part of a play that its recipe would not bring back.
type standing struct {
	Ended    bool    `json:"ended"`
	Return   float64 `json:"return"`
	Surprise float64 `json:"surprise"`
	Place    place   `json:"place"`
	// Patience is the number of steps without a gain after which the episode is cut short, and Idle the number so far.
	Patience int `json:"patience"`
	Idle     int `json:"idle"`
}

// outcome sums up a training episode for the metrics.
type outcome struct {
	Task    int  `json:"task"`
	Success bool `json:"success"`
	// Gained says that it terminated on a positive reward: the nearest thing to success that a learner may know.
	Gained bool    `json:"gained"`
	Return float64 `json:"return"`
	Length int     `json:"length"`
	// Surprise is the negative log-likelihood of its rewards, by the grounder as it was during the episode.
	Surprise float64 `json:"surprise"`
}

// begin asks for the shard's next episode in a slot.
func (p *practice) begin(slot int) {
	rng := random(p.agent.Settings.Seed, episodeStream, uint64(p.shard)<<40|uint64(p.begun))
	p.begun++
	p.open(slot, rng.IntN(len(p.agent.Machines)), trainingSeed(rng))
	p.plays[slot].Patience = drawPatience(rng)
}

// drawPatience returns a patience that is short on most episodes, and of any length on some.
// A policy that is lost for a thousand steps would hardly ever practise the first ten.
func drawPatience(rng *rand.Rand) int {
	patience := 50
	for rng.IntN(3) == 0 && patience < math.MaxInt32/2 {
		patience *= 2
	}
	return patience
}

func (p *practice) open(slot, task int, seed uint64) {
	p.plays[slot] = play{episode: &episode{recipe: recipe{Task: task, Seed: seed}}}
	p.start(slot, task, seed)
}

// record notes a step in its episode.
func (p *practice) record(move envs.Move) automaton.Signal {
	signal := signalOf(move)
	play := &p.plays[move.Slot]
	play.Actions, play.signals = append(play.Actions, move.Action), append(play.signals, signal)
	play.Return, play.Ended = play.Return+move.Reward, move.Terminated || move.Truncated
	if p.agent.grounder != nil {
		p.keepFeatures(move.Slot)
	}
	return signal
}

// keepFeatures adds a slot's latest features to its episode. They would be most of training's garbage, were they not reused.
func (p *practice) keepFeatures(slot int) {
	play, features := &p.plays[slot], p.familiar.kept(slot)
	if features == nil {
		if last := len(p.spare) - 1; last >= 0 {
			features, p.spare = p.spare[last], p.spare[:last]
		}
		features = append(features[:0], p.features(slot)...)
		play.own = append(play.own, features)
	}
	play.features = append(play.features, features)
}

// locate returns where a slot's episode is now. Its stage is the likeliest
// state or, for an agent that knows no machine, the reward earned so far.
func (p *practice) locate(slot int) place {
	if p.atlas.Closed {
		return place{}
	}
	here := p.here(slot)
	if p.minds[slot].belief == nil {
		here.Stage = int(math.Round(p.plays[slot].Return))
	}
	return here
}

// Step implements rl.Env.
func (p *practice) Step(actions []int, results []rl.Result) error {
	for slot, action := range actions {
		play := &p.plays[slot]
		if play.Ended {
			p.begin(slot)
			continue
		}
		if len(play.Actions) == 0 {
			play.Place = p.locate(slot)
		}
		p.move(slot, action)
	}
	moves, err := p.act()
	for _, move := range moves {
		results[move.Slot] = p.appraise(move)
		if p.plays[move.Slot].Ended {
			p.finish(move.Slot)
		}
	}
	return err
}

// noticeableGain is the least reward, as a share of a full one, that renews an episode's patience.
const noticeableGain = 0.01

// As the task is mastered, failing comes to cost masteredFailureWeight times its reward, and the policy
// slows to masteredPace of its learning rate. Otherwise it goes on risking the lava to save a step.
const (
	masteredFailureWeight = 2
	masteredPace          = 0.25
)

// appraise takes in a step, and returns what the policy is to make of it.
func (p *practice) appraise(move envs.Move) rl.Result {
	signal := p.record(move)
	mind, play := &p.minds[move.Slot], &p.plays[move.Slot]
	guide, settings := p.agent.guides[play.Task], &p.agent.Settings

	unpaid := guide.unpaidProgress(mind.belief)
	play.Surprise -= math.Log(max(p.remember(move.Slot, &signal), math.SmallestNonzeroFloat64))
	reward := move.Reward/guide.scale + guide.unpaidProgress(mind.belief) - unpaid
	if move.Terminated && reward < 0 {
		reward *= settings.FailureWeight + (masteredFailureWeight-settings.FailureWeight)*p.tally.Mastery
	}
	if play.Idle++; reward > noticeableGain {
		play.Idle = 0
	}
	play.Ended = play.Ended || play.Idle >= play.Patience

	from := play.Place
	play.Place = p.locate(move.Slot)
	p.passages = append(p.passages, passage{from, play.Place, move.Action, chartedReward(guide, reward, move.Terminated), len(play.Actions) == 1, move.Terminated})
	return rl.Result{
		Reward: float32(reward), Advice: p.atlas.advice(from, settings.Advice),
		Terminated: move.Terminated, Truncated: play.Ended && !move.Terminated,
	}
}

func (p *practice) finish(slot int) {
	play := &p.plays[slot]
	p.outcomes = append(p.outcomes, outcome{play.Task, p.truth.Truth(slot).Success, play.endedOnGain(), play.Return, len(play.signals), play.Surprise})
	if p.agent.grounder != nil {
		p.finished = append(p.finished, play.episode)
	}
}
