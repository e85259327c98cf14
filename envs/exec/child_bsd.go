//go:build unix && !linux

package exec

import "syscall"

// dieWithParent can do nothing here: an orphan learns of it by the end of its input.
func dieWithParent(*syscall.SysProcAttr) {}
