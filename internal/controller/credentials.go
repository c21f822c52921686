package controller

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// SpokeConfigIn reads a spoke's kubeconfig from a folder, such as a mounted Secret, at each call.
// These files are the admin's own, so unlike Kueue's Secrets they may refer to files and plugins.
func SpokeConfigIn(dir string) func(context.Context, string) (*rest.Config, error) {
	return func(_ context.Context, spoke string) (*rest.Config, error) {
		path := filepath.Join(dir, spoke)
		file, err := clientcmd.LoadFromFile(path)
		if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
			return nil, err
		}
		if err != nil {
			// The parser's errors quote their input.
			return nil, fmt.Errorf("%s cannot be parsed as a kubeconfig", path)
		}
		if err := clientcmd.ResolveLocalPaths(file); err != nil {
			return nil, err
		}
		config, err := clientcmd.NewNonInteractiveClientConfig(*file, file.CurrentContext, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		return config, nil
	}
}
