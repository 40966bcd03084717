package e2e

import "syscall"

// childAttributes end the program with the test binary, even if that is killed or times out.
func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
