package tasks

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nrm/nrm/internal/spell"
	"github.com/nrm/nrm/internal/textfile"
	"github.com/nrm/nrm/ltlf"
)

// Parse reads a task as a user types it: a built-in name, a file's path, or a formula.
// A path is told from a formula by its extension or its slash.
func Parse(arg string, dialect ltlf.Dialect) (*Task, error) {
	if b := findBuiltin(arg); b != nil {
		return b.task()
	}
	if isPath(arg) {
		return ReadFile(arg, dialect)
	}
	f, err := ltlf.Parse(arg, dialect)
	if slip := checkSlip(arg); slip != nil {
		return nil, slip
	}
	if err != nil {
		return nil, err
	}
	return &Task{Name: arg, Formula: f}, nil
}

// ErrBareAtom is wrapped by the refusal of ParseListed.
var ErrBareAtom = errors.New("a bare atom")

// ParseListed is Parse for a task in a file of settings, where nobody sees how it was read. It refuses
// a bare atom, which is what a mistyped name or path comes to.
func ParseListed(arg string, dialect ltlf.Dialect) (*Task, error) {
	t, err := Parse(arg, dialect)
	if err != nil || t.Formula == nil || t.Formula.Op != ltlf.Atom {
		return t, err
	}
	hint := ""
	if nearest, ok := spell.Nearest(t.Formula.Name, Names()); ok {
		hint = fmt.Sprintf(" (did you mean %q?)", nearest)
	}
	return nil, fmt.Errorf("the task %q is %w, and no built-in task or file%s; to ask for that atom at the first step, write %s & true", arg, ErrBareAtom, hint, t.Formula)
}

func isPath(arg string) bool {
	if slices.Contains([]string{".toml", ".txt", ".rm", ".ltlf", ".ltl"}, strings.ToLower(filepath.Ext(arg))) {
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

// ReadFile reads a task from a file that holds a formula, a machine or a built-in name.
func ReadFile(path string, dialect ltlf.Dialect) (*Task, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	if lines := firstLines(text, 2); len(lines) == 1 && findBuiltin(lines[0]) != nil {
		return Parse(lines[0], dialect)
	}
	return ParseText(path, text, dialect)
}

// ParseText reads what a task's file may hold: a formula, a machine in TOML, or
// a machine in the text format of reward_machines. Errors start with the name.
func ParseText(name, text string, dialect ltlf.Dialect) (*Task, error) {
	switch {
	case looksLikeIcarte(text):
		return parseIcarte(name, text)
	case looksLikeTOML(text) || strings.EqualFold(filepath.Ext(name), ".toml"):
		return parseTOML(name, text)
	}
	f, err := ltlf.Parse(text, dialect)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return &Task{Name: name, Formula: f}, nil
}
