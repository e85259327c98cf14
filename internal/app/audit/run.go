package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/app/run"
	"github.com/nrm/nrm/rscheck"
	"github.com/nrm/nrm/tasks"
)

// Run does an audit. If it stops early, it returns what it has with the error;
// after bad input the report is nil.
func Run(ctx context.Context, spec Spec) (*Report, error) {
	j, err := spec.prepare(ctx)
	if err != nil {
		return nil, err
	}
	return j.run(ctx)
}

var errOpen = fmt.Errorf("the world has too many layouts to audit exactly, and only bounds are known: %w", automaton.ErrLimit)

func (j *job) run(ctx context.Context) (*Report, error) {
	r := &Report{
		Name: j.Name, Tasks: describe(j.Tasks), Symbols: j.symbols, Reward: j.rewardName(), End: cmp.Or(j.End, automaton.EndAccept), Support: j.support,
		Pinned: j.names(j.train.Pins), Injective: j.train.Injective, Notes: append([]string{}, j.notes...),
	}
	err := j.fill(ctx, r)
	if !r.finish(err) {
		return nil, err
	}
	if err == nil && r.leavesOpen() {
		r.finish(errOpen)
		return r, errOpen
	}
	return r, err
}

func (j *job) rewardName() string {
	if !slices.ContainsFunc(j.Tasks, func(t *tasks.Task) bool { return t.Formula != nil }) {
		return "as the machine gives it"
	}
	return string(cmp.Or(j.Reward, automaton.Progress))
}

func (j *job) fill(ctx context.Context, r *Report) error {
	machines, err := j.compile(ctx, slices.Concat(j.Tasks, j.targets))
	if err != nil {
		return err
	}
	j.train.Machines, j.transfer.Machines = machines[:len(j.Tasks)], machines[len(j.Tasks):]
	if j.env != nil {
		if err := j.gather(ctx, r); err != nil {
			return err
		}
	}
	if j.Sample == "" {
		if err := j.note(ctx, r, j.Tasks, j.train); err != nil {
			return err
		}
	}
	if j.image != nil {
		if r.Map, err = j.test(ctx); err != nil {
			return err
		}
	}
	maps, err := rscheck.Solve(ctx, j.train)
	if err != nil {
		return err
	}
	r.setBounds(maps.AtLeast(), maps.Count())
	if j.Sample != "" {
		if r.Sample, err = j.findEnough(ctx, maps.Count()); err != nil {
			return err
		}
	}
	summary, err := maps.Summary(ctx)
	if err != nil {
		return err
	}
	r.Summary, r.Explanation = &summary, summary.Lines()
	r.List = newListing(ctx, j.List, maps, j.symbols)
	var breakage rscheck.Breakage
	if len(j.targets) > 0 {
		if err := j.note(ctx, r, j.targets, j.transfer); err != nil {
			return err
		}
		if breakage, err = maps.Transfer(ctx, j.transfer); err != nil {
			return err
		}
		r.Transfer = &Transfer{Tasks: describe(j.targets), breaking: breakage.Breaking, atLeast: breakage.AtLeast}
		if breakage.AtLeast.Cmp(breakage.Breaking) == 0 {
			r.Transfer.Breaking = breakage.Breaking.String()
		} else {
			r.Transfer.BreakingAtLeast, r.Transfer.BreakingAtMost = breakage.AtLeast.String(), breakage.Breaking.String()
		}
		if breakage.Example != nil {
			r.Transfer.Example, r.Transfer.Witness = changesOf(breakage.Example, j.symbols), j.witness(j.targets, breakage.Example, breakage.Witness)
		}
	}
	if j.FailOn != "" && j.FailOn != failOnContext {
		r.Gate = j.gate(maps, breakage)
	}
	checks, freedoms, err := j.fillContext(ctx, r, maps)
	if err != nil {
		return err
	}
	if j.FailOn == failOnContext || j.FailOn == failOnTransfer && r.Gate.Passed && r.Context.revealed() {
		r.Gate = j.gateContext(r.Gate, checks, freedoms)
	}
	if j.Repair {
		r.Repair, err = j.repair(ctx, maps)
	}
	if j.Repair && checks != nil && err == nil {
		r.Context.Repair, err = j.repairContext(ctx, checks, freedoms)
	}
	return err
}

// note adds what a user should know about each task of a problem.
func (j *job) note(ctx context.Context, r *Report, all []*tasks.Task, p rscheck.Problem) error {
	for i, task := range all {
		notes := run.Notes(task, p.Machines[i])
		if p.Support != nil || p.World != nil {
			possible, err := p.Possible(ctx, i)
			switch {
			case err != nil:
				return err
			case possible:
			case j.env != nil:
				notes = append(notes, "No episode of play succeeds, so the bound is loose: try more --steps, or --policy RUN.")
			case j.World != "":
				notes = append(notes, "This world makes the task impossible: no episode in it succeeds. The count is for the episodes that fail or run out of time.")
			default:
				notes = append(notes, "None of the recorded episodes succeeds.")
			}
		}
		for _, note := range notes {
			if len(j.Tasks)+len(j.targets) > 1 {
				note = task.Name + ": " + note
			}
			r.Notes = append(r.Notes, note)
		}
	}
	return nil
}

func (j *job) test(ctx context.Context) (*MapTest, error) {
	refusal, err := rscheck.Check(ctx, j.train, j.image)
	if err != nil {
		return nil, err
	}
	test := &MapTest{Map: changesOf(j.image, j.symbols), Admitted: refusal == nil}
	if refusal != nil {
		test.Reason = refusal.Reason
		if refusal.Witness != nil {
			test.Witness = j.witness(j.Tasks, j.image, refusal.Witness)
		}
	}
	return test, nil
}

func (j *job) repair(ctx context.Context, maps *rscheck.Maps) (*Repair, error) {
	labels, err := maps.Labels(ctx)
	if err != nil {
		return nil, err
	}
	repair := &Repair{Labels: j.names(labels.Symbols), Smallest: labels.Smallest, Tasks: []string{}}
	extra, err := maps.ExtraTasks(ctx, cmp.Or(j.Reward, automaton.Progress), j.transfer.Support)
	if err == nil {
		repair.Tasks, repair.MapsWithTasks, repair.left = append(repair.Tasks, extra.Formulas...), extra.Left.String(), extra.Left
	}
	return repair, err
}

func describe(all []*tasks.Task) (described []Task) {
	for _, t := range all {
		described = append(described, Task{t.Name, t.String()})
	}
	return described
}

func (j *job) names(symbols []int) []string {
	names := make([]string, len(symbols))
	for i, s := range symbols {
		names[i] = j.symbols[s]
	}
	return names
}

func (j *job) witness(all []*tasks.Task, image []int, w *rscheck.Witness) *Witness {
	shown := j.witnessAsIs(all, w)
	for i, s := range w.Trace {
		shown.MappedTrace[i] = j.symbols[image[s]]
	}
	return shown
}

func (j *job) stepWitness(all []*tasks.Task, w *rscheck.StepWitness) *Witness {
	if w == nil {
		return nil
	}
	shown := j.witnessAsIs(all, &w.Witness)
	shown.MappedTrace[w.Step] = j.symbols[w.As]
	return shown
}

// witnessAsIs leaves it to the caller to say which steps are misread.
func (j *job) witnessAsIs(all []*tasks.Task, w *rscheck.Witness) *Witness {
	return &Witness{
		Task: all[w.Task].Name, Trace: j.names(w.Trace), MappedTrace: j.names(w.Trace), several: len(all) > 1,
		Rewards: w.True.Rewards, MappedRewards: w.Mapped.Rewards,
		Outcome: w.True.Outcome.String(), MappedOutcome: w.Mapped.Outcome.String(),
	}
}
