package spaces

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

const (
	twoActions = `{"type":"Discrete","n":2,"start":0}`
	codes      = `{"type":"Box","low":[0],"high":[10],"shape":[3],"dtype":"uint8"}`
	planes     = `{"type":"Box","low":[[[0]],[[0]]],"high":[[[5]],[[1]]],"shape":[2,1,5],"dtype":"int64"}`
	unbounded  = `{"type":"Box","low":[-Infinity],"high":[Infinity],"shape":[2],"dtype":"float32"}`
	dice       = `{"type":"MultiDiscrete","nvec":[2,3],"start":[0,5],"dtype":"int64"}`
)

func written(observations, actions, options string) string {
	return fmt.Sprintf(`{"observations":%s,"actions":%s,"options":{%s}}`, observations, actions, options)
}

func parsed(t *testing.T, observations, actions, options string) *Conversion {
	t.Helper()
	c, _, err := Parse(written(observations, actions, options))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func box(low, high float64, dtype string, shape ...int) string {
	return fmt.Sprintf(`{"type":"Box","low":%v,"high":%v,"shape":%s,"dtype":%q}`, low, high, strings.ReplaceAll(fmt.Sprint(shape), " ", ","), dtype)
}

// convert returns the bytes of an observation's array and then its floats, as text.
func convert(c *Conversion, parts ...Values) string {
	l := c.Layout()
	bytes, floats := l.elements(), l.Floats
	if l.FloatArray {
		bytes, floats = 0, bytes+floats
	}
	obs := make([]byte, bytes+floatBytes*floats)
	if err := c.Converter().Convert(obs, parts...); err != nil {
		return err.Error()
	}
	var values []float64
	for i := range floats {
		values = append(values, float32s(obs[bytes:]).Float(i))
	}
	return fmt.Sprintf("%d %v", obs[:bytes], values)
}

func TestObservationsAreConvertedAsWorkedOutByHand(t *testing.T) {
	for _, c := range []struct {
		space, options string
		parts          []Values
		want           string
	}{
		{codes, "", []Values{Bytes{1, 3, 10}}, "[26 76 255] []"}, // 25.5 and 76.5 go to the even neighbour.
		{codes, "", []Values{numbers{1, 3, 10}}, "[26 76 255] []"},
		{codes, "", []Values{Bytes{0, 11, 0}}, "an observation holds 11, which is outside the bounds of its space, 0 to 10"},
		{planes, "", []Values{numbers{0, 1, 2, 3, 5, 1, 0, 0, 0, 1}}, "[0 255 51 0 102 0 153 0 255 255] []"},
		{planes, `"shrink":2`, []Values{numbers{0, 1, 2, 3, 5, 1, 0, 0, 0, 1}}, "[0 255 102 0 255 255] []"},
		{unbounded, "", []Values{numbers{-1, 3}}, "[] [-1 3]"},
		{unbounded, `"bytes":true`, []Values{numbers{-1, 3}}, "[64 223] []"},
		{dice, "", []Values{numbers{1, 5}}, "[0 255 255 0 0] []"},
		{dice, "", []Values{numbers{1, 4}}, "an observation is 4, which is not in its space: the whole numbers from 5 to 7"},
		{`{"type":"Dict","spaces":[["Infinity",` + dice + `],["b",` + box(0, 255, "uint8", 1, 2) + `]]}`, "", []Values{numbers{0, 7}, Bytes{8, 9}}, "[8 9] [1 0 0 0 1]"},
	} {
		if got := convert(parsed(t, c.space, twoActions, c.options), c.parts...); got != c.want {
			t.Errorf("%s %s: got %s, want %s", c.space, c.options, got, c.want)
		}
	}
}

func TestAThinnedObservationIsConvertedAsTheWholeIs(t *testing.T) {
	thinned, strides := parsed(t, planes, twoActions, `"shrink":2`).Thinned()
	if got := convert(thinned, numbers{0, 2, 5, 1, 0, 1}); got != "[0 255 102 0 255 255] []" || fmt.Sprint(strides) != "[[1 2 2]]" {
		t.Errorf("got %s, with the strides %v", got, strides)
	}
}

func TestActionsStayWithinTheirBounds(t *testing.T) {
	for _, c := range []struct {
		space   string
		control []float32
		want    []float64
	}{
		// In float64, (0.1 + 0.7) / 2 − (0.7 − 0.1) / 2 is below 0.1.
		{box(0.1, 0.7, "float64", 2), []float32{-1, 1}, []float64{0.1, 0.7}},
		{box(0, 5, "int32", 2), []float32{-0.5, 0.5}, []float64{1, 4}},
		{`{"type":"Box","low":[-Infinity,3],"high":[Infinity],"shape":[2],"dtype":"float32"}`, []float32{1, 1}, []float64{1, 5}},
		{dice, []float32{1, 2}, []float64{1, 7}},
		{`{"type":"Discrete","n":3,"start":-2}`, nil, []float64{-1}},
	} {
		if got := parsed(t, codes, c.space, "").Action.Values(1, c.control); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", c.space, got, c.want)
		}
	}
}

func ofData(dtype string, greatest float64, shape ...int) *Conversion {
	c, _ := OfData(shape, dtype, Seen{Greatest: greatest})
	return c
}

func TestAWorldShowsAGrounderWhatItsDataDid(t *testing.T) {
	for name, c := range map[string]struct {
		trained *Conversion
		space   string
		parts   []Values
		want    string
	}{
		"small integers":          {ofData("int64", 8, 3), codes, []Values{Bytes{1, 3, 10}}, "[] [1 3 10]"},
		"a discrete number":       {ofData("int64", 8), `{"type":"Discrete","n":9,"start":0}`, []Values{numbers{4}}, "[] [4]"},
		"flags":                   {ofData("float32", 1, 5), dice, []Values{numbers{1, 5}}, "[] [0 1 1 0 0]"},
		"a mask":                  {ofData("bool", 1, 1, 2), box(0, 255, "uint8", 1, 2), []Values{Bytes{0, 1}}, "[0 255] []"},
		"bytes for floats":        {ofData("float32", 1, 1, 2), box(0, 255, "uint8", 1, 2), []Values{Bytes{1, 200}}, "[1 200] []"},
		"floats for bytes":        {ofData("uint8", 255, 1, 2), box(0, 1, "float32", 1, 2), []Values{numbers{0.2, 1}}, "[51 255] []"},
		"channels first":          {ofData("uint8", 40, 1, 5, 2), planes, []Values{numbers{0, 1, 2, 3, 5, 1, 0, 0, 0, 1}}, "[0 1 1 0 2 0 3 0 5 1] []"},
		"a flattened Tuple":       {ofData("float64", 9, 5), `{"type":"Tuple","spaces":[` + codes + `,` + unbounded + `]}`, []Values{Bytes{1, 2, 3}, numbers{4, 5}}, "[] [1 2 3 4 5]"},
		"other bounds":            {parsed(t, codes, twoActions, ""), box(0, 20, "uint8", 3), []Values{Bytes{1, 3, 10}}, "[26 76 255] []"},
		"another length":          {ofData("int64", 8, 4), codes, nil, ""},
		"another number of faces": {parsed(t, dice, twoActions, ""), strings.Replace(dice, "[2,3]", "[2,4]", 1), nil, ""},
	} {
		adopted, ok := c.trained.For(parsed(t, c.space, twoActions, ""))
		if ok != (c.parts != nil) {
			t.Errorf("%s: For says %v", name, ok)
		} else if ok && convert(adopted, c.parts...) != c.want {
			t.Errorf("%s: got %s, want %s", name, convert(adopted, c.parts...), c.want)
		}
	}
}

// Whatever a program or a file holds, it gives an error or a conversion that can be stored, followed and undone.
func FuzzConversions(f *testing.F) {
	for _, space := range []string{codes, planes, unbounded, dice, `{"type":"Tuple","spaces":[{"type":"Text"},{"type":"MultiBinary","n":[2]}]}`} {
		f.Add(written(space, dice, `"shrink":2`), []byte("B\x01\x02\x03"))
	}
	f.Add(`{"parts":[{"shape":[1,3],"dtype":"uint8","low":[0],"high":[9],"axes":"hw","in_array":true}]}`, []byte("B\x01\x02\x03"))
	f.Fuzz(func(t *testing.T, text string, sent []byte) {
		c, _, err := Parse(text)
		if err != nil {
			c = new(Conversion)
			if json.Unmarshal([]byte(text), c) != nil || c.check() != nil {
				return
			}
		}
		var again Conversion
		stored, err := json.Marshal(c)
		if err := errors.Join(err, json.Unmarshal(stored, &again)); err != nil || !c.Same(&again) {
			t.Fatalf("%s does not survive JSON: %v", stored, err)
		}
		const small = 1 << 16
		if l := c.Layout(); c.MostSent() < small && l.elements()+l.Floats < small {
			obs, converter := make([]byte, floatBytes*(l.elements()+l.Floats)), c.Converter()
			_, _ = converter.Receive(obs, sent)
			converter.Undo(obs)
			c.For(&again)
		}
	})
}
