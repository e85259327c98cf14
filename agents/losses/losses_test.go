package losses

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"testing"

	"github.com/nrm/nrm/agents/grounding"
	"github.com/nrm/nrm/agents/internal/gradtest"
	"github.com/nrm/nrm/agents/internal/toy"
)

// A grounder minimises the sum of a loss and any mitigations.
func Example() {
	settings := grounding.DefaultSettings()
	settings.Soft = true // Smoothing keeps the loss above 0.
	trainer := toy.NewTrainer([]grounding.NewLoss{Likelihood, Smoothing}, settings, toy.Design.New(0))
	for range 40 {
		if err := trainer.Learn(context.Background()); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(trainer.Fitted())
	// Output: true
}

// The gradients at the grounder's weights are checked in package grounding. These losses have weights of their own too.
func TestLossesHaveTheGradientOfTheirOwnWeights(t *testing.T) {
	denoiser, _ := NewDenoiser(len(toy.Machine.Symbols))
	for name, newLoss := range map[string]grounding.NewLoss{"diffusion": denoiser.Loss, "semantic": Semantic, "reconstruction": Reconstruction} {
		t.Run(name, func(t *testing.T) {
			var loss grounding.Loss
			var batch *grounding.Batch
			s := grounding.DefaultSettings()
			s.Shards = 1
			trainer := toy.NewTrainer([]grounding.NewLoss{
				func(grounding.Setup) grounding.Loss {
					return grounding.LossFunc(func(b *grounding.Batch) float64 { batch = b; return likelihood(b) })
				},
				func(s grounding.Setup) grounding.Loss { loss = newLoss(s); return loss },
			}, s, toy.Design.New(0))
			if err := trainer.Learn(t.Context()); err != nil {
				t.Fatal(err)
			}
			value := func() float64 {
				batch.Rand = rand.New(rand.NewPCG(1, 1))
				return loss.Score(batch)
			}
			value()
			switch loss := loss.(type) {
			case *unmasking:
				gradtest.Check(t, &loss.weights, loss.adam.Shards[0], value)
			case *semantic:
				gradtest.Check(t, &loss.weights, loss.adam.Shards[0], value)
			default:
				gradtest.Check(t, &loss.(*reconstruction).weights, loss.(*reconstruction).adam.Shards[0], value)
			}
		})
	}
}
