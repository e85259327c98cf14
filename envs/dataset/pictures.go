package dataset

import (
	"fmt"
	"regexp"
	"runtime"
	"slices"

	"github.com/nrm/nrm/internal/imagefile"
	"github.com/nrm/nrm/internal/parallel"
)

// holdOutEvery gives the usual split of 80 to 20.
const holdOutEvery = 5

// splitName matches the names that data sets give their parts, such as test, seg_train, training_set and val2017.
var splitName = regexp.MustCompile(`(?i)(?:^|[^a-z])(?:(train|training)|test|testing|val|valid|validation)(?:set)?(?:$|[^a-z])`)

// splitOf returns the part that a folder is named as. A data set with both a test and a validation part holds out both.
func splitOf(folder string) (split Split, named bool) {
	match := splitName.FindStringSubmatch(folder)
	if match != nil && match[1] != "" {
		return Training, true
	}
	return HeldOut, match != nil
}

type pictureFile struct {
	path, class string
	folders     []string
	split       Split
	pixels      []byte
}

func (s *Set) readPictures(dir string) error {
	var files []pictureFile
	err := imagefile.Walk(dir, func(path string, folders []string) error {
		unfit := imagefile.CheckName(path)
		switch {
		case len(folders) == 0 && unfit == nil:
			return fmt.Errorf("%s has no class", path)
		case len(folders) == 0 || imagefile.IsNote(path):
			return nil
		case unfit != nil:
			return unfit
		}
		files = append(files, pictureFile{path: path, class: folders[0], folders: slices.Clone(folders)})
		return checkRoom(dir, len(files), s.Side*s.Side*rgb)
	})
	if err != nil {
		return err
	}
	if err := divide(files); err != nil {
		return err
	}
	readers := runtime.GOMAXPROCS(0)
	err = parallel.Try(readers, func(first int) error {
		for i := first; i < len(files); i += readers {
			picture, err := imagefile.Read(files[i].path, imagefile.CheckSize)
			if err != nil {
				return err
			}
			files[i].pixels = s.fit(picture)
		}
		return nil
	})
	for _, f := range files {
		s.add(f.class, f.split, f.pixels)
	}
	return err
}

// divide gives each file its split. The files of a class come one after another.
func divide(files []pictureFile) error {
	// A class may be called train too, but then its pictures lie directly in it.
	var hasClasses [Splits]bool
	var stray *pictureFile
	for i, f := range files {
		if split, named := splitOf(f.folders[0]); named && len(f.folders) > 1 {
			hasClasses[split] = true
		} else if stray == nil {
			stray = &files[i]
		}
	}
	if stray != nil {
		if _, named := splitOf(stray.folders[0]); hasClasses[Training] && (named || hasClasses[HeldOut]) {
			return fmt.Errorf("%s is not at train/CLASS/NAME or test/CLASS/NAME, as other pictures are: move its folder away, or name only the training folder", stray.path)
		}
	}
	fromLast := map[string]int{}
	for i := len(files) - 1; i >= 0; i-- {
		f := &files[i]
		if stray == nil {
			f.class = f.folders[1]
			f.split, _ = splitOf(f.folders[0])
		} else if fromLast[f.class]%holdOutEvery == 0 {
			f.split = HeldOut
		}
		fromLast[f.class]++
	}
	return nil
}
