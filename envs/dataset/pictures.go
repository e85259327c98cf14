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

// splitWord matches a word for a part of a data set. Its one group is set for the training part.
const splitWord = `(?:(train|training)|test|testing|val|valid|validation|eval|evaluation|dev|h[eo]ld[-_ ]?out)(?:set|data|images)?`

var (
	// splitName matches the names that data sets give their parts, such as test, seg_train, training_set and val2017.
	splitName     = regexp.MustCompile(`(?i)(?:^|[^a-z])` + splitWord + `(?:$|[^a-z])`)
	onlySplitName = regexp.MustCompile(`(?i)^` + splitWord + `$`)
)

// splitOf returns the part of a folder that splitName matches. A data set with both a test and a validation part holds out both.
func splitOf(folder string) Split {
	if splitName.FindStringSubmatch(folder)[1] != "" {
		return Training
	}
	return HeldOut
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

// divide gives each file its class and its split. The files of a class come one after another.
func divide(files []pictureFile) error {
	// A class may be called train too, but then its pictures lie directly in it.
	stray := slices.IndexFunc(files, func(f pictureFile) bool { return len(f.folders) < 2 || !splitName.MatchString(f.folders[0]) })
	if stray < 0 {
		for i, f := range files {
			files[i].class, files[i].split = f.folders[1], splitOf(f.folders[0])
		}
		return nil
	}
	if err := checkNoParts(files, files[stray]); err != nil {
		return err
	}
	if isDividedInClasses(files) {
		for i, f := range files {
			files[i].split = splitOf(f.folders[1])
		}
		return nil
	}
	fromLast := map[string]int{}
	for i := len(files) - 1; i >= 0; i-- {
		f := &files[i]
		if fromLast[f.class]%holdOutEvery == 0 {
			f.split = HeldOut
		}
		fromLast[f.class]++
	}
	return nil
}

// checkNoParts refuses to take the top folders for classes if they look like the parts of a data set.
// The stray file is one that does not lie at PART/CLASS/NAME.
func checkNoParts(files []pictureFile, stray pictureFile) error {
	var hasClasses, hasFolder [Splits]bool
	trainingClasses := map[string]bool{}
	onlyParts := true
	for _, f := range files {
		top := f.folders[0]
		onlyParts = onlyParts && onlySplitName.MatchString(top)
		if !splitName.MatchString(top) {
			continue
		}
		split := splitOf(top)
		hasFolder[split] = true
		if len(f.folders) > 1 {
			hasClasses[split] = true
			trainingClasses[f.folders[1]] = trainingClasses[f.folders[1]] || split == Training
		}
	}
	// A folder with the same classes as the training part is another part, whatever its name.
	repeatsClass := len(stray.folders) > 1 && trainingClasses[stray.folders[1]]
	besideTraining := hasClasses[Training] && (hasClasses[HeldOut] || repeatsClass || splitName.MatchString(stray.folders[0]))
	if besideTraining || onlyParts && hasFolder[Training] && hasFolder[HeldOut] {
		return fmt.Errorf("%s is not at train/CLASS/NAME or test/CLASS/NAME, though the folders look like the parts of a data set: "+
			"move or rename its folder, or name only the training folder", stray.path)
	}
	return nil
}

// isDividedInClasses reports whether the pictures lie at CLASS/train/NAME and CLASS/test/NAME.
func isDividedInClasses(files []pictureFile) bool {
	var has [Splits]bool
	for _, f := range files {
		if len(f.folders) < 2 || !splitName.MatchString(f.folders[1]) {
			return false
		}
		has[splitOf(f.folders[1])] = true
	}
	return has[Training] && has[HeldOut]
}
