package grid

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/nrm/nrm/internal/textfile"
)

// rules holds the keys of a world file that a stored world keeps as they are.
type rules struct {
	Description string         `toml:"description" json:"description,omitempty"`
	Horizon     int            `toml:"horizon" json:"horizon"`
	Grid        string         `toml:"grid" json:"grid,omitempty"`
	Size        []int          `toml:"size" json:"size,omitempty"`
	Wrap        bool           `toml:"wrap" json:"wrap,omitempty"`
	Slip        float64        `toml:"slip" json:"slip,omitempty"`
	Consumed    []string       `toml:"consumed" json:"consumed,omitempty"`
	Place       map[string]int `toml:"place" json:"place,omitempty"`
	Connected   bool           `toml:"connected" json:"connected,omitempty"`
	View        string         `toml:"view" json:"view"`
	Window      int            `toml:"window" json:"window,omitempty"`
	Cell        int            `toml:"cell" json:"cell"`
	Noise       float64        `toml:"noise" json:"noise,omitempty"`
}

type worldFile struct {
	rules
	Legend map[string]string   `toml:"legend"` // only checked here: readEntries keeps its order
	Looks  map[string][]string `toml:"looks"`
}

// defaultHorizon is for a file that gives none: ample for a map that fits on a screen.
const defaultHorizon = 100

// Parse reads the text of a world file. The path names the world, and its
// folder is where the world's PNG sprites are looked for.
func Parse(path, text string) (*World, error) {
	entries := readEntries(text)
	if err := checkPlaces(entries); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	file := worldFile{rules: rules{Horizon: defaultHorizon, View: viewFixed}}
	if err := textfile.DecodeTOML(path, text, &file); err != nil {
		return nil, err
	}
	w := &World{def: definition{Version: worldVersion, Name: path, rules: file.rules}}
	for _, e := range entries {
		if e.inLegend() {
			w.def.Legend = append(w.def.Legend, legendEntry{e.path[1], e.text})
		}
	}
	err := w.build()
	if err == nil {
		err = w.chooseSprites(file.Looks, filepath.Dir(path))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return w, nil
}

// entry is a key of a TOML file, with the tables that it is in, and its value if that is text.
type entry struct {
	path []string
	text string
}

func (e entry) inLegend() bool { return len(e.path) == 2 && strings.EqualFold(e.path[0], "legend") }

// checkPlaces finds a key of the world that was written after a table's heading, and so belongs to that table.
func checkPlaces(entries []entry) error {
	for field := range reflect.TypeFor[rules]().Fields() {
		key := field.Tag.Get("toml")
		at := slices.IndexFunc(entries, func(e entry) bool { return len(e.path) == 2 && e.path[1] == key })
		if at >= 0 && !slices.ContainsFunc(entries, func(e entry) bool { return e.inLegend() && e.text == key }) {
			return fmt.Errorf("%s is inside [%s]: move it above the first line in square brackets", key, entries[at].path[0])
		}
	}
	return nil
}

// readEntries returns a file's keys in the order written, which decoding into a map forgets. It stops at a fault of syntax.
func readEntries(text string) (entries []entry) {
	var visit func(table []string, pair *unstable.Node)
	visit = func(table []string, pair *unstable.Node) {
		path, value := slices.Concat(table, keyParts(pair)), pair.Value()
		if value.Kind != unstable.InlineTable {
			entries = append(entries, entry{path, string(value.Data)})
			return
		}
		for inline := value.Children(); inline.Next(); {
			visit(path, inline.Node())
		}
	}
	var parser unstable.Parser
	parser.Reset([]byte(text))
	var table []string
	for parser.NextExpression() {
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			visit(table, node)
		} else {
			table = keyParts(node)
		}
	}
	return entries
}

func keyParts(node *unstable.Node) (parts []string) {
	for key := node.Key(); key.Next(); {
		parts = append(parts, string(key.Node().Data))
	}
	return parts
}
