package cli

import (
	"cmp"
	"fmt"
	"maps"
	"math/big"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/internal/app/audit"
	"github.com/nrm/nrm/internal/app/run"
)

// This file writes the Python package's types from the commands' flags and results, so that the two cannot drift apart.

// pythonOptions lists the classes of keywords, each with the flags that its function takes in another way.
var pythonOptions = []struct {
	class, command string
	without        []string
}{
	{"CompileOptions", "compile", nil},
	{"AuditOptions", "audit", nil},
	{"TrainOptions", "train", nil},
	{"EvalOptions", "eval", nil},
	{"DiagnoseOptions", "diagnose", []string{"out"}},
	{"RepairOptions", "repair", nil},
	{"ExportOptions", "export", []string{"out"}},
	{"LoadOptions", "serve-agent", nil},
	{"TaskOptions", "serve-task", []string{"file", "told", "grounder", "horizon"}},
}

// pythonResults lists the classes of fields, each with what its command usually prints, and then what it may print instead.
var pythonResults = []struct {
	class, command string
	outputs        []any
}{
	{"AutomatonFields", "compile", []any{compileResult{}}},
	{"AuditFields", "audit", []any{audit.Report{}, audit.StaticReport{}, audit.Suite{}}},
	{"EvaluationFields", "eval", []any{agents.Evaluation{}}},
	{"RunFields", "train", []any{trainOutput{}}},
	{"RepairFields", "repair", []any{repairOutput{}, groundedRepairOutput{}}},
	{"DiagnosisFields", "diagnose", []any{diagnoseOutput{}, scoreOutput{}, compareOutput{}, run.MachineDiagnosis{}}},
	{"ExportFields", "export", []any{exportOutput{}}},
}

var (
	pythonKeywords = []string{"as", "from", "lambda", "class", "in", "is", "global", "return", "with"}
	// auditCount matches the fields that JSON holds as strings, since they may be too large for its numbers.
	auditCount = regexp.MustCompile(`^(maps(_at_least|_at_most|_with_tasks)?|shortcuts|breaking(_at_least|_at_most)?)$`)
)

const pythonTypesHeader = `"""The keywords and the fields of each command. ` + "`make reference`" + ` writes this file from the commands themselves."""

# ruff: noqa: UP013

from __future__ import annotations

import builtins
import os
from collections.abc import Collection, Mapping

from typing_extensions import NotRequired, TypedDict  # Gymnasium requires it.

Text = str | os.PathLike[str]
# A symbol is a name, a set of atoms, or None for "empty".
Value = Text | Collection[str] | None
`

// optionType returns the Python type of a flag's keyword. A whole number may be written as 1e5.
func optionType(flag *pflag.Flag) string {
	placeholder, _ := pflag.UnquoteUsage(flag)
	switch kind := flag.Value.Type(); {
	case kind == "bool":
		return "bool"
	case strings.Contains(kind, "int") || strings.HasPrefix(kind, "float"):
		return "float"
	case strings.Contains(placeholder, "="):
		return "str | Collection[str] | Mapping[str, Value]"
	case strings.HasSuffix(kind, "Slice") || strings.HasSuffix(kind, "Array"):
		return "Text | Collection[Value]"
	}
	return "Text"
}

func writeOptions(file *strings.Builder) {
	for _, options := range pythonOptions {
		cmd, _, _ := newRoot().Find([]string{options.command})
		fmt.Fprintf(file, "\n\nclass %s(TypedDict, total=False):\n", options.class)
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			name := strings.ReplaceAll(flag.Name, "-", "_")
			if slices.Contains(pythonKeywords, name) {
				name += "_"
			}
			if !flag.Hidden && !slices.Contains(options.without, flag.Name) {
				fmt.Fprintf(file, "    %s: %s | None\n", name, optionType(flag))
			}
		})
	}
}

// pythonField is a field of a JSON object.
type pythonField struct {
	name, annotation string
	omitted          bool
}

// pythonWriter collects the TypedDicts of the objects within results.
type pythonWriter struct {
	names       map[reflect.Type]string
	definitions []string
	counts      map[string]bool
}

// fields returns those that a struct has in JSON. One of its own hides any of that name in a struct that it embeds.
func (w *pythonWriter) fields(t reflect.Type) (own []pythonField) {
	var embedded []pythonField
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case field.Anonymous && name == "" && field.Type.Kind() == reflect.Pointer:
			embedded = append(embedded, optional(w.fields(field.Type.Elem()))...)
		case field.Anonymous && name == "":
			embedded = append(embedded, w.fields(field.Type)...)
		case field.IsExported() && name != "-":
			f := pythonField{cmp.Or(name, field.Name), w.annotation(field.Type), strings.HasPrefix(options, "omit")}
			if path.Base(t.PkgPath()) == "audit" && f.annotation == "str" && auditCount.MatchString(name) {
				f.annotation, w.counts[name] = "int", true
			}
			own = append(own, f)
		}
	}
	return withNew(own, embedded)
}

func optional(fields []pythonField) []pythonField {
	for i := range fields {
		fields[i].omitted = true
	}
	return fields
}

// withNew appends the fields whose names are not yet taken.
func withNew(fields, more []pythonField) []pythonField {
	for _, field := range more {
		if !slices.ContainsFunc(fields, func(f pythonField) bool { return f.name == field.name }) {
			fields = append(fields, field)
		}
	}
	return fields
}

func (w *pythonWriter) annotation(t reflect.Type) string {
	switch t {
	case reflect.TypeFor[big.Int]():
		return "int"
	case reflect.TypeFor[audit.Changes]():
		return "dict[str, str]"
	case reflect.TypeFor[audit.Listing]():
		return "list[dict[str, str]]"
	}
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return w.annotation(t.Elem()) + " | None"
	case kind == reflect.Slice || kind == reflect.Array:
		return "list[" + w.annotation(t.Elem()) + "]"
	case kind == reflect.Map:
		return "dict[str, " + w.annotation(t.Elem()) + "]"
	case kind == reflect.Struct:
		return w.typedDict(t)
	case kind == reflect.String:
		return "str"
	case kind == reflect.Bool:
		return "bool"
	case kind == reflect.Float32 || kind == reflect.Float64:
		return "float"
	case kind >= reflect.Int && kind <= reflect.Uint64:
		return "int"
	}
	return "object"
}

// typedDict defines the type of a struct, once, and returns its name. That has its package's before it if it is taken.
func (w *pythonWriter) typedDict(t reflect.Type) string {
	if w.names[t] != "" {
		return w.names[t]
	}
	capital := func(word string) string { return strings.ToUpper(word[:1]) + word[1:] }
	name := capital(cmp.Or(t.Name(), "object")) + "Dict"
	for slices.Contains(slices.Collect(maps.Values(w.names)), name) {
		name = capital(path.Base(cmp.Or(t.PkgPath(), "inner"))) + name
	}
	w.names[t] = name
	definition := fmt.Sprintf("\n\n%s = TypedDict(%q, {\n", name, name)
	for _, field := range w.fields(t) {
		annotation := fmt.Sprintf("%q", field.annotation)
		if field.omitted {
			annotation = fmt.Sprintf("NotRequired[%q]", strings.TrimSuffix(field.annotation, " | None"))
		}
		definition += fmt.Sprintf("    %q: %s,\n", field.name, annotation)
	}
	w.definitions = append(w.definitions, definition+"})\n")
	return name
}

// class returns the annotations of a result. A field that the command may leave out is None then.
func (w *pythonWriter) class(name string, outputs []any) string {
	var fields []pythonField
	for i, output := range outputs {
		more := w.fields(reflect.TypeOf(output))
		if i > 0 {
			more = optional(more)
		}
		fields = withNew(fields, more)
	}
	hidesList := slices.ContainsFunc(fields, func(f pythonField) bool { return f.name == "list" })
	text := fmt.Sprintf("\n\nclass %s:\n    __slots__ = ()\n", name)
	for _, field := range fields {
		annotation := field.annotation
		if hidesList {
			annotation = strings.ReplaceAll(annotation, "list[", "builtins.list[")
		}
		if field.omitted {
			annotation = strings.TrimSuffix(annotation, " | None") + " | None = None"
		}
		text += fmt.Sprintf("    %s: %s\n", field.name, annotation)
	}
	return text
}

func pythonTypes() string {
	w := pythonWriter{names: map[reflect.Type]string{}, counts: map[string]bool{}}
	var file, classes strings.Builder
	for _, result := range pythonResults {
		classes.WriteString(w.class(result.class, result.outputs))
	}
	file.WriteString(pythonTypesHeader)
	file.WriteString("\n# The fields of an audit that JSON holds as strings, and a result as ints.\n")
	fmt.Fprintf(&file, "COUNTS = {\"%s\"}\n", strings.Join(slices.Sorted(maps.Keys(w.counts)), `", "`))
	writeOptions(&file)
	return file.String() + classes.String() + strings.Join(w.definitions, "")
}

func TestThePythonTypesAreCurrent(t *testing.T) {
	checkGenerated(t, "python/nrm/_types.py", pythonTypes())
}
