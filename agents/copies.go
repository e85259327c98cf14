package agents

import (
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/rl"
)

// usualProcesses is the number of copies that train by default where each is a process, which is slow to start.
// It is the fewest that the default shards and minibatches divide.
const usualProcesses = 16

// withinCopies returns the settings for an environment that allows only so many copies. A round keeps its number of steps.
func withinCopies(s Settings, spec envs.Spec) Settings {
	most := spec.Slots(s.Envs)
	if spec.Copies > 0 && s.Envs == rl.DefaultSettings(s.Algo).Envs {
		most = min(most, usualProcesses)
	}
	if most == s.Envs || s.Check() != nil {
		return s
	}
	s.Envs, s.Rollout = most, s.Envs*s.Rollout/most
	for s.Minibatches > 0 && s.Envs%s.Minibatches != 0 {
		s.Minibatches--
	}
	for s.Envs/max(s.Minibatches, 1)%s.Shards != 0 {
		s.Shards--
	}
	return s
}

// evaluationBatches returns how many batches an evaluation opens on some cores, and the slots of each.
// Where copies are limited, it has no more of them than training.
func evaluationBatches(s Settings, spec envs.Spec, cores int) (count, slots int) {
	count = spec.Slots(min(s.Shards, cores))
	if spec.Copies == 0 {
		return count, evaluationSlots
	}
	return count, min(evaluationSlots, max(spec.Slots(s.Envs)/count, 1))
}
