package report

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nrm/nrm/internal/app/run"
)

func TestAnotherToolsResults(t *testing.T) {
	s := fakeSweep(t, "task = ['paper1', 'paper2']\nhidden = [8, 16]\nuntil = 0.9", 0, func(int) string { return `"solved": true, "steps": 1000, "success": 1` })
	with := func(text string) (*Report, error) {
		o := Options{Pool: []string{"task"}, Columns: []string{solvedKey, successKey, stepsKey}, Statistic: Mean, External: []string{filepath.Join(t.TempDir(), "sb3.csv")}}
		write(t, o.External[0], text)
		return New(s.Dir, o)
	}
	r, err := with("task,seed,steps,success,note\npaper1,0,4000,95%,x\npaper1,0,2000,0.5\npaper1,1,8000,0.25\n")
	check(t, err)
	const want = `| Agent | Hidden | Runs | Solved (≥90%) | Success (%) | Steps trained (k) |
| --- | --- | --: | --: | --: | --: |
| nrm | 8 | 2 | 2 | 100.0 | 1.0 |
| nrm | 16 | 2 | 2 | 100.0 | 1.0 |
| sb3 |  | 2 of 3 | 1; 1 at 25.0% | 60.0 [25.0, 95.0] | ≥6.0 [4.0, 8.0] |
`
	files, err := r.files()
	if check(t, err); string(files["summary.md"]) != want {
		t.Errorf("got\n%swant\n%s", files["summary.md"], want)
	}
	if got := fmt.Sprint(r.records[4].curves[run.EvalSuccessMetric], r.Data().LeftOut); got != "{[2000 4000] [0.5 0.95]} [{sb3.csv paper2, sb3 missing the file has no row for this case}]" {
		t.Errorf("the curve and the runs left out are %s", got)
	}

	// Each pair of rows is one run, whose name or seed is written in two ways.
	for _, pair := range [][2]string{
		{"PPO (SB3),0", "PPO\u00a0(SB3),0"}, {"PPO (SB3),0", "PPO  (SB3)\u200b,0"}, {"caf\u00e9,0", "cafe\u0301,0"}, {"PPO,1", "PPO,1.0"}, {"PPO,01", "PPO,1"},
	} {
		r, err := with(fmt.Sprintf("agent,seed,task\u200b,steps,success\n%s,paper1,10,0\n%s,paper1\u2060,20,1\n", pair[0], pair[1]))
		check(t, err)
		if got := fmt.Sprint(r.records[4].curves[run.EvalSuccessMetric]); got != "{[10 20] [0 1]}" {
			t.Errorf("%q: the first run has the curve %s", pair, got)
		}
	}

	for text, want := range map[string]string{
		"task,seed,success\npapr1,0,1":                            `sb3.csv:2: no run of the report is in this case: unknown task "papr1"`,
		"seed,success\n0,1":                                       "fits 2 cases of the report, which differ in: task",
		"task,seed,success\npaper1,0,95":                          "must be from 0 to 1",
		"task,seed,success\npaper1,0,1\npaper1,0,1":               "each needs its own steps",
		"task,seed,steps,success\npaper1,0,5,":                    "has no success",
		"agent,task,seed,success\nnrm,paper1,0,1":                 "already has an agent or method named nrm",
		"agent,task,seed,success\nppo,paper1,0,1\nPPO,paper1,1,1": `sb3.csv:3: the agents "ppo" and "PPO" differ only in case`,
		"agent,task,seed,success\n\x1b[1mPPO,paper1,0,1":          "has a control character",
		"task,success\npaper1,1":                                  "needs the columns seed and success",
	} {
		if _, err := with(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %s", text, err, want)
		}
	}
}
