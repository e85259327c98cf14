package main

import (
	"bytes"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"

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

// values is the script command "values FILE COUNT CAP". It writes noisy one-hot vectors of COUNT values, each labelled with its value or CAP, whichever is less.
func values(ts *testscript.TestScript, _ bool, args []string) {
	count, err := strconv.Atoi(args[1])
	ts.Check(err)
	limit, err := strconv.Atoi(args[2])
	ts.Check(err)
	examples, rng := 40*count, rand.New(rand.NewPCG(1, 1))
	inputs, labels, concepts := make([]float32, examples*count), make([]int32, examples), make([]int32, examples)
	for i := range inputs {
		inputs[i] = 0.05 * float32(rng.NormFloat64())
	}
	for example := range examples {
		value := example % count
		inputs[example*count+value]++
		labels[example], concepts[example] = int32(min(value, limit)), int32(value)
	}
	var file bytes.Buffer
	ts.Check(npy.WriteAll(&file, npy.New("inputs", inputs, examples, 1, count), npy.New("labels", labels), npy.New("concepts", concepts, examples, 1)))
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), file.Bytes(), 0o666))
}
