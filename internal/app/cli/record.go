package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/replays"
	"github.com/nrm/nrm/replays/picture"
)

func init() { register(newRecord) }

// The kinds of file that record writes.
const (
	asReplay = ".replay"
	asGIF    = ".gif"
	asPNG    = ".png"
	asData   = ".npz"
)

// replayEpisodes is how many episodes of a run a replay holds by default: a few hundred kilobytes in wilds.
const replayEpisodes = 3

type recordFlags struct {
	showFlags
	out                     outFlag
	size                    sizeFlag
	episode, episodes, step int
	speed                   float64
}

type recordResult struct {
	File     string            `json:"file"`
	Bytes    int               `json:"bytes"`
	Episodes []recordedEpisode `json:"episodes"`
	// Step is the one that a PNG shows.
	Step *int `json:"step,omitempty"`
}

type recordedEpisode struct {
	Episode    int             `json:"episode"`
	Outcome    replays.Outcome `json:"outcome"`
	Steps      int             `json:"steps"`
	Return     float64         `json:"return"`
	Mismatches int             `json:"mismatches"`
	Laps       int             `json:"laps,omitempty"`
}

func newRecord() *cobra.Command {
	f := recordFlags{size: sizeFlag{image.Pt(picture.Width, picture.Height)}}
	cmd := &cobra.Command{
		Use:     "record RUN|REPLAY [TASK...] --out FILE",
		GroupID: groupAgents,
		Short:   "Save episodes as a replay, a GIF, a PNG or data, with no display",
		Long: `Record saves what watch shows. The name given to --out chooses the kind of file:

  .replay  episodes that watch can show again, without the run
  .gif     an animation of every step
  .png     one step: by default a telling one, such as a misread symbol
  .npz     a run's frames, rewards and true symbols, for ground to learn from

` + otherTasksHelp,
		Example: `  nrm record runs/first --out first.replay --episodes 10
  nrm record first.replay --out first.gif --episode 4
  nrm record runs/first --out figure.png --step 5 --size 1920x1080`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			f.other.args = args[1:]
			return f.record(cmd, args[0])
		},
	}
	f.bind(cmd)
	f.out.bind(cmd, "the `FILE` to write: a .replay, .gif, .png or .npz")
	f.size.bind(cmd, "the size of a GIF or PNG, in pixels")
	flags := cmd.Flags()
	flags.IntVar(&f.episode, "episode", 1, "the `NUMBER` of the first episode, as watch counts them")
	flags.IntVar(&f.episodes, "episodes", 0, fmt.Sprintf("how many episodes (default: 1 for a GIF; for a replay, %d of a run or the rest of a replay; %d for data)", replayEpisodes, dataEpisodes))
	flags.IntVar(&f.step, "step", 0, "the step that a PNG shows; 0 is the start")
	flags.Float64Var(&f.speed, "speed", 1, "how fast a GIF plays")
	cobra.CheckErr(cmd.MarkFlagRequired("out"))
	return cmd
}

func (f *recordFlags) record(cmd *cobra.Command, path string) (err error) {
	kind := strings.ToLower(filepath.Ext(f.out.path))
	if err := f.check(cmd, kind); err != nil {
		return err
	}
	ctx, stop := interruptible(cmd)
	defer stop()
	if kind == asData {
		return f.recordData(ctx, cmd, path)
	}
	s, err := f.open(ctx, cmd, path, false)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.close()) }()
	count := f.count(kind, s.count)
	if s.count > 0 && (f.episode > s.count || count > s.count-f.episode+1) {
		return fmt.Errorf("%s ends with episode %d: lower --episode or --episodes", path, s.count)
	}
	replay, err := replays.Collect(s.setting, s.feed, f.episode-1, count)
	if err != nil {
		return err
	}

	result := recordResult{File: f.out.path}
	for i, e := range replay.Episodes {
		result.Episodes = append(result.Episodes, recordedEpisode{f.episode + i, e.Outcome, e.Last(), e.Return(e.Last()), replay.Mismatches(e), e.Steps[e.Last()].Laps})
	}
	if kind == asPNG {
		result.Step = &f.step
		if !cmd.Flags().Changed("step") {
			f.step = picture.Highlight(s.setting, replay.Episodes[0])
		}
	}
	var file bytes.Buffer
	if err := f.encode(ctx, &file, kind, replay); err != nil {
		return err
	}
	result.Bytes = file.Len()
	if err := f.out.write(file.Bytes()); err != nil {
		return err
	}
	return emit(cmd, result, result.print)
}

// check refuses what it can before any episode is played.
func (f *recordFlags) check(cmd *cobra.Command, kind string) error {
	if !slices.Contains([]string{asReplay, asGIF, asPNG, asData}, kind) {
		return fmt.Errorf("--out %s: the name must end in .replay, .gif, .png or .npz", f.out.path)
	}
	for _, flag := range []struct {
		name  string
		kinds []string
	}{{"episodes", []string{asReplay, asGIF, asData}}, {"size", []string{asGIF, asPNG}}, {"speed", []string{asGIF}}, {"step", []string{asPNG}}} {
		if cmd.Flags().Changed(flag.name) && !slices.Contains(flag.kinds, kind) {
			return fmt.Errorf("--%s is for a %s file, not a %s", flag.name, strings.Join(flag.kinds, " or "), kind)
		}
	}
	switch {
	case f.episode < 1:
		return errors.New("--episode counts from 1")
	case max(f.episode, f.episodes) > math.MaxInt32: // then their sum cannot overflow
		return fmt.Errorf("--episode and --episodes are at most %d: %w", math.MaxInt32, automaton.ErrLimit)
	case cmd.Flags().Changed("episodes") && f.episodes < 1:
		return errors.New("--episodes must be at least 1")
	case !(f.speed > 0):
		return errors.New("--speed must be above 0")
	}
	return f.out.check()
}

// count returns how many episodes to record, of so many, or of a run's if that is 0.
func (f *recordFlags) count(kind string, available int) int {
	switch {
	case f.episodes > 0:
		return f.episodes
	case kind != asReplay:
		return 1
	case available > 0:
		return available - f.episode + 1
	}
	return replayEpisodes
}

func (f *recordFlags) encode(ctx context.Context, w io.Writer, kind string, replay *replays.Replay) error {
	switch kind {
	case asReplay:
		return replay.Write(w)
	case asGIF:
		return picture.WriteGIF(ctx, w, replay, f.size.Point, f.speed)
	}
	e := replay.Episodes[0]
	if f.step < 0 || f.step > e.Last() {
		return fmt.Errorf("--step %d: episode %d has steps 0 to %d", f.step, f.episode, e.Last())
	}
	return png.Encode(w, picture.New(&replay.Setting, f.size.Point).Draw(picture.View{Episode: e, Step: f.step, Number: 1, Count: 1}))
}

func (r recordResult) print(w io.Writer) {
	const mostListed = 10
	for _, e := range r.Episodes[:min(len(r.Episodes), mostListed)] {
		fmt.Fprintf(w, "Episode %d: %s at step %d, return %.4g", e.Episode, e.Outcome, e.Steps, e.Return)
		if e.Laps > 0 {
			fmt.Fprintf(w, ", %s", counted(e.Laps, "lap"))
		}
		if e.Mismatches > 0 {
			fmt.Fprintf(w, ", %d misread", e.Mismatches)
		}
		fmt.Fprintln(w)
	}
	if more := len(r.Episodes) - mostListed; more > 0 {
		fmt.Fprintf(w, "and %d more\n", more)
	}
	what := r.File
	if r.Step != nil {
		what = fmt.Sprintf("step %d to %s", *r.Step, r.File)
	}
	fmt.Fprintf(w, "Wrote %s (%s kB).\n", what, thousands((r.Bytes+999)/1000))
}
