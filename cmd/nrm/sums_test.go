package main

import (
	"bytes"
	"math/rand/v2"
	"os"
	"slices"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/nrm/nrm/internal/npy"
)

// sums is the script command "sums FILE PAIR...", which writes the data of a static task: each pair of
// digits, such as 23, many times over. A digit is a picture of floats, with a bar at a height of its own.
func sums(ts *testscript.TestScript, _ bool, args []string) {
	const side = 16
	var inputs []float32
	var labels, concepts []int32
	rng := rand.New(rand.NewPCG(1, 1))
	for _, pair := range slices.Repeat(args[1:], 50) {
		for _, digit := range pair {
			for pixel := range int32(side * side) {
				if inputs = append(inputs, rng.Float32()/4); pixel/side/3 == digit-'0' {
					inputs[len(inputs)-1] += 0.75
				}
			}
			concepts = append(concepts, digit-'0')
		}
		labels = append(labels, concepts[len(concepts)-1]+concepts[len(concepts)-2])
	}
	var file bytes.Buffer
	ts.Check(npy.WriteAll(&file, npy.New("inputs", inputs, len(labels), 2, side, side), npy.New("labels", labels), npy.New("concepts", concepts, len(labels), 2)))
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), file.Bytes(), 0o666))
}
