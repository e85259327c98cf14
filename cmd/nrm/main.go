// Command nrm compiles and audits LTLf tasks, and trains, diagnoses and shows the agents that learn them.
package main

import (
	"os"

	"github.com/nrm/nrm"
)

func main() {
	os.Exit(nrm.Main())
}
