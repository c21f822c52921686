package kind

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// ExportLogs writes the node's console and journal, which holds the kubelet's and containerd's logs, and the logs of all pods.
func (c *cluster) ExportLogs(ctx context.Context, dest string) error {
	if err := os.MkdirAll(dest, 0o755); err != nil {
		return err
	}
	save := func(name string, args ...string) error {
		output, err := c.engine.Command(ctx, args...).CombinedOutput()
		return errors.Join(err, os.WriteFile(filepath.Join(dest, name), output, 0o644))
	}
	_, err := c.engine.Run(ctx, "cp", c.node()+":/var/log/pods", filepath.Join(dest, "pods"))
	return errors.Join(err,
		save("node-console.log", "logs", c.node()),
		save("node-journal.log", "exec", c.node(), "journalctl", "--no-pager"),
		readable(dest))
}

// readable opens up the copied logs, which only root may read on a node.
func readable(dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() {
			return os.Chmod(path, 0o755)
		}
		return os.Chmod(path, 0o644)
	})
}
