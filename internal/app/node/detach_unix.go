//go:build unix

package node

import "syscall"

// detached keeps a background node out of reach of its client's terminal and process group.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
