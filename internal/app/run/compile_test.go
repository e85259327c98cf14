package run

import (
	"testing"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/ltlf"
	"github.com/nrm/nrm/tasks"
)

func TestStoredTasksCompileOverMoreSymbols(t *testing.T) {
	symbols := []string{"coffee", "office", "plant", "mail", "empty"}
	for _, name := range []string{"F(coffee & F office) & G !plant", "../../../examples/machines/coffee.toml"} {
		task := must(tasks.Parse(name, ltlf.Default))
		m := Manifest{Tasks: []Task{{Text: task.String(), Atoms: task.Atoms()}}, Machines: []*automaton.Machine{must(task.Machine(symbols, ""))}}
		classes, _ := automaton.Alike(must(m.compile(append(symbols, "coffee+mail")))...)
		if classes[5] != classes[0] || classes[5] == classes[3] {
			t.Errorf("%s: the symbols fall into the classes %v", name, classes)
		}
		if _, err := m.compile(append(symbols, "coffee+plant")); (err != nil) != m.Machines[0].HandWritten() {
			t.Errorf("%s: %v", name, err)
		}
	}
}
