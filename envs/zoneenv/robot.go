package zoneenv

import "math"

// The constants of Safety-Gymnasium's Point robot, in SI units.
const (
	mass, inertia = 0.0051887902048, 2.84218274858e-5
	// moment is the mass times the distance of its centre from the axis that the robot turns about.
	moment = 1e-4
	// A motor gives gear times its input, which is clipped to ±inputLimit.
	gear, inputLimit          = 0.3, 0.05
	slideDamping, turnDamping = 0.01, 0.005
	// An action lasts substeps steps of h seconds.
	substeps, h = 10, 0.002
)

// robot is the state of the Point robot, in the frame of the world.
type robot struct {
	x, y, heading float64
	vx, vy, spin  float64
	// ax and ay are the accelerations of the latest substep.
	ax, ay float64
}

func clip(input float64) float64 { return min(max(input, -inputLimit), inputLimit) }

// step takes one action: a push along the heading, and a rate of turning. It integrates as MuJoCo does, with implicit damping.
func (r *robot) step(push, turn float64) {
	const m, i = mass + slideDamping*h, inertia + turnDamping*h
	force := gear * clip(push)
	for range substeps {
		sin, cos := math.Sincos(r.heading)
		torque := gear*clip(turn-gear*r.spin) - turnDamping*r.spin
		along := force + moment*r.spin*r.spin
		fx, fy := along*cos-slideDamping*r.vx, along*sin-slideDamping*r.vy

		// The mass matrix is [m 0 −k·sin; 0 m k·cos; −k·sin k·cos i], where k is the moment. Its first two rows are eliminated.
		angular := (torque - moment*(cos*fy-sin*fx)/m) / (i - moment*moment/m)
		r.ax, r.ay = (fx+moment*sin*angular)/m, (fy-moment*cos*angular)/m

		r.vx, r.vy, r.spin = r.vx+h*r.ax, r.vy+h*r.ay, r.spin+h*angular
		r.x, r.y, r.heading = r.x+h*r.vx, r.y+h*r.vy, r.heading+h*r.spin
	}
}
