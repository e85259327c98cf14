package agents

import (
	"cmp"
	"context"

	"github.com/nrm/nrm/agents/diagnose"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/rscheck"
)

// Repair undoes a shortcut of the agent's grounder with a few labels, on frames from its own play and from random play.
// See [diagnose.Subject.Repair]. The policy is not trained. An ensemble or a denoiser, whose doubt this settles, is dropped.
func (a *Agent) Repair(ctx context.Context, source envs.Source, o diagnose.RepairOptions) (diagnose.Repair, error) {
	if err := checkNames(a); err != nil {
		return diagnose.Repair{}, err
	}
	_, tellsSymbols := source.(envs.Prober)
	if o.Labeller == nil && !tellsSymbols && o.Budget > 0 {
		return diagnose.Repair{}, &SettingError{"this environment does not tell its symbols, so a person must label the frames", "ask", "true"}
	}
	if err := o.Check(a.model); err != nil {
		return diagnose.Repair{}, err
	}
	subject, err := repairSubject(ctx, a, source, o)
	if err != nil {
		return diagnose.Repair{}, err
	}
	if !a.Settings.mitigates(mixtureName) {
		a.Settings.dropAwareness(a.model)
	}
	repair, err := subject.Repair(ctx, o)
	if err != nil {
		return repair, err
	}
	if repair.Tuned {
		a.Settings.keepLabels(a.model)
	}
	// A label of one context does not say how its symbol is read in the others.
	a.model.Pins = repair.Pins
	return repair, solveMixture(a)
}

// repairSubject plays the episodes of a repair, and works out its audit.
func repairSubject(ctx context.Context, a *Agent, source envs.Source, o diagnose.RepairOptions) (s diagnose.Subject, err error) {
	multiple := 1
	if o.Context {
		multiple = contextPool
	}
	pool, err := newPool(ctx, a, source, o.Seed, multiple, false)
	if err != nil {
		return s, err
	}
	audit, err := renamingProblem(ctx, a, source, o.Seed)
	if err != nil {
		return s, err
	}
	s = diagnose.Subject{
		Model: a.model, Pool: pool, Machines: a.Machines, Paying: payingMachines(a, source), OtherTasks: a.Frozen(),
		// A cell encoder keeps its copy of the old grounder, so the policy sees the features that it knows.
		Tuning:   tuningSettings(a.playSettings(), a.model.Encoder()),
		Renaming: func(from []int) error { return keepPolicyStates(ctx, a, from, audit.Support) },
	}
	if o.Context && a.model.CanHaveRegions() {
		s.Wide, err = playPool(ctx, a, source, o.Seed, widePool, false)
		if err != nil {
			return s, err
		}
	}
	prober, tellsSymbols := source.(envs.Prober)
	for symbol := range a.Symbols() {
		if !tellsSymbols || canShow(a, prober, symbol) {
			s.Showable = append(s.Showable, symbol)
		}
	}
	s.Maps, err = rscheck.Solve(ctx, audit)
	return s, cmp.Or(err, context.Cause(ctx))
}

// renamingProblem returns the audit that renaming goes by. Play stands for the world only where it admits a further
// renaming: the other maps that it adds would draw labels to mistakes that only fine-tuning can undo.
func renamingProblem(ctx context.Context, a *Agent, source envs.Source, seed uint64) (rscheck.Problem, error) {
	p, err := taughtProblem(ctx, a, source, seed)
	if err != nil || p.Support == nil {
		return p, err
	}
	played, err := rscheck.Solve(ctx, rscheck.Problem{Machines: p.Machines, Support: p.Support, Injective: true})
	if err != nil {
		return p, err
	}
	alone, err := rscheck.Solve(ctx, rscheck.Problem{Machines: p.Machines, Injective: true})
	if err == nil && played.Count().Cmp(alone.Count()) == 0 {
		p.Support = nil
	}
	return p, err
}
