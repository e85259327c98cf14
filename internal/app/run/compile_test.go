package run

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/nrm/nrm/agents"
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

func TestStoredSourcesCompileOverMoreSymbols(t *testing.T) {
	for _, name := range []string{"task.hoa", "absorbing-goal.txt"} {
		task := must(tasks.Parse("../../../tasks/testdata/"+name, ltlf.Default)).WithEnd(automaton.EndRepeat)
		symbols := []string{"key", "door", "gem", "lava", "empty"}
		m := Manifest{Tasks: []Task{{Name: "gone", Text: task.String(), Source: task.Source}}, Machines: []*automaton.Machine{must(task.Machine(symbols, ""))}}
		symbols = append(symbols, "door+key", "gem+lava")
		if got, want := must(m.compile(symbols))[0], must(task.Machine(symbols, "")); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestRunsFromBeforeThePastOperatorsOpen(t *testing.T) {
	symbols := []string{"Open", "S", "empty"}
	machine := must(must(tasks.Parse(`F("Open" & F "S")`, ltlf.Default)).Machine(symbols, ""))
	old := Manifest{Format: 1, Tasks: []Task{{Text: "F(Open & F S)"}}, Machines: []*automaton.Machine{machine}, Settings: agents.DefaultSettings("nrm", "ppo")}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, ManifestFile), must(json.Marshal(old)), 0o600); err != nil {
		t.Fatal(err)
	}
	if got := must(must(Open(dir)).compile(symbols))[0]; !reflect.DeepEqual(got, machine) {
		t.Errorf("got %v, want %v", got, machine)
	}
}
