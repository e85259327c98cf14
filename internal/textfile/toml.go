package textfile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"

	"github.com/nrm/nrm/internal/spell"
)

// DecodeTOML fills the struct at into from TOML text. An error names the place
// in the file called name; for an unknown key, it names the nearest known one.
func DecodeTOML[T any](name, text string, into *T) error {
	err := toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(into)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		first := unknown.Errors[0]
		line, _ := first.Position()
		key := first.Key()[len(first.Key())-1]
		return fmt.Errorf("%s:%d: %w", name, line, spell.Unknown("key", key, keysOf(reflect.TypeFor[T]())))
	}
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := bad.Position()
		return fmt.Errorf("%s:%d:%d: %s", name, line, column, describe(bad, text))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	var tree map[string]any
	if err := toml.Unmarshal([]byte(text), &tree); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if first, second := twice(tree, reflect.TypeFor[T]()); first != "" {
		return fmt.Errorf("%s:%d: the keys %s and %s differ only in case, and so set the same thing: keep one", name, lineOf(first, text), first, second)
	}
	return nil
}

// twice returns two keys of a decoded value that fill one field of a struct, as the decoder matches them in any case.
// The keys of a map are told apart by case, as the marks of a legend are.
func twice(value any, t reflect.Type) (first, second string) {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch value := value.(type) {
	case []any:
		for i := 0; i < len(value) && first == "" && t.Kind() == reflect.Slice; i++ {
			first, second = twice(value[i], t.Elem())
		}
	case map[string]any:
		keys := slices.Sorted(maps.Keys(value))
		for i := 0; i < len(keys) && first == ""; i++ {
			sameKey := func(key string) bool { return strings.EqualFold(key, keys[i]) }
			switch t.Kind() {
			case reflect.Map:
				first, second = twice(value[keys[i]], t.Elem())
			case reflect.Struct:
				if j := slices.IndexFunc(keys, sameKey); j < i {
					return keys[j], keys[i]
				}
				for _, field := range reflect.VisibleFields(t) {
					if first == "" && sameKey(cmp.Or(keyOf(field), field.Name)) {
						first, second = twice(value[keys[i]], field.Type)
					}
				}
			}
		}
	}
	return first, second
}

// lineOf returns the first line in which a key is set or opens a table.
func lineOf(key, text string) int {
	at := regexp.MustCompile(`(?m)(?:^|[ \t{,.\["'])` + regexp.QuoteMeta(key) + `["']?[ \t]*[=.\]]`).FindStringIndex(text)
	if at == nil {
		return 1
	}
	return 1 + strings.Count(text[:at[0]], "\n")
}

func keyOf(field reflect.StructField) string {
	key, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
	return key
}

// describe words a fault. The decoder names only the first byte of a character beyond ASCII,
// so that a no-break space or a curly quote would be shown as an accented letter.
func describe(bad *toml.DecodeError, text string) string {
	line, column := bad.Position()
	if lines := strings.SplitN(text, "\n", line+1); line <= len(lines) && column <= len(lines[line-1]) {
		if r, size := utf8.DecodeRuneInString(lines[line-1][column-1:]); size > 1 && strings.Contains(bad.Error(), "U+00") {
			return fmt.Sprintf("unexpected character %q (%[1]U): type plain spaces and quotes, and put other text in quotes", r)
		}
	}
	return inPlainWords(strings.TrimPrefix(bad.Error(), "toml: "))
}

// inPlainWords rewrites the decoder's message for a value of the wrong type, which speaks of Go's types.
func inPlainWords(message string) string {
	found := regexp.MustCompile(`^cannot decode TOML (.+?) into (?:struct field .+ of type )?\*?(.+)$`).FindStringSubmatch(message)
	if found == nil {
		return message
	}
	wanted := map[string]string{
		"string": "text in quotes", "bool": "true or false", "int": "a whole number", "uint64": "a whole number", "float64": "a number",
		"[]string": `a list such as ["a", "b"]`, "[]int": "a list such as [1, 2]",
	}[found[2]]
	switch {
	case wanted != "":
	case strings.HasPrefix(found[2], "[]"):
		wanted = "a list"
	case strings.HasPrefix(found[2], "map["):
		wanted = "a table"
	default:
		return message
	}
	return fmt.Sprintf("this %s should be %s", found[1], wanted)
}

// keysOf lists the TOML keys of a type, at every depth.
func keysOf(t reflect.Type) (keys []string) {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		return keysOf(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			key := keyOf(field)
			if key == "-" || !field.IsExported() && !field.Anonymous {
				continue
			}
			if key != "" {
				keys = append(keys, key)
			}
			keys = append(keys, keysOf(field.Type)...)
		}
	}
	return keys
}
