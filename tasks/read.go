package tasks

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/nrm/nrm/internal/spell"
	"github.com/nrm/nrm/internal/textfile"
	"github.com/nrm/nrm/ltlf"
)

// Parse reads a task as a user types it: a built-in name, a file's path, or a formula.
// A path is told from a formula by its extension or its slash.
func Parse(arg string, dialect ltlf.Dialect) (*Task, error) { return only(ParseAll(arg, dialect)) }

// only returns the one task of a file.
func only(all []*Task, err error) (*Task, error) {
	if err != nil {
		return nil, err
	}
	if len(all) > 1 {
		return nil, fmt.Errorf("expected one task, and the file holds %d: choose one by its line, as FILE:LINE", len(all))
	}
	return all[0], nil
}

// ParseAll is Parse for an argument that may name a file of several tasks.
func ParseAll(arg string, dialect ltlf.Dialect) ([]*Task, error) {
	if b := findBuiltin(arg); b != nil {
		t, err := b.task()
		return []*Task{t}, err
	}
	if path, _ := cutLine(arg); isPath(path) {
		return ReadAll(arg, dialect)
	}
	f, err := ltlf.Parse(arg, dialect)
	if slip := checkSlip(arg); slip != nil {
		return nil, slip
	}
	if err != nil {
		return nil, err
	}
	return []*Task{{Name: arg, Formula: f}}, nil
}

// ErrBareAtom is wrapped by the refusal of ParseListed.
var ErrBareAtom = errors.New("a bare atom")

// ParseListed is ParseAll for a task in a file of settings, where nobody sees how it was read. It refuses
// a bare atom, which is what a mistyped name or path comes to.
func ParseListed(arg string, dialect ltlf.Dialect) ([]*Task, error) {
	all, err := ParseAll(arg, dialect)
	if err != nil {
		return nil, err
	}
	return all, all[0].refuseBareAtom(arg)
}

func (t *Task) refuseBareAtom(arg string) error {
	if t.Formula == nil || t.Formula.Op != ltlf.Atom {
		return nil
	}
	hint := ""
	if nearest, ok := spell.Nearest(t.Formula.Name, Names()); ok {
		hint = fmt.Sprintf(" (did you mean %q?)", nearest)
	}
	return fmt.Errorf("the task %q is %w, and no built-in task or file%s; to ask for that atom at the first step, write %s & true", arg, ErrBareAtom, hint, t.Formula)
}

func isPath(arg string) bool {
	if slices.Contains([]string{".toml", ".txt", ".rm", ".ltlf", ".ltl", ".hoa", ".dot", ".gv", ".decl"}, strings.ToLower(filepath.Ext(arg))) {
		return true
	}
	if !strings.ContainsAny(arg, `./\`) {
		return false
	}
	_, err := os.Stat(arg)
	return err == nil
}

// checkSlip refuses a lone word that looks like a built-in name, and would otherwise be read as an atom.
func checkSlip(arg string) error {
	// Shorter words are near too many names to be taken for one, and longer ones near none.
	const shortest, longest = 5, 32
	if len(arg) < shortest || len(arg) > longest || strings.ContainsAny(arg, " ()!&|\"") {
		return nil
	}
	if nearest, ok := spell.Nearest(arg, Names()); ok && strings.EqualFold(arg[:1], nearest[:1]) {
		return fmt.Errorf("unknown task %q: did you mean %q? (`nrm tasks` lists them; for the atom, write '(%s)')", arg, nearest, arg)
	}
	return nil
}

// cutLine parts FILE:LINE. The line is 0 if there is none, or if the whole is a file's name.
func cutLine(arg string) (path string, line int) {
	i := strings.LastIndexByte(arg, ':')
	line, err := strconv.Atoi(arg[i+1:])
	if i < 0 || err != nil || line < 1 {
		return arg, 0
	}
	if _, err := os.Stat(arg); err == nil {
		return arg, 0
	}
	return arg[:i], line
}

// Locate finds the file that an argument names, perhaps as FILE:LINE, from another folder. It returns
// the argument as it reads from here, and the file's path; or the argument itself and "" if there is no such file.
func Locate(arg, dir string) (located, file string) {
	if located = arg; !filepath.IsAbs(arg) {
		located = filepath.Join(dir, arg)
	}
	file, _ = cutLine(located)
	if _, err := os.Stat(file); err != nil || !strings.ContainsAny(arg, `./\`) {
		return arg, ""
	}
	return located, file
}

// ReadFile reads a task from a file, which holds what ParseText takes.
func ReadFile(path string, dialect ltlf.Dialect) (*Task, error) { return only(ReadAll(path, dialect)) }

// ReadAll is ReadFile for a file that may hold several tasks: a formula or a built-in name on each line,
// or several automata in HOA. Each of several is named FILE:LINE, and that as the path reads it alone.
func ReadAll(path string, dialect ltlf.Dialect) ([]*Task, error) {
	path, line := cutLine(path)
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	return parseAllText(path, text, dialect, line)
}

// ParseText reads what a task's file may hold: a formula, a built-in name, a machine in TOML or in the text
// format of reward_machines, an automaton in HOA or DOT, or a Declare model. Errors start with the name.
func ParseText(name, text string, dialect ltlf.Dialect) (*Task, error) {
	return only(parseAllText(name, text, dialect, 0))
}

// placed is a task, and the line on which it starts.
type placed struct {
	*Task
	line int
}

// parseAllText returns the task that starts on a line or, if that is 0, all of them.
func parseAllText(name, text string, dialect ltlf.Dialect, line int) (all []*Task, err error) {
	found, err := parseAnyFormat(name, text, dialect)
	if err != nil {
		return nil, err
	}
	for _, t := range found {
		if len(found) > 1 && t.Name == name {
			t.Name = fmt.Sprintf("%s:%d", name, t.line)
			if t.Formula != nil && t.Formula.Op == ltlf.Automaton {
				t.Formula.Name = t.Name
			}
		}
		if line == 0 || line == t.line {
			all = append(all, t.Task)
		}
	}
	if all == nil {
		return nil, fmt.Errorf("no task of %s starts on line %d", name, line)
	}
	return all, nil
}

// parseAnyFormat knows a format by its content, and else by the name's extension.
func parseAnyFormat(name, text string, dialect ltlf.Dialect) ([]placed, error) {
	var parse func(name, text string) (*Task, error)
	switch extension := strings.ToLower(filepath.Ext(name)); {
	case looksLikeIcarte(text):
		parse = parseIcarte
	case looksLikeTOML(text) || extension == ".toml":
		parse = parseTOML
	case looksLikeHOA(text) || extension == ".hoa":
		return parseHOA(name, text)
	case looksLikeDOT(text) || extension == ".dot" || extension == ".gv":
		parse = parseDOT
	case looksLikeDeclare(text) || extension == ".decl":
		parse = parseDeclare
	default:
		return parseFormulas(name, text, dialect)
	}
	t, err := parse(name, text)
	return []placed{{t, 1}}, err
}

func parseFormulas(name, text string, dialect ltlf.Dialect) (all []placed, err error) {
	lines, err := ltlf.ParseLines(text, dialect)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	written := strings.Split(text, "\n")
	for _, line := range lines {
		t := &Task{Name: name, Formula: line.Formula}
		if b := findBuiltin(withoutComment(written[line.Number-1])); b != nil && line.Op == ltlf.Atom {
			t, err = b.task()
		} else if len(lines) > 1 {
			// A title, or a trace with a step on each line, would otherwise pass for tasks.
			err = t.refuseBareAtom(line.Name)
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, line.Number, err)
		}
		all = append(all, placed{t, line.Number})
	}
	return all, nil
}
