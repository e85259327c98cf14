package nrm_test

import (
	"fmt"
	"os"

	"github.com/nrm/nrm"
)

// A program registers its own parts, and then ends with os.Exit(nrm.Main()). The folder examples/extend holds a whole one.
func ExampleMain() {
	defer func(args []string) { os.Args = args }(os.Args)
	os.Args = []string{"nrm", "equiv", "!F lava", "G !lava"}
	fmt.Println("exit code", nrm.Main())
	// Output:
	// first    !F lava
	// second   G !lava
	// symbols  lava, empty (one per step)
	//
	// equivalent
	// exit code 0
}
