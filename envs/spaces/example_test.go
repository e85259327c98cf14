package spaces_test

import (
	"fmt"

	"github.com/nrm/nrm/envs/spaces"
)

func Example() {
	// A file's pictures of 1×2 pixels hold values from 0 to 1, so they become bytes.
	conversion, err := spaces.OfData([]int{1, 2}, "uint8", spaces.Seen{Greatest: 1, Whole: true})
	if err != nil {
		panic(err)
	}
	obs := make([]byte, 2)
	err = conversion.Converter().Convert(obs, spaces.Bytes{0, 1})
	fmt.Printf("%d %v\n", obs, err)
	// Output: [0 255] <nil>
}
