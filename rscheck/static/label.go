package static

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/types"
	"github.com/expr-lang/expr/vm"
	"github.com/expr-lang/expr/vm/runtime"

	"github.com/nrm/nrm/internal/spell"
)

// labelText returns the expression that a file's label stands for: itself, or several in a list.
func labelText(label any) (string, error) {
	switch label := label.(type) {
	case nil:
		return "", nil
	case string:
		return label, nil
	case []any:
		parts := make([]string, len(label))
		for i, part := range label {
			var err error
			if parts[i], err = labelText(part); err != nil {
				return "", err
			}
		}
		return "[" + strings.Join(parts, ", ") + "]", nil
	}
	return "", fmt.Errorf(`the label %v is no expression: write one in quotes, as in "a + b"`, label)
}

// compileLabel returns the function that evaluates an expression on a combination.
func compileLabel(expression string, names []string, values [][]any) (func([]int) (string, error), error) {
	env := make(map[string]any, len(names))
	declared, reading := types.Map{}, &labelReading{values: map[string][]any{}}
	for c, name := range names {
		declared[name], reading.values[name] = types.Any, values[c]
	}
	program, err := expr.Compile(expression, expr.Env(declared),
		expr.DisableBuiltin("now"), // a label must not depend on the clock
		expr.Function(truthCall, truth), expr.Function(equalCall, equal), expr.Function(memberCall, member), expr.Patch(reading))
	if reading.err != nil {
		return nil, reading.err
	}
	if err != nil {
		return nil, err
	}
	var machine vm.VM
	last := slices.Repeat([]int{-1}, len(names))
	return func(combination []int) (string, error) {
		for c, v := range combination {
			if last[c] != v {
				env[names[c]], last[c] = values[c][v], v
			}
		}
		label, err := machine.Run(program, env)
		if err != nil {
			return "", err
		}
		return labelName(label), nil
	}, nil
}

// The names of the functions that labelReading calls, which no expression can spell.
const (
	truthCall  = "as truth"
	equalCall  = "are equal"
	memberCall = "is among"
)

// labelReading makes an expression mean what its writer would expect. To Expr,
// true is not 1, so that (a != b) != c on bits would hold everywhere.
type labelReading struct {
	values map[string][]any // of each concept
	err    error
}

// Visit rewrites one node, after its operands.
func (r *labelReading) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.UnaryNode:
		if n.Operator == "!" || n.Operator == "not" {
			n.Node = call(truthCall, n.Node)
		}
	case *ast.ConditionalNode:
		n.Cond = call(truthCall, n.Cond)
	case *ast.BinaryNode:
		switch n.Operator {
		case "and", "&&", "or", "||":
			n.Left, n.Right = call(truthCall, n.Left), call(truthCall, n.Right)
		case "==", "!=":
			r.checkValue(n.Left, n.Right)
			r.checkValue(n.Right, n.Left)
			test := call(equalCall, n.Left, n.Right)
			if n.Operator == "!=" {
				test = &ast.UnaryNode{Operator: "!", Node: test}
			}
			ast.Patch(node, test)
		case "in":
			if list, ok := n.Right.(*ast.ArrayNode); ok {
				for _, item := range list.Nodes {
					r.checkValue(n.Left, item)
				}
			}
			ast.Patch(node, call(memberCall, n.Left, n.Right))
		case "^":
			if !isNumber(n.Left) && !isNumber(n.Right) {
				r.err = errors.New("^ is XOR in some languages and a power in others: write a != b or a ** b")
			}
		}
	}
}

// checkValue refuses to compare a concept with a string that it can never be.
func (r *labelReading) checkValue(concept, value ast.Node) {
	name, named := concept.(*ast.IdentifierNode)
	text, quoted := value.(*ast.StringNode)
	if !named || !quoted || r.values[name.Value] == nil || slices.ContainsFunc(r.values[name.Value], func(value any) bool { return same(value, text.Value) }) {
		return
	}
	var known []string
	for _, value := range r.values[name.Value] {
		known = append(known, fmt.Sprint(value))
	}
	if slices.Contains(known, text.Value) {
		r.err = fmt.Errorf("the value %s of %s is no string: leave out the quotes", text.Value, name.Value)
	} else {
		r.err = spell.Unknown("value of "+name.Value, text.Value, known)
	}
}

func isNumber(node ast.Node) bool {
	switch node.(type) {
	case *ast.IntegerNode, *ast.FloatNode:
		return true
	}
	return false
}

func call(name string, args ...ast.Node) ast.Node {
	n := &ast.CallNode{Callee: &ast.IdentifierNode{Value: name}, Arguments: args}
	n.SetLocation(args[0].Location())
	return n
}

func truth(args ...any) (any, error) {
	value := plain(args[0])
	if holds := runtime.Equal(value, 1); holds || runtime.Equal(value, 0) {
		return holds, nil
	}
	return nil, fmt.Errorf("%v is neither true nor false, 1 nor 0", args[0])
}

func equal(args ...any) (any, error) { return same(args[0], args[1]), nil }

// same compares two values, of which either may be a number in quotes.
func same(a, b any) bool {
	number := func(value any) any {
		if text, ok := value.(string); ok {
			return plain(unquoted(text))
		}
		return plain(value)
	}
	return runtime.Equal(number(a), number(b))
}

// decimal matches a number as people write it. With a leading 0, as in 01, digits are a code and no number.
var decimal = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*[-+]?(0|[1-9]\d*|(0|[1-9]\d*)?\.\d+)\s*$`) })

// unquoted returns the number that a text spells, or else the text. Otherwise "1" + "2" would be "12", and "10" less than "9".
func unquoted(text string) any {
	if text == "" || text[0] > '9' || !decimal().MatchString(text) {
		return text
	}
	if n, err := strconv.Atoi(strings.TrimSpace(text)); err == nil {
		return n
	}
	x, _ := strconv.ParseFloat(strings.TrimSpace(text), 64)
	return x
}

// member is Expr's "in", by the rules of equal.
func member(args ...any) (any, error) {
	value := plain(args[0])
	if list, ok := args[1].([]any); ok {
		return slices.ContainsFunc(list, func(item any) bool { return same(value, item) }), nil
	}
	return runtime.In(value, args[1]), nil
}

// plain turns a boolean into 0 or 1, and takes the rounding error off a fraction, so that 0.1 + 0.2 is 0.3.
func plain(value any) any {
	switch value := value.(type) {
	case bool:
		if value {
			return 1
		}
		return 0
	case float64:
		if value != math.Trunc(value) {
			// Adding 0 turns −0 into 0.
			return math.Round(value*perUnit)/perUnit + 0
		}
		return value + 0
	}
	return value
}

// perUnit is how finely fractions are told apart: far above rounding error, and far below any step between values in use.
const perUnit = 1e12

// labelName spells a result so that equal labels, such as 2 and 2.0, are spelled alike and unequal ones are not.
func labelName(label any) string {
	switch label := plain(label).(type) {
	case int:
		return strconv.Itoa(label)
	case float64:
		return strconv.FormatFloat(label, 'f', -1, 64)
	case []any:
		parts := make([]string, len(label))
		for i, part := range label {
			parts[i] = labelName(part)
		}
		return "[" + strings.Join(parts, ",") + "]"
	}
	return fmt.Sprintf("%#v", label)
}
