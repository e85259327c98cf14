package rscheck

import (
	"context"
	"encoding/binary"
	"slices"
)

// mergeStates merges the states that give the same signals on every trace, by
// Hopcroft's algorithm. State 0 stays first.
func (r *reduced) mergeStates(ctx context.Context) error {
	p := r.byLabels()
	// The states that column c takes to state q are before[first[i]:first[i+1]], where i is q*width+c.
	first, before := make([]int32, len(r.cells)+1), make([]int32, len(r.cells))
	for q := range r.states() {
		for c, step := range r.row(q) {
			first[int(step.next)*r.width+c]++
		}
	}
	for i := range r.cells {
		first[i+1] += first[i]
	}
	for q := range r.states() {
		for c, step := range r.row(q) {
			i := int(step.next)*r.width + c
			first[i]--
			before[first[i]] = int32(q)
		}
	}
	var splitter []int32
	for b := 0; b < len(p.blocks) && len(p.blocks) < r.states(); b++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		splitter = append(splitter[:0], p.states[p.blocks[b].from:p.blocks[b].to]...)
		for c := range r.width {
			for _, q := range splitter {
				i := int(q)*r.width + c
				for _, source := range before[first[i]:first[i+1]] {
					p.mark(source)
				}
			}
			p.split()
		}
	}
	if len(p.blocks) == r.states() {
		return nil
	}
	numbers := map[int32]int32{}
	for q, b := range p.blockOf {
		p.blockOf[q] = intern(numbers, b)
	}
	var cells []cell
	terminal := r.terminal[:0]
	for q, b := range p.blockOf {
		if int(b)*r.width == len(cells) {
			if terminal != nil {
				terminal = append(terminal, r.terminal[q])
			}
			for _, c := range r.row(q) {
				cells = append(cells, cell{p.blockOf[c.next], c.label})
			}
		}
	}
	r.cells, r.terminal = cells, terminal
	return nil
}

// partition keeps the states in an order in which each block is a stretch, with its marked states first.
type partition struct {
	states, index, blockOf []int32
	blocks                 []block
	touched                []int32
}

type block struct{ from, to, marked int32 }

// byLabels returns the partition of the states by the signals of their own steps.
func (r *reduced) byLabels() *partition {
	n := r.states()
	p := &partition{states: identity[int32](n), index: make([]int32, n), blockOf: make([]int32, n)}
	numbers := map[string]int32{}
	var key []byte
	for q := range n {
		if key = key[:0]; r.terminal != nil && r.terminal[q] {
			key = append(key, 0)
		}
		for _, c := range r.row(q) {
			key = binary.AppendUvarint(key, uint64(c.label))
		}
		p.blockOf[q] = intern(numbers, string(key))
	}
	slices.SortFunc(p.states, func(q, r int32) int { return int(p.blockOf[q] - p.blockOf[r]) })
	for i, q := range p.states {
		if int(p.blockOf[q]) == len(p.blocks) {
			p.blocks = append(p.blocks, block{from: int32(i)})
		}
		p.index[q], p.blocks[p.blockOf[q]].to = int32(i), int32(i+1)
	}
	return p
}

// mark may be called once for a state between two splits.
func (p *partition) mark(q int32) {
	b := &p.blocks[p.blockOf[q]]
	if b.marked == 0 {
		p.touched = append(p.touched, p.blockOf[q])
	}
	i, j := p.index[q], b.from+b.marked
	p.states[i], p.states[j] = p.states[j], q
	p.index[p.states[i]], p.index[q] = i, j
	b.marked++
}

// split parts the marked states of each block from the rest. The smaller part becomes a new block, at the end.
func (p *partition) split() {
	for _, old := range p.touched {
		b := &p.blocks[old]
		middle := b.from + b.marked
		if b.marked = 0; middle == b.to {
			continue
		}
		var smaller block
		if middle-b.from <= b.to-middle {
			smaller, b.from = block{from: b.from, to: middle}, middle
		} else {
			smaller, b.to = block{from: middle, to: b.to}, middle
		}
		for _, q := range p.states[smaller.from:smaller.to] {
			p.blockOf[q] = int32(len(p.blocks))
		}
		p.blocks = append(p.blocks, smaller)
	}
	p.touched = p.touched[:0]
}
