package tasks

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"gonum.org/v1/gonum/graph/formats/dot"
	"gonum.org/v1/gonum/graph/formats/dot/ast"

	"github.com/nrm/nrm/ltlf"
)

// This file reads a DFA drawn in DOT: accepting states are double circles, and an edge with no label points to the start.
// LTLf2DFA labels edges with formulas, and MONA with a row of bits for each variable.

var (
	dotOpening = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?s:\s|/\*.*?\*/|(//|#)[^\n]*)*(strict\s+)?digraph\b[^{&|\n]*\s*\{`)
	})
	// variablesComment names MONA's rows, which its DOT does not. The words are those of its other output.
	variablesComment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^\s*(?://|#).*\bvariables:(.*)$`) })
)

func looksLikeDOT(text string) bool {
	return strings.Contains(text, "digraph") && dotOpening().MatchString(text)
}

type dotEdge struct {
	from, to string
	label    string
}

// drawing is what a graph's statements come to.
type drawing struct {
	doubled map[string]bool
	// doubles says that the graph has a double circle, if only as a default for no state.
	doubles bool
	edges   []dotEdge
	starts  []string
}

func parseDOT(name, text string) (*Task, error) {
	// DOT takes a no-break space, as pasted from a page, for part of a name.
	text = strings.ReplaceAll(text, "\u00a0", " ")
	// The comment may come first and begin with #, where the parser would not take it.
	file, err := dot.ParseString(variablesComment().ReplaceAllLiteralString(text, ""))
	if err != nil {
		place, reason, _ := strings.Cut(err.Error(), " error:")
		if strings.HasSuffix(reason, "got: end-of-file") {
			return nil, fmt.Errorf("%s:%s the file ends before the graph does: was it cut short?", name, place)
		}
		// The parser's name for the keyword graph is graphx.
		return nil, fmt.Errorf("%s:%.300s this is not DOT:%.300s", name, place, strings.Replace(reason, " graphx", " graph", 1))
	}
	t := &Task{Name: name, Source: text}
	if err := t.readDrawing(file.Graphs); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return t, nil
}

func (t *Task) readDrawing(graphs []*ast.Graph) error {
	d := drawing{doubled: map[string]bool{}}
	switch err := d.read(graphs[0].Stmts, false); {
	case len(graphs) > 1:
		return fmt.Errorf("it holds %d graphs: put each in a file of its own", len(graphs))
	case graphs[0].ID == "task" && slices.ContainsFunc(d.edges, func(e dotEdge) bool { return strings.Contains(e.label, " / ") }):
		return errors.New("this is nrm's own drawing, whose rewards are rounded: write the task as hoa or toml to read it back")
	case err != nil:
		return err
	case !d.doubles:
		return errors.New("no state has the shape doublecircle, by which MONA and LTLf2DFA mark those that accept; have Spot write HOA")
	case len(d.starts) != 1:
		return fmt.Errorf("one edge with no label must point to the start, as in init -> 1, and there are %d", len(d.starts))
	}
	guardOf := parseDOTGuard
	if graphs[0].ID == "MONA_DFA" && len(d.edges) > 0 && !slices.ContainsFunc(d.edges, func(e dotEdge) bool { return !isBits(e.label) }) {
		variables, err := t.monaVariables(d.edges[0].label)
		if err = cmp.Or(err, d.skipFirstStep()); err != nil {
			return err
		}
		guardOf = func(label string) (*ltlf.Formula, error) { return parseBits(label, variables) }
	}
	b := newNFABuilder()
	b.Starts = []int{b.state(d.starts[0])}
	for _, e := range d.edges {
		guard, known := b.guardOf[e.label]
		if !known {
			f, err := guardOf(e.label)
			if err != nil {
				return fmt.Errorf("the label of %.40s -> %.40s: %w", e.from, e.to, err)
			}
			guard, _ = b.guard(e.label, f)
		}
		from, to := b.state(e.from), b.state(e.to)
		b.States[from] = append(b.States[from], ltlf.Move{Guard: guard, To: to, Accepts: d.doubled[e.to]})
	}
	t.Formula = b.formula(t.Name, func(_ int, m ltlf.Move) bool { return m.Accepts })
	return nil
}

// read follows DOT's rule that a node has the default shape of the place where it is first named.
func (d *drawing) read(statements []ast.Stmt, doubled bool) error {
	for _, statement := range statements {
		var err error
		switch s := statement.(type) {
		case *ast.AttrStmt:
			if s.Kind == ast.NodeKind {
				doubled = d.isDoubled(s.Attrs, doubled)
			}
		case *ast.NodeStmt:
			node := d.node(s.Node, doubled)
			d.doubled[node] = d.isDoubled(s.Attrs, d.doubled[node])
		case *ast.Subgraph:
			err = d.read(s.Stmts, doubled)
		case *ast.EdgeStmt:
			err = d.edge(s, doubled)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *drawing) isDoubled(attributes []*ast.Attr, otherwise bool) bool {
	shape, ok := attribute(attributes, "shape")
	if !ok {
		return otherwise
	}
	d.doubles = d.doubles || shape == "doublecircle"
	return shape == "doublecircle"
}

func (d *drawing) node(n *ast.Node, doubled bool) string {
	name := unquoteDOT(n.ID)
	if _, named := d.doubled[name]; !named {
		d.doubled[name] = doubled
	}
	return name
}

func (d *drawing) edge(s *ast.EdgeStmt, doubled bool) error {
	from, fromNode := s.From.(*ast.Node)
	to, toNode := s.To.Vertex.(*ast.Node)
	if !fromNode || !toNode || s.To.To != nil {
		return fmt.Errorf("an edge must join just two states, unlike %.80q", s)
	}
	e := dotEdge{from: d.node(from, doubled), to: d.node(to, doubled)}
	var labelled bool
	if e.label, labelled = attribute(s.Attrs, "label"); labelled {
		d.edges = append(d.edges, e)
	} else {
		d.starts = append(d.starts, e.to)
	}
	return nil
}

func attribute(attributes []*ast.Attr, key string) (value string, ok bool) {
	for _, a := range attributes {
		if unquoteDOT(a.Key) == key {
			value, ok = unquoteDOT(a.Val), true
		}
	}
	return value, ok
}

func unquoteDOT(id string) string {
	if !strings.HasPrefix(id, `"`) {
		return id
	}
	return strings.ReplaceAll(strings.ReplaceAll(id[1:len(id)-1], "\\\n", ""), `\"`, `"`)
}

func parseDOTGuard(label string) (*ltlf.Formula, error) {
	// Graphviz reads &amp; as an ampersand.
	return parseGuard(strings.ReplaceAll(label, "&amp;", "&"))
}

func isBits(label string) bool {
	return strings.Trim(strings.ReplaceAll(label, `\n`, ""), "01X, ") == ""
}

// bitRows returns a row for each variable, with a column for each cube.
func bitRows(label string) (rows [][]string) {
	if label == "" {
		return nil
	}
	for row := range strings.SplitSeq(label, `\n`) {
		rows = append(rows, strings.Fields(strings.ReplaceAll(row, ",", " ")))
	}
	return rows
}

// monaVariables returns the atom of each row of a label.
func (t *Task) monaVariables(label string) (variables []*ltlf.Formula, err error) {
	var names []string
	count := len(bitRows(label))
	if comment := variablesComment().FindStringSubmatch(t.Source); comment != nil {
		if names, err = SplitSteps(comment[1]); err != nil || len(distinct(slices.Clone(names))) != count || len(names) != count {
			return nil, fmt.Errorf("the labels have %d rows, so the comment must name as many distinct variables, not %.80q", count, strings.TrimSpace(comment[1]))
		}
	} else if count > 0 {
		for i := range count {
			names = append(names, fmt.Sprint("v", i+1))
		}
		t.Assumed = []string{"MONA's DOT does not name its variables, so they are v1, v2 and so on, as declared. To name them, add a line such as: // variables: key door"}
	}
	for _, name := range names {
		variables = append(variables, &ltlf.Formula{Op: ltlf.Atom, Name: name})
	}
	return variables, nil
}

// skipFirstStep drops the step that MONA takes before the trace, in which it reads Boolean variables.
func (d *drawing) skipFirstStep() error {
	var targets []string
	for _, e := range d.edges {
		if e.from == d.starts[0] {
			targets = append(targets, e.to)
		}
	}
	if targets = slices.Compact(targets); len(targets) != 1 {
		return errors.New("MONA's first step, which comes before the trace, must lead to one state: is there a free Boolean variable (var0)?")
	}
	d.starts = targets
	return nil
}

func parseBits(label string, variables []*ltlf.Formula) (*ltlf.Formula, error) {
	rows := bitRows(label)
	if len(rows) != len(variables) {
		return nil, fmt.Errorf("it has %d rows, and the first label has %d", len(rows), len(variables))
	} else if rows == nil {
		return join(ltlf.And, nil), nil
	}
	for _, row := range rows {
		if len(row) != len(rows[0]) || len(row) == 0 || len(strings.Join(row, "")) != len(row) {
			return nil, errors.New("each row needs the same number of bits, set apart by spaces or commas")
		}
	}
	var cubes []*ltlf.Formula
	for column := range rows[0] {
		var literals []*ltlf.Formula
		for i, row := range rows {
			if row[column] != "X" {
				literals = append(literals, literal(variables[i], row[column] == "1"))
			}
		}
		cubes = append(cubes, join(ltlf.And, literals))
	}
	return join(ltlf.Or, cubes), nil
}
