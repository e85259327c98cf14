package cli

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/nrm/nrm/envs/exec"
	"github.com/nrm/nrm/internal/app/run"
)

// longestSilence is how long a slow simulator may work with nothing said of it.
const longestSilence = 5 * time.Second

// fillSilences tells of the steps that the command's programs take outside the rounds of training, since starting,
// resuming and evaluating can each take minutes. Training must report its rounds to show. It goes on until stop is called.
func (p *progress) fillSilences(cmd *cobra.Command) (show func(run.Sample), stop func()) {
	var steps atomic.Int64
	var lastRound atomic.Pointer[time.Time]
	cmd.SetContext(exec.CountingSteps(cmd.Context(), &steps))
	ticker, ended := time.NewTicker(longestSilence), make(chan struct{})
	var ticking sync.WaitGroup
	ticking.Go(func() {
		for began := time.Now(); ; {
			select {
			case <-ended:
				return
			case now := <-ticker.C:
				p.showSteps(int(steps.Load()), now.Sub(began), lastRound.Load())
			}
		}
	})
	show = func(s run.Sample) {
		lastRound.Store(new(time.Now()))
		p.show(s)
	}
	return show, func() {
		ticker.Stop()
		close(ended)
		ticking.Wait()
	}
}

// showSteps says nothing soon after a round. LastRound is nil before the first.
func (p *progress) showSteps(steps int, spent time.Duration, lastRound *time.Time) {
	label := "Working"
	if lastRound == nil {
		label = "Starting"
	} else if time.Since(*lastRound) < longestSilence {
		return
	}
	if steps == 0 {
		return
	}
	if p.live {
		fmt.Fprint(p.w, eraseLine)
	}
	field(p.w, label, fmt.Sprintf("the environment has taken %s steps in %.0f s", thousands(steps), spent.Seconds()))
}
