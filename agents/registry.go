package agents

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/nrm/nrm/agents/aids"
	"github.com/nrm/nrm/internal/spell"
	"github.com/nrm/nrm/neural/networks"
)

// registry holds the named parts that one setting chooses from, the default first.
type registry[T any] struct {
	setting string
	mutex   sync.RWMutex
	names   []string
	parts   []T
}

// add panics on a name that is taken or could not be typed in a list, since that is a fault of the program.
func (r *registry[T]) add(name string, part T) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if name == "" || strings.ContainsAny(name, `, /\`) || slices.Contains(r.names, name) {
		panic(fmt.Sprintf("agents: cannot register %q as a new %s", name, r.setting))
	}
	r.names, r.parts = append(r.names, name), append(r.parts, part)
}

func (r *registry[T]) list() []string {
	r.mutex.RLock()
	defer r.mutex.RUnlock()
	return slices.Clone(r.names)
}

func (r *registry[T]) lookup(name string) (part T, err error) {
	r.mutex.RLock()
	defer r.mutex.RUnlock()
	if i := slices.Index(r.names, name); i >= 0 {
		return r.parts[i], nil
	}
	return part, spell.Unknown(r.setting, name, r.names)
}

// check returns the error of looking up the first name that is unknown.
func (r *registry[T]) check(names ...string) error {
	for _, name := range names {
		if _, err := r.lookup(name); err != nil {
			return err
		}
	}
	return nil
}

var (
	kindRegistry       = registry[Kind]{setting: "agent"}
	networkRegistry    = registry[networks.Constructor]{setting: "network"}
	lossRegistry       = registry[Method]{setting: "loss"}
	mitigationRegistry = registry[Method]{setting: "mitigation"}
	aidRegistry        = registry[aids.Aid]{setting: "aid"}
	callbackRegistry   = registry[func(Settings) Callback]{setting: "callback"}
)

// RegisterKind adds a value of Settings.Agent. Like the other Register functions, call it before reading any settings.
func RegisterKind(name string, kind Kind) { kindRegistry.add(name, kind) }

// RegisterNetwork adds a value of Settings.Network.
func RegisterNetwork(name string, network networks.Constructor) { networkRegistry.add(name, network) }

// RegisterLoss adds a value of Settings.Loss.
func RegisterLoss(name string, method Method) { lossRegistry.add(name, method) }

// RegisterMitigation adds a name that Settings.Mitigate may hold.
func RegisterMitigation(name string, method Method) { mitigationRegistry.add(name, method) }

// RegisterAid adds a training aid, whose hooks run after those of the aids registered before it.
// Like every aid, it is on wherever it applies, unless Settings.Without or the plain preset turns it off.
func RegisterAid(aid aids.Aid) { aidRegistry.add(aid.Name, aid) }

// RegisterCallback adds a name that Settings.Callbacks may hold. Each Trainer makes its own Callback.
func RegisterCallback(name string, callback func(Settings) Callback) {
	callbackRegistry.add(name, callback)
}

// Kinds lists the values of Settings.Agent, the default first.
func Kinds() []string { return kindRegistry.list() }

// Networks lists the values of Settings.Network, the default first.
func Networks() []string { return networkRegistry.list() }

// Losses lists the values of Settings.Loss, the default first.
func Losses() []string { return lossRegistry.list() }

// Mitigations lists what Settings.Mitigate may hold.
func Mitigations() []string { return mitigationRegistry.list() }

// Aids lists what Settings.Without may hold.
func Aids() []string { return aidRegistry.list() }

// Callbacks lists what Settings.Callbacks may hold.
func Callbacks() []string { return callbackRegistry.list() }

// Grounds reports whether the kind of agent that the settings name reads symbols with a grounder.
func (s Settings) Grounds() bool { return s.kind().Grounds }
