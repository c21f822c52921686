//go:build !linux

package process

import "os/exec"

// Only Linux has a parent-death signal. Elsewhere, whoever started the parent kills its process group.
func dieWithParent(*exec.Cmd) {}
