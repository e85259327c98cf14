package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/agents/offline"
	"github.com/nrm/nrm/internal/safefile"
)

// dataEpisodes is how many episodes a file of data holds by default: enough for ground to learn the built-in worlds' symbols.
const dataEpisodes = 500

// recordedData is what record prints of such a file under --json.
type recordedData struct {
	File     string `json:"file"`
	Bytes    int    `json:"bytes"`
	Episodes int    `json:"episodes"`
	Frames   int    `json:"frames"`
}

// recordData writes a run's episodes for ground to read.
func (f *recordFlags) recordData(ctx context.Context, cmd *cobra.Command, dir string) error {
	t, err := f.runFlags.open(ctx, dir)
	if err != nil {
		return err
	}
	if err := f.out.prepare(); err != nil {
		return err
	}
	// The frames wait beside the file, since the system's temporary folder may itself be in memory.
	spool, err := os.CreateTemp(filepath.Dir(f.out.path), ".frames-*")
	if err != nil {
		return err
	}
	// Where an open file can be removed, even a killed process then leaves nothing behind. Elsewhere it is removed at the end.
	_ = os.Remove(spool.Name())
	defer func() {
		_ = spool.Close()
		_ = os.Remove(spool.Name())
	}()
	recording, err := offline.NewRecording(t.source.Spec(), t.Symbols(), spool)
	if err != nil {
		return err
	}
	if t.ReadsTransitions() {
		recording.KeepTransitions(t.source.Spec().ActionSpace())
	}
	// Each call of Play opens the environment, so it is given many episodes, and the size is checked between calls.
	const atOnce = 256
	count := cmp.Or(f.episodes, dataEpisodes)
	for first := 0; first < count; first += atOnce {
		episodes := make([]agents.Episode, min(atOnce, count-first))
		for i := range episodes {
			episodes[i] = t.agent.EvaluationEpisode(f.seed, f.episode-1+first+i)
		}
		if err := cmp.Or(t.agent.Play(ctx, t.source, episodes, recording.Add), recording.Check()); err != nil {
			return err
		}
	}
	if err := f.out.check(); err != nil {
		return err
	}
	if err := safefile.Fill(f.out.path, recording.Write); err != nil {
		return err
	}
	file, err := os.Stat(f.out.path)
	if err != nil {
		return err
	}
	size := int(file.Size())
	return emit(cmd, recordedData{f.out.path, size, count, recording.Frames()}, func(w io.Writer) {
		fmt.Fprintf(w, "Wrote %s episodes, with %s frames, to %s (%s kB).\n", thousands(count), thousands(recording.Frames()), f.out.path, thousands((size+999)/1000))
	})
}
