package parallel

import "syscall"

// yield lets any thread that is waiting for this core have it, so that looking for work costs other processes nothing.
func yield() { _, _, _ = syscall.RawSyscall(syscall.SYS_SCHED_YIELD, 0, 0, 0) }
