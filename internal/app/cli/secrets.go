package cli

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nrm/nrm/envs/exec"
	"github.com/nrm/nrm/internal/app/run"
)

// The command of an exec: world may hold a secret. Words for the user who typed it repeat it, but JSON is kept and shared.

// commandsGiven returns the exec: worlds on a command line.
func commandsGiven(cmd *cobra.Command) (worlds []string) {
	given := cmd.Flags().Args()
	if flag := cmd.Flag("world"); flag != nil {
		given = append([]string{flag.Value.String()}, given...)
	}
	for _, word := range given {
		if strings.HasPrefix(word, exec.Prefix) {
			worlds = append(worlds, word)
		}
	}
	return worlds
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// hideCommand takes a world's command out of every string in some JSON.
func hideCommand(encoded []byte, world string) []byte {
	return jsonString.ReplaceAllFunc(encoded, func(quoted []byte) []byte {
		var text string
		if json.Unmarshal(quoted, &text) != nil {
			return quoted
		}
		// Advice keeps a place for the command. Any other text that names it is a message, which may repeat its words too.
		hidden := strings.ReplaceAll(text, "--world "+shellWord(world), "--world "+run.CommandPlaceholder)
		if strings.Contains(hidden, world) || strings.Contains(hidden, strconv.Quote(world)) {
			hidden = run.Redact(hidden, world)
		}
		if hidden == text {
			return quoted
		}
		again, _ := encodeJSON(hidden) // Any string encodes.
		return bytes.TrimSpace(again)
	})
}

// encodeJSON returns a line of JSON, in which formulas keep their & and <.
func encodeJSON[T any](value T) ([]byte, error) {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return line.Bytes(), err
}
