package static

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/nrm/nrm/internal/spell"
	"github.com/nrm/nrm/internal/textfile"
)

// File is a static task as a file gives it.
type File struct {
	*Task
	// Label is the expression, or says which CNF gives the label.
	Label string
	// Extractor is the file's choice, or else PerConcept for a CNF or concepts with different values, or else Shared.
	Extractor Extractor
}

// source is the TOML form. A value is a number, a string or a boolean, and a label is a string or a list of them.
type source struct {
	Concepts  []string         `toml:"concepts"`
	Values    []any            `toml:"values"`
	ValuesOf  map[string][]any `toml:"values_of"`
	Label     any              `toml:"label"`
	CNF       string           `toml:"cnf"`
	Seen      [][]any          `toml:"seen"`
	Extractor Extractor        `toml:"extractor"`

	clauses string // The text of the DIMACS file.
}

// Text is all that a static task's files hold, so that it can be stored and read again without them.
type Text struct {
	// Path is for messages. TOML is "" where it is that of a DIMACS file.
	Path string `json:"path"`
	TOML string `json:"toml,omitempty"`
	CNF  string `json:"cnf,omitempty"`
}

// ReadText reads a TOML file and any DIMACS file that it names, or a DIMACS file named *.cnf or *.dimacs.
func ReadText(path string) (t Text, err error) {
	if t.Path = path; !IsDIMACS(path) {
		if t.TOML, err = textfile.Read(path); err != nil {
			return t, err
		}
	}
	s, err := t.decode()
	if err == nil && s.CNF != "" {
		t.CNF, err = textfile.Read(s.CNF)
		err = t.locate(err)
	}
	return t, err
}

func (t Text) decode() (s source, err error) {
	if IsDIMACS(t.Path) {
		return source{CNF: t.Path, clauses: t.CNF}, nil
	}
	err = textfile.DecodeTOML(t.Path, t.TOML, &s)
	if s.clauses = t.CNF; s.CNF != "" && !filepath.IsAbs(s.CNF) {
		s.CNF = filepath.Join(filepath.Dir(t.Path), s.CNF)
	}
	return s, err
}

// locate puts a TOML file's name before an error. Those of a DIMACS file have theirs.
func (t Text) locate(err error) error {
	if err == nil || IsDIMACS(t.Path) {
		return err
	}
	return fmt.Errorf("%s: %w", t.Path, err)
}

// ReadFile reads a static task from the files that [ReadText] takes.
func ReadFile(ctx context.Context, path string) (*File, error) {
	t, err := ReadText(path)
	if err != nil {
		return nil, err
	}
	s, _ := t.decode() // ReadText has decoded it.
	file, err := s.build(ctx, MaxCombinations)
	return file, t.locate(err)
}

// IsFile reports whether a path is that of a static task: a DIMACS file, or a TOML file with a key of one.
func IsFile(path string) bool {
	if !strings.EqualFold(filepath.Ext(path), ".toml") {
		return IsDIMACS(path)
	}
	var keys map[string]any
	text, err := textfile.Read(path)
	return err == nil && textfile.DecodeTOML(path, text, &keys) == nil &&
		slices.ContainsFunc([]string{"concepts", "values", "label", "cnf"}, func(key string) bool { return keys[key] != nil })
}

// IsDIMACS reports whether a file is named as a DIMACS file is.
func IsDIMACS(path string) bool {
	return slices.Contains([]string{".cnf", ".dimacs"}, strings.ToLower(filepath.Ext(path)))
}

// build lists the task's combinations, unless there are more than most, all are seen, and the label is a sum.
func (s source) build(ctx context.Context, most int) (*File, error) {
	text, err := labelText(s.Label)
	if err != nil {
		return nil, err
	}
	file := &File{Label: text, Extractor: s.Extractor}
	var formula *cnf
	switch {
	case (text == "") == (s.CNF == ""):
		return nil, errors.New("give the label either as an expression, in label, or as a DIMACS file, in cnf")
	case s.Extractor != "" && !slices.Contains(Extractors(), string(s.Extractor)):
		return nil, spell.Unknown("extractor", string(s.Extractor), Extractors())
	case s.CNF != "":
		if formula, err = s.readCNF(); err != nil {
			return nil, err
		}
		file.Label = "whether " + s.CNF + " holds"
	}
	concepts, values, err := s.concepts()
	if err != nil {
		return nil, err
	}
	seen, err := s.seen(concepts)
	if err != nil {
		return nil, err
	}
	label := func(bits []int) (string, error) { return strconv.FormatBool(formula.holds(bits)), nil }
	if formula == nil {
		if label, err = compileLabel(text, s.Concepts, values); err != nil {
			return nil, fmt.Errorf("label: %w", err)
		}
	}
	n, tooMany := countCombinations(concepts)
	var summed *sum
	if (tooMany != nil || n > min(most, smallSum)) && seen == nil && formula == nil {
		summed = asSum(text, concepts, s.Concepts, label)
	}
	if summed != nil && (tooMany != nil || n > most) {
		file.Task = &Task{Concepts: concepts}
	} else if file.Task, err = New(ctx, concepts, label, seen); errors.Is(err, errTooMany) {
		return nil, fmt.Errorf("%w; past that, seen must be left out, and the label must be a sum of whole numbers below 2^53, each from one concept", err)
	} else if err != nil {
		return nil, err
	}
	file.sum = summed
	if file.Extractor == "" {
		if file.Extractor = PerConcept; file.SharesValues() && formula == nil {
			file.Extractor = Shared
		}
	}
	return file, nil
}

// readCNF reads the formula, and names its variables x1, x2 and so on if the file does not.
func (s *source) readCNF() (*cnf, error) {
	if s.Values != nil || s.ValuesOf != nil {
		return nil, errors.New("the variables of a CNF are 0 or 1, so it takes no values")
	}
	formula, err := parseDIMACS(s.CNF, s.clauses)
	if err != nil {
		return nil, err
	}
	if s.Concepts == nil {
		for v := range formula.variables {
			s.Concepts = append(s.Concepts, fmt.Sprint("x", v+1))
		}
	}
	if len(s.Concepts) != formula.variables {
		return nil, fmt.Errorf("there are %d concepts, but %s has %d variables", len(s.Concepts), s.CNF, formula.variables)
	}
	s.Values = []any{int64(0), int64(1)}
	return formula, nil
}

// concepts returns the concepts, and the values of each as an expression takes them.
func (s source) concepts() (concepts []Concept, values [][]any, err error) {
	for _, name := range slices.Sorted(maps.Keys(s.ValuesOf)) {
		if !slices.Contains(s.Concepts, name) {
			return nil, nil, fmt.Errorf("values_of: %w", spell.Unknown("concept", name, s.Concepts))
		}
	}
	for _, name := range s.Concepts {
		own, ok := s.ValuesOf[name]
		if !ok {
			own = s.Values
		}
		if own == nil {
			return nil, nil, fmt.Errorf("concept %s has no values: list them in values, or in values_of", name)
		}
		concept, own := Concept{Name: name}, slices.Clone(own)
		for i, value := range own {
			switch value := value.(type) {
			case int64:
				own[i] = int(value)
			case string:
				own[i] = unquoted(value)
			case float64, bool:
			default:
				return nil, nil, fmt.Errorf("concept %s: the value %v is no number, string or boolean", name, value)
			}
			concept.Values = append(concept.Values, fmt.Sprint(value))
		}
		concepts, values = append(concepts, concept), append(values, own)
	}
	return concepts, values, checkConcepts(concepts)
}

func (s source) seen(concepts []Concept) ([][]int, error) {
	if s.Seen == nil {
		return nil, nil
	}
	seen := make([][]int, len(s.Seen))
	for i, values := range s.Seen {
		if len(values) != len(concepts) {
			return nil, fmt.Errorf("seen combination %d has %d values, for %d concepts", i+1, len(values), len(concepts))
		}
		for c, value := range values {
			v := slices.Index(concepts[c].Values, fmt.Sprint(value))
			if v < 0 {
				return nil, fmt.Errorf("seen combination %d, concept %s: %w", i+1, concepts[c].Name, spell.Unknown("value", fmt.Sprint(value), concepts[c].Values))
			}
			seen[i] = append(seen[i], v)
		}
	}
	return seen, nil
}
