package offline

import (
	"bytes"
	"fmt"
	"hash/maphash"
	"slices"

	"github.com/nrm/nrm/internal/npy"
)

// startFramesKey is the array of the frames before each step. In Minari's layout it also holds the frame after each episode's last.
const startFramesKey = "observations"

// endKeys holds D4RL's name and Minari's for the array of terminations, and then for the array of truncations.
var endKeys = [2][2]string{{terminalsKey, "terminations"}, {timeoutsKey, "truncations"}}

// endArrays returns the file's names for its arrays of terminations and of truncations. A name is "" if it has no such array.
func endArrays(f *npy.File) (names [2]string, err error) {
	for i, keys := range endKeys {
		switch {
		case f.Has(keys[0]) && f.Has(keys[1]):
			return names, fmt.Errorf("it has both %s and %s, which are two names for one array: leave one out", keys[0], keys[1])
		case f.Has(keys[0]):
			names[i] = keys[0]
		case f.Has(keys[1]):
			names[i] = keys[1]
		}
	}
	if names == [2]string{} {
		return names, fmt.Errorf("it has no array %s or %s, and no array %s or %s, so nothing says where its episodes end", endKeys[0][0], endKeys[0][1], endKeys[1][0], endKeys[1][1])
	}
	return names, nil
}

// readEnds cuts the steps into episodes. Any after the last end are one more, which was cut short.
func (d *Data) readEnds(f *npy.File, n int) error {
	names, err := endArrays(f)
	if err != nil {
		return err
	}
	var ends [2][]int32
	for i, name := range names {
		if name == "" {
			ends[i] = make([]int32, n)
			continue
		}
		ends[i], err = flags(f, name, n, "frames")
		if err != nil {
			return err
		}
	}
	d.starts, d.episodes.sure = []int{0}, !slices.Contains(names[:], "")
	for row := range n {
		if ends[0][row]+ends[1][row] > 0 || row == n-1 {
			d.starts = append(d.starts, row+1)
			d.episodes.terminated = append(d.episodes.terminated, ends[0][row] > 0)
		}
	}
	return nil
}

// readNextFrames returns the frame after each step, from the array with a name. Minari keeps them in one array, with a reset's frame before each episode's.
func readNextFrames(f *npy.File, name string) (*npy.Array, error) {
	if f.Has(name) || !f.Has(startFramesKey) {
		return f.Read(name)
	}
	names, err := endArrays(f)
	if err != nil {
		return nil, fmt.Errorf("it has no array %s, and cannot take them from %s: %w", framesKey, startFramesKey, err)
	}
	ends, err := f.Read(max(names[0], names[1]))
	if err != nil {
		return nil, err
	}
	cut := Data{episodes: &episodeArrays{}}
	if err := cut.readEnds(f, ends.Rows()); err != nil {
		return nil, err
	}
	frames, err := f.Read(startFramesKey)
	if err != nil {
		return nil, err
	}
	if want := cut.Frames() + cut.Examples(); frames.Rows() != want || want == 0 {
		return nil, fmt.Errorf("it has no array %s, for the frame after each step; %s can stand for that only with each episode's first and last frames, "+
			"as in Minari: %d rows for these %d steps and %d episodes, and it has %d", framesKey, startFramesKey, want, cut.Frames(), cut.Examples(), frames.Rows())
	}
	var resets []int
	for episode, start := range cut.starts[:cut.Examples()] {
		resets = append(resets, start+episode)
	}
	frames.DeleteRows(resets)
	return frames, nil
}

// leastResets is the fewest ends that must all show the next episode's first frame before that is taken for no coincidence.
const leastResets = 5

// checkContinuity uses the frames before each step, if the file has them, to test that its rows are whole episodes in order.
// Rewards cannot always show that: a sparse one fits episodes that are joined, and last frames that are a reset's.
func (d *Data) checkContinuity(f *npy.File, next *npy.Array) error {
	if !f.Has(startFramesKey) || !f.Has(framesKey) {
		return nil
	}
	before, err := f.Read(startFramesKey)
	if err != nil || !before.Like(next) || !sharesFrames(before, next) {
		return nil //nolint:nilerr // Nothing else reads this array, so it may hold anything.
	}
	var resets, breaks []int
	for example := range d.Examples() {
		last := d.starts[example+1] - 1
		for row := d.starts[example]; row <= last && row+1 < d.Frames(); row++ {
			continues := bytes.Equal(next.Row(row), before.Row(row+1))
			if row == last && continues {
				resets = append(resets, row)
			} else if row < last && !continues {
				breaks = append(breaks, row)
			}
		}
	}
	const advice = "Write every step in order, with the frame that it returned, and mark every end in " + terminalsKey + " or " + timeoutsKey
	endsOnResets := len(resets) >= leastResets && len(resets) == d.Examples()-1
	switch {
	case endsOnResets && breaks != nil:
		return next.Errorf(resets[0], "this and every other episode's last frame is the reset frame of the next, and %d ends are missing, the first after row %d. "+
			"D4RL's qlearning_dataset does both: it takes each frame from the next row, and drops the steps that time out. %s", len(breaks), breaks[0], advice)
	case endsOnResets:
		return next.Errorf(resets[0], "this and every other episode's last frame is the reset frame of the next, as from an environment that resets itself, "+
			"so no frame shows what ended an episode. %s. If episodes do begin where the last one ended, leave %s out", advice, startFramesKey)
	case breaks != nil:
		return next.Errorf(breaks[0], "it is not the next row of %s, and no episode ends there. That is so of %d rows: ends are missing, or rows are missing or out of order. %s",
			startFramesKey, len(breaks), advice)
	}
	return nil
}

// sharesFrames reports whether over a quarter of the frames before steps are also frames after steps, as in episodes of two steps
// or more. Otherwise the two arrays were drawn or processed apart, and comparing them says nothing.
func sharesFrames(before, next *npy.Array) bool {
	seed, after := maphash.MakeSeed(), map[uint64]bool{}
	for row := range next.Rows() {
		after[maphash.Bytes(seed, next.Row(row))] = true
	}
	shared := 0
	for row := range before.Rows() {
		if after[maphash.Bytes(seed, before.Row(row))] {
			shared++
		}
	}
	return 4*shared > before.Rows()
}
