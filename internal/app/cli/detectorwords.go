package cli

import (
	"fmt"
	"io"

	"github.com/nrm/nrm/agents/diagnose"
	"github.com/nrm/nrm/internal/app/run"
	"github.com/nrm/nrm/internal/heatmap"
)

// printDetector says what the rewards show of a detector, if there is one, and then what the true symbols do, if they are known.
func printDetector(w io.Writer, check *diagnose.DetectorCheck, d *run.Diagnosis) {
	if check == nil {
		return
	}
	var lines []string
	for _, atom := range check.Atoms {
		line := fmt.Sprintf("It finds %s on %s of the %s that pay as it", atom.Name, heatmap.Percent(atom.Found), counted(atom.Paid, "step"))
		if atom.Called != "" {
			line = fmt.Sprintf("It calls %s what pays as %s, on most of %s", atom.Called, atom.Name, counted(atom.Paid, "step"))
		} else if atom.Paid == 0 {
			line = "No reward has proved that " + atom.Name + " holds"
		}
		if atom.RuledOut > 0 {
			line += fmt.Sprintf("; it gives %s on %s of the %s where that is ruled out", atom.Name, heatmap.Percent(atom.FalseAlarms), counted(atom.RuledOut, "step"))
		}
		lines = append(lines, line+".")
	}
	if len(check.Unshown) > 0 {
		lines = append(lines, "By the audit, no reward could show errors of these kinds:")
	}
	for _, line := range check.Unshown {
		lines = append(lines, "  "+line)
	}
	if d != nil && len(d.Detector) > 0 {
		rows := [][]string{{"By the true symbols:", "recall", "precision"}}
		for _, atom := range d.Detector {
			rows = append(rows, []string{"  " + atom.Name, fmt.Sprintf("%5.1f%%", 100*atom.Recall), fmt.Sprintf("%8.1f%%", 100*atom.Precision)})
		}
		lines = append(lines, aligned(rows, 0)...)
	}
	field(w, "Detector", lines...)
}
