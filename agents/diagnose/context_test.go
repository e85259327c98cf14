package diagnose

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/rscheck"
)

// The symbols are pickaxe, lava, door, gem and empty.
const pickaxeThenDoor = "F(pickaxe & F door)"

func TestByStateWorkedByHand(t *testing.T) {
	machines := machinesOf(pickaxeThenDoor)
	got := byState(machines, []Episode{
		{True: []int{4, 0, 0, 0, 2}, Read: []int{4, 0, 4, 0, 2}},
		{True: []int{0, 0, 0}, Read: []int{4, 4, 2}},
	})
	q := machines[0].Step(0, 0)
	want := []StateReadings{
		{rscheck.Place{Symbol: 0}, 2, []Misreading{{4, 1, true}}},
		{rscheck.Place{Symbol: 4}, 1, nil},
		{rscheck.Place{State: q, Symbol: 0}, 4, []Misreading{{4, 2, false}, {2, 1, true}}},
		{rscheck.Place{State: q, Symbol: 2}, 1, nil},
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

// Frame 0 is the floor, 1 a pickaxe just found, 2 one that is carried, and 3 the door.
func TestDoubtsAskOnlyAboutOpenFramesAndTheLastingFirst(t *testing.T) {
	machines := machinesOf(pickaxeThenDoor)
	episode, q := Unlabelled{Frames: []int{0, 0, 0, 1, 2, 2, 3}}, 0
	for _, symbol := range []int{4, 4, 4, 0, 0, 0, 2} {
		var signal automaton.Signal
		signal, q = machines[0].Signal(q, symbol)
		episode.Signals = append(episode.Signals, signal)
	}
	d := newContextLabeller(machines, []*automaton.Probabilistic{machines[0].Probabilistic()}, []Unlabelled{episode}, [][]float64{{0}, {3}, {4}, {9}})
	var asked []int
	readings := [][]float64{sure(4), sure(0), sure(4), sure(2)}
	for frame := d.next(readings); frame >= 0; frame = d.next(readings) {
		asked = append(asked, frame)
		d.answer(frame, -1)
	}
	if rest := d.random(rand.New(rand.NewPCG(1, 1))); !slices.Equal(asked, []int{2, 0}) || rest != 1 && rest != 3 {
		t.Errorf("asked about %v, and then at random %d", asked, rest)
	}
}
