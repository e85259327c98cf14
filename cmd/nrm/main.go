// Command nrm compiles and audits LTLf tasks, and trains, diagnoses and shows the agents that learn them.
package main

import (
	"os"

	"github.com/nrm/nrm/internal/app/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr))
}
