package audit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/pelletier/go-toml/v2"

	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/internal/textfile"
	"github.com/nrm/nrm/internal/words"
	"github.com/nrm/nrm/rscheck/static"
	"github.com/nrm/nrm/tasks"
)

// suiteFile is a file of named audits. Its own settings are the defaults of each.
type suiteFile struct {
	Settings
	Audits []suiteEntry `toml:"audit"`
}

type suiteEntry struct {
	Name  string   `toml:"name"`
	Task  string   `toml:"task"`
	Tasks []string `toml:"tasks"`
	Settings
}

// Recognise returns arg as suite or as staticTask if it names such a file, and
// otherwise neither: arg is then an ordinary task, whose reader reports any fault.
func Recognise(arg string) (suite, staticTask string) {
	if static.IsDIMACS(arg) {
		return "", arg
	}
	if !strings.EqualFold(filepath.Ext(arg), ".toml") {
		return "", ""
	}
	var keys map[string]any
	text, err := textfile.Read(arg)
	switch {
	case err != nil || toml.Unmarshal([]byte(text), &keys) != nil:
	case keys["audit"] != nil || keys["audits"] != nil || keys["fail_on"] != nil:
		return arg, ""
	case static.IsFile(arg):
		return "", arg
	}
	return "", ""
}

// Suite is the result of a file of audits.
type Suite struct {
	// Passed says that every audit finished and no gate failed.
	Passed bool      `json:"passed"`
	Audits []*Report `json:"audits"`
}

// Failed reports whether any gate failed.
func (s *Suite) Failed() bool { return slices.ContainsFunc(s.Audits, (*Report).Failed) }

// RunSuite does every audit in a file, with what is set in flags taking
// precedence. Like [Run], it returns what it has if some audit stops early.
func RunSuite(ctx context.Context, path string, flags Spec) (*Suite, error) {
	jobs, err := readSuite(ctx, path, flags)
	if err != nil {
		return nil, err
	}
	suite := &Suite{}
	var stopped error
	for _, j := range jobs {
		report, err := j.run(ctx)
		if err != nil && (report == nil || stopped == nil) {
			stopped = fmt.Errorf("%s: audit %q: %w", path, j.Name, err)
		}
		if report == nil {
			return nil, stopped
		}
		suite.Audits = append(suite.Audits, report)
	}
	suite.Passed = stopped == nil && !suite.Failed()
	return suite, stopped
}

func readSuite(ctx context.Context, path string, flags Spec) (jobs []*job, err error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	var file suiteFile
	if err := textfile.DecodeTOML(path, text, &file); err != nil {
		return nil, err
	}
	if len(file.Audits) == 0 {
		return nil, fmt.Errorf("%s holds no audit: start each with [[audit]], and give it a name and a task", path)
	}
	named := map[string]bool{}
	for i, entry := range file.Audits {
		switch {
		case entry.Name == "":
			return nil, fmt.Errorf("%s: audit %d has no name", path, i+1)
		case named[entry.Name]:
			return nil, fmt.Errorf("%s: two audits are named %q", path, entry.Name)
		}
		named[entry.Name] = true
		entry.Settings = entry.or(file.Settings)
		j, err := entry.prepare(ctx, filepath.Dir(path), flags)
		if err != nil {
			return nil, fmt.Errorf("%s: audit %q: %w", path, entry.Name, err)
		}
		jobs = append(jobs, j)
	}
	return jobs, nil
}

// prepare readies an entry, whose paths are relative to dir.
func (e suiteEntry) prepare(ctx context.Context, dir string, spec Spec) (*job, error) {
	if e.Task != "" {
		e.Tasks = append([]string{e.Task}, e.Tasks...)
	}
	if len(e.Tasks) == 0 {
		return nil, errors.New("it has no task")
	}
	beside := func(arg string) string {
		if arg == "" || filepath.IsAbs(arg) {
			return arg
		}
		return filepath.Join(dir, arg)
	}
	filesBeside := func(args []string) []string {
		args = slices.Clone(args)
		for i, arg := range args {
			args[i], _ = tasks.Locate(arg, dir)
		}
		return args
	}
	e.Traces, e.Transfer = beside(e.Traces), filesBeside(e.Transfer)
	if runsCommand(e.World) {
		return nil, errors.New("a suite never starts a command: give such a world with --world")
	} else if !slices.Contains(envs.WorldNames(), e.World) {
		e.World = beside(e.World)
	}
	spec.Name, spec.Settings = e.Name, spec.or(e.Settings)
	var err error
	if spec.Tasks, err = spec.parse(filesBeside(e.Tasks)); err != nil {
		return nil, err
	}
	return spec.prepare(ctx)
}

// Write prints in full each audit that needs attention or was asked for more than a count, and then a line for each.
func (s *Suite) Write(w io.Writer) error {
	for _, r := range s.Audits {
		if r.Gate != nil && r.Gate.Passed && r.Complete && r.Repair == nil && r.List == nil && (r.Context == nil || r.Context.States == nil) &&
			(r.Transfer == nil || r.Gate.FailOn == failOnTransfer) {
			continue
		}
		fmt.Fprintf(w, "== %s ==\n", r.Name)
		if err := r.Write(w); err != nil {
			return err
		}
		fmt.Fprintln(w)
	}
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "audit\tmaps\tsymbols\tgate")
	for _, r := range s.Audits {
		maps, gate := words.Number(r.count), "none"
		if r.MapsAtMost != "" {
			maps = words.Number(r.atLeast) + " to " + maps
		} else if r.MapsAtLeast != "" {
			maps = "at least " + maps
		}
		if r.Gate != nil {
			gate = r.Gate.String()
		} else if !r.Complete {
			gate = "not reached: " + r.Stopped
		}
		fmt.Fprintf(table, "%s\t%s\t%d\t%s\n", r.Name, maps, len(r.Symbols), gate)
	}
	return table.Flush()
}
