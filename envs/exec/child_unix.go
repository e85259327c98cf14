//go:build unix

package exec

import (
	"os"
	"os/exec"
	"syscall"
)

// shellCommand gives the child a process group of its own, so that Ctrl-C
// leaves it running while training takes its last checkpoint.
func shellCommand(command string) *exec.Cmd {
	cmd := exec.Command("/bin/sh", "-c", command)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(cmd.SysProcAttr)
	return cmd
}

// wasInterrupted reports whether a process died of SIGTERM, SIGINT or SIGHUP, or a shell says that its command did.
func wasInterrupted(state *os.ProcessState) bool {
	const shellOffset = 128
	signal := syscall.Signal(state.ExitCode() - shellOffset)
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		signal = status.Signal()
	}
	return signal == syscall.SIGTERM || signal == syscall.SIGINT || signal == syscall.SIGHUP
}

func killTree(process *os.Process) {
	_ = syscall.Kill(-process.Pid, syscall.SIGKILL) // It fails only if all have ended.
}
