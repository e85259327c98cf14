package automaton

import (
	"math"
	"slices"
)

// Form is one way in which an environment may pay for some tasks: their machines under one reward.
type Form struct {
	Reward   Reward
	Machines []*Machine
}

// Forms compiles some tasks under each of some rewards. It leaves out a form that pays as an earlier one does,
// and any but the first that cannot be compiled.
func Forms(rewards []Reward, compile func(Reward) ([]*Machine, error)) (forms []Form, err error) {
	paysAlike := func(a, b *Machine) bool { return slices.Equal(a.Next, b.Next) && slices.Equal(a.Rewards, b.Rewards) }
	for i, reward := range rewards {
		machines, err := compile(reward)
		if err != nil && i == 0 {
			return nil, err
		}
		repeated := slices.ContainsFunc(forms, func(f Form) bool { return slices.EqualFunc(f.Machines, machines, paysAlike) })
		if err == nil && !repeated {
			forms = append(forms, Form{reward, machines})
		}
	}
	return forms, nil
}

// FormOrder lists the rewards that an environment's own may have the form of, with one that is assumed first.
// Sparse comes before Distance, since it is the plainer name where the two pay alike.
func FormOrder(assumed Reward) []Reward {
	others := slices.DeleteFunc([]Reward{Progress, Sparse, Distance}, func(r Reward) bool { return r == assumed })
	return append([]Reward{assumed}, others...)
}

// FormFit is the form and the model that best give an environment's own rewards.
type FormFit struct {
	Form
	Model RewardModel
	// Undecided lists the other forms that the episodes do not rule out.
	Undecided []Reward
}

// Evidence is in nats.
const (
	// formMargin is the lead by which one form displaces another: odds of about 50 to 1. One success is enough where
	// the other form must take it for an environment that stopped, by chance, just as a subgoal paid.
	formMargin = 4
	// tieBreak decides between forms that give the episodes equally well. It counts for a form that needs no scale. It counts against
	// one in which a task has succeeded and never been paid for a subgoal, as it can if one symbol does the whole task.
	tieBreak = formMargin + 1
	// impossibleCost is the least evidence against a form in an episode that it cannot give.
	impossibleCost = farthest * farthest / 2
)

// FitForm is [FitRewards] for rewards whose form is in doubt. It keeps the first form unless another is clearly likelier, or
// fits where the first does not. With an error, which is that of FitRewards, the fit is of the first form.
func FitForm(forms []Form, traces []Trace) (FormFit, error) {
	fits := make([]scoredFit, len(forms))
	for i, form := range forms {
		fits[i] = scoreForm(form, traces)
	}
	best := &fits[0]
	for i := range fits {
		lead := fits[i].lead(best)
		if fits[i].err == nil && (lead > formMargin || best.err != nil && lead > -formMargin) {
			best = &fits[i]
		}
	}
	for i := range fits {
		if other := &fits[i]; other != best && other.err == nil && best.lead(other) <= formMargin {
			best.Undecided = append(best.Undecided, other.Reward)
		}
	}
	return best.FormFit, best.err
}

type scoredFit struct {
	FormFit
	err error
	// scores holds the log-likelihood of each episode's likeliest explanation, or −Inf. It counts only what can be
	// observed: a sum over paths would favour the sparse reward, whose machine can move unseen on any step.
	scores []float64
	// prior is the evidence for the fit that belongs to no one episode.
	prior float64
}

func scoreForm(form Form, traces []Trace) scoredFit {
	fit := scoredFit{FormFit: FormFit{Form: form}}
	var machines, chains []*Probabilistic
	for _, m := range form.Machines {
		machines = append(machines, m.Probabilistic())
	}
	fit.Model, fit.err = FitRewards(machines, traces)
	for _, p := range machines {
		p.Model = &fit.Model
		chains = append(chains, p.signalChain())
	}
	var trellis Trellis
	succeeded, advanced := make([]bool, len(chains)), make([]bool, len(chains))
	for _, trace := range traces {
		chain := chains[trace.Task]
		signals, score := trellis.explain(chain, trace.Signals)
		fit.scores = append(fit.scores, score)
		succeeded[trace.Task] = succeeded[trace.Task] || slices.ContainsFunc(signals, chain.paysSuccess)
		advanced[trace.Task] = advanced[trace.Task] || slices.ContainsFunc(signals, chain.paysSubgoal)
	}
	for task, chain := range chains {
		if succeeded[task] && !advanced[task] && slices.ContainsFunc(chain.Signals, chain.paysSubgoal) {
			fit.prior -= tieBreak
		}
	}
	// Until something has paid, every form is exact.
	if m := fit.Model; m.Scale == 1 && m.Cost == 0 && m.Spread == 0 {
		fit.prior += tieBreak
	}
	return fit
}

func (p *Probabilistic) paysSuccess(s Signal) bool { return p.Gains(s) && s.Terminated }

func (p *Probabilistic) paysSubgoal(s Signal) bool { return p.Gains(s) && !s.Terminated }

// explain returns the likeliest signals of a chain behind those observed, and their log-likelihood.
func (tr *Trellis) explain(chain *Probabilistic, observed []Signal) (signals []Signal, score float64) {
	numbers, ok := tr.Likeliest(chain, slices.Repeat([]float64{1}, len(observed)*chain.Symbols), observed)
	if !ok {
		return nil, math.Inf(-1)
	}
	fits := make([]float64, len(chain.Signals))
	for t, number := range numbers {
		signal, prior := chain.Signals[number], usualShare
		if chain.Pays(signal) {
			prior = 1 - usualShare
		}
		logBest := chain.Fits(fits, observed[t], t)
		score += logBest + math.Log(prior*fits[number])
		signals = append(signals, signal)
	}
	return signals, score
}

// lead returns the logarithm of the odds of one fit against another.
func (a *scoredFit) lead(b *scoredFit) (lead float64) {
	for i := range a.scores {
		switch aFails, bFails := math.IsInf(a.scores[i], -1), math.IsInf(b.scores[i], -1); {
		case aFails && bFails:
		case aFails:
			lead -= impossibleCost
		case bFails:
			lead += impossibleCost
		default:
			lead += a.scores[i] - b.scores[i]
		}
	}
	return lead + a.prior - b.prior
}

// Telling returns episodes of about a number of steps in all, or fewer, to fit rewards to. The rare ones
// that terminate or pay have shares of their own, so that many idle episodes cannot hide them.
func Telling(traces []Trace, steps int) (telling []Trace) {
	// taken counts steps by whether their episode terminates, and by whether its rewards vary.
	taken := map[[2]bool]int{}
	for _, trace := range traces {
		first, last := trace.Signals[0], trace.Signals[len(trace.Signals)-1]
		kind := [2]bool{last.Terminated, slices.ContainsFunc(trace.Signals, func(s Signal) bool { return s.Reward != first.Reward })}
		if taken[kind] < steps/3 {
			taken[kind] += len(trace.Signals)
			telling = append(telling, trace)
		}
	}
	return telling
}
