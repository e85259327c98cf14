package grid

import (
	"math"
	"math/rand/v2"

	"github.com/nrm/nrm/internal/splitmix"
)

const (
	// noiseRun is how many bytes of a frame take their noise from one place in the pool.
	noiseRun = 128
	// noisePlaces is how many places a run may start at: any 16 random bits.
	noisePlaces = 1 << 16
)

// noise is a pool of Gaussian draws. Each run of a frame takes those at a fresh
// random place, which is some hundred times cheaper than drawing them anew.
// A draw is kept as a rise and a fall, one of them 0, so that bytes can hold it.
type noise struct {
	rise, fall [noisePlaces + noiseRun]byte
}

// newNoise returns a pool whose standard deviation is sigma of full scale.
func newNoise(sigma float64) *noise {
	n, normal := new(noise), rand.New(rand.NewPCG(0, 0))
	for i := range n.rise {
		draw := int(math.Round(normal.NormFloat64() * sigma * 255))
		n.rise[i], n.fall[i] = saturate(draw), saturate(-draw)
	}
	return n
}

func (n *noise) add(frame []byte, stream splitmix.Stream) {
	for at := 0; at < len(frame); at += noiseRun {
		place := int(uint16(stream.Next()))
		rise, fall := (*[noiseRun]byte)(n.rise[place:]), (*[noiseRun]byte)(n.fall[place:])
		if run := frame[at:]; len(run) >= noiseRun {
			shiftRun((*[noiseRun]byte)(run), rise, fall)
		} else {
			var whole [noiseRun]byte
			copy(whole[:], run)
			shiftRun(&whole, rise, fall)
			copy(run, whole[:])
		}
	}
}

// shiftBytes raises and lowers each byte of a run, stopping at 0 and 255.
func shiftBytes(run, rise, fall *[noiseRun]byte) {
	for i, value := range run {
		run[i] = saturate(int(value) + int(rise[i]) - int(fall[i]))
	}
}

func saturate(value int) byte { return byte(min(max(value, 0), 255)) }
