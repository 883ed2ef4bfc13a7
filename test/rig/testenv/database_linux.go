package testenv

import (
	"os"
	"syscall"
)

// withoutRoot gets PostgreSQL, which refuses root, to run for root too. In a
// user namespace it sees itself as nobody, yet can read what root owns.
func withoutRoot() *syscall.SysProcAttr {
	if os.Geteuid() != 0 {
		return nil
	}
	const nobody = 65534
	return &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: nobody, HostID: 0, Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: nobody, HostID: os.Getegid(), Size: 1}},
	}
}
