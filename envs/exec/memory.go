package exec

import (
	"math"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// Memory is read from Linux's /proc and /sys. Elsewhere these are assumed: Python with a large simulator, on a laptop.
const assumedProcess, assumedFree = 256 << 20, 8 << 30

// memoryOfGroup returns the resident bytes of a process and of all that it started, such as a simulator's server.
func memoryOfGroup(leader int) (total int64) {
	// These are the places of the process group and of the resident pages in a stat file, counted from after the program's name.
	const groupField, pagesField = 2, 21
	paths, _ := filepath.Glob("/proc/[0-9]*/stat") // The pattern is well formed.
	for _, name := range paths {
		stat := readText(name)
		fields := strings.Fields(stat[strings.LastIndex(stat, ")")+1:])
		if len(fields) > pagesField && fields[groupField] == strconv.Itoa(leader) {
			pages, _ := strconv.ParseInt(fields[pagesField], 10, 64)
			total += pages * int64(os.Getpagesize())
		}
	}
	if total <= 0 {
		return assumedProcess
	}
	return total
}

var availableLine = regexp.MustCompile(`MemAvailable: +(\d+) kB`)

// freeMemory returns the bytes that new processes can take, within any limit that a container or a scheduler sets.
func freeMemory() int64 {
	match := availableLine.FindStringSubmatch(readText("/proc/meminfo"))
	if match == nil {
		return assumedFree
	}
	kilobytes, _ := strconv.ParseInt(match[1], 10, 64)
	return min(kilobytes<<10, cgroupLimit("/sys/fs/cgroup", readText("/proc/self/cgroup")))
}

// cgroupLimit returns the lowest limit on memory of the control groups that a process lists, and of those above them.
func cgroupLimit(root, listed string) int64 {
	lowest := int64(math.MaxInt64)
	for line := range strings.Lines(listed) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) < 3 || fields[1] != "" && fields[1] != "memory" {
			continue
		}
		// Version 2 names no controller. Version 1 has a folder for each.
		file := "memory.max"
		if fields[1] != "" {
			file = "memory.limit_in_bytes"
		}
		for group, more := path.Join("/", fields[2]), true; more; group, more = path.Dir(group), group != "/" {
			limit, err := strconv.ParseInt(strings.TrimSpace(readText(filepath.Join(root, fields[1], group, file))), 10, 64)
			if err == nil {
				lowest = min(lowest, limit)
			}
		}
	}
	return lowest
}

// readText returns "" for a file that is missing, as that of a process which has just ended is.
func readText(name string) string {
	data, _ := os.ReadFile(name)
	return string(data)
}
