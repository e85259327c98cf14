package run

import (
	"context"
	"errors"
	"io/fs"
	"testing"
)

func TestAStoppedRunIsEvaluatedUntilItResumes(t *testing.T) {
	r := created(t, "")
	if _, err := trainIn(r.Dir, 1); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	check(t, r.Lock())
	if err := must(Open(r.Dir)).EvaluateStopped(t.Context()); !errors.Is(err, ErrBusy) {
		t.Errorf("a run that is being trained gave %v", err)
	}
	check(t, r.Unlock())
	check(t, must(Open(r.Dir)).EvaluateStopped(t.Context()))
	stopped := must(ReadStopped(r.Dir))
	if stopped.Steps != must(r.Agent()).Steps || stopped.Seconds <= 0 || stopped.Diagnosis == nil {
		t.Errorf("got %+v", stopped)
	}
	if must(trainIn(r.Dir, 0)).Steps <= stopped.Steps {
		t.Error("the run did not go on")
	}
	if _, err := ReadStopped(r.Dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the evaluation outlived a resume: %v", err)
	}
}
