//go:build !linux

package testenv

import "syscall"

// withoutRoot does nothing where there are no user namespaces: run the tests as an ordinary user.
func withoutRoot() *syscall.SysProcAttr { return nil }
