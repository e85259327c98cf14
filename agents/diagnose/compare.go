package diagnose

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/nrm/nrm/internal/vec"
)

// Comparison says where several grounders read the same frames differently. It takes no labels.
type Comparison struct {
	Frames int `json:"frames"`
	// Agreement is the share of the frames that all read alike.
	Agreement float64 `json:"agreement"`
	// Disputed lists the symbols of the groups that are disputed.
	Disputed []string `json:"disputed"`
	// Groups sorts the frames by how they were read, the largest group first.
	Groups []Cluster `json:"groups"`
}

// Cluster is the frames that each grounder reads in one way.
type Cluster struct {
	// Reads holds each grounder's symbol.
	Reads  []string `json:"reads"`
	Frames int      `json:"frames"`
	// Entropy is the mean, in nats, of the entropy of the grounders' mean reading.
	Entropy float64 `json:"entropy"`
	// Disputed says that the grounders differ, and on too many of some symbol's frames for it to be slips.
	Disputed bool `json:"disputed"`
}

// disputedShare of the frames that a grounder reads as one symbol is more than slips.
const disputedShare = 0.1

// Compare takes each grounder's alphabet, and its probabilities for each of the same frames. Symbols are matched by name.
func Compare(alphabets [][]string, readings [][][]float64) Comparison {
	symbols, n := slices.Compact(slices.Sorted(slices.Values(slices.Concat(alphabets...)))), len(readings[0])
	reads, means := make([][]string, n), vec.Matrix(n, len(symbols))
	for i, alphabet := range alphabets {
		for frame, probabilities := range readings[i] {
			reads[frame] = append(reads[frame], alphabet[vec.Argmax(probabilities)])
			for symbol, p := range probabilities {
				shared, _ := slices.BinarySearch(symbols, alphabet[symbol])
				means[frame][shared] += p / float64(len(alphabets))
			}
		}
	}
	groups := map[string]*Cluster{}
	for frame := range n {
		key := strings.Join(reads[frame], "\n")
		g := cmp.Or(groups[key], &Cluster{Reads: reads[frame]})
		groups[key], g.Frames, g.Entropy = g, g.Frames+1, g.Entropy+stat.Entropy(means[frame])
	}
	c := Comparison{Frames: n, Disputed: []string{}}
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		c.Groups = append(c.Groups, *groups[key])
	}
	c.judge()
	return c
}

func (c *Comparison) judge() {
	type reading struct {
		agent  int
		symbol string
	}
	totals := map[reading]int{}
	for _, g := range c.Groups {
		for agent, symbol := range g.Reads {
			totals[reading{agent, symbol}] += g.Frames
		}
	}
	agreed := 0
	for i := range c.Groups {
		g := &c.Groups[i]
		g.Entropy /= float64(g.Frames)
		if slices.Min(g.Reads) == slices.Max(g.Reads) {
			agreed += g.Frames
			continue
		}
		for agent, symbol := range g.Reads {
			g.Disputed = g.Disputed || float64(g.Frames) >= disputedShare*float64(totals[reading{agent, symbol}])
		}
		if g.Disputed {
			c.Disputed = append(c.Disputed, g.Reads...)
		}
	}
	slices.Sort(c.Disputed)
	c.Disputed, c.Agreement = slices.Compact(c.Disputed), float64(agreed)/float64(c.Frames)
	slices.SortStableFunc(c.Groups, func(a, b Cluster) int { return cmp.Compare(b.Frames, a.Frames) })
}
