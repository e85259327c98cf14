package diagnose

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/ltlf"
	"github.com/nrm/nrm/rscheck"
)

func TestCauses(t *testing.T) {
	symbols := []string{"a", "b", "c", "empty"}
	formula, _ := ltlf.Parse("F(a & F b)", ltlf.Default)
	machine, err := ltlf.Machine(formula, symbols, automaton.Progress)
	if err != nil {
		t.Fatal(err)
	}
	// An episode is written as its true symbols and its readings, with . for empty, and then its frames and its transitions.
	episode := func(text string) (e Episode) {
		parts := strings.Fields(text)
		e.Sights = []envs.Sight{{}}
		e.Random = parts[len(parts)-1] == "random"
		for step := range parts[0] {
			symbol := strings.IndexByte("abc.", parts[0][step])
			var signal automaton.Signal
			signal, e.State = machine.Signal(e.State, symbol)
			e.Signals, e.True, e.Success = append(e.Signals, signal), append(e.True, symbol), signal.Terminated
			e.Read = append(e.Read, strings.IndexByte("abc.", parts[1][step]))
			e.Sights = append(e.Sights, envs.Sight{Frame: uint64(parts[2][step]), Transition: uint64(parts[3][step])})
		}
		if parts[len(parts)-1] == "unpaid" {
			e.Signals[len(e.Signals)-1].Reward, e.Success = 0, false
		}
		return e
	}
	for _, c := range []struct{ weak, episodes, want string }{
		{"b", "a.b a.. 123 123", "{learning [b] false}"},
		{"b", "a.b a.b 123 123, ab a. 14 14 random", "{unchecked [b] false}"},
		{"b", "ba. .a. 312 312", "{unrewarded [b] false}"},
		{"c", "acb a.b 143 143", "{unrewarded [c] false}"},
		{"b c", "acb a.. 143 143", "{learning [b] false}"},
		{"b", "a.b a.. 123 123, ab a. 13 13 unpaid", "{learning [b] false}"},
		{"b", "a.b a.. 123 123, ab a. 13 13 unpaid, ab a. 13 13 unpaid", "{mismatch [b] false}"},
		{"b", "a.b a.. 122 123", "{unreadable [b] true}"},
		{"b", "a.b a.. 122 122", "{unreadable [b] false}"},
	} {
		var episodes []Episode
		for text := range strings.SplitSeq(c.episodes, ",") {
			episodes = append(episodes, episode(text))
		}
		machines := []*automaton.Probabilistic{machine.Probabilistic()}
		d := Diagnosis{Unknown: []string{"c"}, Groups: groups(machines, episodes)}
		d.Verdict, d.Atoms = rscheck.Unlearned, []rscheck.AtomScore{{Name: "a", Recall: 0.92, Precision: 1}}
		for atom := range strings.FieldsSeq(c.weak) {
			d.Atoms = append(d.Atoms, rscheck.AtomScore{Name: atom, Recall: 0.5, Precision: 1})
		}
		if got := fmt.Sprint(*findCause(d, symbols, machines, episodes)); got != c.want {
			t.Errorf("%s: got %s, want %s", c.episodes, got, c.want)
		}
	}
}
