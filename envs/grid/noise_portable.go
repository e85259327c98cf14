//go:build !(goexperiment.simd && amd64)

package grid

func shiftRun(run, rise, fall *[noiseRun]byte) { shiftBytes(run, rise, fall) }
