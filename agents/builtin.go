package agents

import (
	"github.com/nrm/nrm/agents/aids"
	"github.com/nrm/nrm/agents/belief"
	"github.com/nrm/nrm/agents/losses"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/neural/networks"
	"github.com/nrm/nrm/rl"
)

// The names that other code asks for.
const (
	defaultKind, defaultNetwork, defaultLoss = "nrm", "patches", "likelihood"
	labelsName, disentangleName, mixtureName = "labels", "disentangle", "mixture"
	semanticName                             = "semantic"
)

// bearsMembers is the size of the ensemble in Marconato et al. (2024).
const bearsMembers = 5

func init() {
	oracle := func(truth envs.Inspector, slot int) belief.Tracker { return belief.Oracle{Truth: truth, Slot: slot} }
	RegisterKind(defaultKind, Kind{Grounds: true, Tracker: trackGrounder})
	RegisterKind("flnrm", Kind{Grounds: true, LearnsMachine: true, Tracker: trackGrounder, Defaults: func(s *Settings) {
		s.GrounderSteps *= 2 // No machine can be learned until the grounder has found what to look at.
	}})
	RegisterKind("oracle", Kind{Inspects: true, Tracker: oracle})
	RegisterKind("reactive", Kind{})
	RegisterKind("lstm", Kind{Recurrent: true, Defaults: func(s *Settings) {
		if s.Algo == rl.PPO { // A recurrent minibatch is run a step at a time, so it is made wide.
			s.Shards, s.Minibatches, s.Epochs = 2, 2, 4
		}
	}})
	RegisterKind("qrm", Kind{Inspects: true, Tracker: oracle, Policy: newTablePolicy, Network: plainNetwork, Check: checkFramesRecur, Defaults: func(s *Settings) {
		s.Envs, s.Shards, s.Minibatches, s.Rollout, s.LearningRate = 1, 1, 1, 1024, 0.8
	}})

	for _, aid := range aids.BuiltIn() {
		RegisterAid(aid)
	}

	RegisterNetwork(defaultNetwork, networks.Patches)
	RegisterNetwork("cnn", networks.CNN)

	RegisterLoss(defaultLoss, Method{Loss: losses.Likelihood})
	RegisterLoss(semanticName, Method{Loss: losses.Semantic, Soft: true})
	RegisterLoss("fuzzy", Method{Loss: losses.Fuzzy})
	RegisterLoss("abduction", Method{Loss: losses.Abduction})

	RegisterMitigation(labelsName, Method{Loss: losses.Labels})
	RegisterMitigation("entropy", Method{Loss: losses.Entropy, Soft: true})
	RegisterMitigation("smoothing", Method{Loss: losses.Smoothing, Soft: true})
	RegisterMitigation("reconstruction", Method{Loss: losses.Reconstruction, Soft: true})
	RegisterMitigation("contrastive", Method{Loss: losses.Contrastive, Soft: true})
	RegisterMitigation(disentangleName, Method{}) // It asks the network for a cellwise grounder.
	RegisterMitigation("priors", Method{Loss: losses.Priors})
	RegisterMitigation("persistence", Method{Loss: losses.Persistence, Soft: true})
	RegisterMitigation("bears", Method{Loss: losses.Repulsion, Members: bearsMembers, Awareness: func(int) (belief.Awareness, error) {
		return &belief.Ensemble{Members: bearsMembers}, nil
	}})
	RegisterMitigation(mixtureName, Method{Awareness: func(int) (belief.Awareness, error) { return &belief.Mixture{}, nil }})
	RegisterMitigation("diffusion", Method{Awareness: func(symbols int) (belief.Awareness, error) { return losses.NewDenoiser(symbols) }})
}
