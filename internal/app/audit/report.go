package audit

import (
	"context"
	"encoding/json"
	"fmt"
	"math/big"
	"strings"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/rscheck"
)

// Report is the result of one audit. A part that was not asked for is nil.
type Report struct {
	Name      string        `json:"name,omitempty"`
	Tasks     []Task        `json:"tasks"`
	Sample    *Sample       `json:"sample,omitempty"`
	Symbols   []string      `json:"symbols"`
	Reward    string        `json:"reward"`
	End       automaton.End `json:"end"`
	Support   string        `json:"support"`
	Pinned    []string      `json:"pinned"`
	Injective bool          `json:"injective"`
	Notes     []string      `json:"notes"`
	// UpperBound says that the support is what play met, so that the world itself may admit fewer maps.
	UpperBound bool `json:"upper_bound,omitempty"`
	Counts
	*rscheck.Summary
	Explanation []string  `json:"explanation,omitempty"`
	Context     *Context  `json:"context,omitempty"`
	List        *Listing  `json:"list,omitempty"`
	Map         *MapTest  `json:"map,omitempty"`
	Transfer    *Transfer `json:"transfer,omitempty"`
	Repair      *Repair   `json:"repair,omitempty"`
	Gate        *Gate     `json:"gate,omitempty"`
}

// Failed reports whether the gate failed or the tested map was refused.
func (r *Report) Failed() bool {
	return r.Gate != nil && !r.Gate.Passed && !r.Gate.Open || r.Map != nil && !r.Map.Admitted
}

// leavesOpen reports whether bounds were all that was found, and they do not settle the gate or, with none, the question.
func (r *Report) leavesOpen() bool {
	switch {
	case r.Failed():
		return false
	case r.Gate != nil:
		return r.Gate.Open
	}
	return r.Map == nil && r.MapsAtMost != "" || r.Transfer != nil && r.Transfer.Breaking == ""
}

// Task is a task as it was typed and as it was read.
type Task struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

func (t Task) String() string {
	if strings.Contains(t.Text, t.Name) || strings.ContainsAny(t.Name, " (&|") {
		return t.Text
	}
	return t.Name + " = " + t.Text
}

// Change says that a symbol is read as another.
type Change struct {
	Symbol string `json:"symbol"`
	As     string `json:"as"`
}

// Changes is a map, given by the symbols that it moves.
type Changes []Change

func changesOf(image []int, symbols []string) (changes Changes) {
	for s, t := range image {
		if s != t {
			changes = append(changes, Change{symbols[s], symbols[t]})
		}
	}
	return changes
}

// identityName is how the map that changes nothing is written.
const identityName = "identity"

// String returns the map as --map reads it.
func (c Changes) String() string {
	if len(c) == 0 {
		return identityName
	}
	parts := make([]string, len(c))
	for i, change := range c {
		parts[i] = change.Symbol + "=" + change.As
	}
	return strings.Join(parts, ",")
}

// MarshalJSON writes an object from each moved symbol to its reading.
func (c Changes) MarshalJSON() ([]byte, error) {
	object := make(map[string]string, len(c))
	for _, change := range c {
		object[change.Symbol] = change.As
	}
	return json.Marshal(object)
}

// Listing is the start of the list of admitted maps. They are made only as they are written.
type Listing struct {
	ctx     context.Context
	wanted  int
	maps    *rscheck.Maps
	symbols []string
}

func newListing(ctx context.Context, wanted int, maps *rscheck.Maps, symbols []string) *Listing {
	if wanted == 0 {
		return nil
	}
	return &Listing{ctx, wanted, maps, symbols}
}

// maxListedInJSON bounds a list that must be held whole, at about 100 MB for the widest maps.
const maxListedInJSON = 100_000

func (l *Listing) length() int {
	if total := l.maps.Count(); total.Cmp(big.NewInt(int64(l.wanted))) < 0 {
		return int(total.Int64())
	}
	return l.wanted
}

// each visits the listed maps until visit or the context fails.
func (l *Listing) each(visit func(Changes) error) error {
	left := l.wanted
	for image := range l.maps.All() {
		if err := l.ctx.Err(); err != nil {
			return fmt.Errorf("the list stopped early: %w", err)
		}
		if err := visit(changesOf(image, l.symbols)); err != nil {
			return err
		}
		if left--; left == 0 {
			break
		}
	}
	return nil
}

// MarshalJSON writes the maps as an array.
func (l *Listing) MarshalJSON() ([]byte, error) {
	if l.length() > maxListedInJSON {
		return nil, fmt.Errorf("--json lists %d maps at most, though plain output streams any number: %w", maxListedInJSON, automaton.ErrLimit)
	}
	// The list is bounded, so it is finished even if a later part of the audit ran out of time.
	whole := *l
	whole.ctx = context.WithoutCancel(l.ctx)
	var maps []Changes
	err := whole.each(func(c Changes) error {
		maps = append(maps, c)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return json.Marshal(maps)
}

// MapTest is the verdict on one map.
type MapTest struct {
	Map      Changes  `json:"map"`
	Admitted bool     `json:"admitted"`
	Reason   string   `json:"reason,omitempty"`
	Witness  *Witness `json:"witness,omitempty"`
}

// Witness is a shortest trace on which a map goes wrong.
type Witness struct {
	Task          string    `json:"task"`
	Trace         []string  `json:"trace"`
	Rewards       []float64 `json:"rewards"`
	Outcome       string    `json:"outcome"`
	MappedTrace   []string  `json:"mapped_trace"`
	MappedRewards []float64 `json:"mapped_rewards"`
	MappedOutcome string    `json:"mapped_outcome"`

	// several says that there is more than one task that this could be about.
	several bool
}

// Transfer says how the admitted maps fare on other tasks.
type Transfer struct {
	Tasks []Task `json:"tasks"`
	// Breaking is exact. Where only bounds are known, they are given in its place.
	Breaking        string   `json:"breaking,omitempty"`
	BreakingAtLeast string   `json:"breaking_at_least,omitempty"`
	BreakingAtMost  string   `json:"breaking_at_most,omitempty"`
	Example         Changes  `json:"example,omitempty"`
	Witness         *Witness `json:"witness,omitempty"`

	atLeast, breaking *big.Int
}

// Repair holds two ways to leave only the identity.
type Repair struct {
	Labels   []string `json:"labels"`
	Smallest bool     `json:"smallest"`
	Tasks    []string `json:"tasks"`
	// MapsWithTasks counts the maps that are left when Tasks are trained on too.
	MapsWithTasks string `json:"maps_with_tasks"`

	left *big.Int
}

// Gate is the verdict of --fail-on.
type Gate struct {
	FailOn string `json:"fail_on"`
	Passed bool   `json:"passed"`
	// Open says that it did not pass because the Misreadings could not be ruled out, though none is proven.
	Open bool `json:"open,omitempty"`
	// Misreadings lists those that fail the gate, and Allowed counts those that would but for --allow.
	Misreadings []Change `json:"misreadings"`
	Allowed     int      `json:"allowed"`
	// Unchecked lists the first of the unchecked readings that fail it.
	Unchecked []Freedom `json:"unchecked,omitempty"`
}
