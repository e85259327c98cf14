package run

import (
	"context"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/neural/networks"
)

// beside is a board of tiles with two walkers. Its symbol holds when they are side by side, which no one cell shows.
type beside struct{ cells [2]int }

const besideSide, besideTile = 4, 4

func (b *beside) Reset(_ int, seed uint64, obs []byte) error {
	copy(b.cells[:], rand.New(rand.NewPCG(seed, 0)).Perm(besideSide*besideSide))
	b.draw(obs)
	return nil
}

func (b *beside) Step(action int, obs []byte) (result envs.Result, err error) {
	b.cells[0] = (b.cells[0] + []int{1, besideSide}[action]) % (besideSide * besideSide)
	b.draw(obs)
	rows, columns := b.cells[0]/besideSide-b.cells[1]/besideSide, b.cells[0]%besideSide-b.cells[1]%besideSide
	if rows*rows+columns*columns == 1 {
		result.Symbol = "beside"
	}
	return result, nil
}

func (b *beside) draw(obs []byte) {
	const width = besideSide * besideTile
	for i := range obs {
		cell := i/width/besideTile*besideSide + i%width/besideTile
		obs[i] = byte(120 * (slices.Index(b.cells[:], cell) + 1))
	}
}

func init() {
	envs.Register("beside:", func(context.Context, envs.Options) (envs.Environment, error) {
		spec := envs.Spec{Height: besideSide * besideTile, Width: besideSide * besideTile, Channels: 1, Patch: besideTile, Actions: 2, Horizon: 12}
		return envs.NewCustom("beside:", spec, []string{"beside"}, func() (envs.Env, error) { return &beside{}, nil })
	})
}

func TestTrainingGoesOverToConvolutionsWhereTilesCannotFit(t *testing.T) {
	if testing.Short() {
		t.Skip("trains a grounder until it is stuck twice")
	}
	r := prepared(`"task": "F beside", "world": "beside:", "steps": 8000, "envs": 16, "shards": 1, "grounder_steps": 40, "eval_every": -1`)
	check(t, r.Create(filepath.Join(t.TempDir(), "run")))
	var notes string
	r.Notify = func(note string) { notes += note }
	result := must(r.Train(t.Context(), time.Hour, func(Sample) {}))
	check(t, r.Unlock())
	if r.Encoder != networks.Convolutions || strings.Count(notes, "cannot fit the rewards from tiles") != 1 || !*result.TaskGrounded {
		t.Errorf("the encoder is %q, with the atoms %v and the notes %q", r.Encoder, result.Atoms, notes)
	}
}
