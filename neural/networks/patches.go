package networks

import (
	"cmp"
	"errors"
	"fmt"

	. "github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"

	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/neural"
)

// ErrNoCells is the error of a network that cannot give the grounder that Options.Cellwise asks for.
var ErrNoCells = errors.New("disentangle needs a picture that is cut into cells: pixels, and the patches network")

// Patches cuts a picture into patches, keeps the first principal components of each, and attends to them.
// Options.Encoder chooses other [Encoders]. An observation that is a single patch is a plain vector.
func Patches(spec envs.Spec, o Options) (Network, error) {
	count := 0
	if spec.Patch > 0 {
		count = spec.Height / spec.Patch * (spec.Width / spec.Patch)
	}
	anyPicture := o.Encoder == Convolutions || o.Encoder == Whole
	if o.Cellwise && (count < 2 || anyPicture) {
		return nil, ErrNoCells
	} else if anyPicture && spec.Height*spec.Width < 2 {
		return nil, fmt.Errorf("the %s encoder needs a picture", o.Encoder)
	} else if other := o.Encoder != "" && o.Encoder != Frozen && !anyPicture; other && (count < 2 || o.Cellwise) {
		return nil, fmt.Errorf("the %s encoder needs a picture of several cells, and does not go with disentangle", o.Encoder)
	} else if o.Encoder == Cells && (spec.Floats > 0 || spec.Patch < 2) {
		return nil, errors.New("the cells encoder reads a picture alone, in cells of several pixels")
	} else if (o.Encoder == Centred || o.Encoder == Board) && spec.Channels > mostChannels {
		return nil, fmt.Errorf("the %s encoder finds the agent by its colour, so it takes at most %d channels", o.Encoder, mostChannels)
	}
	return withFloats(spec, o, func(array envs.Spec) (Network, error) {
		if o.Encoder == Convolutions {
			return newConvolutional(picture{array}, o), nil
		} else if o.Encoder == Whole {
			return newWhole(picture{array}), nil
		} else if count == 1 {
			return Dense(byteScaler(array.Size())), nil
		}
		// Each symbol needs a direction of its own, and the agent a few. Multiples of 16 fill a vector register.
		const agentFeatures = 3
		c := cells{min(cmp.Or(o.Features, (o.Symbols+agentFeatures+15)/16*16), array.Size()/count), count}
		switch o.Encoder {
		case Cells:
			return windowed{newCellEncoder(picture{array}, c, o.Symbols)}, nil
		case Centred:
			return windowed{newCentredEncoder(picture{array})}, nil
		}
		frozen := patches{c, newPCA(picture{array}, c), o.Cellwise}
		if o.Encoder == Board {
			return board{newJoined(frozen, windowed{newCentredEncoder(picture{array})}, 0)}, nil
		}
		return frozen, nil
	})
}

// cells is the shape of a row of patch features: depth maps of count cells each.
type cells struct{ depth, count int }

func (c cells) size() int { return c.depth * c.count }

type patches struct {
	cells
	encoder  Encoder
	cellwise bool
}

const (
	// policyMaps is the number of maps that the policy reads: room for a goal, a danger, walls and the agent.
	policyMaps = 4
	// attentionHeads are several because one can settle on a useless cell and stay there.
	attentionHeads = 4
	// wholeFrameWeight scales the grounder's linear reading of the whole frame, which alone learns far more slowly than attention.
	wholeFrameWeight = 0.05
)

func (p patches) Encoder() Encoder { return p.encoder }

func (p patches) Policy(w *neural.Weights, contextSize int) (PolicyLayers, int) {
	return p.filtered(w, contextSize)
}

// filtered makes a few maps of the cells, through filters that the context chooses.
// One map can then mean "the present goal" whatever that is, and the layers above
// learn to walk towards it once, instead of once for each state and symbol.
func (c cells) filtered(w *neural.Weights, contextSize int) (PolicyLayers, int) {
	filters := w.Dense(contextSize, policyMaps*c.depth, 0.3, activation.TypeNone)
	return func(b *neural.Builder, features, context *Node) *Node {
		maps := Einsum("nmd,ndc->nmc", Reshape(filters.Apply(b, context), -1, policyMaps, c.depth), Reshape(features, -1, c.depth, c.count))
		return Reshape(maps, -1, policyMaps*c.count)
	}, policyMaps * c.count
}

// Grounder classifies what attention finds, plus a linear reading of the whole frame, for a symbol that no few cells show.
func (p patches) Grounder(w *neural.Weights, symbols int) Classifier {
	attend := p.attention(w, symbols)
	if p.cellwise {
		return attend
	}
	whole := w.Dense(p.depth*p.count, symbols, 0, activation.TypeNone)
	return func(b *neural.Builder, features *Node) *Node {
		return Add(attend(b, features), MulScalar(whole.Apply(b, features), wholeFrameWeight))
	}
}

// attention picks out cells by their content and their position, and classifies what is there.
func (c cells) attention(w *neural.Weights, symbols int) Classifier {
	query, position := w.Param(0.1, attentionHeads, c.depth), w.Param(0, 1, attentionHeads, c.count)
	classify := w.Dense(attentionHeads*c.depth, symbols, logitGain, activation.TypeNone)
	return func(b *neural.Builder, features *Node) *Node {
		grid := Reshape(features, -1, c.depth, c.count)
		n := grid.Shape().Dim(0)
		scores := Add(Einsum("nhd,ndc->nhc", BroadcastPrefix(query.Node(b), n), grid), position.Node(b))
		weights := Exp(Sub(scores, StopGradient(ReduceAndKeep(scores, ReduceMax, 2))))
		found := Div(Einsum("nhc,ndc->nhd", weights, grid), ReduceAndKeep(weights, ReduceSum, 2))
		return classify.Apply(b, Reshape(found, n, -1))
	}
}
