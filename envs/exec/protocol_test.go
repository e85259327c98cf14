package exec

import (
	"encoding/json"
	"testing"

	"github.com/nrm/nrm/envs"
)

// Whatever a program sends, reading it gives an error or a result, and no panic.
func FuzzMessages(f *testing.F) {
	f.Add([]byte(`{"shape":[2,2,3],"dtype":"float32","floats":1,"choices":[2,3],"horizon":5,"symbols":["a","a+b"]}`))
	f.Add([]byte(`{"bytes":2,"symbols":[["a","b"],null],"rewards":[1,0],"failed":[true,false],"success":[null,true]}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		var hello greeting
		if json.Unmarshal(line, &hello) == nil {
			spec, _, _ := hello.spec()
			if env, err := envs.Define(envs.Definition{Spec: spec, Symbols: hello.Symbols}); err == nil && (env.Spec().Size() < 1 || env.Spec().Size() > 4<<20) {
				t.Errorf("an observation of %d bytes was let through", env.Spec().Size())
			}
		}
		var answer reply
		if json.Unmarshal(line, &answer) == nil {
			_ = answer.unpack(make([]envs.Result, 2), len(answer.Symbols) > 0, len(answer.Rewards) > 0, len(answer.EnvRewards) > 0)
		}
	})
}
