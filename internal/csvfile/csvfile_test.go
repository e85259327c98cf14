package csvfile

import (
	"fmt"
	"strings"
	"testing"
)

func numbers(text string) (string, error) {
	t, err := Parse("f", text, "steps")
	if err != nil {
		return "", err
	}
	var all []float64
	for _, row := range t.Rows {
		for i := range t.Header {
			value, err := t.Number(row, i)
			if err != nil {
				return "", err
			}
			all = append(all, value)
		}
	}
	return fmt.Sprint(all), nil
}

var cases = map[string]string{
	"steps,a\n1000,0.5\n2000\n":                  "[1000 0.5 2000 NaN]",
	"sep=;\nSteps;a;\n\n1.000;0,5;\n;;\n2;1,250": "[1000 0.5 2 1.25]",
	"My steps\nsteps\ta\n\t1,5E-03\n":            "[NaN 0.0015]",
	"steps,a\n\"1,000\", 98.9%\n":                "[1000 0.989]",
	"steps,a\n7,\"0,25\"\n":                      "[7 0.25]",
	"steps;a\n1,000;1\n":                         `f:2: steps is "1,000", which may be a fraction or thousands`,
	"steps;a\n0,5;0.5\n":                         `f:2: a is "0.5", which is not a number with a decimal comma`,
	"steps,a\n1,0,5\n":                           "f:2: the row has 3 cells, and the header 2",
	"x\nsteps,a\n1,2\n3,#DIV/0!\n":               `f:4: a is "#DIV/0!", which is not a number`,
	"steps,a\n7,1.250\n":                         "[7 1.25]",
	"steps;a\n4\u00a0000;\u22120,5\n":            "[4000 -0.5]",
	"steps,a,A\n":                                "f:1: two columns are named A",
	"a,b\n1,2\n":                                 "f has no header with the column steps",
}

func TestNumbers(t *testing.T) {
	for text, want := range cases {
		got, err := numbers(text)
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for text := range cases {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := numbers(text); err != nil && !strings.HasPrefix(err.Error(), "f") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
