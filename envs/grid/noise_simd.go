//go:build goexperiment.simd && amd64

package grid

import "simd/archsimd"

// shiftRun gives the same bytes as shiftBytes, 32 at a time.
func shiftRun(run, rise, fall *[noiseRun]byte) {
	if !archsimd.X86.AVX2() {
		shiftBytes(run, rise, fall)
		return
	}
	for i := 0; i <= noiseRun-32; i += 32 {
		risen := archsimd.LoadUint8x32(run[i:]).AddSaturated(archsimd.LoadUint8x32(rise[i:]))
		risen.SubSaturated(archsimd.LoadUint8x32(fall[i:])).Store(run[i:])
	}
	archsimd.ClearAVXUpperBits()
}
