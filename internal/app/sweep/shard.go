package sweep

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Shard is one of Count parts of a sweep. The zero Shard is the whole.
type Shard struct{ Index, Count int }

// ParseShard reads "i/n". Shards 0 and n are the same one, so schedulers may count from 0 or from 1.
func ParseShard(text string) (Shard, error) {
	i, n, _ := strings.Cut(text, "/")
	index, badIndex := strconv.Atoi(strings.TrimSpace(i))
	count, badCount := strconv.Atoi(strings.TrimSpace(n))
	if badIndex != nil || badCount != nil || count < 1 || index < 0 || index > count {
		return Shard{}, fmt.Errorf("a shard is i/n with i from 1 to n (or from 0 to n-1), such as 2/8, not %q", text)
	}
	return Shard{index, count}, nil
}

// Select returns the shard's part of some runs, in their order. The runs are dealt out
// in the order of their digests, so each shard gets as many, and a fair mix of long and short.
func (s Shard) Select(runs []Run) (part []Run) {
	if s.Count == 0 {
		return runs
	}
	id := func(r Run) string { return r.Name[len(r.Name)-2*idBytes:] }
	ids := make([]string, len(runs))
	for i, r := range runs {
		ids[i] = id(r)
	}
	slices.Sort(ids)
	for _, r := range runs {
		if rank, _ := slices.BinarySearch(ids, id(r)); (rank+1)%s.Count == s.Index%s.Count {
			part = append(part, r)
		}
	}
	return part
}
