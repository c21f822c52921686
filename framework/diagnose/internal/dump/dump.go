// Package dump fills a snapshot from a must-gather, the output of "oc adm inspect", "hypershift dump
// cluster" or "kubectl get", as a folder, a file or an archive. It writes nothing to disk.
package dump

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spokeproof/spokeproof/framework/diagnose/internal/snapshot"
	"github.com/spokeproof/spokeproof/internal/manifest"
)

// Input says what to read.
type Input struct {
	// Name is what messages call the dump.
	Name string
	// Stream is read if it is set, else Path.
	Stream io.Reader
	Path   string
	// Kinds are the kinds to keep.
	Kinds  []*snapshot.Kind
	Limits Limits
}

// A Dump is one cluster, and any infra clusters that were dumped with it.
type Dump struct {
	*Store
	// Infra is keyed by folder.
	Infra       map[string]*Store
	ObjectsRead int
	Warnings    []string
}

// Read returns an error for a dump that is over a limit or holds no Kubernetes object.
// Any other broken file is a warning.
func Read(ctx context.Context, in Input) (*Dump, error) {
	// Decompressing and parsing each take about half of the time, so they overlap.
	files, done := make(chan file, 16), make(chan error, 1)
	go func() {
		defer close(files)
		w := &walker{budget: budget{Limits: in.Limits}, emit: func(f file) {
			select {
			case files <- f:
			case <-ctx.Done():
			}
		}}
		if in.Stream != nil {
			done <- w.pipe(ctx, in.Stream)
		} else {
			done <- w.path(ctx, in.Path)
		}
	}()
	s := newSorter(in)
	for {
		select {
		case <-ctx.Done():
			// The walker may be waiting on a terminal, which no context interrupts.
			return nil, ctx.Err()
		case f, more := <-files:
			if more {
				s.add(f)
			} else if err := <-done; err != nil {
				return nil, fmt.Errorf("%s: %w", in.Name, err)
			} else {
				return s.result()
			}
		}
	}
}

func (s *sorter) result() (*Dump, error) {
	d := &Dump{Infra: map[string]*Store{}, Warnings: s.warnings}
	// Someone may have named the outermost folder like a nested one, so the first root with content is the dump's own.
	for _, root := range slices.Sorted(maps.Keys(s.roots)) {
		store := s.roots[root]
		d.ObjectsRead += store.count()
		if store.Captured.IsZero() {
			store.Captured = s.root("").Captured
		}
		switch {
		case !s.filled[root]:
		case d.Store == nil:
			d.Store = store
		case isInfra(root):
			d.Infra[root] = store
		}
		for _, kind := range s.Kinds {
			if s.lost != "" {
				store.shelf(kind).damage = s.lost
			}
		}
	}
	switch {
	case d.Store != nil:
		return d, nil
	case len(s.warnings) > 0:
		return nil, errors.New(strings.Join(s.warnings[:min(len(s.warnings), 3)], "; "))
	case s.emptyList:
		return nil, fmt.Errorf("%s: no Kubernetes object found, only an empty List: the cluster had none of what "+
			`was asked for, and unlike the output of "oc get --raw", this does not say what that was`, s.Name)
	}
	return nil, fmt.Errorf("%s: %w", s.Name, manifest.ErrNoObjects)
}
