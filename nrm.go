// Package nrm is the command line as a function. A program that registers its own losses,
// networks, agents, callbacks or worlds calls [Main], and has every command with their names.
package nrm

import (
	"os"

	"github.com/nrm/nrm/internal/app/cli"
)

// Main runs the command that the program's arguments name, and returns its exit code.
func Main() int { return cli.Main(os.Args[1:], os.Stdout, os.Stderr) }
