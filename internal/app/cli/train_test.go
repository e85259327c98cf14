package cli

import (
	"strings"
	"testing"

	"github.com/nrm/nrm/internal/app/run"
)

// A settings file works by setting flags, and the docs say that a key is a flag.
func TestEveryKeyIsAFlag(t *testing.T) {
	flags := newTrain().Flags()
	flags.AddFlagSet(newGround().Flags())
	for _, key := range run.KeyNames() {
		if key != "task" && flags.Lookup(strings.ReplaceAll(key, "_", "-")) == nil {
			t.Errorf("neither train nor ground has a flag for the key %s", key)
		}
	}
}
