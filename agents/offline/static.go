package offline

import (
	"fmt"
	"strings"

	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/npy"
	"github.com/nrm/nrm/rscheck/static"
)

// The arrays of a static task.
const inputsKey, labelsKey, conceptsKey = "inputs", "labels", "concepts"

func (d *Data) readStatic(f *npy.File, c *static.Circuit, like *envs.Spec, labelled bool) error {
	inputs, err := f.Read(inputsKey)
	if err != nil {
		return err
	}
	n, concepts := inputs.Rows(), len(c.Concepts)
	if len(inputs.Shape) < 2 || inputs.Shape[1] != concepts {
		return fmt.Errorf("%s has the shape %s, and must be (examples, %d, …), with an input for each of the task's concepts", inputsKey, inputs.Describe(), concepts)
	}
	if err := d.readFrames(f, inputs, 2, like); err != nil {
		return err
	}
	d.starts, d.order = make([]int, n+1), c.Order
	for i := range d.starts {
		d.starts[i] = i * concepts
	}
	if spans := conceptSpans(c); spans != nil {
		for _, concept := range c.Order {
			d.spans = append(d.spans, spans[concept])
		}
	}
	if !labelled {
		return nil
	}
	labels, err := readLabels(f, c, n)
	if err != nil {
		return err
	}
	signals := c.Signals()
	d.label = func(example int) (automaton.Trace, *automaton.Probabilistic) {
		return automaton.Trace{Signals: signals}, c.Machine(labels[example])
	}
	if f.Has(conceptsKey) {
		return d.readConcepts(f, c)
	}
	return nil
}

// conceptSpans returns the symbols of each concept, or nil if they share the alphabet or there is no static task.
func conceptSpans(c *static.Circuit) (spans []grounding.Span) {
	if c == nil || c.Extractor != static.PerConcept {
		return nil
	}
	for i, concept := range c.Concepts {
		spans = append(spans, grounding.Span{First: c.First[i], End: c.First[i] + len(concept.Values)})
	}
	return spans
}

func readLabels(f *npy.File, c *static.Circuit, n int) ([]int64, error) {
	a, err := f.Read(labelsKey)
	if err != nil {
		return nil, err
	} else if err := checkRows(a, n, "examples"); err != nil {
		return nil, err
	}
	labels, parts, known := make([]int64, n), make([]string, a.Len()/n), map[string]int64{}
	for row := range labels {
		for i := range parts {
			if parts[i] = a.Text(row*len(parts) + i); !a.Exact(row*len(parts) + i) {
				return nil, a.Errorf(row, "%s is too large for its dtype to hold exactly: save integers", parts[i])
			}
		}
		key := strings.Join(parts, "\x00")
		label, ok := known[key]
		if !ok && len(parts) > 0 {
			label, ok = c.Find(parts...)
		}
		if !ok {
			return nil, a.Errorf(row, "the label %s is impossible: no values of the concepts give it", strings.Join(parts, ", "))
		}
		labels[row], known[key] = label, label
	}
	return labels, nil
}

func (d *Data) readConcepts(f *npy.File, c *static.Circuit) error {
	a, err := f.Read(conceptsKey)
	if err != nil {
		return err
	} else if err := checkRows(a, d.Examples(), "examples"); err != nil {
		return err
	} else if a.Len() != d.Frames() {
		return fmt.Errorf("%s has the shape %s, and must be (%d, %d)", conceptsKey, a.Describe(), d.Examples(), len(c.Concepts))
	}
	d.truth = make([]int32, d.Frames())
	for example := range d.Examples() {
		for step, concept := range c.Order {
			text := a.Text(d.frame(example, step))
			value := c.Value(concept, text)
			if value < 0 {
				return a.Errorf(example, "%s is no value of the concept %s", text, c.Concepts[concept].Name)
			}
			d.truth[d.starts[example]+step] = int32(c.First[concept] + value)
		}
	}
	return nil
}
