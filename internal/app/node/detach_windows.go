package node

import (
	"syscall"

	"golang.org/x/sys/windows"
)

// detached keeps a background node out of reach of its client's console.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
}
