package tasks

import (
	"strings"

	"github.com/nrm/nrm/ltlf"
)

// builtin is a row of the table of built-in tasks.
type builtin struct {
	name, world string
	symbols     string // separated by spaces
	text        string // a formula, or a machine in TOML
	about       string
}

const (
	paperSymbols   = "pickaxe lava door gem empty"
	officeSymbols  = "a b c d mail coffee office plant empty"
	lettersSymbols = "a b c d e f g h i j k l empty"
	craftSymbols   = "wood grass iron workbench toolshed factory water empty"
	digitsSymbols  = "zero one two three four five six seven eight nine empty"
	shapesSymbols  = "circle square cross empty"
)

// shapesMachine pays for each shape as it is collected, and counts the good ones.
const shapesMachine = `start = 0
accepting = [4]
transition = [
  {from = 0, to = 1, when = "circle", reward = 30},
  {from = 0, to = 1, when = "square", reward = 20},
  {from = 0, to = 0, when = "cross", reward = -25},
  {from = 1, to = 2, when = "circle", reward = 30},
  {from = 1, to = 2, when = "square", reward = 20},
  {from = 1, to = 1, when = "cross", reward = -25},
  {from = 2, to = 3, when = "circle", reward = 30},
  {from = 2, to = 3, when = "square", reward = 20},
  {from = 2, to = 2, when = "cross", reward = -25},
  {from = 3, to = 4, when = "circle", reward = 30},
  {from = 3, to = 4, when = "square", reward = 20},
  {from = 3, to = 3, when = "cross", reward = -25},
]
`

var builtins = [...]builtin{
	{"paper1", "", paperSymbols, "F pickaxe & F lava", "pickaxe and lava, in any order"},
	{"paper2", "", paperSymbols, "F pickaxe & F lava & F door", "pickaxe, lava and door, in any order"},
	{"paper3", "", paperSymbols, "F(pickaxe & F lava)", "pickaxe, then lava"},
	{"paper4", "", paperSymbols, "F(pickaxe & F lava) & F door", "pickaxe, then lava; the door at any time"},
	{"paper5", "", paperSymbols, "F pickaxe & F lava & G !door", "paper1, avoiding the door"},
	{"paper6", "", paperSymbols, "F pickaxe & F lava & G !door & G !gem", "paper1, avoiding door and gem"},
	{"paper7", "", paperSymbols, "F(pickaxe & F lava) & G !door", "paper3, avoiding the door"},
	{"paper8", "", paperSymbols, "F(pickaxe & F lava) & G !door & G !gem", "paper3, avoiding door and gem"},
	{"figure13", "", paperSymbols, "(!door U pickaxe) & (!door U gem) & F door & G !lava", "pickaxe and gem before the door, avoiding lava"},
	{"office1", "office", officeSymbols, "F(coffee & F office) & G !plant", "coffee to the office, avoiding plants"},
	{"office2", "office", officeSymbols, "F(mail & F office) & G !plant", "mail to the office, avoiding plants"},
	{"office3", "office", officeSymbols, "F(coffee & F office) & F(mail & F office) & G !plant", "coffee and mail to the office, avoiding plants"},
	{"office4", "office", officeSymbols, "F(a & F(b & F(c & F d))) & G !plant", "a, b, c, d in order, avoiding plants"},
	{"letters", "letters", lettersSymbols, "F(a & F(b & F c)) & F(d & F(e & F f)) & G !g", "a, b, c and d, e, f, interleaved, avoiding g"},
	{"craft1", "craft", craftSymbols, "F(wood & F toolshed) & G !water", "a plank: wood to the toolshed, avoiding water"},
	{"craft2", "craft", craftSymbols, "F(wood & F factory) & F(iron & F factory) & G !water", "a bridge: wood and iron to the factory, avoiding water"},
	{"craft3", "craft", craftSymbols, "F(grass & X F(grass & F workbench)) & G !water", "a rope: two lots of grass to the workbench, avoiding water"},
	{"craft4", "craft", craftSymbols, "F(wood & F(toolshed & F workbench)) & F(grass & F workbench) & G !water", "a bed: a plank and grass to the workbench, avoiding water"},
	{"shapes", "shapes", shapesSymbols, shapesMachine, "four circles (30 each) or squares (20); a cross costs 25"},
	{"digits", "digits", digitsSymbols, "F(three & F(five & F eight)) & G !nine", "three, five and eight in order, avoiding nine"},
}

// Names returns the names of the built-in tasks.
func Names() []string {
	names := make([]string, len(builtins))
	for i, b := range &builtins {
		names[i] = b.name
	}
	return names
}

// findBuiltin returns nil if no built-in task has the name.
func findBuiltin(name string) *builtin {
	for i := range builtins {
		if builtins[i].name == name {
			return &builtins[i]
		}
	}
	return nil
}

func (b *builtin) task() (*Task, error) {
	t, err := ParseText(b.name, b.text, ltlf.Default)
	if err != nil {
		return nil, err
	}
	t.World, t.Symbols, t.About = b.world, strings.Fields(b.symbols), b.about
	return t, nil
}
