package agents

import (
	"cmp"
	"context"
	"slices"

	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/internal/vec"
	"github.com/nrm/nrm/neural/networks"
)

// perception turns the observations of some slots into features and, with grounders, into symbols.
type perception struct {
	size, symbols int
	readSize      int // The number of features that a grounder reads.
	// observations and encoded have a row for each slot, and changed lists the slots whose observation is new.
	observations [][]byte
	encoded      [][]float32
	changed      []int
	// Encoding is the largest cost of a step, so a slot that is idle, or whose frame is in the cache, has none of it.
	encode    networks.Encode
	cache     *featureCache
	reader    *grounding.Reader // Nil with no grounder.
	grounders int
	// encodeAndRead does the work of both encode and reader while the encoder follows the attention. It is nil where they share no layers.
	encodeAndRead networks.EncodeAndRead
	attention     *networks.Attention

	// These hold the arguments of an encoding.
	inputs          [][]byte
	outputs, logits [][]float32
}

// newReadings is newPerceptions for the symbols alone, without the features that only a policy reads.
func newReadings(a *Agent, grounders []*grounding.Grounder, count, slots int) []*perception {
	return newPerceptions(a, networks.GrounderEncoder(a.network.Encoder()), grounders, count, slots)
}

// newPerceptions returns some that can run at the same time, each on a number of slots.
func newPerceptions(a *Agent, encoder networks.Encoder, grounders []*grounding.Grounder, count, slots int) []*perception {
	size := a.input().Size()
	var readers []*grounding.Reader
	if len(grounders) > 0 {
		readers = grounding.NewReaders(count, slots, grounders...)
	}
	all := make([]*perception, count)
	for i, encode := range encoder.Compile(count, slots) {
		p := &perception{size: size, symbols: len(a.Symbols()), encode: encode, cache: newFeatureCache(slots), grounders: len(grounders)}
		if networks.FollowerOf(encoder) != nil {
			p.cache.features = nil // Those of a frame change.
		}
		if readers != nil {
			p.reader = readers[i]
		}
		// Where a grounder reads all the features, they are written straight to its input.
		var encoded []float32
		if p.readSize = networks.GrounderSize(encoder); readers != nil && p.readSize == encoder.Size() {
			encoded = p.reader.Features()
		} else {
			encoded = make([]float32, slots*encoder.Size())
		}
		p.observations = slices.Collect(slices.Chunk(make([]byte, slots*size), size))
		p.encoded, all[i] = slices.Collect(slices.Chunk(encoded, encoder.Size())), p
	}
	if len(grounders) == 1 && grounders[0].Attention() != nil {
		attention := grounders[0].Attention()
		for i, encodeAndRead := range attention.CompileWith(encoder, count, slots, grounders[0].LookLogits) {
			all[i].encodeAndRead, all[i].attention = encodeAndRead, attention
		}
	}
	return all
}

// next returns the place to write a slot's next observation, which the next update reads.
func (p *perception) next(slot int) []byte {
	p.changed = append(p.changed, slot)
	return p.observations[slot]
}

// update encodes the new observations, and runs the grounders.
func (p *perception) update() error {
	missed := slices.DeleteFunc(p.changed, func(slot int) bool {
		return copy(p.encoded[slot], p.cache.lookup(slot, p.observations[slot])) > 0
	})
	p.inputs, p.outputs = p.inputs[:0], p.outputs[:0]
	for _, slot := range missed {
		p.inputs, p.outputs = append(p.inputs, p.observations[slot]), append(p.outputs, p.encoded[slot])
	}
	inOnePass := p.encodeAndRead != nil && p.attention.IsFollowed()
	if inOnePass {
		p.logits = p.logits[:0]
		for _, slot := range missed {
			p.logits = append(p.logits, p.reader.Logits(0, slot))
		}
		p.encodeAndRead(p.outputs, p.logits, p.inputs)
	} else {
		p.encode(p.outputs, p.inputs)
	}
	for _, slot := range missed {
		p.cache.store(slot, p.encoded[slot])
		if p.reader != nil && p.readSize < len(p.encoded[slot]) {
			copy(vec.Row(p.reader.Features(), slot, p.readSize), p.encoded[slot])
		}
	}
	p.changed = p.changed[:0]
	if p.reader == nil {
		return nil
	} else if inOnePass {
		return p.reader.CheckLogits()
	}
	return p.reader.Run()
}

// grounderInput returns the features of a slot that a grounder reads.
func (p *perception) grounderInput(slot int) []float32 { return p.encoded[slot][:p.readSize] }

// read writes one grounder's probabilities of the symbols in a slot.
func (p *perception) read(probabilities []float64, slot, grounder int) {
	vec.Softmax(probabilities, p.reader.Logits(grounder, slot), 1)
}

// readings returns every grounder's probabilities for a slot.
func (p *perception) readings(slot int) [][]float64 {
	all := vec.Matrix(p.grounders, p.symbols)
	for grounder, probabilities := range all {
		p.read(probabilities, slot, grounder)
	}
	return all
}

// each perceives frames, as many at a time as there are slots, until fill has no more. It calls take with the slot of each.
func (p *perception) each(ctx context.Context, fill func(observation []byte) bool, take func(slot int)) error {
	for filled := len(p.observations); filled == len(p.observations); {
		for filled = 0; filled < len(p.observations) && fill(p.observations[filled]); filled++ {
			p.next(filled)
		}
		if filled == 0 {
			break
		}
		if err := cmp.Or(context.Cause(ctx), p.update()); err != nil {
			return err
		}
		for slot := range filled {
			take(slot)
		}
	}
	return nil
}

// readSlots is the number of frames that are read in one call, outside episodes.
const readSlots = 32
