package spaces

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Action is an environment's space of actions.
type Action struct {
	Shape []int `json:"shape,omitempty"`
	// DType is NumPy's name for the type of an element.
	DType string `json:"dtype"`
	// Low and High bound the elements. Both are finite.
	Low  Repeated `json:"low"`
	High Repeated `json:"high"`
	// Discrete says that a learner chooses each element among the whole numbers within its bounds.
	// Otherwise it gives a control from −1 to 1, which is scaled to them.
	Discrete bool `json:"discrete,omitempty"`
	// Parts, if not nil, holds the spaces within a Tuple or a Dict, in order and however deep, and no other field is set.
	// Each has the Keys that lead to it.
	Parts []Action `json:"parts,omitempty"`
	Keys  []any    `json:"keys,omitempty"`
}

func (a *Action) check() error {
	for _, part := range a.Parts {
		if part.Parts != nil {
			return errors.New("a part of an action has parts")
		}
		if err := part.check(); err != nil {
			return err
		}
	}
	if len(a.Parts) > 0 {
		return nil
	}
	if err := checkBox(a.Shape, a.Low, a.High); err != nil {
		return fmt.Errorf("an action %w", err)
	}
	return nil
}

// Elements returns the number in an action that has no Parts.
func (a *Action) Elements() int { return product(a.Shape) }

// IsFloat reports whether the action's DType is one of floats.
func (a *Action) IsFloat() bool { return strings.HasPrefix(a.DType, "float") }

// Sizes returns the Actions, Choices and Controls of an envs.Spec.
func (a *Action) Sizes() (actions int, choices []int, controls int) {
	if a.Parts == nil {
		return a.ownSizes()
	}
	for _, part := range a.Parts {
		single, several, continuous := part.ownSizes()
		if single > 0 {
			several = []int{single}
		}
		choices, controls = append(choices, several...), controls+continuous
	}
	return 0, choices, controls
}

// Places returns, for each element of the environment's action in turn, its place in a Move's Control, where the choices come first.
func (a *Action) Places() (places []int) {
	parts := a.Parts
	if parts == nil {
		parts = []Action{*a}
	}
	_, choices, _ := a.Sizes()
	choice, control := 0, len(choices)
	for _, part := range parts {
		next := &control
		if part.Discrete {
			next = &choice
		}
		for range part.Elements() {
			places = append(places, *next)
			*next++
		}
	}
	return places
}

func (a *Action) ownSizes() (actions int, choices []int, controls int) {
	if !a.Discrete {
		return 0, nil, a.Elements()
	}
	for i := range a.Elements() {
		choices = append(choices, int(min(a.High.At(i)-a.Low.At(i), math.MaxInt32-1))+1)
	}
	if len(a.Shape) == 0 {
		return choices[0], nil, 0
	}
	return 0, choices, 0
}

// Values returns the elements of the environment's action, for the Action and the Control of an envs.Move. They are within the bounds.
func (a *Action) Values(index int, control []float32) []float64 {
	if a.Discrete && len(a.Shape) == 0 {
		return []float64{a.Low[0] + float64(index)}
	} else if a.Parts == nil {
		return a.scale(control)
	}
	var ordered []float32
	for _, place := range a.Places() {
		ordered = append(ordered, control[place])
	}
	var values []float64
	for _, part := range a.Parts {
		values = append(values, part.scale(ordered[len(values):][:part.Elements()])...)
	}
	return values
}

func (a *Action) scale(control []float32) []float64 {
	values := make([]float64, len(control))
	for i, x := range control {
		low, high := a.Low.At(i), a.High.At(i)
		if a.Discrete {
			values[i] = low + float64(x)
			continue
		}
		// The conversion to float64 keeps the product from being fused with the sum, which would round otherwise on some machines.
		value := (low+high)/2 + float64((high-low)/2*decimal(x))
		if !a.IsFloat() {
			value = math.RoundToEven(value)
		}
		values[i] = min(max(value, low), high)
	}
	return values
}

// decimal returns the number that a reader of JSON gets for a float32. Stored episodes were played with such controls.
func decimal(x float32) float64 {
	value, _ := strconv.ParseFloat(strconv.FormatFloat(float64(x), 'g', -1, 32), 64) // It parses whatever is formatted.
	return value
}
