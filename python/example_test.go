package python_test

import (
	"fmt"
	"strings"

	"github.com/nrm/nrm/python"
)

// Write Adapter to a file, and run it with Python to serve an environment.
func Example() {
	fmt.Println(strings.Contains(python.Adapter, `if __name__ == "__main__":`))
	// Output: true
}
