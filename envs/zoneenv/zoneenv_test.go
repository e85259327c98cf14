package zoneenv

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
)

// solved takes a step by the equations of motion as they are written, with a general solver and none of the package's constants.
func solved(t *testing.T, s [6]float64, a, b float64) [6]float64 {
	const m, inertia, k, h = 0.0051887902048, 2.84218274858e-5, 1e-4, 0.002
	for range 10 {
		sin, cos := math.Sincos(s[2])
		force, torque := 0.3*math.Max(-0.05, math.Min(a, 0.05)), 0.3*math.Max(-0.05, math.Min(b-0.3*s[5], 0.05))
		matrix := mat.NewDense(3, 3, []float64{m + 0.01*h, 0, -k * sin, 0, m + 0.01*h, k * cos, -k * sin, k * cos, inertia + 0.005*h})
		forces := mat.NewVecDense(3, []float64{force*cos - 0.01*s[3] + k*cos*s[5]*s[5], force*sin - 0.01*s[4] + k*sin*s[5]*s[5], torque - 0.005*s[5]})
		var accelerations mat.VecDense
		if err := accelerations.SolveVec(matrix, forces); err != nil {
			t.Fatal(err)
		}
		for i := range 3 {
			s[3+i] += h * accelerations.AtVec(i)
			s[i] += h * s[3+i]
		}
	}
	return s
}

func TestAStepSolvesTheEquationsOfMotion(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	within := func(limit float64) float64 { return limit * (2*rng.Float64() - 1) }
	for range 500 {
		s := [6]float64{within(3), within(3), within(7), within(1.5), within(1.5), within(3)}
		push, turn := within(0.1), within(1)
		r := robot{x: s[0], y: s[1], heading: s[2], vx: s[3], vy: s[4], spin: s[5]}
		r.step(push, turn)
		got, want := []float64{r.x, r.y, r.heading, r.vx, r.vy, r.spin}, solved(t, s, push, turn)
		if !floats.EqualApprox(got, want[:], 1e-9) {
			t.Fatalf("from %v by (%v, %v): got %v, want %v", s, push, turn, got, want)
		}
	}
}

// The motor's 0.015 N meets the damping of 0.01 N·s/m at 1.5 m/s.
func TestTheTopSpeed(t *testing.T) {
	var r robot
	for range 500 {
		r.step(1, 0)
	}
	if math.Abs(r.vx-1.5) > 1e-6 || r.vy != 0 || r.heading != 0 {
		t.Errorf("got %+v", r)
	}
}

func TestSensorsByHand(t *testing.T) {
	// The robot faces north. Blue is 2 away, a quarter through the bin that starts at its left. The other discs are out of range.
	s := scene{robot: robot{x: 1, heading: math.Pi / 2, vx: 0.5, vy: 1, spin: -2, ay: 3}, moved: true}
	for i := range s.discs {
		s.discs[i] = point{1000, 0}
	}
	sin, cos := math.Sincos(math.Pi + 0.25*2*math.Pi/16)
	s.discs[1] = point{1 + 2*cos, 2 * sin}
	want := make([]float64, 80)
	copy(want, []float64{3, 0, 9.81, 1, -0.5, 0, 0, 0, -2, -0.5, 0, 0})
	copy(want[12+3:], []float64{0.75 / math.E, 1 / math.E, 0.25 / math.E})
	copy(want[76:], []float64{math.Exp(-2.3), math.Exp(-3.3), math.Exp(-4.3), math.Exp(-3.3)})
	for i, got := range s.sense() {
		if math.Abs(float64(got)-want[i]) > 1e-6 {
			t.Errorf("%s is %v, want %v", featureNames()[i], got, want[i])
		}
	}
}

func TestLayoutsKeepTheirDistances(t *testing.T) {
	for seed := range uint64(300) {
		s := sceneOf(seed)
		if floats := s.sense(); slices.Max(floats[76:]) != 0 || max(math.Abs(s.x), math.Abs(s.y)) > 2.1 {
			t.Fatalf("seed %d starts at %+v, and its walls read %v", seed, s.robot, floats[76:])
		}
		for i, disc := range s.discs {
			tooNear := slices.ContainsFunc(s.discs[:i], func(other point) bool { return math.Hypot(disc.x-other.x, disc.y-other.y) < 1.1 })
			if tooNear || math.Hypot(disc.x-s.x, disc.y-s.y) < 0.95 || max(math.Abs(disc.x), math.Abs(disc.y)) > 1.95 {
				t.Fatalf("seed %d misplaces disc %d: %+v", seed, i, s)
			}
		}
	}
}

func TestAColourHoldsWhenItsLidarReachesTheRadius(t *testing.T) {
	obs := make([]byte, 4*80)
	for seed := range uint64(100) {
		for _, symbol := range append(colours[:], automaton.Empty) {
			probe(symbol, seed, obs)
			for c, colour := range colours {
				var largest float32
				for bin := range 16 {
					largest = max(largest, envs.Float(obs, 12+16*c+bin))
				}
				if float64(largest) >= math.Exp(-0.2) != (colour == symbol) {
					t.Fatalf("a frame of %s has a %s reading of %v", symbol, colour, largest)
				}
			}
		}
	}
}

func TestAWallIsAFailure(t *testing.T) {
	all, results := simulator{sceneOf(0)}, make([]envs.Result, 1)
	for !results[0].Failed {
		if s := all[0]; max(math.Abs(s.x), math.Abs(s.y)) >= 3.3 {
			t.Fatalf("the robot has passed a wall: %+v", s.robot)
		}
		if err := all.Step([]envs.Move{{Control: []float32{1, 0}}}, results); err != nil {
			t.Fatal(err)
		}
	}
	if s := all[0]; max(math.Abs(s.x), math.Abs(s.y)) < 3.3 {
		t.Errorf("the robot failed short of a wall: %+v", s.robot)
	}
}
