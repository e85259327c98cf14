package cli

import (
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/internal/app/run"
)

// progress shows training as it goes: one line rewritten on a terminal, and plain lines elsewhere.
type progress struct {
	w        io.Writer
	live     bool
	interval time.Duration
	shown    time.Time
	// evaluated is the latest point of the evaluation curves, or nil before the first.
	evaluated *agents.CurvePoint
}

func newProgress(w io.Writer) *progress {
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return &progress{w: w, live: true, interval: time.Second / 10}
	}
	return &progress{w: w, interval: 2 * time.Second}
}

func (p *progress) show(s run.Sample) {
	line := fmt.Sprintf("%9s steps %5.1f s  success %3.0f%%  return %6.1f", thousands(s.Steps), s.Seconds, 100*s.Success, s.Return)
	if s.Curve != nil {
		p.evaluated = s.Curve
	}
	// Training explores, and its belief is corrected by the rewards, so its success can be far from the policy's.
	if p.evaluated != nil {
		line += fmt.Sprintf("  eval %3.0f%%", 100*p.evaluated.Success)
	}
	if s.OfData {
		line = fmt.Sprintf("%9s frames %5.1f s", thousands(s.Steps), s.Seconds)
	}
	if s.GrounderLoss != 0 {
		line += fmt.Sprintf("  grounder loss %.3f", s.GrounderLoss)
	}
	p.status(line)
}

// status shows a line, unless one was shown just now.
func (p *progress) status(line string) {
	if time.Since(p.shown) < p.interval {
		return
	}
	p.shown = time.Now()
	if p.live {
		fmt.Fprint(p.w, eraseLine, line)
	} else {
		fmt.Fprintln(p.w, line)
	}
}

const eraseLine = "\r\x1b[K"

// erase takes the status off a terminal, to make room for a line that stays.
func (p *progress) erase() {
	if p.live {
		fmt.Fprint(p.w, eraseLine)
		p.shown = time.Time{}
	}
}

func (p *progress) end() {
	if p.erase(); !p.live {
		fmt.Fprintln(p.w)
	}
}
