package dump

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A file is a manifest or a timestamp, or the reason why a part of the dump cannot be read.
type file struct {
	// name is the slash-separated path within the dump. It is empty if the dump is this one file.
	name string
	data []byte
	err  error
}

// A walker streams the files that matter out of folders and archives. Its methods return only the
// errors that end the whole dump.
type walker struct {
	budget
	emit func(file)
}

var (
	manifestSuffixes = []string{".yaml", ".yml", ".json", ".txt"}
	archiveSuffixes  = []string{".tar", ".tgz", ".txz", ".tbz2", ".zip"}
	packedSuffixes   = []string{".gz", ".xz", ".bz2", ".zst"}
)

func suffix(name string) string { return strings.ToLower(path.Ext(name)) }

// unpacked returns the name without a compressor's suffix.
func unpacked(name string) string {
	if slices.Contains(packedSuffixes, suffix(name)) {
		return strings.TrimSuffix(name, path.Ext(name))
	}
	return name
}

// matters leaves out logs, which are most of a must-gather, and the shadow files of macOS.
func matters(name string) bool {
	base := path.Base(unpacked(name))
	known := slices.Contains(manifestSuffixes, suffix(base)) || slices.Contains(archiveSuffixes, suffix(base))
	return base == "timestamp" || known && !strings.HasPrefix(base, "._")
}

// fail reports a broken file, unless the cause ends the whole dump.
func (w *walker) fail(ctx context.Context, name string, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err == nil || errors.Is(err, ErrLimit) {
		return err
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	w.emit(file{name: name, err: err})
	return nil
}

func (w *walker) path(ctx context.Context, root string) error {
	info, err := os.Stat(root)
	if err != nil || !info.IsDir() {
		return w.open(ctx, "", root)
	}
	// The separator makes the walk follow a root that is a link.
	return filepath.WalkDir(root+string(filepath.Separator), func(full string, entry fs.DirEntry, err error) error {
		name, _ := filepath.Rel(root, full)
		name = filepath.ToSlash(name)
		w.entries++
		switch err = errors.Join(err, ctx.Err(), w.check(name)); {
		case err != nil:
			return w.fail(ctx, name, err)
		case entry.IsDir() || !matters(name):
			return nil
		case !entry.Type().IsRegular():
			return w.fail(ctx, name, errors.New("not a regular file; links within a dump are not followed"))
		}
		return w.open(ctx, name, full)
	})
}

func (w *walker) open(ctx context.Context, name, full string) error {
	opened, err := os.Open(full)
	if err != nil {
		return w.fail(ctx, name, err)
	}
	defer opened.Close()
	if info, err := opened.Stat(); err == nil && info.Mode().IsRegular() {
		w.stored += info.Size()
		return w.stream(ctx, layer{name: name, size: info.Size()}, opened)
	}
	return w.pipe(ctx, opened)
}

func (w *walker) pipe(ctx context.Context, r io.Reader) error {
	return w.stream(ctx, layer{}, meter{r, ctx, "", &w.budget, &w.stored})
}

// readAll reads a layer that has to be in memory.
func (w *walker) readAll(l layer, r io.Reader) ([]byte, error) {
	tooLarge := func() error { return overLimit(l.name, "%d MiB for one file", w.File>>20) }
	if l.size > w.File {
		return nil, tooLarge()
	}
	// Chunks make a refusal cost one copy of the limit, where a growing buffer would cost several.
	// An archive can claim any size, so only so much is set aside on its word.
	var chunks [][]byte
	for size, total := min(l.size, 512<<20)+bytes.MinRead, int64(0); total <= w.File; size = min(2*size, 16<<20) {
		chunk := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
		n, err := chunk.ReadFrom(io.LimitReader(r, size))
		chunks, total = append(chunks, chunk.Bytes()), total+n
		switch {
		case err != nil:
			return nil, fmt.Errorf("cannot be read to its end: %w", err)
		case n == size || total > w.File:
		case len(chunks) == 1:
			return chunks[0], nil
		default:
			return bytes.Join(chunks, nil), nil
		}
	}
	return nil, tooLarge()
}
