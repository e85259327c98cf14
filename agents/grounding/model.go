package grounding

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/neural/archive"
	"github.com/nrm/nrm/neural/networks"
)

// Model reads symbols from observations. It is an encoder, the grounders that read its features, and the labels that they have been given.
type Model struct {
	// Spec describes an observation.
	Spec envs.Spec
	// Grounders holds the grounder, and then the other members of an ensemble. They share one encoder.
	Grounders []*Grounder
	// Awareness, if not nil, turns the grounders' readings into several hypotheses.
	Awareness belief.Awareness
	// Alike holds, for each member of an ensemble that has finished a Dataset, the first member that learned the same map, or Unfitted.
	Alike []int
	// Labels holds the labelled frames. Pins lists the symbols that have been labelled, for this model or for one that it came from.
	Labels Labels
	Pins   []int
	// Detector is nil unless it has learned from the guesses of one.
	Detector *Detector

	// unknown is as SetUnknown was told, and undecided holds the groups of symbols that differ in those atoms alone.
	unknown   []string
	undecided [][]int
	reader    *FrameReader // That of Read.
}

// emptyLogit is the head start that Settings.EmptyBias gives. Most steps read nothing, and a grounder that starts out knowing so has less to unlearn.
const emptyLogit = 2

// NewModel returns an untrained model with a number of grounders, which are to be trained with some settings.
func NewModel(spec envs.Spec, network networks.Network, alphabet Alphabet, members int, s Settings) *Model {
	design := Design{Network: network, Alphabet: alphabet, Seed: s.Seed}
	if s.EmptyBias {
		design.EmptyBias = emptyLogit
	}
	m := &Model{Spec: spec}
	for member := range members {
		m.Grounders = append(m.Grounders, design.New(member))
	}
	return m
}

// Share returns a model with the same weights, whose awareness and labels can change apart, and which another goroutine may Read.
func (m *Model) Share() *Model {
	other := *m
	other.Pins, other.reader = slices.Clip(m.Pins), nil
	other.Labels = Labels{slices.Clip(m.Labels.Symbols), slices.Clip(m.Labels.Features)}
	return &other
}

// Encoder returns what turns observations into features.
func (m *Model) Encoder() networks.Encoder { return m.Grounders[0].design.Network.Encoder() }

// Symbols returns the alphabet.
func (m *Model) Symbols() []string { return m.Grounders[0].design.Symbols }

// Aware reports whether the model reads episodes under several hypotheses.
func (m *Model) Aware() bool { return m.Awareness != nil }

// SetAwareness keeps the first grounder alone, and gives it an awareness, or none.
func (m *Model) SetAwareness(awareness belief.Awareness) {
	m.Grounders, m.Awareness, m.Alike, m.reader = m.Grounders[:1], awareness, nil, nil
}

// Report returns what the model says of a frame, given each grounder's reading: the first reading or, if it is aware, the mean of its hypotheses.
// See also SetUnknown.
func (m *Model) Report(readings [][]float64) []float64 {
	if !m.Hedges() {
		return readings[0]
	} else if !m.Aware() {
		return m.shareUnknown(readings[0])
	}
	marginal := make([]float64, len(readings[0]))
	m.Awareness.Marginal(marginal, readings)
	return marginal
}

// Read returns the model's Report of one observation. It is for one goroutine at a time.
func (m *Model) Read(observation []byte) ([]float64, error) {
	if len(observation) != m.Spec.Size() {
		return nil, fmt.Errorf("an observation has %d bytes, and this one %d", m.Spec.Size(), len(observation))
	}
	if mixture, mixes := m.Awareness.(*belief.Mixture); mixes && !mixture.HasMaps() {
		return nil, errors.New("its mixture has not been given the maps that its data admits")
	}
	if m.reader == nil {
		m.reader = m.newFrameReader(1, 1, m.Grounders)
	}
	readings, err := m.reader.Read(context.Background(), Listed(observation))
	if err != nil {
		return nil, err
	}
	return m.Report(readings), nil
}

// weighMaps has an ensemble count each map once, if every member has learned one. Otherwise each member has an equal share.
func (m *Model) weighMaps() {
	ensemble, ok := m.Awareness.(*belief.Ensemble)
	if !ok {
		return
	}
	ensemble.Alike = nil
	if len(m.Alike) > 0 && !slices.Contains(m.Alike, Unfitted) {
		ensemble.Alike = slices.Clone(m.Alike)
	}
}

// Checkpoint saves or restores the grounders and the awareness. The encoder and the labels are for the caller to keep.
func (m *Model) Checkpoint(file *archive.Archive) {
	m.Grounders[0].checkpoint(file, "grounder")
	for i, g := range m.Grounders[1:] {
		g.checkpoint(file, archive.Indexed("awareness/member", i+1))
	}
	if m.Awareness != nil {
		m.Awareness.Checkpoint(file, "awareness")
	}
	m.checkpointDetector(file)
	if len(m.Alike) > 0 || file.Restoring() && len(m.Grounders) > 1 && file.Holds("alike") {
		archive.Value(file, "alike", &m.Alike)
	}
	if !file.Restoring() {
		return
	}
	for member, first := range m.Alike {
		if first < Unfitted || first > member || member >= len(m.Grounders) {
			file.Fail(errors.New("the maps of its ensemble are damaged"))
			return
		}
	}
	m.weighMaps()
}
