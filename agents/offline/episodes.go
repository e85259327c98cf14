package offline

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/npy"
)

// The arrays of episodes. The first four are D4RL's.
const (
	framesKey, rewardsKey, terminalsKey, timeoutsKey = "next_observations", "rewards", "terminals", "timeouts"
	acceptedKey, symbolsKey, tasksKey                = "accepted", "symbols", "tasks"
	namesKey, patchKey                               = "symbol_names", "patch"
)

// episodeArrays is what a file says of its episodes, before any machine has explained it.
type episodeArrays struct {
	path string
	// Either rewards is set, with a row for each step, or accepted, with one for each episode.
	rewards  *npy.Array
	accepted []int32
	// terminated has an entry for each episode. Unless sure, the file has one array for both kinds of end.
	terminated []bool
	sure       bool
	tasks      []int32
}

// Peek returns the alphabet that a file of episodes names, if any, and whether it has verdicts and no rewards.
func Peek(path string) (symbols []string, verdicts bool, err error) {
	err = npy.With(path, func(f *npy.File) (err error) {
		symbols, err = symbolNames(f)
		verdicts = f.Has(acceptedKey) && !f.Has(rewardsKey)
		return err
	})
	return symbols, verdicts, err
}

func symbolNames(f *npy.File) (names []string, err error) {
	if !f.Has(namesKey) {
		return nil, nil
	}
	a, err := f.Read(namesKey)
	for i := 0; err == nil && i < a.Len(); i++ {
		names = append(names, a.Text(i))
	}
	return names, err
}

func (d *Data) readEpisodes(f *npy.File, path string, task Task, like *envs.Spec, labelled bool) error {
	a, err := f.Read(framesKey)
	if err != nil {
		return err
	}
	if err := d.readFrames(a, 1, like, f.Has(patchKey)); err != nil {
		return err
	}
	n, e := a.Rows(), &episodeArrays{path: path}
	if d.episodes = e; !labelled {
		const run = 256 // Frames that are read as one example.
		for start := 0; start < n+run; start += run {
			d.starts = append(d.starts, min(start, n))
		}
		return nil
	}
	if like == nil && f.Has(patchKey) {
		if err := d.readPatch(f); err != nil {
			return err
		}
	}
	if err := d.readEnds(f, n); err != nil {
		return err
	}
	switch {
	case task.Verdicts:
		e.accepted, err = flags(f, acceptedKey, d.Examples(), "episodes")
	case !f.Has(rewardsKey) && !f.Has(acceptedKey):
		err = fmt.Errorf("it has no array %s, for each step, and none %s, for each episode", rewardsKey, acceptedKey)
	default:
		e.rewards, err = column(f, rewardsKey, n, "frames")
	}
	if err != nil {
		return err
	}
	for row := 0; e.rewards != nil && row < n; row++ {
		if x := e.rewards.Float(row); math.IsNaN(x) || math.IsInf(x, 0) {
			return e.rewards.Errorf(row, "%s is no reward", e.rewards.Text(row))
		}
	}
	if err := d.readTasks(f, len(task.Machines)); err != nil || !f.Has(symbolsKey) {
		return err
	}
	return d.readSymbols(f, task.Symbols())
}

func (d *Data) readPatch(f *npy.File) error {
	a, err := column(f, patchKey, 1, "sizes of patch")
	if err != nil {
		return err
	}
	side, err := wholeNumbers(a, d.Spec.Height+1, "the side of a patch")
	if err == nil && (side[0] == 0 || d.Spec.Height%int(side[0])+d.Spec.Width%int(side[0]) != 0) {
		err = a.Errorf(0, "%d does not divide the sides of a frame", side[0])
	} else if err == nil {
		d.Spec.Patch = int(side[0])
	}
	return err
}

func flags(f *npy.File, name string, n int, things string) ([]int32, error) {
	a, err := column(f, name, n, things)
	if err != nil {
		return nil, err
	}
	return wholeNumbers(a, 2, "true or false, 1 or 0")
}

// readEnds cuts the steps into episodes. Any after the last end are one more, which was cut short.
func (d *Data) readEnds(f *npy.File, n int) (err error) {
	if !f.Has(terminalsKey) && !f.Has(timeoutsKey) {
		return fmt.Errorf("it has no array %s and none %s, so nothing says where its episodes end", terminalsKey, timeoutsKey)
	}
	var ends [2][]int32
	for i, name := range []string{terminalsKey, timeoutsKey} {
		if !f.Has(name) {
			ends[i] = make([]int32, n)
		} else if ends[i], err = flags(f, name, n, "frames"); err != nil {
			return err
		}
	}
	d.starts, d.episodes.sure = []int{0}, f.Has(terminalsKey) && f.Has(timeoutsKey)
	for row := range n {
		if ends[0][row]+ends[1][row] > 0 || row == n-1 {
			d.starts, d.episodes.terminated = append(d.starts, row+1), append(d.episodes.terminated, ends[0][row] > 0)
		}
	}
	return nil
}

func (d *Data) readTasks(f *npy.File, count int) error {
	if d.episodes.tasks = make([]int32, d.Examples()); !f.Has(tasksKey) && count == 1 {
		return nil
	}
	a, err := column(f, tasksKey, d.Examples(), "episodes")
	if err == nil {
		d.episodes.tasks, err = wholeNumbers(a, count, fmt.Sprintf("the number of one of the %d tasks given, counted from 0", count))
	}
	return err
}

// readSymbols takes names, or places in the file's own alphabet if it has one, and otherwise in the task's.
func (d *Data) readSymbols(f *npy.File, alphabet []string) error {
	a, err := column(f, symbolsKey, d.Frames(), "frames")
	names, unnamed := symbolNames(f)
	if err = errors.Join(err, unnamed); err != nil {
		return err
	} else if names == nil {
		names = alphabet
	}
	if d.truth = make([]int32, d.Frames()); !a.IsText() {
		if d.truth, err = wholeNumbers(a, len(names), fmt.Sprintf("the place of a symbol in %v", names)); err != nil {
			return err
		}
	}
	places := map[string]int{}
	for row, place := range d.truth {
		name := names[place]
		if a.IsText() {
			name = a.Text(row)
		}
		if _, known := places[name]; !known {
			if places[name] = automaton.IndexOf(alphabet, name); places[name] < 0 {
				return a.Errorf(row, "%q is not among the symbols %v", name, alphabet)
			}
		}
		d.truth[row] = int32(places[name])
	}
	return nil
}

// ErrFewFaults matches the error for data that a task's machines explain but for a few episodes: at most half of those with any reward.
var ErrFewFaults = errors.New("a few episodes are impossible")

type fewFaultsError struct{ error }

func (e fewFaultsError) Unwrap() []error { return []error{e.error, ErrFewFaults} }

// Explain labels the episodes by a task's machines. Its error names the first row that they cannot give.
func (d *Data) Explain(task Task) (first error) {
	e, machines, signals := d.episodes, task.probabilistic(), make([]automaton.Signal, d.Frames())
	paid, failed := 0, 0
	for i := range d.Examples() {
		m, own := machines[e.tasks[i]], signals[d.starts[i]:d.starts[i+1]]
		last := &own[len(own)-1]
		if task.Verdicts {
			*last = automaton.Signal{Reward: float64(e.accepted[i]), Terminated: true}
		} else {
			for step := range own {
				own[step].Reward = exactReward(m, e.rewards.Float(d.starts[i]+step))
			}
			last.Terminated = e.terminated[i]
		}
		step := firstImpossible(m, own)
		if step == len(own)-1 && !task.Verdicts && (!e.sure || last.Terminated) {
			// An environment may end an episode for reasons of its own.
			last.Terminated = !last.Terminated
			if step = firstImpossible(m, own); step >= 0 {
				last.Terminated = e.terminated[i]
			}
		}
		if step >= 0 || slices.ContainsFunc(own, func(s automaton.Signal) bool { return s.Reward != 0 }) {
			paid++
		}
		if step >= 0 {
			if failed++; first == nil {
				first = d.impossible(task, i, step, own[step])
			}
		}
	}
	d.label = func(example int) (automaton.Trace, *automaton.Probabilistic) {
		return automaton.Trace{Task: int(e.tasks[example]), Signals: signals[d.starts[example]:d.starts[example+1]]}, machines[e.tasks[example]]
	}
	if failed > 0 && 2*failed <= paid {
		return fewFaultsError{first}
	}
	return first
}

func (d *Data) impossible(task Task, example, step int, s automaton.Signal) error {
	if task.Verdicts {
		return fmt.Errorf("%s: %s, row %d: %v is impossible: no symbols give the task that verdict in %d steps", d.episodes.path, acceptedKey, example, s.Reward == 1, step+1)
	}
	ending := "going on"
	if s.Terminated {
		ending = "terminating"
	}
	return fmt.Errorf("%s: %s, row %d: a reward of %v, with the episode %s, is impossible on step %d of episode %d: %w",
		d.episodes.path, rewardsKey, d.starts[example]+step, s.Reward, ending, step, example, automaton.ErrRewardsUnfit)
}

// exactReward returns the machine's reward that one was rounded from, as by float32 or float16, or else that one.
func exactReward(m *automaton.Probabilistic, reward float64) float64 {
	nearest, gap := reward, 1e-3*math.Abs(reward)
	for _, s := range m.Signals {
		if d := math.Abs(s.Reward - reward); d < gap && m.Model == nil {
			nearest, gap = s.Reward, d
		}
	}
	return nearest
}

// firstImpossible returns the first step whose signal no symbols could give, or -1.
func firstImpossible(m *automaton.Probabilistic, signals []automaton.Signal) int {
	belief, next, fits := make([]float64, m.States), make([]float64, m.States), make([]float64, len(m.Signals))
	belief[0] = 1
	for step, signal := range signals {
		m.Fits(fits, signal, step)
		if m.Filter(next, belief, slices.Repeat([]float64{1}, m.Symbols), fits) == 0 {
			return step
		}
		for q, mass := range next {
			belief[q] = math.Ceil(min(mass, 1)) // Only what is possible matters, and nothing may round to 0.
		}
	}
	return -1
}

// FitRewards finds how the rewards follow from a task's machines, as by a scale and a step cost, and explains the episodes so.
// It is for rewards that are mostly not the machines' own: a few that are not are faults in the data, and it returns the first.
func (d *Data) FitRewards(task Task) (*automaton.RewardModel, error) {
	const fittedFrames = 20_000
	fault := d.Explain(task)
	if fault == nil || errors.Is(fault, ErrFewFaults) || task.Verdicts {
		return nil, fault
	}
	var traces []automaton.Trace
	for _, example := range d.first(d.all(), fittedFrames) {
		trace, _ := d.label(example)
		traces = append(traces, trace)
	}
	model, err := automaton.FitRewards(task.probabilistic(), traces)
	if err != nil {
		return nil, fault
	}
	task.Rewards = &model
	return task.Rewards, d.Explain(task)
}

// probabilistic returns the machines that give the labels of episodes.
func (t Task) probabilistic() (all []*automaton.Probabilistic) {
	for _, m := range t.Machines {
		if t.Verdicts {
			all = append(all, verdictMachine(m))
		} else {
			all = append(all, m.Probabilistic())
			all[len(all)-1].Model = t.Rewards
		}
	}
	return all
}

// verdictMachine runs a machine's table through acceptance. It gives no signal until an episode's last step, which pays 1 if it is accepted.
func verdictMachine(m *automaton.Machine) *automaton.Probabilistic {
	var arcs []automaton.Arc
	for cell, to := range m.Next {
		silent := automaton.Arc{From: int32(cell / len(m.Symbols)), Symbol: int32(cell % len(m.Symbols)), To: to, Weight: 1}
		last := silent
		if last.Signal = 1; m.Accepting(int(to)) {
			last.Signal = 2
		}
		arcs = append(arcs, silent, last)
	}
	return automaton.NewProbabilistic(m.States(), len(m.Symbols), []automaton.Signal{{}, {Terminated: true}, {Reward: 1, Terminated: true}}, arcs)
}
