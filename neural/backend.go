package neural

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/gobackend"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/compute/support/envutil"

	"github.com/nrm/nrm/internal/spell"
)

// CPU names the default backend: GoMLX's own kernels in Go. Only it promises repeatable bits.
const CPU = "cpu"

// Backends lists the names that UseBackend knows, the default first.
var Backends = []string{CPU, "cuda", "xla"}

// device is the backend of the whole process.
var device struct {
	sync.Mutex
	name    string
	backend compute.Backend
	// number is that of the chosen device. The CUDA backend refuses a buffer on any other.
	number compute.DeviceNum
}

// UseBackend chooses where every network of this process runs. Call it before making any.
// A name may carry GoMLX's options after a colon, as in "cuda:device=1" or "xla:cuda".
func UseBackend(name string) error {
	device.Lock()
	defer device.Unlock()
	if device.backend != nil {
		if name != device.name {
			return fmt.Errorf("networks already run on %s", device.name)
		}
		return nil
	}
	backend, err := newBackend(name)
	if err == nil {
		device.name, device.backend, device.number = name, backend, deviceNumber(name)
	}
	return err
}

// Backend returns the name of the backend that networks run on.
func Backend() string {
	device.Lock()
	defer device.Unlock()
	return cmp.Or(device.name, CPU)
}

// deviceNumber reads the device option of the CUDA backend, which does not tell it, as that backend does.
func deviceNumber(name string) (number compute.DeviceNum) {
	options, isCUDA := strings.CutPrefix(name, "cuda:")
	for option := range strings.FieldsFuncSeq(options, func(c rune) bool { return c == ',' || c == ';' }) {
		if key, value, _ := strings.Cut(option, "="); isCUDA && strings.EqualFold(strings.TrimSpace(key), "device") {
			n, _ := strconv.Atoi(strings.TrimSpace(value)) // The backend has accepted it.
			number = compute.DeviceNum(n)
		}
	}
	return number
}

func newBackend(name string) (compute.Backend, error) {
	switch kind, _, _ := strings.Cut(name, ":"); {
	case name == CPU:
		// The backend would move each calling thread to the first core, and so all shards would take turns on it.
		// Only the environment can tell it not to.
		if err := os.Setenv(envutil.GoBackendPinWorkers, "false"); err != nil {
			return nil, err
		}
		// Its arena is outside Go's heap, and loses for good any buffer that a graph fails to give back.
		// Running ops in the order of their creation finishes one group of pictures before the next begins.
		return gobackend.New("intra_call_parallelism=1,ops_sequential,no_probe,activation_arena=false,creation_order")
	case kind == CPU || !slices.Contains(Backends, kind):
		return nil, spell.Unknown("backend", name, Backends)
	case kind == "xla" && !slices.Contains(compute.List(), kind):
		return nil, errors.New("this binary has no XLA backend: build it with `make build-xla`, which needs a C compiler")
	case !slices.Contains(compute.List(), kind):
		return nil, errors.New("the cuda backend needs Linux or Windows")
	}
	backend, err := compute.NewWithConfig(name)
	if err != nil {
		return nil, fmt.Errorf("the %s backend has no device to run on here, but the cpu backend needs none: %w", name, err)
	}
	return backend, nil
}

var backend = sync.OnceValue(func() compute.Backend {
	_ = UseBackend(CPU) // This fails only if another has been chosen.
	return device.backend
})

// OnCPU reports whether networks run on the default backend, where a small call costs little more than its work.
func OnCPU() bool { return backend() != nil && device.name == CPU }

// maxReplicas bounds the cost of compiling every program once for each replica.
const maxReplicas = 8

// replicas returns a copy of the CPU backend for each core, or the one backend of a device. A backend
// reuses its scratch memory, and cores that shared one would keep taking it from each other's caches.
var replicas = sync.OnceValue(func() []compute.Backend {
	all := []compute.Backend{backend()}
	for OnCPU() && len(all) < min(runtime.GOMAXPROCS(0), maxReplicas) {
		all = append(all, must(newBackend(CPU)))
	}
	return all
})

// lastReplica tends to give each core the replica that it had last.
var lastReplica = sync.Pool{New: func() any { return new(int) }}

// running counts the calls on each replica. The counts lie a cache line apart.
var running [maxReplicas]struct {
	atomic.Int32
	_ [124]byte
}

// acquireReplica returns the caller's last replica or, if that is busy, a free one. Any gives the same bits, and may be shared.
func acquireReplica() (replica *int) {
	replica = lastReplica.Get().(*int)
	for range replicas() {
		if running[*replica].CompareAndSwap(0, 1) {
			return replica
		}
		*replica = (*replica + 1) % len(replicas())
	}
	running[*replica].Add(1)
	return replica
}

func releaseReplica(replica *int) {
	running[*replica].Add(-1)
	lastReplica.Put(replica)
}

// buffer is memory that Go reads and writes, and that programs take as input.
type buffer struct {
	shape shapes.Shape
	flat  any // A slice of the shape's type, as the backend wants it.
	// shared is the same memory as the backend sees it, or nil on a device with memory of its own.
	shared compute.Buffer
}

// sharesMemory is a variable so that a test can take a device's path on the CPU.
var sharesMemory = func() bool { return backend().HasSharedBuffers() }

// newBuffer returns a buffer and its contents, all zero.
func newBuffer[T float32 | uint8](shape shapes.Shape) (buffer, []T) {
	if !sharesMemory() {
		data := make([]T, shape.Size())
		return buffer{shape: shape, flat: data}, data
	}
	shared, flat, err := backend().NewSharedBuffer(device.number, shape)
	check(err)
	clear(flat.([]T))
	return buffer{shape, flat, shared}, flat.([]T)
}

// send returns the buffer's present contents on the device, and whether they are a copy to be given away.
func (b buffer) send() (onDevice compute.Buffer, copied bool) {
	if b.shared != nil {
		return b.shared, false
	}
	return must(backend().BufferFromFlatData(device.number, b.flat, b.shape)), true
}
