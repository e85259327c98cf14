package offline

import (
	"errors"
	"fmt"
	"math"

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
	a, err := readNextFrames(f, framesName(f, like))
	if err != nil {
		return err
	}
	if err := d.readFrames(f, a, 1, like); err != nil {
		return err
	}
	if task.Transitions {
		if err := d.readTransitions(f, like != nil); err != nil {
			return err
		}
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
	if err := d.checkContinuity(f, a); err != nil {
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
	if err := d.readDetected(f, n, task.Symbols()); err != nil {
		return err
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
