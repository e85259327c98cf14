// Package exec runs an environment in another process, which answers requests on its standard
// input and output as docs/formats.md lays down. Importing it lets envs.Load take exec:COMMAND.
package exec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/envs/spaces"
)

// Prefix starts the name of a world that is a command to run.
const Prefix = "exec:"

// TimeoutVariable names the environment variable that sets how long envs.Load's programs may take to answer.
const TimeoutVariable = "NRM_EXEC_TIMEOUT"

// DefaultTimeout leaves a Python program time to import a large simulator from a slow disk.
const DefaultTimeout = time.Minute

func init() { envs.Register(Prefix, load) }

func load(ctx context.Context, options envs.Options) (envs.Environment, error) {
	program := Program{Command: options.Argument, Stderr: os.Stderr}
	if text := os.Getenv(TimeoutVariable); text != "" {
		var err error
		if program.Timeout, err = time.ParseDuration(text); err != nil || program.Timeout <= 0 {
			return nil, fmt.Errorf("%s is %q, and must be a time such as 90s or 5m", TimeoutVariable, text)
		}
	}
	return program.Connect(ctx)
}

type counterKey struct{}

// CountingSteps returns a context for Connect, with which the program adds each of its steps to a counter.
// That includes the steps that Connect itself takes, before there is an environment to ask.
func CountingSteps(ctx context.Context, counter *atomic.Int64) context.Context {
	return context.WithValue(ctx, counterKey{}, counter)
}

// Program is an environment in another process. Each opened batch has a process of its own, or each slot has if copies share state.
type Program struct {
	// Command is run by the shell.
	Command string
	// Timeout is how long the program may take over its greeting or any one reply. Zero means DefaultTimeout.
	Timeout time.Duration
	// Stderr receives what the processes write there, from several goroutines. Nil drops it.
	Stderr io.Writer
}

// Connect runs the program once to read its greeting, and returns the environment that it describes.
// That run also tests whether the adapter's copies share state and, from version 2 of the protocol, finds the sets of atoms that occur.
//
// Once the context is cancelled no process starts, and those that run are killed after 1.5 s. Their
// errors are then the context's. One that dies of SIGTERM or SIGINT gives [context.Canceled] in any case.
func (p Program) Connect(ctx context.Context) (*envs.Custom, error) {
	if strings.TrimSpace(p.Command) == "" {
		return nil, fmt.Errorf("%s needs a command, as in '%spython3 nrm_gym.py my_env.py:MyEnv'", Prefix, Prefix)
	}
	p.Timeout = cmp.Or(p.Timeout, DefaultTimeout)
	name := Prefix + p.Command
	first, hello, err := p.greet(ctx)
	if err != nil {
		return nil, fmt.Errorf("environment %q: %w", name, err)
	}
	l := &launcher{Program: p, ctx: ctx, spare: first}
	defer l.stopSpare()
	definition, err := l.define(hello)
	if err != nil {
		return nil, fmt.Errorf("environment %q: %w", name, err)
	}
	definition.Name = name
	env, err := envs.Define(definition)
	if err == nil && hello.Version > 1 {
		env, err = env.FindSets(ctx)
	}
	return env, err
}

// define describes the program that sent a greeting.
func (l *launcher) define(hello greeting) (d envs.Definition, err error) {
	l.own, err = l.dialectOf(hello)
	if err != nil {
		return d, err
	}
	l.own.counter, _ = l.ctx.Value(counterKey{}).(*atomic.Int64)
	d = envs.Definition{Spec: l.own.spec, Symbols: hello.Symbols, EnvRewards: hello.EnvRewards, Spaces: hello.Spaces}
	if _, err := envs.Define(d); err != nil {
		return d, errors.Unwrap(err) // Nothing is played in a world whose sizes are wrong.
	}
	d.Spec.Copies, err = l.arrange()
	d.Played = l.steps
	l.name(&d, hello)
	if hello.Renders {
		d.Renders = sync.OnceValue(l.triesRendering)
	}
	d.Open = func(slots int) (envs.Simulator, error) { return l.open(slots, l.own) }
	if l.own.converter != nil {
		d.OpenWith = func(slots int, converter *spaces.Converter) (envs.Simulator, error) {
			return l.open(slots, l.own.converting(converter.Conversion))
		}
	}
	return d, err
}

// dialectOf reads a greeting, and passes on any warnings about its spaces.
func (p Program) dialectOf(hello greeting) (dialect, error) {
	spec, warnings, err := hello.spec()
	if err != nil {
		return dialect{}, err
	}
	for _, warning := range warnings {
		p.warn(warning)
	}
	d := dialect{expected: hello, spec: spec}
	d.noteClipping = sync.OnceFunc(func() { p.warn("an observation is outside the bounds of its space, and is clipped to them") })
	if hello.Version >= rawVersion {
		d = d.converting(spec.Conversion)
	}
	return d, nil
}

func (p Program) warn(warning string) {
	if p.Stderr != nil {
		fmt.Fprintln(p.Stderr, "Warning:", warning)
	}
}

func (p Program) note(note string) {
	if p.Stderr != nil {
		fmt.Fprintln(p.Stderr, "Note:", note)
	}
}

func (p Program) greet(ctx context.Context) (*child, greeting, error) {
	c, err := p.start(ctx)
	if err != nil {
		return nil, greeting{}, err
	}
	hello, err := readGreeting(c)
	if err != nil {
		c.stop(false)
	}
	return c, hello, err
}
