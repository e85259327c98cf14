package envs

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// Options is what a registered world is told when it is loaded.
type Options struct {
	// Argument is what follows a name that ends in a colon.
	Argument string
}

// Loader makes a registered world. Whatever the world starts must stop soon after the context is cancelled.
type Loader func(ctx context.Context, options Options) (Environment, error)

var registry = struct {
	sync.RWMutex
	loaders map[string]Loader
}{loaders: map[string]Loader{}}

// Register adds a world that [Load] then finds by name, as do flags, settings files, sweeps and stored runs.
// A name that ends in a colon, such as "exec:", takes an argument after it, and is never loaded from a stored run.
// Register panics if the name is taken, or could be mistaken for a file's. Call it from an init function, or early in main.
func Register(name string, load Loader) {
	registry.Lock()
	defer registry.Unlock()
	if _, isGrid := WorldText(name); isGrid || registry.loaders[name] != nil {
		panic(fmt.Sprintf("envs: a world named %q is already registered", name))
	}
	if bare := strings.TrimSuffix(name, ":"); bare == "" || strings.ContainsAny(bare, `./\:`) || load == nil {
		panic(fmt.Sprintf("envs: cannot register %q: a world needs a Loader, and a name with no dot, slash or inner colon", name))
	}
	registry.loaders[name] = load
}

// WorldNames lists the worlds that a name alone can load: the built-in grids, and then the registered ones.
func WorldNames() []string {
	registry.RLock()
	defer registry.RUnlock()
	registered := slices.DeleteFunc(slices.Sorted(maps.Keys(registry.loaders)), func(name string) bool { return strings.HasSuffix(name, ":") })
	return append(GridNames(), registered...)
}

// findLoader returns the registered world that a name, with any argument, asks for.
func findLoader(arg string) (Loader, Options) {
	registry.RLock()
	defer registry.RUnlock()
	if name, argument, found := strings.Cut(arg, ":"); found {
		return registry.loaders[name+":"], Options{Argument: argument}
	}
	return registry.loaders[arg], Options{}
}

// Load returns the environment of a registered name, a built-in name or a world file's path.
// Once package exec is imported that includes exec:COMMAND, which runs the command. So the argument must come from
// the user, or be one of [WorldNames], and never be any text of a stored file. [LoadWorld] runs nothing.
//
// When the context is cancelled, the environment's programs and its own random play stop within 2 seconds.
func Load(ctx context.Context, arg string) (Environment, error) {
	load, options := findLoader(arg)
	if load == nil {
		return orNil[Environment](LoadWorld(arg))
	}
	env, err := load(ctx, options)
	if err != nil {
		return nil, err
	}
	if custom, ok := env.(*Custom); ok {
		bound := *custom
		bound.ctx, bound.name = ctx, arg
		return &bound, nil
	}
	// A run stores a grid whole, and any other world as its name.
	if _, isGrid := env.(*World); !isGrid && env.Name() != arg {
		return nil, fmt.Errorf("the world registered as %s calls itself %s", arg, env.Name())
	}
	return env, nil
}

// orNil keeps the nil pointer of a failure from becoming an interface that is not nil.
func orNil[I any](value I, err error) (none I, _ error) {
	if err != nil {
		return none, err
	}
	return value, nil
}
