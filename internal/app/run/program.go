package run

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	osexec "os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"al.essio.dev/pkg/shellescape"

	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/envs/exec"
	"github.com/nrm/nrm/neural"
)

// The command of an exec: world may hold a secret, and runs, sweeps and reports are shared. So none stores it.

// script matches a word that names a source file, with a class after it as nrm_gym.py takes one.
var script = regexp.MustCompile(`^([\w./\\-]+\.(?:py|sh|js|jl|rb|lua|jar|R))(?::\w+)?$`)

// commandWords splits a world's command at spaces and quotes. Any other world has no words.
func commandWords(world string) []string {
	command, isProgram := strings.CutPrefix(world, exec.Prefix)
	if !isProgram {
		return nil
	}
	return strings.FieldsFunc(command, func(c rune) bool { return unicode.IsSpace(c) || c == '"' || c == '\'' })
}

// programName starts the PublicName of a command.
const programName = "program "

// PublicName returns a name for a world that is safe to share. That of a command holds
// a short digest, to tell it from others, and the names of its scripts without their folders.
func PublicName(world string) string {
	if !strings.HasPrefix(world, exec.Prefix) {
		return world
	}
	var scripts []string
	for _, word := range commandWords(world) {
		if script.MatchString(word) {
			scripts = append(scripts, filepath.Base(word))
		}
	}
	digest := sha256.Sum256([]byte(world))
	name := fmt.Sprintf("%s%x", programName, digest[:3])
	if len(scripts) > 0 {
		name += " (" + strings.Join(scripts, " ") + ")"
	}
	return name
}

// shortestSecret is the length from which a command's word is hidden. Hiding shorter ones would garble any message.
const shortestSecret = 4

// Redact takes a world's command out of a message. Programs repeat their arguments in errors,
// so it also hides each word of the command that is not a flag's name, a file or a program.
func Redact(message, world string) string {
	name := PublicName(world)
	if name == world {
		return message
	}
	var words []string
	for _, word := range commandWords(world) {
		words = append(words, strings.FieldsFunc(word, func(c rune) bool { return strings.ContainsRune("=:@?&;,", c) })...)
	}
	slices.SortFunc(words, func(a, b string) int { return len(b) - len(a) })
	pairs := []string{strconv.Quote(world), strconv.Quote(name), world, name}
	for _, word := range words {
		_, noFile := os.Stat(word)
		_, noProgram := osexec.LookPath(word)
		if len(word) >= shortestSecret && noFile != nil && noProgram != nil && !strings.HasPrefix(word, "--") && !strings.Contains(name, filepath.Base(word)) {
			pairs = append(pairs, word, "***")
		}
	}
	return strings.NewReplacer(pairs...).Replace(message)
}

// scriptDigests returns a digest of each script that a world's command names and that can be read, by its name.
func scriptDigests(world string) (digests map[string]string) {
	for _, word := range commandWords(world) {
		match := script.FindStringSubmatch(word)
		if match == nil {
			continue
		}
		if data, err := os.ReadFile(match[1]); err == nil {
			if digests == nil {
				digests = map[string]string{}
			}
			digests[filepath.Base(match[1])] = fmt.Sprintf("%x", sha256.Sum256(data))
		}
	}
	return digests
}

// CommandPlaceholder stands for a command that is not known, or not to be shown.
const CommandPlaceholder = exec.Prefix + "COMMAND"

// WorldArg returns the --world argument that the run was given, for a hint to the user who gave it.
// It has a placeholder for a command that this process does not know.
func (r *Run) WorldArg() string {
	if r.env == nil {
		return CommandPlaceholder
	}
	return r.env.Name()
}

// FromProgram reports whether the run was trained in an exec: world.
func (m *Manifest) FromProgram() bool {
	return m.World == nil && strings.HasPrefix(m.WorldName, programName)
}

// WorldSpaces returns the Spaces of the world in use, which the manifest's may no longer be.
func (r *Run) WorldSpaces() string {
	if custom, ok := r.env.(*envs.Custom); ok {
		return custom.Spaces()
	}
	return ""
}

// Args returns the words that name the run on a command line, with what it does not store: an outside world, or a data set.
func (r *Run) Args() string {
	words := []string{r.Dir}
	if r.World == nil && r.Ground == nil && !slices.Contains(envs.WorldNames(), r.WorldName) {
		words = append(words, "--world", r.WorldArg())
	}
	if dir := cmp.Or(r.dataDir, r.Data); dir != "" {
		words = append(words, "--data", dir)
	}
	if r.Ground != nil && r.Ground.Test != "" {
		words = append(words, "--test", cmp.Or(r.ground.testPath, r.Ground.Test))
	}
	return shellescape.QuoteCommand(words)
}

// ResumeCommand returns the command line that trains the run further.
func (r *Run) ResumeCommand() string {
	command := "nrm train --resume " + r.Args()
	if r.Ground != nil {
		command = "nrm ground --resume " + r.Args()
	}
	if r.Backend != "" && r.Backend != neural.CPU {
		command += " --backend " + shellescape.Quote(r.Backend)
	}
	return command
}

// ResumableError is an error whose message gives the Command that trains the run in Dir further.
type ResumableError struct {
	Err          error
	Dir, Command string
}

func (e *ResumableError) Error() string { return e.Err.Error() }
func (e *ResumableError) Unwrap() error { return e.Err }

// Resumable marks an error whose message holds the run's ResumeCommand.
func (r *Run) Resumable(err error) error { return &ResumableError{err, r.Dir, r.ResumeCommand()} }
