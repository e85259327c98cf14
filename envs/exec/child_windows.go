package exec

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// shellCommand gives the child a process group of its own, so that Ctrl-C
// leaves it running while training takes its last checkpoint.
func shellCommand(command string) *exec.Cmd {
	cmd := exec.Command("cmd")
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd /S /C "` + command + `"`, CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
	return cmd
}

func wasInterrupted(state *os.ProcessState) bool {
	const statusControlCExit = 0xC000013A
	return uint32(state.ExitCode()) == statusControlCExit
}

func killTree(process *os.Process) {
	_ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(process.Pid)).Run() // It fails only if all have ended.
}
