package run

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/agents/offline"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/spell"
	"github.com/nrm/nrm/ltlf"
	"github.com/nrm/nrm/rscheck/static"
	"github.com/nrm/nrm/tasks"
)

// Keys describes a run as settings files do: a value, in JSON, for each of some keys.
// Every field of [Request] and agents.Settings that has a toml tag is a key.
type Keys map[string]json.RawMessage

// rawRequest is a Request whose tasks have yet to be read.
type rawRequest struct {
	Task    []string `toml:"task"`
	Dialect string   `toml:"dialect"`
	Request
}

// fields yields each key of a struct, with the field that holds it.
func fields(of reflect.Value) iter.Seq2[string, reflect.Value] {
	return func(yield func(string, reflect.Value) bool) {
		for field, value := range of.Fields() {
			key, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
			if key == "" && value.Kind() == reflect.Struct {
				for key, value := range fields(value) {
					if !yield(key, value) {
						return
					}
				}
			} else if key != "" && key != "-" && !yield(key, value) {
				return
			}
		}
	}
}

func (o *rawRequest) fields() iter.Seq2[string, reflect.Value] {
	return fields(reflect.ValueOf(o).Elem())
}

// KeyNames lists the keys.
func KeyNames() (names []string) {
	for key := range new(rawRequest).fields() {
		names = append(names, key)
	}
	return names
}

// Normalize checks that a value suits a key, and returns its one spelling: 1e5 steps are 100000.
func Normalize(key string, value json.RawMessage) (json.RawMessage, error) {
	for name, field := range new(rawRequest).fields() {
		if name == key {
			err := set(field, key, value)
			return get(field), err
		}
	}
	return nil, spell.Unknown("key", key, KeyNames())
}

func set(field reflect.Value, key string, value json.RawMessage) error {
	text := value
	if field.Kind() == reflect.Slice && !isList(value) {
		text = fmt.Appendf(nil, "[%s]", value)
	}
	if json.Unmarshal(text, field.Addr().Interface()) == nil {
		return nil
	}
	return fmt.Errorf("%s must be %s, not %s", key, describeType(field.Type()), value)
}

func describeType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Slice:
		return describeType(t.Elem()) + " or a list of such"
	case reflect.Bool:
		return "true or false"
	case reflect.Int:
		return "a whole number"
	case reflect.Uint64:
		return "a whole number from 0 up"
	case reflect.Float64:
		return "a number"
	}
	return "text in quotes"
}

func get(field reflect.Value) json.RawMessage {
	if field.Kind() == reflect.Slice && field.Len() == 0 {
		return json.RawMessage("[]")
	}
	// Fields hold text, lists and numbers that came from JSON or passed a range check.
	value, _ := json.Marshal(field.Interface())
	return value
}

func isList(value json.RawMessage) bool { return bytes.HasPrefix(value, []byte("[")) }

// Words returns a key's value as it would be typed after a flag: one word, or one for each item of a list.
func (k Keys) Words(key string) (words []string) {
	for _, item := range Items(k[key]) {
		word := string(item)
		_ = json.Unmarshal(item, &word) // A number keeps its JSON spelling.
		words = append(words, word)
	}
	return words
}

// Text returns a key's value for people to read, or "" if it has none.
func (k Keys) Text(key string) string { return strings.Join(k.Words(key), " + ") }

// Items returns the items of a list, or else the value itself.
func Items(value json.RawMessage) (items []json.RawMessage) {
	if len(value) > 0 && json.Unmarshal(value, &items) != nil {
		return []json.RawMessage{value}
	}
	return items
}

// defaults returns what holds for the keys' agent and algorithm when nothing else is said.
func (k Keys) defaults() *rawRequest {
	settings := agents.SampledSettings(k.Text("agent"), k.Text("algo"), k.Text("sample"))
	if IsDataFile(k.Text("data")) {
		settings = offline.DefaultSettings()
	}
	return &rawRequest{Dialect: ltlf.Default.String(), Request: Request{Obs: envs.Pixels, Settings: settings}}
}

func (k Keys) decode() (*rawRequest, error) {
	o := k.defaults()
	for key, field := range o.fields() {
		if value, given := k[key]; given {
			if err := set(field, key, value); err != nil {
				return nil, err
			}
		}
	}
	return o, o.Check()
}

func (o *rawRequest) keys() Keys {
	all := Keys{}
	for key, field := range o.fields() {
		all[key] = get(field)
	}
	return all
}

// Complete checks the settings, and returns every key with its value or its default.
func (k Keys) Complete() (Keys, error) {
	o, err := k.decode()
	if err != nil {
		return nil, err
	}
	return o.keys(), nil
}

// Essence leaves out the keys that only repeat a default. The agent, the algorithm and any sampler, which choose the defaults, stay.
func (k Keys) Essence() Keys { return k.EssenceUnder(automaton.Progress) }

// EssenceUnder is Essence where some reward is the default.
func (k Keys) EssenceUnder(reward automaton.Reward) Keys {
	essence, defaults := Keys{}, k.defaults().keys()
	defaults["reward"] = get(reflect.ValueOf(reward))
	defaults["end"] = get(reflect.ValueOf(automaton.EndAccept))
	for key, value := range k {
		if key == "agent" || key == "algo" || key == "sample" && k.Text(key) != "" || k.Text(key) != "" && !bytes.Equal(value, defaults[key]) {
			essence[key] = value
		}
	}
	return essence
}

// Request reads the keys' tasks, and returns what the keys ask for.
func (k Keys) Request() (Request, error) {
	o, err := k.decode()
	if err != nil {
		return Request{}, err
	}
	dialect, err := ltlf.ParseDialect(o.Dialect)
	if err != nil {
		return Request{}, err
	}
	if IsDataFile(o.Data) && len(o.Task) == 1 && static.IsFile(o.Task[0]) {
		o.Static, o.Task = o.Task[0], nil
	}
	for _, arg := range o.Task {
		some, err := tasks.ParseListed(arg, dialect)
		if err != nil {
			return Request{}, err
		}
		o.Tasks = append(o.Tasks, some...)
	}
	if o.World == "" && !IsDataFile(o.Data) {
		o.World, err = HomeWorld(o.Tasks)
	}
	o.Named = slices.AppendSeq([]string{}, maps.Keys(k))
	return o.Request, err
}

// Keys returns the keys that describe a stored run.
func (m *Manifest) Keys() Keys {
	o := rawRequest{Request: Request{World: m.WorldName, Data: m.Data, Obs: m.Obs, Reward: m.Reward, End: m.Machines[0].End, Props: m.Props, Grounder: m.Grounder, LabelDir: m.LabelDir, Settings: m.Settings}}
	if m.Ground != nil {
		o.Test = m.Ground.Test
	}
	for _, task := range m.Tasks {
		if m.Settings.Sample == "" {
			o.Task = append(o.Task, task.Name)
		}
	}
	return o.keys()
}

// HomeWorld returns the world that the built-in tasks among some belong in, or else the default one.
func HomeWorld(all []*tasks.Task) (string, error) {
	var first *tasks.Task
	for _, task := range all {
		if task.World == "" {
			continue
		}
		if first = cmp.Or(first, task); task.World != first.World {
			return "", fmt.Errorf("%s is a task for %s and %s for %s: choose one with --world", first.Name, first.World, task.Name, task.World)
		}
	}
	if first == nil {
		return envs.DefaultWorld, nil
	}
	return first.World, nil
}

// String writes the keys as key=value, in the order of [KeyNames].
func (k Keys) String() string {
	var pairs []string
	for _, key := range KeyNames() {
		if _, given := k[key]; given {
			pairs = append(pairs, key+"="+k.Text(key))
		}
	}
	return strings.Join(pairs, ", ")
}
