package qrm_test

import (
	"fmt"
	"log"

	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/agents/internal/toy"
	"github.com/nrm/nrm/agents/qrm"
)

// One step onto a door, taken with no key, also shows what it would be worth with one.
func Example() {
	const frame, door = 7, 1
	table := qrm.NewTable(qrm.Settings{Tasks: []*belief.Task{belief.NewTask(toy.Machine)}, Actions: 1, Gamma: 0.5, LearningRate: 1})
	if err := table.Learn(qrm.Experience{From: frame, To: frame + 1, Symbol: door}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(table.Values(frame, 0, 0), table.Values(frame, 0, 1))
	// Output: [0.5] [1]
}
