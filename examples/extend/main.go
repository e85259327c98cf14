// Command extend is nrm with a loss, a network, an agent, an aid, a world and a callback of its own.
// Each is in one file, and registers itself there. From this folder, with GOEXPERIMENT=simd set:
//
//	go build
//	./extend train 'F(key & F door)' --world hall --agent argmax --network linear --loss sharpened --callback fitted
//	./extend train --config settings.toml
//	./extend train --config settings.toml --without warm-up
//	./extend sweep sweep.toml
package main

import (
	"os"

	"github.com/nrm/nrm"
)

func main() { os.Exit(nrm.Main()) }
