package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/big"
	"sort"

	"github.com/nrm/nrm/rscheck"
	"github.com/nrm/nrm/tasks"
)

// Sample says how the shortcuts go as a sampler's tasks are added one by one.
type Sample struct {
	Sampler string `json:"sampler"`
	// Drawn is the number of tasks audited. The first Enough of them admit as few maps as all do.
	Drawn  int `json:"drawn"`
	Enough int `json:"enough"`
	// NoneLeft says that those admit no shortcut, and so neither does the sampler.
	NoneLeft bool `json:"none_left"`
}

// drawTasks makes the examples of the sampler the audit's tasks, once the alphabet is known.
func (j *job) drawTasks() error {
	if len(j.Tasks) > 0 {
		return errors.New("give either tasks or --sample")
	} else if j.World == "" && len(j.Symbols) == 0 {
		return errors.New("--sample needs atoms to draw from: add --world or --symbols")
	}
	sampler, err := tasks.ParseSampler(j.Sample)
	if err != nil {
		return err
	}
	j.Tasks, err = sampler.Examples(j.symbols, j.Seed)
	if err != nil {
		return err
	}
	return tasks.CheckWhole(j.Tasks, j.symbols)
}

// findEnough takes the number of maps that all the tasks admit. A further task admits no new map, so it can bisect.
func (j *job) findEnough(ctx context.Context, maps *big.Int) (_ *Sample, err error) {
	enough := 1 + sort.Search(len(j.Tasks)-1, func(i int) bool {
		first := j.train
		first.Machines = first.Machines[:i+1]
		count, failure := rscheck.Count(ctx, first)
		err = cmp.Or(err, failure)
		return err != nil || count.Cmp(maps) == 0
	})
	return &Sample{j.Sample, len(j.Tasks), enough, maps.Cmp(big.NewInt(1)) == 0}, err
}

func (s *Sample) write(w io.Writer) {
	text := fmt.Sprintf("%s: the last %d of %d tasks remove no more shortcuts, and some are left", s.Sampler, s.Drawn-s.Enough, s.Drawn)
	if s.Enough == s.Drawn {
		text = fmt.Sprintf("%s: some shortcuts are left after all %d tasks", s.Sampler, s.Drawn)
	}
	if s.NoneLeft {
		text = fmt.Sprintf("%s: no shortcut is left after the first %d of its tasks", s.Sampler, s.Enough)
	}
	field(w, "sampler", text)
}
