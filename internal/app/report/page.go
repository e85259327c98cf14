package report

import (
	"bytes"
	_ "embed" // For the page's template.
	"encoding/base64"
	"html/template"
	"path/filepath"
	"slices"

	"github.com/nrm/nrm/agents"
	"github.com/nrm/nrm/agents/aids"
	"github.com/nrm/nrm/internal/version"
	"github.com/nrm/nrm/internal/words"
)

//go:embed page.html
var pageTemplate string

// Source returns the figure as the address of an image, so that the page needs no other file.
func (f *figure) Source() template.URL {
	return template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(f.svg))
}

func (r *Report) page(figures []*figure) ([]byte, error) {
	others := slices.DeleteFunc(slices.Clone(r.measures), func(key string) bool { return slices.Contains(r.Columns, key) })
	pooled := slices.DeleteFunc(slices.Clone(r.axes.varying), func(key string) bool { return !slices.Contains(r.Pool, key) })
	var files []string
	for _, path := range r.External {
		files = append(files, filepath.Base(path))
	}
	content := struct {
		Data
		Shared, Pooled, Commit  string
		Goal                    float64
		Pools, HasExternal      bool
		External                string
		Figures                 []*figure
		SummaryTable, AidsTable table
		Aids                    string
		CasesTable, MoreTable   table
	}{
		Data: r.Data(), Shared: r.axes.shared.String(), Pooled: words.List(pooled, "and"), Commit: version.Get().Commit,
		HasExternal: len(files) > 0, External: words.List(files, "and"),
		Goal: agents.DefaultGoal, Pools: r.pools(), Figures: slices.DeleteFunc(slices.Clone(figures), func(f *figure) bool { return f.svg == nil }),
		SummaryTable: r.summary.table(r.Columns), CasesTable: r.cases.table(r.Columns), MoreTable: r.summary.table(others),
		AidsTable: r.summary.table([]string{aidsKey}), Aids: words.List(aids.Names(), "and"),
	}
	t, err := template.New(PageFile).Parse(pageTemplate)
	if err != nil {
		return nil, err
	}
	var page bytes.Buffer
	err = t.Execute(&page, content)
	return page.Bytes(), err
}
