package rl

import (
	"math/rand/v2"

	. "github.com/gomlx/gomlx/core/graph"

	"github.com/nrm/nrm/neural"
)

// Mixed is some choices and then some controls, all independent. Its actions and its params are in that order too.
type Mixed struct {
	Choices  Categorical
	Controls Gaussian
}

// Params implements Distribution.
func (m Mixed) Params() int { return m.Choices.Params() + m.Controls.Params() }

// Size implements Distribution.
func (m Mixed) Size() int { return m.Choices.Size() + m.Controls.Size() }

// Sample implements Distribution.
func (m Mixed) Sample(action, params []float32, temperature float64, rng *rand.Rand) float64 {
	ofChoices := m.Choices.Sample(action, params, temperature, rng)
	return ofChoices + m.Controls.Sample(action[m.Choices.Size():], params[m.Choices.Params():], temperature, rng)
}

// Describe writes the probabilities of the choices, and then the means and the deviations of the controls.
func (m Mixed) Describe(to []float64, params []float32, temperature float64) {
	logits := m.Choices.Params()
	m.Choices.Describe(to, params, temperature)
	m.Controls.Describe(to[logits:], params[logits:], temperature)
}

// Encode implements Distribution.
func (m Mixed) Encode(row, action []float32) {
	m.Choices.Encode(row, action)
	m.Controls.Encode(row[m.Choices.Params():], action[m.Choices.Size():])
}

// Density implements Distribution.
func (m Mixed) Density(params *Node) Density {
	ofChoices, ofControls := m.split(params)
	return mixedDensity{m, m.Choices.Density(ofChoices).(categoricalDensity), m.Controls.Density(ofControls).(gaussianDensity)}
}

func (m Mixed) split(rows *Node) (ofChoices, ofControls *Node) {
	logits := m.Choices.Params()
	return neural.Columns(rows, 0, logits), neural.Columns(rows, logits, m.Params())
}

type mixedDensity struct {
	of       Mixed
	choices  categoricalDensity
	controls gaussianDensity
}

func (d mixedDensity) LogProbability(encoded *Node) *Node {
	ofChoices, ofControls := d.of.split(encoded)
	return Add(d.choices.LogProbability(ofChoices), d.controls.LogProbability(ofControls))
}

func (d mixedDensity) Entropy() *Node { return Add(d.choices.Entropy(), d.controls.Entropy()) }

// normalPart returns the part of a density that is Gaussian, if it has one.
func normalPart(d Density) (gaussianDensity, bool) {
	mixed, isMixed := d.(mixedDensity)
	if isMixed {
		return mixed.controls, true
	}
	normal, isNormal := d.(gaussianDensity)
	return normal, isNormal
}
