package grid_test

import (
	"fmt"
	"log"
	"slices"

	"github.com/nrm/nrm/envs/grid"
)

func Example() {
	world, err := grid.Parse("hall", "grid = '@.K'\nlegend = {K = 'key'}")
	if err != nil {
		log.Fatal(err)
	}
	walk, right := world.NewWalk(0), slices.Index(grid.ActionNames(), "right")
	for range 2 {
		fmt.Println(world.Symbols()[walk.Step(right)])
	}
	// Output:
	// empty
	// key
}
