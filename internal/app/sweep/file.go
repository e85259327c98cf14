package sweep

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/app/run"
	"github.com/nrm/nrm/internal/spell"
	"github.com/nrm/nrm/internal/textfile"
	"github.com/nrm/nrm/tasks"
)

// The keys and tables that a sweep file has beside those of a run.
const (
	titleKey    = "title"
	seedsKey    = "seeds"
	nameKey     = "name"
	caseTable   = "case"
	methodTable = "method"
)

// entry is one `key = value` of a file.
type entry struct {
	key   string
	value json.RawMessage
	place string // file:line
}

// section is the top of a file, or one of its [[case]] or [[method]] tables.
type section struct {
	table   string // "" for the top.
	entries []entry
}

// readSections returns a file's sections and their entries, in written order.
func readSections(path string) ([]section, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	var document map[string]any
	if err := textfile.DecodeTOML(path, text, &document); err != nil {
		return nil, err
	}
	// The decoder gave the values. The parser gives their order and lines.
	var parser unstable.Parser
	parser.Reset([]byte(text))
	sections, values, seen := []section{{}}, document, map[string]int{}
	for line, counted := 1, 0; parser.NextExpression(); {
		expression := parser.Expression()
		parts := expression.Key()
		parts.Next()
		key, offset := string(parts.Node().Data), int(parts.Node().Raw.Offset)
		line, counted = line+strings.Count(text[counted:offset], "\n"), offset
		place := fmt.Sprintf("%s:%d", path, line)
		if expression.Kind == unstable.KeyValue && key != caseTable && key != methodTable {
			value, err := json.Marshal(values[key])
			if err != nil {
				return nil, fmt.Errorf("%s: %s must be finite", place, key)
			}
			last := &sections[len(sections)-1]
			last.entries = append(last.entries, entry{key, value, place})
			continue
		}
		if expression.Kind != unstable.ArrayTable || !parts.IsLast() || key != caseTable && key != methodTable {
			return nil, fmt.Errorf("%s: keys go at the top of the file, or under a line [[%s]] or [[%s]]", place, caseTable, methodTable)
		}
		values, _ = document[key].([]any)[seen[key]].(map[string]any)
		seen[key]++
		sections = append(sections, section{table: key})
	}
	return sections, nil
}

// check refuses a key that is neither a run's nor one of some others.
func (e entry) check(others ...string) error {
	if known := append(run.KeyNames(), others...); !slices.Contains(known, e.key) {
		return fmt.Errorf("%s: %w", e.place, spell.Unknown("key", e.key, known))
	}
	return nil
}

// choices returns the values that an entry lists. Every list is one of choices,
// but for a flat list of symbols, since one symbol is no alphabet.
func (e entry) choices() ([]json.RawMessage, error) {
	items := run.Items(e.value)
	if e.key == "symbols" && !strings.HasPrefix(string(e.value), "[[") {
		items = []json.RawMessage{e.value}
	}
	if len(items) == 0 {
		return nil, fmt.Errorf("%s: %s lists no choices, so there would be no runs", e.place, e.key)
	}
	for i, item := range items {
		var err error
		if items[i], err = run.Normalize(e.key, item); err != nil {
			return nil, fmt.Errorf("%s: %w", e.place, err)
		}
	}
	return items, nil
}

// ReadSettings reads a file that describes one run. A list there is one value: task = ["a", "b"] trains on both.
func ReadSettings(path string) (run.Keys, error) {
	sections, err := readSections(path)
	if err != nil {
		return nil, err
	}
	several := fmt.Sprintf("describes several runs: train them with `nrm sweep %s`", path)
	if len(sections) > 1 {
		return nil, fmt.Errorf("%s: [[%s]] %s", path, sections[1].table, several)
	}
	keys := run.Keys{}
	for _, e := range sections[0].entries {
		if err := e.check(titleKey, seedsKey); err != nil {
			return nil, err
		}
		if e.key == titleKey {
			continue
		}
		if keys[e.key], err = run.Normalize(e.key, e.value); err == nil {
			continue
		}
		choices, err := e.choices()
		if e.key == seedsKey || len(choices) > 1 {
			return nil, fmt.Errorf("%s: %s %s", e.place, e.key, several)
		} else if err != nil {
			return nil, err
		}
		keys[e.key] = choices[0]
	}
	keys, _ = locate(keys, filepath.Dir(path))
	return keys, nil
}

// pathKeys are the keys whose values may be paths.
var pathKeys = []string{"task", "world", "data", "test", "grounder", "label_dir"}

// locate returns keys in which the paths that are relative to dir can be opened from here, and those paths.
func locate(keys run.Keys, dir string) (located run.Keys, paths []string) {
	located = merge(keys)
	for _, key := range pathKeys {
		words, found := keys.Words(key), len(paths)
		for i, word := range words {
			var path string
			if words[i], path = locateWord(key, word, dir); path != "" {
				paths = append(paths, path)
			}
		}
		if len(paths) > found && key == "task" {
			located[key] = encode(words)
		} else if len(paths) > found {
			located[key] = encode(words[0])
		}
	}
	return located, paths
}

// locateWord is tasks.Locate for a word of any key.
func locateWord(key, word, dir string) (located, path string) {
	if key == "task" {
		return tasks.Locate(word, dir)
	} else if path = word; !filepath.IsAbs(word) {
		path = filepath.Join(dir, word)
	}
	if _, err := os.Stat(path); err != nil || word == "" || key == "world" && slices.Contains(envs.WorldNames(), word) {
		return word, ""
	}
	return path, path
}

func encode[T string | []string | uint32](value T) json.RawMessage {
	text, _ := json.Marshal(value) // These types always encode.
	return text
}
