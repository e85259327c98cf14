package agents

import (
	"slices"

	"github.com/nrm/nrm/agents/aids"
	"github.com/nrm/nrm/automaton"
	"github.com/nrm/nrm/neural/archive"
)

// Upgrade returns settings that were stored in a format version as they would be written today.
func (s Settings) Upgrade(format int) Settings {
	if format > 1 {
		return s
	}
	// Version 1 lacked four aids, gave no shaping to these baselines, and restarted only under the plain likelihood.
	s.Preset, s.Without = Presets()[0], []string{aids.Novelty, aids.Repeats, aids.Shield, aids.Discount}
	if s.Agent == "lstm" || s.Agent == "reactive" || s.Agent == "qrm" {
		s.Without = append(s.Without, aids.Shaping)
	} else if s.Loss != defaultLoss || slices.ContainsFunc(s.methods(), func(m namedMethod) bool { return m.Soft }) {
		s.Without = append(s.Without, aids.Restarts)
	}
	return s
}

// formerAids holds the names that stored settings may turn off and that no aid has now, each with the aid that took its place, if any did.
var formerAids = map[string]string{"lookahead": aids.Replanning, "retries": ""}

// turnedOff returns the aids that the settings turn off, by their present names.
func (s Settings) turnedOff() (names []string) {
	for _, name := range s.Without {
		successor, isFormer := formerAids[name]
		if !isFormer {
			names = append(names, name)
		} else if successor != "" {
			names = append(names, successor)
		}
	}
	return names
}

// aidsOfVersion2 lists the aids that existed then. An older agent must not gain an aid that has been added since.
var aidsOfVersion2 = []string{
	aids.Correction, aids.Running, aids.Repeats, aids.Shaping, aids.HelpHarm, aids.FailureSchedule, aids.Annealing,
	aids.EarlyCuts, aids.Teacher, aids.Temperature, aids.Shield, aids.Restarts, aids.Strata, aids.EmptyBias,
	aids.Jitter, aids.Novelty, aids.SmoothNoise, aids.Discount, aids.Subgoals, aids.Replanning,
}

// AidsOfVersion1 returns the aids of a run of that version, which stored its settings and no list of them.
func (s Settings) AidsOfVersion1() []string {
	return slices.DeleteFunc(s.Upgrade(1).Aids(), func(aid string) bool { return !slices.Contains(aidsOfVersion2, aid) })
}

// upgrade completes a header of version 1 or 2 from the rest of its file.
func (h *header) upgrade(file *archive.Archive) {
	h.Settings = h.Settings.Upgrade(h.Format)
	h.Settings.followThresholds(h.Thresholds)
	if len(h.Machines) > 0 && h.Machines[0] != nil {
		h.Settings.outputPerSet = !h.SumsAtoms && automaton.HasSets(h.Machines[0].Symbols)
	}
	if h.Aids != nil {
		return
	}
	var training struct {
		Episodes       int     `json:"episodes"`
		SuccessAverage float64 `json:"mastery"`
	}
	var history struct {
		Labelled []int `json:"labelled"`
	}
	hasTraining := file.Holds("training/tally")
	if hasTraining {
		archive.Value(file, "training/tally", &training)
	}
	if file.Holds("history") {
		archive.Value(file, "history", &history)
	}
	h.SuccessAverage = training.SuccessAverage
	// Those versions dropped the teacher's table in a repair, and when they saved an agent alone.
	// A new table would have the trained policy imitate exploration, and so unlearn its task.
	lostTable := !hasTraining || training.Episodes == 0 && len(history.Labelled) > 0
	h.Aids = slices.DeleteFunc(slices.Clone(aidsOfVersion2), func(aid string) bool {
		return !h.Settings.turnsOn(aid) || aid == aids.Teacher && lostTable
	})
}
