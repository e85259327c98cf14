package networks

import "github.com/nrm/nrm/neural"

// Follower is the encoder of a picture whose last features come from a copy of the grounder's
// layers, so that a policy sees the picture as the grounder has learned to. A grounder never reads those features.
type Follower interface {
	// Follow copies the weights of a grounder of the encoder's network. No encoding may be under way.
	Follow(grounder *neural.Weights)
}

// FollowerOf returns the Follower that an encoder is or begins with, or nil.
func FollowerOf(encoder Encoder) Follower {
	follower, _ := pictureEncoder(encoder).(Follower)
	return follower
}

// copyGrounder copies the first layers of a grounder. The last array of each is a bias, and the copy gets the sum of the two.
func copyGrounder(to, grounder *neural.Weights) {
	ours, theirs := to.Params(), grounder.Params()
	to.SetVector(grounder.Vector())
	for i, bias := range theirs[len(theirs)-1].Values() {
		ours[len(ours)-1].Values()[i] += bias
	}
}
