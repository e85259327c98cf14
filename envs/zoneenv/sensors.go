package zoneenv

import (
	"fmt"
	"math"
)

const (
	// An observation has motionFloats, then lidarBins for each colour, and then one float for each wall.
	motionFloats, lidarBins, walls = 12, 16, 4
	observationFloats              = motionFloats + len(colours)*lidarBins + walls
	// The magnetic field is MuJoCo's default, which points along −y.
	gravity, magneticField = 9.81, 0.5
)

// sense returns the observation.
func (s *scene) sense() (floats [observationFloats]float32) {
	sin, cos := math.Sincos(s.heading)
	own := func(x, y float64) (ahead, left float32) { return float32(cos*x + sin*y), float32(cos*y - sin*x) }
	floats[0], floats[1] = own(s.ax, s.ay)
	floats[2] = gravity
	floats[3], floats[4] = own(s.vx, s.vy)
	floats[8] = float32(s.spin)
	floats[9], floats[10] = own(0, -magneticField)
	for i, disc := range s.discs {
		ahead, left := own(disc.x-s.x, disc.y-s.y)
		scan(floats[motionFloats+i/discsOfColour*lidarBins:][:lidarBins], float64(ahead), float64(left))
	}
	if s.moved {
		for i, distance := range [walls]float64{edge - s.x, edge - s.y, edge + s.x, edge + s.y} {
			floats[observationFloats-walls+i] = float32(math.Exp(-max(distance, 0)))
		}
	}
	return floats
}

// scan adds a disc to the lidar of its colour, given its centre in the robot's frame.
func scan(bins []float32, ahead, left float64) {
	strength := math.Exp(-math.Sqrt(ahead*ahead+left*left) / 2)
	whole, fraction := math.Modf(lidarBins * (1 + math.Atan2(left, ahead)/(2*math.Pi)))
	for offset, share := range [3]float64{1 - fraction, 1, fraction} {
		bin := (int(whole) + offset - 1) % lidarBins
		bins[bin] = max(bins[bin], float32(share*strength))
	}
}

func featureNames() (names []string) {
	for _, sensor := range []string{"accel", "velocity", "gyro", "compass"} {
		names = append(names, sensor+" x", sensor+" y", sensor+" z")
	}
	for _, colour := range colours {
		for bin := range lidarBins {
			names = append(names, fmt.Sprint(colour, " ", bin))
		}
	}
	return append(names, "east wall", "north wall", "west wall", "south wall")
}
