package run

import (
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"github.com/nrm/nrm/envs"
)

// UseData has the run's world show the data set in a folder; "" changes nothing. It comes after UseWorld.
func (r *Run) UseData(dir string) error {
	if dir == "" || r.Ground != nil {
		return nil
	}
	env, err := envs.WithData(r.env, dir)
	if err == nil {
		r.env, r.source, r.dataDir = env, nil, dir
	}
	return err
}

// CheckData refuses another data set than the one that the run began with. It may be evaluated on one, but not learn from one.
func (r *Run) CheckData() error {
	if now, isGrid := r.env.(*envs.World); isGrid && r.World != nil && now.DataDigest() != r.World.DataDigest() {
		return fmt.Errorf("%s holds other images than those that %s began with, which were in %s", r.dataDir, r.Dir, r.Data)
	}
	return nil
}

// dataKey is all that a data set's digest depends on.
type dataKey struct {
	dir  string
	cell int
}

// dataDigests spares a sweep reading one folder for each of its runs.
var dataDigests = struct {
	sync.Mutex
	known map[dataKey]string
}{known: map[dataKey]string{}}

// dataDiffers reports whether a folder holds another data set than the run began with.
func (r *Run) dataDiffers(dir string) bool {
	if r.World == nil {
		return r.Ground != nil && fileDiffers(dir, r.Ground.Digest)
	}
	dataDigests.Lock()
	defer dataDigests.Unlock()
	key := dataKey{dir, r.World.Cell()}
	if dataDigests.known[key] == "" {
		now, err := r.World.WithData(dir)
		if err != nil {
			return !errors.Is(err, fs.ErrNotExist)
		}
		dataDigests.known[key] = now.DataDigest()
	}
	return dataDigests.known[key] != r.World.DataDigest()
}
