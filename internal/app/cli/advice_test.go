package cli

import (
	"strings"
	"testing"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/internal/app/run"
)

func TestAdviceOnACollapseKeepsTheSampler(t *testing.T) {
	r, err := run.Prepare(t.Context(), run.Request{World: "paper", Settings: agents.SampledSettings("", "", "mixed")})
	if err != nil {
		t.Fatal(err)
	}
	if got, want := collapseAdvice(r)[1], "nrm train --world paper --sample mixed "; !strings.HasPrefix(got, want) {
		t.Errorf("got %s", got)
	}
}
