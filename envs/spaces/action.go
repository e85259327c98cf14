package spaces

import (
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
}

func (a *Action) check() error {
	if err := checkBox(a.Shape, a.Low, a.High); err != nil {
		return fmt.Errorf("an action %w", err)
	}
	return nil
}

// Elements returns the number in an action.
func (a *Action) Elements() int { return product(a.Shape) }

// IsFloat reports whether the action's DType is one of floats.
func (a *Action) IsFloat() bool { return strings.HasPrefix(a.DType, "float") }

// Sizes returns the Actions, Choices and Controls of an envs.Spec, of which one is set.
func (a *Action) Sizes() (actions int, choices []int, controls int) {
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
	}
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
