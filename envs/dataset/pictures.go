package dataset

import (
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/internal/imagefile"
	"github.com/nrm/nrm/internal/parallel"
)

// holdOutEvery gives the usual split of 80 to 20.
const holdOutEvery = 5

// splitFolders are the names that data sets give their parts. One with both a test and a validation part holds out both.
var splitFolders = map[string]Split{
	"train": Training, "training": Training,
	"test": HeldOut, "testing": HeldOut, "val": HeldOut, "valid": HeldOut, "validation": HeldOut,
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
	divide(files)
	readers := runtime.GOMAXPROCS(0)
	err = parallel.Try(readers, func(first int) error {
		for i := first; i < len(files); i += readers {
			picture, err := imagefile.Read(files[i].path, checkSize)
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

func checkSize(width, height int) error {
	if width*height > maxPixels {
		return fmt.Errorf("%d×%d pixels is over %d: %w", width, height, maxPixels, automaton.ErrLimit)
	}
	return nil
}

// divide gives each file its split. The files of a class come one after another.
func divide(files []pictureFile) {
	comesSplit := !slices.ContainsFunc(files, func(f pictureFile) bool {
		_, named := splitFolders[strings.ToLower(f.folders[0])]
		return !named || len(f.folders) < 2
	})
	fromLast := map[string]int{}
	for i := len(files) - 1; i >= 0; i-- {
		f := &files[i]
		if comesSplit {
			f.class, f.split = f.folders[1], splitFolders[strings.ToLower(f.folders[0])]
		} else if fromLast[f.class]%holdOutEvery == 0 {
			f.split = HeldOut
		}
		fromLast[f.class]++
	}
}
