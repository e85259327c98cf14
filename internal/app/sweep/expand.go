// Package sweep expands a file into runs, and trains them on the local cores.
package sweep

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/app/run"
	"github.com/nrm/nrm/internal/textfile"
	"github.com/nrm/nrm/tasks"
)

// MaxRuns bounds a sweep. It is weeks of work for a small cluster, and stops a slip from filling memory.
const MaxRuns = 100_000

// Sweep is a list of runs: the contents of a sweep's manifest.
type Sweep struct {
	Format int    `json:"format"`
	Title  string `json:"title"`
	// DefaultReward is the reward of the runs that name none. A folder keeps the one that it was begun with.
	DefaultReward automaton.Reward `json:"default_reward"`
	// OpenAlgo says that a world that is a program chooses the algorithm of the runs that name none. In an older folder they have PPO.
	OpenAlgo bool  `json:"open_algo,omitempty"`
	Runs     []Run `json:"runs"`

	// File is the sweep file that it was expanded from, or "" if it was read from a manifest.
	File string `json:"-"`
	// Dir is its folder, or "" before UseFolder.
	Dir string `json:"-"`

	grids []grid
}

// Run is one run of a sweep.
type Run struct {
	// Name is that of its folder. It follows from what the run is, and not from its place in the file.
	Name string `json:"name"`
	// Case and Method are the names of the tables that it came from, if they have any.
	Case   string `json:"case,omitempty"`
	Method string `json:"method,omitempty"`
	// Keys holds every key, the defaults and the seed included.
	Keys run.Keys `json:"keys"`
}

// grid is a set of runs: every way to take one choice for each key, and to repeat it.
type grid struct {
	names   map[string]string // By table.
	choices map[string][]json.RawMessage
	seeds   int // 0 if not said.
}

// over returns g with the keys of another grid in place of its own.
func (g grid) over(other grid) grid {
	joined := grid{merge(g.names, other.names), merge(g.choices, other.choices), cmp.Or(other.seeds, g.seeds)}
	if other.choices["seed"] != nil {
		joined.seeds = 0
	} else if other.seeds > 0 {
		delete(joined.choices, "seed")
	}
	return joined
}

func merge[M ~map[string]V, V any](all ...M) M {
	merged := M{}
	for _, m := range all {
		maps.Copy(merged, m)
	}
	return merged
}

func (s section) grid() (g grid, err error) {
	g = grid{names: map[string]string{}, choices: map[string][]json.RawMessage{}}
	label := nameKey
	if s.table == "" {
		label = titleKey
	}
	for _, e := range s.entries {
		if err := e.check(label, seedsKey); err != nil {
			return g, err
		}
		switch e.key {
		case label:
			var name string
			if json.Unmarshal(e.value, &name) != nil {
				return g, fmt.Errorf("%s: %s must be text in quotes, not %s", e.place, label, e.value)
			}
			g.names[s.table] = name
		case seedsKey:
			if g.seeds, _ = strconv.Atoi(string(e.value)); g.seeds < 1 {
				return g, fmt.Errorf("%s: seeds is how many runs to make of each choice, not %s; to name the seeds, write seed = [1, 2, 3]", e.place, e.value)
			}
		default:
			if g.choices[e.key], err = e.choices(); err != nil {
				return g, err
			}
		}
		if g.seeds > 0 && g.choices["seed"] != nil {
			return g, fmt.Errorf("%s: give seeds (how many) or seed (which), not both", e.place)
		}
	}
	return g, nil
}

// readGrids returns a grid for each pair of a case and a method.
func readGrids(path string) (grids []grid, err error) {
	sections, err := readSections(path)
	if err != nil {
		return nil, err
	}
	tables := map[string][]grid{}
	for _, s := range sections {
		g, err := s.grid()
		if err != nil {
			return nil, err
		}
		tables[s.table] = append(tables[s.table], g)
	}
	for _, table := range []string{caseTable, methodTable} {
		if tables[table] == nil {
			tables[table] = []grid{{}}
		}
	}
	total := 0.0
	for _, c := range tables[caseTable] {
		for _, m := range tables[methodTable] {
			g := tables[""][0].over(c).over(m)
			if g.choices["task"] == nil && g.choices["sample"] == nil {
				return nil, fmt.Errorf(`%s gives some runs no task: add a line such as task = "figure13"`, path)
			}
			if total += g.size(); total > MaxRuns {
				return nil, fmt.Errorf("%s makes over %d runs: split it (%w)", path, MaxRuns, automaton.ErrLimit)
			}
			grids = append(grids, g)
		}
	}
	return grids, nil
}

func (g grid) size() float64 {
	size := float64(max(g.seeds, 1))
	for _, choices := range g.choices {
		size *= float64(len(choices))
	}
	return size
}

// combinations returns every way to take one choice for each key.
func (g grid) combinations() []run.Keys {
	all := []run.Keys{{}}
	for _, key := range run.KeyNames() {
		if g.choices[key] == nil {
			continue
		}
		var longer []run.Keys
		for _, keys := range all {
			for _, choice := range g.choices[key] {
				longer = append(longer, merge(keys, run.Keys{key: choice}))
			}
		}
		all = longer
	}
	return all
}

// Expand reads a sweep file. It refuses a bad key or setting, but leaves a bad task or world to fail its own runs.
func Expand(path string) (*Sweep, error) {
	grids, err := readGrids(path)
	if err != nil {
		return nil, err
	}
	s := &Sweep{Format: FormatVersion, File: path, Title: cmp.Or(grids[0].names[""], Stem(path)), grids: grids}
	if err := s.expand(automaton.Progress, true); err != nil {
		return nil, err
	}
	return s, nil
}

// expand lists the runs. Their names and seeds leave out a reward that is the default, so they depend on which that is.
func (s *Sweep) expand(defaultReward automaton.Reward, openAlgo bool) error {
	s.DefaultReward, s.OpenAlgo, s.Runs = defaultReward, openAlgo, nil
	seen := map[string]bool{}
	for _, g := range s.grids {
		for _, given := range g.combinations() {
			runs, err := g.runs(given, s)
			if err != nil {
				return fmt.Errorf("%s: %w", s.File, err)
			}
			for _, r := range runs {
				if !seen[r.Name] {
					seen[r.Name], s.Runs = true, append(s.Runs, r)
				}
			}
		}
	}
	return nil
}

// Stem returns a file's name without its folder or its extension.
func Stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

// runs returns the runs of one combination of the grid's choices.
func (g grid) runs(given run.Keys, s *Sweep) (runs []Run, err error) {
	keys, err := given.Complete()
	if err != nil {
		return nil, err
	}
	names := append(keys.Words("task"), keys.Text("sample"))
	if names[0] == "" {
		return nil, errors.New("task has an empty list among its choices")
	}
	located, paths := locate(keys, filepath.Dir(s.File))
	switch request, err := located.Request(); {
	case errors.Is(err, tasks.ErrBareAtom):
		return nil, err
	case err == nil && keys.Text("world") == "":
		keys["world"] = encode(request.World)
	}
	if s.OpenAlgo {
		keys.LeaveToWorld(given)
	}
	essence, inputs := keys.EssenceUnder(s.DefaultReward), contents(paths)
	stem := run.Slug(filepath.Base(names[0])) + "-" + run.Slug(keys.Text("agent"))
	for repeat := range max(g.seeds, 1) {
		keys, label := merge(keys), "s"+keys.Text("seed")
		if given["seed"] == nil {
			// When a run stops is left out, so that a longer run extends the shorter one.
			what := merge(essence, run.Keys{"steps": nil, "until": nil})
			keys["seed"] = encode(binary.BigEndian.Uint32(digest(what, strconv.Itoa(repeat))))
			label = "r" + strconv.Itoa(repeat+1)
		}
		id := digest(merge(essence, run.Keys{"seed": keys["seed"]}), inputs)
		runs = append(runs, Run{fmt.Sprintf("%s-%s-%x", stem, label, id[:idBytes]), g.names[caseTable], g.names[methodTable], keys})
	}
	return runs, nil
}

// idBytes of a run's digest end its name. Two of MaxRuns runs share them in 1 sweep of 50,000.
const idBytes = 6

// contents returns the text of some files, so that a run whose task or world file is edited is another run.
func contents(paths []string) (all string) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && !run.IsDataFile(path) {
			text, _ := textfile.Read(path) // The run that needs it reports a file that cannot be read.
			all += text
		}
	}
	return all
}

func digest(keys run.Keys, rest string) []byte {
	hash := sha256.New()
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		fmt.Fprintf(hash, "%s=%s\n", key, keys[key])
	}
	fmt.Fprint(hash, rest)
	return hash.Sum(nil)
}
