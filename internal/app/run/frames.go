package run

import (
	"bytes"
	"os"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/internal/safefile"
)

// framesFile spares a resumed run from playing its stored episodes again. The run is whole without it.
const framesFile = "frames.zip"

// keepFrames is for a run that is likely to be resumed. A built-in world plays its episodes again about as fast as they could be read.
func (r *Run) keepFrames(trainer *agents.Trainer) {
	var frames bytes.Buffer
	if r.World == nil && trainer.SaveFrames(&frames) == nil && safefile.Write(r.Path(framesFile), frames.Bytes()) != nil {
		r.notify("There is no room to keep the episodes' frames, so a resume will play them again.")
	}
}

// keptFrames returns nil if there are none.
func (r *Run) keptFrames() []byte {
	frames, _ := os.ReadFile(r.Path(framesFile))
	return frames
}
