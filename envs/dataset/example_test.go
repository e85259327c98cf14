package dataset_test

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/png"
	"log"
	"os"
	"path/filepath"

	"github.com/nrm/nrm/envs/dataset"
)

// This reads a folder that holds five pictures of each of two classes.
func ExampleRead() {
	dir, err := os.MkdirTemp("", "pictures")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	for i := range 10 {
		picture, class := image.NewGray(image.Rect(0, 0, 4, 4)), filepath.Join(dir, []string{"cat", "dog"}[i%2])
		picture.Pix[i] = 255
		var file bytes.Buffer
		if err := errors.Join(png.Encode(&file, picture), os.MkdirAll(class, 0o777), os.WriteFile(filepath.Join(class, fmt.Sprint(i, ".png")), file.Bytes(), 0o666)); err != nil {
			log.Fatal(err)
		}
	}

	set, err := dataset.Read(dir, 4)
	if err != nil {
		log.Fatal(err)
	}
	cats := set.Classes["cat"]
	fmt.Println(set.Names(), len(cats[dataset.Training]), "to train on and", len(cats[dataset.HeldOut]), "held out")
	// Output: [cat dog] 4 to train on and 1 held out
}
