package zoneenv_test

import (
	"fmt"
	"log"

	"github.com/nrm/nrm/envs/zoneenv"
)

func ExampleNew() {
	world, err := zoneenv.New()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(world.Symbols(), world.Spec().Floats, world.Spec().Controls)
	// Output: [blue green yellow magenta empty] 80 2
}
