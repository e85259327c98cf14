package grid

import (
	"fmt"
	"testing"

	"github.com/nrm/nrm/envs/dataset"
)

func TestValidationImagesAreTrainingImagesThatTrainingNeverShows(t *testing.T) {
	for count, want := range map[byte]string{
		12: "[[0] [1] [2] [3] [4] [5] [6] [7] [8] [10] [11]] [[9]] [[99]]",
		2:  "[[0] [1]] [[0] [1]] [[99]]",
	} {
		class := [dataset.Splits][][]byte{dataset.HeldOut: {{99}}}
		for i := range count {
			class[dataset.Training] = append(class[dataset.Training], []byte{i})
		}
		images := splitClass(class)
		if got := fmt.Sprint(images[splitOf(7)], images[splitOf(Validation|7)], images[splitOf(HeldOut|Validation|7)]); got != want {
			t.Errorf("%d images are split as %s, want %s", count, got, want)
		}
	}
}
