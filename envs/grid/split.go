package grid

import "github.com/nrm/nrm/envs/dataset"

// split is the part of a data set that an episode shows. The episode's seed decides it.
type split int

const (
	training split = iota
	validation
	heldOut
	splits // The number of them.
)

const (
	// HeldOut is the bit of a seed that has an episode or a probe show only a data set's held-out images.
	HeldOut uint64 = 1 << 63
	// Validation is the 24 highest bits of a seed that shows only the part of the training images that training leaves out.
	// It is that long a pattern so that the seeds of stored training episodes, which may have any bit but HeldOut, hardly ever match it.
	Validation uint64 = ValidationMask &^ HeldOut
	// ValidationMask selects those bits.
	ValidationMask uint64 = 0xffffff << 40
)

func splitOf(seed uint64) split {
	switch {
	case seed&HeldOut != 0:
		return heldOut
	case seed&ValidationMask == Validation:
		return validation
	}
	return training
}

// validationSpacing sets aside every tenth training image of a class.
const validationSpacing = 10

// splitClass returns the images of a class in each split. A class that is too small to spare any is validated on its training images.
func splitClass(class [dataset.Splits][][]byte) (images [splits][][]byte) {
	for i, image := range class[dataset.Training] {
		part := training
		if (i+1)%validationSpacing == 0 {
			part = validation
		}
		images[part] = append(images[part], image)
	}
	if images[validation] == nil {
		images[validation] = images[training]
	}
	images[heldOut] = class[dataset.HeldOut]
	return images
}
