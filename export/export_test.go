package export_test

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/export"
	"github.com/nrm/nrm/ltlf"
	"github.com/nrm/nrm/tasks"
)

func graph(formula string, props bool) *automaton.Graph {
	task, err := tasks.Parse(formula, ltlf.Default)
	if err != nil {
		log.Fatal(err)
	}
	symbols := task.Atoms()
	if !props {
		symbols = append(symbols, automaton.Empty)
	}
	g, err := task.Graph(symbols, props, "")
	if err != nil {
		log.Fatal(err)
	}
	return g
}

func ExampleHOA() {
	if err := export.HOA(os.Stdout, graph(`F "say \"hi\" \\"`, false)); err != nil {
		log.Fatal(err)
	}
	// Output:
	// HOA: v1
	// tool: "nrm"
	// States: 2
	// Start: 0
	// AP: 1 "say \"hi\" \\"
	// Alias: @s0 0
	// Alias: @s1 !0
	// acc-name: Buchi
	// Acceptance: 1 Inf(0)
	// properties: trans-labels explicit-labels state-acc deterministic
	// --BODY--
	// State: 0
	// [@s0] 1
	// [@s1] 0
	// State: 1 {0}
	// [@s0 | @s1] 1
	// --END--
}

func ExampleMermaid() {
	if err := export.Mermaid(os.Stdout, graph(`F "<b>"`, true)); err != nil {
		log.Fatal(err)
	}
	// Output:
	// flowchart LR
	//   start[ ] --> q0
	//   style start fill:none,stroke:none
	//   q0(("0"))
	//   q0 -->|"!#34;#60;b#62;#34;"| q0
	//   q0 -->|"#34;#60;b#62;#34;"| q1
	//   q1((("1"))):::accepting
	//   q1 -->|"true"| q1
	//   classDef accepting fill:#cdeccf,color:#000
	//   classDef dead fill:#c9c9c9,color:#000
}

// awkward is an atom, as a formula spells it, that holds what each format treats specially.
const awkward = `"a \"<b>\" &lt; \\N\\"`

func written(t *testing.T, write func(io.Writer, *automaton.Graph) error, g *automaton.Graph) io.Reader {
	var b bytes.Buffer
	if err := write(&b, g); err != nil {
		t.Fatal(err)
	}
	return &b
}

// checkLabel fails unless an SVG is well formed and shows the awkward atom as it is spelled.
func checkLabel(t *testing.T, svg io.Reader) {
	var texts []string
	for decoder := xml.NewDecoder(svg); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		if text, ok := token.(xml.CharData); ok {
			texts = append(texts, string(text))
		}
	}
	if !slices.Contains(texts, awkward) {
		t.Errorf("no label %s among %q", awkward, texts)
	}
}

func TestSVGKeepsAtomsAsText(t *testing.T) {
	checkLabel(t, written(t, export.SVG, graph("F "+awkward, true)))
}

func peer(t *testing.T, input io.Reader, name string, args ...string) string {
	if _, err := exec.LookPath(name); err != nil {
		t.Skip(name, "is not installed")
	}
	cmd := exec.Command(name, args...)
	cmd.Stdin = input
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", name, err, output)
	}
	return string(output)
}

func TestGraphvizReadsDOT(t *testing.T) {
	checkLabel(t, strings.NewReader(peer(t, written(t, export.DOT, graph("F "+awkward, true)), "dot", "-Tsvg")))
}

func TestSpotReadsHOA(t *testing.T) {
	for _, props := range []bool{false, true} {
		got := peer(t, written(t, export.HOA, graph("x U "+awkward, props)), "autfilt", "--trust-hoa=no", "--is-deterministic")
		if !strings.Contains(got, "States: 3") || !strings.Contains(got, awkward) {
			t.Errorf("Spot read it as\n%s", got)
		}
	}
}

func TestSVGRefusesALongChainWithASink(t *testing.T) {
	const states = 1000
	g := &automaton.Graph{Symbols: []string{"a", "b"}, States: make([]automaton.State, states+1)}
	for q := range states {
		g.States[q].Edges = []automaton.Edge{{To: q + 1, Symbols: []int{0}}, {To: states, Symbols: []int{1}}}
	}
	if err := export.SVG(io.Discard, g); !errors.Is(err, automaton.ErrLimit) {
		t.Errorf("got %v, want a limit", err)
	}
}

func TestSVGRefusesTooManyEdges(t *testing.T) {
	g := &automaton.Graph{Props: true, States: make([]automaton.State, export.MaxDrawnEdges+1)}
	for q := range g.States {
		g.States[q].Edges = []automaton.Edge{{Cubes: []automaton.Cube{{}}}}
	}
	if err := export.SVG(io.Discard, g); !errors.Is(err, automaton.ErrLimit) {
		t.Errorf("got %v", err)
	}
}
